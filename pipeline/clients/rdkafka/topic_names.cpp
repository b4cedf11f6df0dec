#include "pipeline/clients/rdkafka/topic_names.hpp"

#include <fmt/format.h>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/file_system.hpp"

namespace redoflow::kafka {
namespace {

constexpr std::size_t name_max = 249;

void append_part(std::string_view part, std::string& out) {
  out += part.empty() ? ".-" : ".";
  for (const char c : part) {
    if (scan::is_letter(c) || scan::is_digit(c) || c == '_') {
      out += c;
    } else {
      out += fmt::format("-{:02X}", static_cast<unsigned char>(c));
    }
  }
}

}  // namespace

void name_table_topic(std::string_view prefix, std::string_view pdb, std::string_view schema,
                      std::string_view table, std::string& out) {
  out = prefix;
  if (!pdb.empty()) append_part(pdb, out);
  append_part(schema, out);
  append_part(table, out);
  if (out.size() > name_max) out = with_checksum(out);
}

std::string with_checksum(std::string_view topic) {
  const std::string end = fmt::format("--{:016X}", checksum_of(topic));
  return std::string(topic.substr(0, name_max - end.size())) + end;
}

}  // namespace redoflow::kafka
