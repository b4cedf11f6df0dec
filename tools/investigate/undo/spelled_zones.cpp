#include <re2/re2.h>

#include <sstream>
#include <stdexcept>

#include "grammar/scan/characters.hpp"
#include "redoflow/parser.hpp"
#include "tools/investigate/undo/oracle_literal.hpp"

namespace redoflow::undo {

std::string spelled_zones::region_of(std::string_view sql, const column& described) {
  constexpr std::size_t zone_digit = 22;  // Of the stored bytes in hex. Its top bit marks a region.
  if (!reader_.read(sql)) {
    const grammar::dml_statement& statement = reader_.result();
    for (const grammar::item& each : statement.where) {
      const std::string name = statement.table->column_name(each.column);
      if (name != described.name && name != "COL " + std::to_string(described.stored_position)) continue;
      const std::string_view text = statement.text_of(each);
      if (each.form != grammar::spelling::hex) return region_in(text);
      if (text.size() > zone_digit && scan::hex_value(text[zone_digit]) < 8) return {};
    }
  }
  throw inexact_value{"the statement does not spell out the zone of its old value"};
}

std::string spelled_zones::region_in(std::string_view time) {
  static const RE2 abbreviation(R"((?i)[A-Z]{3,6}|[+-]\d{2,4})");
  static const RE2 offset(R"([+-]\d\d?:\d\d|(?:\s|[.,:]\d*)[+-]\d\d|Z\s*$)");
  std::istringstream words{std::string(time)};
  for (std::string word; words >> word;) {
    if (!is_region(word)) continue;
    std::string next;
    words >> next;
    return RE2::FullMatch(next, abbreviation) ? word.append(" ").append(next) : word;
  }
  if (RE2::PartialMatch({time.data(), time.size()}, offset)) return {};
  throw inexact_value{"the mining session's mask left out the zone of its old value"};
}

// The parser knows the regions, and refuses any other word as the database's zone.
bool spelled_zones::is_region(const std::string& word) {
  if (word.size() < 2 || !scan::is_letter(word.front())) return false;
  const auto [known, is_new] = is_region_by_word_.try_emplace(word, true);
  try {
    if (is_new) const parser probe({.db_time_zone = word});
  } catch (const std::invalid_argument&) {
    known->second = false;
  }
  return known->second;
}

}  // namespace redoflow::undo
