// Times as Java counts them: from 1970, in the Gregorian calendar even before 1582.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "parser/values/zones.hpp"
#include "redoflow/record.hpp"

namespace redoflow {

// The parts of a date or timestamp. Throws record_format::unfit for a leap day that Java's calendar lacks.
timestamp gregorian_time(const field& value, const column& described);

// The wall time, read as UTC.
std::int64_t wall_seconds(const timestamp& time);

// How many of a fraction's nine digits to write: the `declared` ones, and any others that are not zero.
int fraction_digits(int nanosecond, int declared);

// Turns the database's wall times into instants.
class database_clock {
 public:
  explicit database_clock(std::string_view zone) : is_utc_(zone == "UTC"), zones_(zone) {}

  std::int64_t epoch_seconds(const timestamp& wall) {
    return wall_seconds(wall) - (is_utc_ ? 0 : zones_.usual_offset_seconds(wall));
  }
  bool skips(const timestamp& wall) const { return !is_utc_ && zones_.skips(wall); }
  // Of a row's or a commit's time, which is empty when unknown.
  std::optional<std::int64_t> epoch_seconds(std::string_view iso_time);

 private:
  bool is_utc_;
  zone_resolver zones_;
};

}  // namespace redoflow
