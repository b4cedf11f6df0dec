#include "pipeline/sources/oracle/redo/layout.hpp"

#include <charconv>
#include <string>

#include "parser/values/cursor.hpp"

namespace redoflow {
namespace {

std::optional<std::uint64_t> read_digits(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> read_whole_number(std::string_view text) {
  if (const std::optional<std::uint64_t> plain = read_digits(text)) return plain;
  cursor in{scan::trim(text)};
  in.take("+");
  std::string digits(in.take_while(scan::is_digit));
  for (const std::string_view separator : {",", ".", " ", "'", "\u00a0", "\u202f"}) {
    // 64.000 could be 64 as well.
    if (digits.empty() || digits.size() > 3 || in.rest == ".000" || in.rest == ",000") break;
    for (cursor group = in; group.take(separator) && group.count(scan::is_digit) == 3; in = group) {
      digits += group.take_while(scan::is_digit);
    }
  }
  if (in.take(".") || in.take(",")) {
    // A number that has been through a double has lost its digits from the 16th on.
    in.require(in.take_while([](char c) { return c == '0'; }).size() != 3 && digits.size() <= 15);
  }
  return in.finished() ? read_digits(digits) : std::nullopt;
}

std::optional<bool> read_flag(std::string_view text) {
  if (text == "0" || text == "1") return text == "1";
  for (const std::string_view yes : {"Y", "YES", "TRUE"}) {
    if (scan::equal_any_case(scan::trim(text), yes)) return true;
  }
  for (const std::string_view no : {"N", "NO", "FALSE"}) {
    if (scan::equal_any_case(scan::trim(text), no)) return false;
  }
  const std::optional<std::uint64_t> number = read_whole_number(text);
  return number && *number <= 1 ? std::optional(*number == 1) : std::nullopt;
}

}  // namespace redoflow
