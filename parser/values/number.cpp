#include "parser/values/number.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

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

// A NUMBER has up to 40 digits, and lies from 1E-130 to below 1E+126.
void require_oracle_number(const number_parts& parts, bool may_be_double) {
  constexpr std::size_t none = std::string_view::npos;
  const auto whole_size = static_cast<std::int64_t>(parts.whole.size());
  const std::size_t last_in_fraction = parts.fraction.find_last_not_of('0');
  if (whole_size == 0 && last_in_fraction == none) return;
  // The powers of ten of the first and the last digit that is not zero, before the exponent.
  const auto power_in_fraction = [](std::size_t at) { return -1 - static_cast<std::int64_t>(at); };
  const std::int64_t first =
      whole_size > 0 ? whole_size - 1 : power_in_fraction(parts.fraction.find_first_not_of('0'));
  const std::int64_t last =
      last_in_fraction != none
          ? power_in_fraction(last_in_fraction)
          : whole_size - 1 - static_cast<std::int64_t>(parts.whole.find_last_not_of('0'));
  const std::int64_t power = first + parts.power;
  const bool in_range = may_be_double ? power >= -324 && power <= 308 : power >= -130 && power <= 125;
  if (first - last >= 40 || !in_range) {
    throw value_error{"a number that Oracle can hold: up to 40 digits, from 1E-130 to below 1E+126"};
  }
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

std::string_view read_oracle_number(std::string_view text, bool may_be_double, scratch& room) {
  const number_parts parts = split_number(text);
  if (text.size() > 40 || !parts.exponent.empty()) require_oracle_number(parts, may_be_double);
  return write_number(parts, room);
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
