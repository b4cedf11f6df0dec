// What a replica's column holds, whichever the database. A form only ever widens, so history always fits.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "redoflow/record.hpp"

namespace redoflow::database {

enum class storage : std::uint8_t {
  any,  // Each value as it is spelled.
  text,
  bytes,
  number,
  float32,
  float64,
  boolean,
  date,
  timestamp,
  instant,
  zoned,     // An instant whose offset is part of the value.
  interval,  // Of days and seconds.
  months,
  integer,  // Only in our own columns.
};
inline constexpr std::string_view storage_names[] = {"any",     "text",     "bytes",  "number",    "float32",
                                                     "float64", "boolean",  "date",   "timestamp", "instant",
                                                     "zoned",   "interval", "months", "integer"};

struct column_form {
  storage kind = storage::any;
  int precision = 0;  // Of a number; 0 for no limit.
  int scale = 0;
  bool as_text =
      false;  // A database's own type would lose nanoseconds, an offset, or some value that was met.

  bool operator==(const column_form&) const = default;
};

column_form form_of(const column& source);

// The narrowest form that holds the values of both.
column_form wider(const column_form& one, const column_form& other);

// The next form to try when a value does not fit.
column_form loosened(column_form form);

}  // namespace redoflow::database
