#include "tools/cli/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/dump/byte_stream.hpp"
#include "tools/cli/passwords.hpp"

namespace redoflow::cli {
namespace {

std::string text_of(const toml::node& value, const std::string& place) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  if (!value.is_date() && !value.is_date_time()) {
    throw usage_error(place + ": expected a string, a whole number, true, false, a date, or a list of them");
  }
  std::ostringstream time;
  value.is_date() ? time << value.as_date()->get() : time << value.as_date_time()->get();
  return time.str();
}

config_entry entry_of(const std::string& path, std::string_view section, const toml::key& key,
                      const toml::node& value) {
  config_entry entry = {
      std::string(section), std::string(key.str()), {}, place_in_file(path, key.source().begin.line)};
  std::replace(entry.key.begin(), entry.key.end(), '_', '-');
  if (const toml::array* list = value.as_array()) {
    for (const toml::node& each : *list) entry.values.push_back(text_of(each, entry.place));
  } else {
    entry.values.push_back(text_of(value, entry.place));
  }
  remember_password_in(key.str());
  for (const std::string& each : entry.values) remember_password_in(each, "--" + entry.key);
  return entry;
}

// The library also quotes the text that it met, which may be a password that lacks its quotes.
std::string without_quoted_text(std::string_view description) {
  const bool quotes_own_words = description.find("expected") < description.find('\'');
  description = description.substr(0, description.find(quotes_own_words ? " saw " : "'"));
  return std::string(description.substr(0, description.find_last_not_of(", ") + 1));
}

}  // namespace

std::vector<config_entry> read_config_file(const std::string& path) {
  check_is_no_stray_password(path, "the file of --config");
  check_readable(path);
  toml::table file;
  try {
    // The library cannot read a pipe by itself.
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    file = toml::parse(text.str(), path);
  } catch (const toml::parse_error& error) {
    throw usage_error(place_in_file(path, error.source().begin.line) +
                      ": this is not TOML: " + without_quoted_text(error.description()));
  }
  std::vector<config_entry> entries;
  for (const auto& [name, section] : file) {
    if (!section.is_table()) continue;
    for (const auto& [key, value] : *section.as_table())
      entries.push_back(entry_of(path, name.str(), key, value));
  }
  for (const auto& [key, value] : file) {
    if (!value.is_table()) entries.push_back(entry_of(path, {}, key, value));
  }
  return entries;
}

}  // namespace redoflow::cli
