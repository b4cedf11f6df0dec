#include "parser/values/number.hpp"

#include <algorithm>
#include <charconv>

#include "grammar/scan/characters.hpp"
#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {

struct number_parts {
  bool negative = false;
  std::string_view whole;  // Without leading zeros, so perhaps empty.
  std::string_view fraction;
  std::string_view exponent;  // From its E.
  int power = 0;
};

bool take(std::string_view& text, char one, char other) {
  if (text.empty() || (text.front() != one && text.front() != other)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  take(text, '-', '+');
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.data(),
                                std::find_if_not(text.begin(), text.end(), scan::is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

number_parts split_number(std::string_view text) {
  number_parts parts;
  parts.negative = take_sign(text);
  parts.whole = take_digits(text);
  if (take(text, '.', ',')) parts.fraction = take_digits(text);
  bool valid = !parts.whole.empty() || !parts.fraction.empty();
  parts.exponent = text;
  if (take(text, 'E', 'e')) {
    const bool negative = take_sign(text);
    const std::string_view digits = take_digits(text);
    valid = valid && !digits.empty() && digits.size() <= 4;
    std::from_chars(digits.begin(), digits.end(), parts.power);
    if (negative) parts.power = -parts.power;
  }
  if (!valid || !text.empty()) throw value_error{"a number"};
  while (parts.whole.starts_with('0')) parts.whole.remove_prefix(1);
  return parts;
}

char* put(std::string_view text, char* out) { return std::copy(text.begin(), text.end(), out); }

std::string_view write_number(const number_parts& parts, scratch& room) {
  char* out = room.room(parts.whole.size() + parts.fraction.size() + parts.exponent.size() + 3);
  if (parts.negative) *out++ = '-';
  out = put(parts.whole.empty() ? "0" : parts.whole, out);
  if (!parts.fraction.empty()) out = put(parts.fraction, put(".", out));
  return room.keep(put(parts.exponent, out));
}

}  // namespace

std::optional<std::string_view> read_non_finite(std::string_view text) {
  const bool negative = take_sign(text);
  if (scan::equal_any_case(text, "Nan")) return "NaN";
  if (text != "~" && !scan::equal_any_case(text, "Inf") && !scan::equal_any_case(text, "Infinity"))
    return std::nullopt;
  return negative ? "-Infinity" : "Infinity";
}

std::string_view read_decimal(std::string_view text, scratch& room) {
  return write_number(split_number(text), room);
}

std::string_view read_binary_float(std::string_view text, scratch& room) {
  constexpr int shift_min = -7;
  constexpr int shift_max = 20;
  number_parts parts = split_number(text);
  if (parts.exponent.empty() || parts.power < shift_min || parts.power > shift_max)
    return write_number(parts, room);

  // The digits between zeros on both sides, so that the point can move either way.
  char* out = std::fill_n(room.room(text.size() - shift_min + shift_max), -shift_min, '0');
  const std::string_view digits =
      room.keep(std::fill_n(put(parts.fraction, put(parts.whole, out)), shift_max, '0'));
  const int point = -shift_min + static_cast<int>(parts.whole.size()) + parts.power;
  const int fraction_size = std::max(0, static_cast<int>(parts.fraction.size()) - parts.power);
  parts.whole = digits.substr(0, point);
  parts.fraction = digits.substr(point, fraction_size);
  parts.exponent = {};
  while (parts.whole.starts_with('0')) parts.whole.remove_prefix(1);
  return write_number(parts, room);
}

}  // namespace redoflow
