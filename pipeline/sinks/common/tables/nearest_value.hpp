// The nearest value that each of the usual types can hold. A result's text may point into `room`.
#pragma once

#include <string>
#include <string_view>

#include "pipeline/sinks/common/tables/column_form.hpp"

namespace redoflow::tabular {

struct nearest_value {
  std::string_view text;  // Spelled as in records. Empty when the value is beyond the type's range.
  bool is_exact = false;
};

// These take a decimal, a binary float, or a value that is not finite. A half is rounded away from zero.
nearest_value nearest_decimal(const field& number, int precision, int scale, std::string& room);
nearest_value nearest_int64(const field& number, std::string& room);
// Whether a double gives the number back, however few digits its reader prints.
bool survives_as_double(std::string_view decimal);

// Of a date or a timestamp, in the Gregorian calendar. An offset stays, and makes it inexact.
nearest_value nearest_microsecond(const field& time, std::string& room);
// Of a zoned timestamp. The text sorts by the instant.
nearest_value nearest_in_utc(const field& time, std::string& room);

// A key's value in the one spelling that keys have: 1.5 for 1.50, and a local time in UTC.
field as_key_value(const column_form& form, const field& value, std::string& room);

}  // namespace redoflow::tabular
