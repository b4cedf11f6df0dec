#include "pipeline/formats/sdc/sdc_time.hpp"

#include <algorithm>
#include <tuple>

#include "pipeline/formats/record_format.hpp"

namespace redoflow {
namespace {

// The wall time, read as UTC in a calendar that is Julian until 4 October 1582.
std::int64_t historic_wall_seconds(const timestamp& time, const column& described) {
  const auto day = std::tuple(time.year, time.month, time.day);
  if (day >= std::tuple(1582, 10, 15)) return wall_seconds(time);
  if (day > std::tuple(1582, 10, 4) || (time.month == 2 && time.day == 29 && time.year % 4 != 0))
    refuse_value(described, "the date is one that Java's calendar lacks");
  // The leap days that only the Julian calendar has had, in years that start in March. The two agree in 200.
  const int year = time.year + 4800 - (time.month <= 2 ? 1 : 0);
  return wall_seconds(time) + std::int64_t{year / 100 - year / 400 - 38} * 86'400;
}

// The lesser of winter's and summer's, under the zone's latest rules.
std::int64_t standard_offset(database_clock& clock) {
  const auto offset_in = [&](int month) {
    const timestamp time = {2100, month, 15};
    return wall_seconds(time) - clock.epoch_seconds(time);
  };
  return std::min(offset_in(1), offset_in(7));
}

std::int64_t instant_of(const timestamp& time, const column& described, database_clock& clock) {
  if (clock.skips(time)) {
    refuse_value(described, "the clocks of --db-time-zone skipped this time, so no DATETIME shows it",
                 "give --db-time-zone as an offset, such as +01:00");
  }
  return clock.epoch_seconds(time);
}

}  // namespace

java_date java_date_of(const field& value, const column& described, database_clock& clock) {
  if (value.text() >= "1901") [[likely]] {
    const timestamp time = gregorian_time(value, described);
    return {instant_of(time, described, clock), time.nanosecond};
  }
  // java.util.TimeZone knows no offsets before 1900, and takes the standard one for them.
  const timestamp time = value.as_timestamp();
  const std::int64_t seconds = historic_wall_seconds(time, described) - standard_offset(clock);
  return {seconds < wall_seconds({1900}) ? seconds : instant_of(time, described, clock), time.nanosecond};
}

}  // namespace redoflow
