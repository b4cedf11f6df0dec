#include "pipeline/formats/unscaled_decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

#include "grammar/scan/characters.hpp"
#include "pipeline/formats/base64.hpp"

namespace redoflow {
namespace {

constexpr int small_digits_max = 18;
// A NUMBER is below 10^126, and a column's scale is at most 127.
constexpr int digits_max = 300;

}  // namespace

// Nearly every value: few digits, no exponent, and no more of a fraction than its column has.
bool unscaled_decimal::read_small(std::string_view text, std::optional<int> scale) {
  const bool negative = text.front() == '-';
  text.remove_prefix(negative ? 1 : 0);
  std::uint64_t number = 0;
  const auto take_digits = [&] {
    int count = 0;
    for (; !text.empty() && scan::is_digit(text.front()); text.remove_prefix(1), ++count)
      number = number * 10 + (text.front() - '0');
    return count;
  };
  const int whole = take_digits();
  text.remove_prefix(text.starts_with('.') ? 1 : 0);
  const int fraction = take_digits();
  scale_ = scale.value_or(fraction);
  if (!text.empty() || fraction > scale_ || whole > small_digits_max - scale_) return false;
  for (int i = fraction; i < scale_; ++i) number *= 10;
  small_ = static_cast<std::int64_t>(negative ? 0 - number : number);
  return true;
}

bool unscaled_decimal::read(const field& value, std::optional<int> scale) {
  is_small_ = read_small(value.text(), scale);
  if (is_small_) return true;
  decimal exact = value.as_decimal();
  scale_ = scale.value_or(exact.scale);
  if (scale_ < -digits_max || scale_ > digits_max) return false;
  digits_ = std::move(exact.digits);
  if (digits_ != "0") {
    const std::int64_t size = std::ssize(digits_) + scale_ - exact.scale;
    if (size <= 0 || size > digits_max || digits_.find_first_not_of('0', size) != std::string::npos)
      return false;
    digits_.resize(size, '0');
  }
  is_negative_ = exact.negative;
  is_small_ = digits_.size() <= small_digits_max;
  if (is_small_) small_ = (is_negative_ ? -1 : 1) * std::stoll(digits_);
  return true;
}

void unscaled_decimal::append_base64(byte_buffer& out) const {
  if (is_small_) {
    std::array<std::uint8_t, 8> bytes;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = static_cast<std::uint8_t>(small_ >> (56 - 8 * i));
    const std::size_t count =
        std::bit_width(static_cast<std::uint64_t>(small_ < 0 ? ~small_ : small_)) / 8 + 1;
    return redoflow::append_base64(std::span(bytes).last(count), out);
  }
  // A byte holds more than two digits. The first stays zero, for the sign.
  std::array<std::uint8_t, digits_max / 2 + 2> room = {};
  std::span<std::uint8_t> bytes = std::span(room).last(digits_.size() / 2 + 2);
  for (const char digit : digits_) {
    int carry = digit - '0';
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, carry >>= 8) *byte = carry += *byte * 10;
  }
  if (is_negative_) {
    int carry = 1;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, carry >>= 8) *byte = carry += 255 - *byte;
  }
  while (bytes[0] == (bytes[1] < 128 ? 0 : 255)) bytes = bytes.subspan(1);
  redoflow::append_base64(bytes, out);
}

void unscaled_decimal::append_plain(byte_buffer& out) const {
  const fmt::format_int small_digits(is_small_ ? std::abs(small_) : 0);
  const std::string_view digits =
      is_small_ ? std::string_view(small_digits.data(), small_digits.size()) : std::string_view(digits_);
  const int whole = static_cast<int>(digits.size()) - scale_;
  char* at = out.room(digits.size() + std::abs(scale_) + 5);
  *at++ = '"';
  if (is_small_ ? small_ < 0 : is_negative_) *at++ = '-';
  if (scale_ <= 0) {
    at = std::fill_n(std::copy(digits.begin(), digits.end(), at), digits == "0" ? 0 : -scale_, '0');
  } else {
    at = whole > 0 ? std::copy_n(digits.begin(), whole, at) : std::fill_n(at, 1, '0');
    *at++ = '.';
    at = std::copy(digits.begin() + std::max(whole, 0), digits.end(), std::fill_n(at, -whole, '0'));
  }
  *at++ = '"';
  out.keep(at);
}

}  // namespace redoflow
