#include <fmt/format.h>

#include <algorithm>

#include "grammar/scan/characters.hpp"
#include "parser/values/number.hpp"
#include "parser/values/value_error.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/formats/record_format.hpp"
#include "pipeline/model/conversions.hpp"
#include "tools/investigate/explain/row_history.hpp"

namespace redoflow {
namespace {

[[noreturn]] void refuse_query(std::string_view expected) {
  throw usage_error("--row: expected " + std::string(expected) + ", as in SHOP.ORDERS:ID=21,NAME='a, b'");
}

// Equal numbers get the same spelling.
std::string plain_number(std::string_view canonical) {
  const field value = {canonical.data(), static_cast<std::uint32_t>(canonical.size()), 0,
                       value_kind::decimal};
  std::string room;
  return std::string(as_key_part(value, {}, room).text());
}

std::optional<std::string> try_number(std::string_view text) {
  try {
    scratch room;
    return plain_number(read_decimal(text, room));
  } catch (const value_error&) {
    return std::nullopt;
  }
}

// Takes the value and the comma after it.
std::optional<std::string> take_value(std::string_view& rest) {
  if (!rest.starts_with('\'')) {
    const std::string_view bare = scan::trim(rest.substr(0, rest.find(',')));
    if (bare.empty()) refuse_query("a value after =");
    rest.remove_prefix(std::min(rest.find(','), rest.size() - 1) + 1);
    return scan::equal_any_case(bare, "NULL") ? std::nullopt : std::optional(std::string(bare));
  }
  std::string value;
  while (rest.starts_with('\'')) {
    const std::size_t closing = rest.find('\'', 1);
    if (closing == std::string_view::npos) refuse_query("a closing quote");
    value += rest.substr(1, closing);
    rest.remove_prefix(closing + 1);
  }
  value.pop_back();  // Each quote but the last was doubled.
  if (!rest.empty() && !rest.starts_with(',')) refuse_query("a comma after the closing quote");
  rest.remove_prefix(rest.empty() ? 0 : 1);
  return value;
}

std::string_view without_padding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// Takes "+05:30" off the end, if it is there.
std::string_view take_offset(std::string_view& time) {
  constexpr std::size_t size = 6;
  if (time.size() < size) return {};
  const std::string_view offset = time.substr(time.size() - size);
  if ((offset[0] != '+' && offset[0] != '-') || offset[3] != ':') return {};
  time = scan::trim(time.substr(0, time.size() - size));
  return offset;
}

int minutes_of(std::string_view offset) {
  if (offset.empty()) return 0;
  const auto two_digits = [&](std::size_t at) { return (offset[at] - '0') * 10 + offset[at + 1] - '0'; };
  return (offset[0] == '-' ? -1 : 1) * (two_digits(1) * 60 + two_digits(4));
}

// The wall time of the same instant at another offset.
std::string wall_time_at(const field& value, int offset_minutes) {
  const timestamp time = at_offset(to_timestamp(value.text()), offset_minutes);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:09}", time.year, time.month, time.day, time.hour,
                     time.minute, time.second, time.nanosecond);
}

// The parts that are left out must be zero, and a blank may stand for the T. Times with zones are equal when
// they are the same instant, as in Oracle.
bool is_same_time(const field& value, std::string_view wanted) {
  constexpr std::size_t date_size = 10;
  std::string_view own = value.text();
  const std::string_view own_offset = take_offset(own);
  if (wanted.ends_with('Z')) wanted.remove_suffix(1);
  const std::string_view given_offset = take_offset(wanted);
  if (own_offset.empty() && !given_offset.empty()) return false;
  const int offset = minutes_of(given_offset);
  const std::string logged =
      offset == minutes_of(own_offset) ? std::string(own) : wall_time_at(value, offset);
  if (wanted.size() < date_size || wanted.size() > logged.size()) return false;
  // Only a fraction may be cut between digits: 18:05:4 is not 18:05:40.
  if (wanted.size() < logged.size() && scan::is_digit(logged[wanted.size()]) &&
      wanted.find('.') == std::string_view::npos)
    return false;
  return std::equal(wanted.begin(), wanted.end(), logged.begin(),
                    [](char given, char held) { return given == held || (given == ' ' && held == 'T'); }) &&
         logged.find_first_of("123456789", wanted.size()) == std::string_view::npos;
}

}  // namespace

row_query::row_query(std::string_view text, bool is_case_sensitive) : is_case_sensitive_(is_case_sensitive) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || colon == 0 || text.front() == '.' || text[colon - 1] == '.')
    refuse_query("a table's name and a colon");
  table_ = text.substr(0, colon);
  for (const char c : table_) {
    if (c == '%' || c == '_' || c == '\\') table_pattern_ += '\\';
    table_pattern_ += c;
  }
  std::string_view rest = text.substr(colon + 1);
  do {
    const std::size_t equals = rest.find('=');
    std::string column(scan::trim(rest.substr(0, equals)));
    std::erase(column, '"');
    if (equals == std::string_view::npos || column.empty()) refuse_query("COLUMN=VALUE");
    rest = scan::trim(rest.substr(equals + 1));
    const std::optional<std::string> value = take_value(rest);
    terms_.push_back({column, value, value ? try_number(*value) : std::nullopt});
  } while (!rest.empty());
}

bool row_query::term::equals(const field& logged) const {
  if (!value || logged.kind == value_kind::null) return !value && logged.kind == value_kind::null;
  switch (logged.kind) {
    case value_kind::decimal:
    case value_kind::binary_float: return number == plain_number(logged.text());
    case value_kind::date:
    case value_kind::timestamp:
    case value_kind::zoned_timestamp: return is_same_time(logged, *value);
    case value_kind::text: return without_padding(logged.text()) == without_padding(*value);
    default: return scan::equal_any_case(logged.text(), *value);
  }
}

row_query::answer row_query::fits(const record& change, std::span<const field> image,
                                  std::string_view row_id) const {
  answer found = answer::yes;
  for (const term& wanted : terms_) {
    const auto logged = std::find_if(image.begin(), image.end(), [&](const field& each) {
      const std::string& name = change.column_of(each).name;
      return each.kind != value_kind::unavailable &&
             (is_case_sensitive_ ? name == wanted.column : scan::equal_any_case(name, wanted.column));
    });
    if (logged != image.end()) {
      if (!wanted.equals(*logged)) return answer::no;
    } else if (!row_id.empty() && scan::equal_any_case(wanted.column, "ROWID")) {
      if (wanted.value != row_id) return answer::no;
    } else {
      found = answer::not_logged;
    }
  }
  return found;
}

}  // namespace redoflow
