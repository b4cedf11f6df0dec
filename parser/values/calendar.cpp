#include "parser/values/calendar.hpp"

#include <fmt/compile.h>

#include <cstdlib>

#include "parser/values/cursor.hpp"
#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {

constexpr bool within(std::int64_t value, std::int64_t least, std::int64_t most) {
  return value >= least && value <= most;
}

bool is_in_october_1582(const timestamp& time, int day) {
  return time.year == 1582 && time.month == 10 && time.day == day;
}

void next_day(timestamp& time) {
  time.day += is_in_october_1582(time, 4) ? 11 : 1;
  if (time.day <= days_in_month(time.year, time.month)) return;
  time.day = 1;
  time.month = time.month % 12 + 1;
  if (time.month == 1) ++time.year;
}

void previous_day(timestamp& time) {
  time.day -= is_in_october_1582(time, 15) ? 11 : 1;
  if (time.day >= 1) return;
  time.month = (time.month + 10) % 12 + 1;
  if (time.month == 12) --time.year;
  time.day = days_in_month(time.year, time.month);
}

char* write_part(char before, int number, int width, char* out) {
  *out = before;
  return write_digits(number, width, out + 1);
}

}  // namespace

bool is_valid(const timestamp& time) {
  if (!within(time.year, -4712, 9999) || !within(time.month, 1, 12)) return false;
  // Before the common era, sources differ on whether leap years are counted with a year 0 or without.
  const int days = std::max(days_in_month(time.year, time.month),
                            time.year <= 0 ? days_in_month(time.year - 1, time.month) : 0);
  return within(time.day, 1, days) && within(time.hour, 0, 23) && within(time.minute, 0, 59) &&
         within(time.second, 0, 59) && within(time.nanosecond, 0, 999'999'999) &&
         std::abs(time.offset_minutes.value_or(0)) < 16 * 60;
}

void add_minutes(timestamp& time, int minutes) {
  constexpr int day = 24 * 60;
  const int sum = time.hour * 60 + time.minute + minutes;
  if (sum < 0) previous_day(time);
  if (sum >= day) next_day(time);
  time.hour = (sum + day) % day / 60;
  time.minute = (sum + day) % 60;
}

char* write_digits(std::uint64_t number, int width, char* out) {
  for (int i = width - 1; i >= 0; --i, number /= 10) out[i] = static_cast<char>('0' + number % 10);
  return out + width;
}

char* write_timestamp(const timestamp& time, value_kind kind, char* out) {
  if (time.year < 0) *out++ = '-';
  out = write_digits(std::abs(time.year), 4, out);
  out = write_part('-', time.month, 2, out);
  out = write_part('-', time.day, 2, out);
  out = write_part('T', time.hour, 2, out);
  out = write_part(':', time.minute, 2, out);
  out = write_part(':', time.second, 2, out);
  if (kind == value_kind::date) return out;
  out = write_part('.', time.nanosecond, 9, out);
  if (kind == value_kind::timestamp) return out;
  const int offset = time.offset_minutes.value_or(0);
  out = write_part(offset < 0 ? '-' : '+', std::abs(offset) / 60, 2, out);
  return write_part(':', std::abs(offset) % 60, 2, out);
}

std::string_view write_interval(const interval_fields& fields, value_kind kind, scratch& room) {
  if (!within(fields.leading, 0, 999'999'999) || !within(fields.months, 0, 11) ||
      !within(fields.hours, 0, 23) || !within(fields.minutes, 0, 59) || !within(fields.seconds, 0, 59) ||
      !within(fields.nanoseconds, 0, 999'999'999)) {
    throw value_error{"an interval whose parts are in range"};
  }
  char* out = room.room(48);
  const bool zero = (fields.leading | fields.months | fields.hours | fields.minutes | fields.seconds |
                     fields.nanoseconds) == 0;
  if (fields.negative && !zero) *out++ = '-';
  if (kind == value_kind::year_month_interval) {
    return room.keep(fmt::format_to(out, FMT_COMPILE("P{}Y{}M"), fields.leading, fields.months));
  }
  out = fmt::format_to(out, FMT_COMPILE("P{}DT{}H{}M{}"), fields.leading, fields.hours, fields.minutes,
                       fields.seconds);
  out = write_part('.', fields.nanoseconds, 9, out);
  *out++ = 'S';
  return room.keep(out);
}

std::string_view read_interval(std::string_view text, value_kind kind, scratch& room) {
  cursor in{scan::trim(text)};
  interval_fields fields;
  fields.negative = in.take_sign();
  fields.leading = in.number(1, 9);
  if (kind == value_kind::year_month_interval) {
    in.require(in.take("-"));
    fields.months = in.number(1, 2);
    if (!in.finished()) throw value_error{"an interval of the form +YY-MM"};
  } else {
    in.require(in.take(" "));
    fields.hours = in.number(1, 2);
    in.require(in.take(":"));
    fields.minutes = in.number(1, 2);
    in.require(in.take(":"));
    fields.seconds = in.number(1, 2);
    if (in.take(".") || in.take(",")) fields.nanoseconds = in.nanoseconds();
    if (!in.finished()) throw value_error{"an interval of the form +DD HH:MI:SS.FF"};
  }
  return write_interval(fields, kind, room);
}

}  // namespace redoflow
