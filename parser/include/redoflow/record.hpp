// One parsed change, with typed values.
//
// Every value is checked and held as its canonical text, which loses nothing and costs no allocation. The
// as_*() functions give its parts. A record points into the statement and into its parser, so it is valid
// until either changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "redoflow/dictionary.hpp"

namespace redoflow {

// A column that was not logged has no field at all.
enum class value_kind : std::uint8_t {
  null,
  decimal,              // -0.075, 1.5E+100
  binary_float,         // 6.25
  boolean,              // true
  non_finite,           // NaN, Infinity, -Infinity
  text,                 // UTF-8
  bytes,                // 0a1bff
  date,                 // 2031-07-09T18:05:42
  timestamp,            // 2031-07-09T18:05:42.250000000
  zoned_timestamp,      // 2031-07-09T18:05:42.250000000+05:30
  year_month_interval,  // P4Y7M
  day_second_interval,  // -P12DT6H30M15.500000000S
  unavailable,  // Changed or logged, but the redo does not hold the value. The text is what stood for it.
};

// digits * 10^-scale. The digits have no leading zero, so their count is the value's own precision.
struct decimal {
  bool negative = false;
  std::string digits;
  int scale = 0;

  bool operator==(const decimal&) const = default;
};

// Calendar fields as Oracle holds them (Julian before 1582), except that N BC is year 1-N.
struct timestamp {
  int year = 0;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanosecond = 0;
  std::optional<int> offset_minutes;

  bool operator==(const timestamp&) const = default;
};

// Both parts of a day-second interval carry its sign.
struct interval {
  std::int64_t months = 0;
  std::int64_t seconds = 0;
  int nanoseconds = 0;

  bool operator==(const interval&) const = default;
};

struct field {
  const char* data = nullptr;
  std::uint32_t size = 0;
  std::uint16_t column = 0;  // An index into relation::columns.
  value_kind kind = value_kind::null;
  // Known to be at most 64 bytes long, with 64 readable at `data`, and free of '"', '\' and control
  // characters. Lets an encoder copy it without looking. False promises nothing.
  bool short_and_plain = false;

  std::string_view text() const { return {data, size}; }

  // Each throws std::logic_error when the field is of another kind.
  decimal as_decimal() const;
  double as_double() const;  // binary_float and non_finite
  timestamp as_timestamp() const;
  interval as_interval() const;
  std::vector<std::byte> as_bytes() const;
};

// A table as one parser has met it.
struct relation {
  table_name name;
  std::shared_ptr<const table> definition;  // Null when the dictionary lacks the table.
  std::vector<column> columns;  // The dictionary's, then any others met so far, which have no type name.
  // For callers' own per-table caches: `slot` is small and reused, `serial` is never reused by one parser.
  std::uint32_t slot = 0;
  std::uint64_t serial = 0;
};

enum class operation : std::uint8_t { insert, update, remove, select_for_update };

struct record {
  operation op = operation::insert;
  const relation* table = nullptr;
  std::string_view row_id;  // The statement's ROWID term, if it has one.

  std::span<const field> before;
  // For an update, `before` in its order with the set list laid over it, then the set list's other columns.
  std::span<const field> after;
  std::span<const std::uint16_t> changed;  // The set list, as indexes into `after`.

  bool has_unavailable = false;
  bool repaired = false;          // Read only after undoubled quotes were repaired.
  bool lost_time_of_day = false;  // A date's mask has no time, so the value reads as midnight.
  bool lost_region = false;       // Never set: an unknown region is an error.

  const column& column_of(const field& value) const { return table->columns[value.column]; }
};

}  // namespace redoflow
