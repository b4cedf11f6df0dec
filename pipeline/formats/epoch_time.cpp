#include "pipeline/formats/epoch_time.hpp"

#include "pipeline/formats/record_format.hpp"

namespace redoflow {
namespace {

template <int Count>
int fixed_digits(const char* text) {
  int number = 0;
  for (int i = 0; i < Count; ++i) number = number * 10 + (text[i] - '0');
  return number;
}

// Canonical text has each part at a fixed place, which makes this several times as fast as as_timestamp().
timestamp read_time(const field& value) {
  if (value.kind == value_kind::zoned_timestamp || *value.data == '-') return value.as_timestamp();
  const char* text = value.data;
  return {fixed_digits<4>(text),
          fixed_digits<2>(text + 5),
          fixed_digits<2>(text + 8),
          fixed_digits<2>(text + 11),
          fixed_digits<2>(text + 14),
          fixed_digits<2>(text + 17),
          value.kind == value_kind::date ? 0 : fixed_digits<9>(text + 20)};
}

}  // namespace

timestamp gregorian_time(const field& value, const column& described) {
  const timestamp time = read_time(value);
  if (time.month == 2 && time.day == 29 &&
      (time.year % 4 != 0 || (time.year % 100 == 0 && time.year % 400 != 0))) {
    refuse_value(described, "the date is a Julian leap day, which Java's calendar lacks");
  }
  return time;
}

std::int64_t wall_seconds(const timestamp& time) {
  // Years start in March here, so that a leap day comes last, and 4800 of them earlier, so that none is
  // negative.
  const unsigned year = time.year + 4800 - (time.month <= 2 ? 1 : 0);
  const unsigned month = (time.month + 9) % 12;
  const std::int64_t day = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + time.day;
  constexpr std::int64_t first_day_of_1970 = 2'472'633;
  return (day - first_day_of_1970) * 86'400 + time.hour * 3600 + time.minute * 60 + time.second;
}

int fraction_digits(int nanosecond, int declared) {
  int digits = 9;
  for (; digits > declared && digits > 0 && nanosecond % 10 == 0; nanosecond /= 10) --digits;
  return digits;
}

std::optional<std::int64_t> database_clock::epoch_seconds(std::string_view iso_time) {
  if (iso_time.empty()) return std::nullopt;
  return epoch_seconds(
      read_time({iso_time.data(), static_cast<std::uint32_t>(iso_time.size()), 0, value_kind::date}));
}

}  // namespace redoflow
