#include "pipeline/clients/rdkafka/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"

namespace redoflow::kafka {
namespace {

// Order and exactly-once delivery rest on these.
constexpr std::string_view reserved[] = {"bootstrap.servers",    "metadata.broker.list",
                                         "transactional.id",     "enable.idempotence",
                                         "isolation.level",      "partitioner",
                                         "enable.auto.commit",   "auto.offset.reset",
                                         "enable.partition.eof", "partition.assignment.strategy",
                                         "group.protocol",       "delivery.report.only.error"};

bool is_word(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [&](char c) {
    return scan::is_letter(c) || scan::is_digit(c) || punctuation.find(c) != std::string_view::npos;
  });
}

bool is_secret(std::string_view name) {
  return name.ends_with("password") || name.ends_with("secret") || name.ends_with("passphrase") ||
         name.ends_with("key.pem") || name.ends_with(".config");
}

void read_property(std::string_view text, std::string_view place, properties& into) {
  const std::size_t equals = text.find('=');
  const std::string_view name = scan::trim(text.substr(0, equals));
  if (equals == std::string_view::npos || !is_word(name, "._"))
    throw usage_error(fmt::format("{}: expected NAME=VALUE, such as security.protocol=SASL_SSL", place));
  if (std::find(std::begin(reserved), std::end(reserved), name) != std::end(reserved))
    throw usage_error(fmt::format("{}: redoflow sets {} itself. Cure: leave it out.", place, name));
  into[std::string(name)] = scan::trim(text.substr(equals + 1));
}

// One NAME=VALUE on each line, and no name with two values.
void read_property_file(const std::string& path, const std::string& contents, properties& into) {
  std::istringstream file(contents);
  properties found;
  std::uint64_t number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    const std::string_view text = scan::trim(line);
    if (text.empty() || text.starts_with('#')) continue;
    const std::string place = place_in_file(path, number);
    properties one;
    read_property(text, place, one);
    const auto& [name, value] = *one.begin();
    if (found.try_emplace(name, value).first->second != value) {
      throw usage_error(
          fmt::format("{}: {} has another value on an earlier line. Cure: give it once.", place, name));
    }
    into[name] = value;
  }
}

}  // namespace

address address::of(std::string_view text) {
  constexpr std::size_t prefix_max = 100;
  text.remove_prefix(std::string_view("kafka://").size());
  const std::size_t slash = std::min(text.find('/'), text.size());
  address found = {std::string(text.substr(0, slash)),
                   std::string(text.substr(std::min(slash + 1, text.size())))};
  if (!is_word(found.brokers, ".-_:,[]") || !is_word(found.prefix, ".-_") ||
      found.prefix.size() > prefix_max) {
    throw usage_error(
        "expected kafka://HOST:PORT/PREFIX, with a prefix of up to 100 letters, digits, '.', '-' and '_'. "
        "Cure: give users, passwords and other properties with --kafka-properties FILE.");
  }
  return found;
}

settings settings::of(const job& asked) {
  const option_values& options = asked.connecting;
  settings chosen = {address::of(asked.output),
                     {},
                     static_cast<int>(options.number("--kafka-partitions").value_or(-1)),
                     asked.log};
  if (const std::string file = options.text("--kafka-properties"); !file.empty())
    read_property_file(file, options.file_contents("--kafka-properties"), chosen.given);
  for (const std::string& each : options.all("--kafka-property"))
    read_property(each, "--kafka-property", chosen.given);
  return chosen;
}

std::string settings::without_secrets(std::string text) const {
  constexpr std::string_view mask = "***";
  for (const auto& [name, value] : given) {
    if (value.empty() || !is_secret(name)) continue;
    for (std::size_t at = 0; (at = text.find(value, at)) != std::string::npos; at += mask.size())
      text.replace(at, value.size(), mask);
  }
  return text;
}

}  // namespace redoflow::kafka
