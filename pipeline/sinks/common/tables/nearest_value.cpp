#include "pipeline/sinks/common/tables/nearest_value.hpp"

#include <algorithm>

#include "parser/values/calendar.hpp"
#include "pipeline/formats/record_format.hpp"
#include "pipeline/model/conversions.hpp"

namespace redoflow::tabular {
namespace {

constexpr int last_year = 9999;

std::string_view spell_time(const timestamp& time, value_kind kind, std::string& room) {
  room.resize(40);
  room.resize(write_timestamp(time, kind, room.data()) - room.data());
  return room;
}

// To the last digit of a plain number.
void add_one(std::string& number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = number.size(); at-- > first;) {
    if (number[at] == '.') continue;
    if (number[at]++ != '9') return;
    number[at] = '0';
  }
  number.insert(first, "1");
}

}  // namespace

nearest_value nearest_decimal(const field& number, int precision, int scale, std::string& room) {
  if (number.kind == value_kind::non_finite) return {};
  const decimal_view digits(number.text());
  if (digits.whole_digits() > precision - scale) return {};
  const int kept = std::min(scale, digits.least_scale());
  room.resize(digits.plain_size_max(kept));
  room.resize(digits.write_plain(kept, room.data()) - room.data());
  if (digits.least_scale() <= scale) return {room, true};
  if (digits.digit(-scale - 1) >= 5) add_one(room);
  if (room.find_first_not_of("-0.") == std::string::npos) room = "0";
  return decimal_view(room).fits(precision, scale) ? nearest_value{room} : nearest_value{};
}

nearest_value nearest_int64(const field& number, std::string& room) {
  const nearest_value whole = nearest_decimal(number, 19, 0, room);
  return to_number<std::int64_t>(whole.text) ? whole : nearest_value{};
}

bool survives_as_double(std::string_view decimal) {
  constexpr std::ptrdiff_t digits_max = 15;
  if (std::ssize(decimal) <= digits_max) return true;
  std::string_view digits = decimal.substr(0, decimal.find_first_of("eE"));
  digits.remove_prefix(std::min(digits.find_first_not_of("-0."), digits.size()));
  digits = digits.substr(0, digits.find_last_not_of("0.") + 1);
  return std::ssize(digits) - std::ranges::count(digits, '.') <= digits_max;
}

nearest_value nearest_microsecond(const field& time, std::string& room) {
  timestamp parts = to_timestamp(time.text());
  const int rest = parts.nanosecond % 1000;
  if (rest == 0 && is_gregorian(parts)) return {time.text(), parts.offset_minutes.value_or(0) == 0};
  if (!is_gregorian(parts)) {
    parts = {parts.year, 2, 28, 23, 59, 59, 999'999'000, parts.offset_minutes};
  } else if (parts.nanosecond -= rest; rest >= 500 && parts.nanosecond < 999'999'000) {
    parts.nanosecond += 1000;
  } else if (rest >= 500) {
    timestamp next = from_epoch_seconds(epoch_seconds(parts) + 1 + 60 * parts.offset_minutes.value_or(0));
    next.offset_minutes = parts.offset_minutes;
    if (next.year <= last_year) parts = next;
  }
  return {spell_time(parts, time.kind, room)};
}

nearest_value nearest_in_utc(const field& time, std::string& room) {
  if (time.text().ends_with("+00:00")) return {time.text(), true};
  timestamp parts = to_timestamp(time.text());
  add_minutes(parts, -parts.offset_minutes.value_or(0));
  if (parts.year > last_year) parts = {last_year, 12, 31, 23, 59, 59, 999'999'999};
  parts.offset_minutes = 0;
  return {spell_time(parts, value_kind::zoned_timestamp, room)};
}

field as_key_value(const column_form& form, const field& value, std::string& room) {
  if (form.kind == storage::instant && value.kind == value_kind::zoned_timestamp) {
    const std::string_view text = nearest_in_utc(value, room).text;
    return {text.data(), static_cast<std::uint32_t>(text.size()), value.column, value.kind};
  }
  if (form.kind != storage::any) return as_key_part(value, {}, room);
  if (value.kind != value_kind::decimal) return value;
  field spelled = as_key_part(value, {}, room);
  spelled.kind = value_kind::text;  // The same key may come in quotes.
  return spelled;
}

}  // namespace redoflow::tabular
