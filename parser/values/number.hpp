// Numbers, from Oracle's text to JSON's. Digits are copied, never computed with.
#pragma once

#include <optional>
#include <string_view>

#include "parser/values/scratch.hpp"

namespace redoflow {

// "NaN", "Infinity" or "-Infinity" for any of their spellings.
std::optional<std::string_view> read_non_finite(std::string_view text);

// '-,075' gives -0.075. Throws value_error.
std::string_view read_decimal(std::string_view text, scratch& room);

// As read_decimal, but refuses what no NUMBER can hold; with `may_be_double`, only if no BINARY_DOUBLE can.
std::string_view read_oracle_number(std::string_view text, bool may_be_double, scratch& room);

// As read_decimal, but a small exponent moves the point: '6.25E+001' gives 62.5.
std::string_view read_binary_float(std::string_view text, scratch& room);

}  // namespace redoflow
