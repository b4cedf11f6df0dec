#include "parser/values/stored.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "parser/values/calendar.hpp"
#include "parser/values/region_ids.hpp"
#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {

void require(bool condition, std::string_view expected) {
  if (!condition)
    throw value_error{expected, "check that the dictionary is as it was when the redo was written"};
}

int byte_at(std::string_view bytes, std::size_t index) { return static_cast<std::uint8_t>(bytes[index]); }

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

template <typename Float, typename Bits>
std::string_view read_ieee(std::string_view bytes, scratch& room) {
  require(bytes.size() == sizeof(Bits), "the 4 bytes of a BINARY_FLOAT or the 8 of a BINARY_DOUBLE");
  constexpr Bits top = Bits{1} << (8 * sizeof(Bits) - 1);
  const auto bits = static_cast<Bits>(big_endian(bytes));
  const auto number = std::bit_cast<Float>((bits & top) != 0 ? bits ^ top : ~bits);
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  char* out = room.room(32);
  // Left to choose, to_chars writes a large number with all the digits of its binary value.
  const bool large = std::abs(number) >= (sizeof(Float) == 4 ? 1e7 : 1e15);
  return room.keep(large ? std::to_chars(out, out + 32, number, std::chars_format::scientific).ptr
                         : std::to_chars(out, out + 32, number).ptr);
}

timestamp read_fields(std::string_view bytes, std::string_view expected) {
  const int century = byte_at(bytes, 0) - 100;
  const int year = byte_at(bytes, 1) - 100;
  require(std::abs(year) < 100 && century * year >= 0, expected);
  timestamp time = {century * 100 + year,  byte_at(bytes, 2),     byte_at(bytes, 3),
                    byte_at(bytes, 4) - 1, byte_at(bytes, 5) - 1, byte_at(bytes, 6) - 1};
  if (time.year < 0) ++time.year;
  if (bytes.size() >= 11) time.nanosecond = static_cast<int>(big_endian(bytes.substr(7, 4)));
  require(is_valid(time), expected);
  return time;
}

}  // namespace

std::string_view read_stored_number(std::string_view bytes, scratch& room) {
  constexpr std::string_view expected = "the bytes of a NUMBER";
  using namespace std::string_view_literals;
  if (bytes == "\x80") return "0";
  if (bytes == "\xff\x65") return "Infinity";
  if (bytes == "\0"sv) return "-Infinity";
  require(bytes.size() >= 2 && bytes.size() <= 21, expected);

  const bool negative = byte_at(bytes, 0) < 0x80;
  const int power =
      negative ? 62 - byte_at(bytes, 0) : byte_at(bytes, 0) - 193;  // Of 100, for the first digit.
  std::string_view digits = bytes.substr(1);
  if (negative && (digits.size() < 20 || digits.back() == 102)) {
    require(digits.size() > 1 && digits.back() == 102, expected);
    digits.remove_suffix(1);
  }

  char* const start = room.room(192);
  char* out = start;
  if (negative) *out++ = '-';
  const int last = power - static_cast<int>(digits.size()) + 1;
  const int first = std::max(power, 0);
  for (int place = first; place >= std::min(last, 0); --place) {
    int digit = 0;
    if (place <= power && place >= last) {
      digit = negative ? 101 - byte_at(digits, power - place) : byte_at(digits, power - place) - 1;
      require(digit >= (place == power ? 1 : 0) && digit <= 99, expected);
    }
    if (place == -1) *out++ = '.';
    out = write_digits(digit, place == first && digit < 10 ? 1 : 2, out);
  }
  if (last < 0) {
    while (out[-1] == '0') --out;
    if (out[-1] == '.') --out;
  }
  return room.keep(out);
}

std::string_view read_stored_float(std::string_view bytes, scratch& room) {
  return read_ieee<float, std::uint32_t>(bytes, room);
}

std::string_view read_stored_double(std::string_view bytes, scratch& room) {
  return read_ieee<double, std::uint64_t>(bytes, room);
}

timestamp read_stored_date(std::string_view bytes) {
  constexpr std::string_view expected = "the 7 bytes of a DATE";
  require(bytes.size() == 7, expected);
  return read_fields(bytes, expected);
}

timestamp read_stored_timestamp(std::string_view bytes) {
  constexpr std::string_view expected = "the 7 or 11 bytes of a TIMESTAMP";
  require(bytes.size() == 7 || bytes.size() == 11, expected);
  return read_fields(bytes, expected);
}

moment read_stored_zoned_timestamp(std::string_view bytes) {
  constexpr std::string_view expected = "the 13 bytes of a TIMESTAMP WITH TIME ZONE";
  require(bytes.size() == 13, expected);
  moment found = {.time = read_fields(bytes, expected)};
  if (byte_at(bytes, 11) >= 0x80) {
    found.region = region_with_id(static_cast<int>((big_endian(bytes.substr(11)) & 0x7fff) >> 2));
    if (found.region.empty()) {
      throw value_error{"the id of a time zone region that this release knows",
                        "mine with LogMiner's own dictionary, so that the value comes as text"};
    }
    return found;
  }
  const int hours = byte_at(bytes, 11) - 20;
  const int minutes = byte_at(bytes, 12) - 60;
  found.time.offset_minutes = hours * 60 + minutes;
  require(std::abs(minutes) < 60 && hours * minutes >= 0 && is_valid(found.time), expected);
  return found;
}

std::string_view read_stored_interval(std::string_view bytes, value_kind kind, scratch& room) {
  const bool year_month = kind == value_kind::year_month_interval;
  require(bytes.size() == (year_month ? 5 : 11), "the 5 or 11 bytes of this type of INTERVAL");
  const auto wide = [&](std::size_t at) {
    return static_cast<std::int64_t>(big_endian(bytes.substr(at, 4))) - (1LL << 31);
  };
  const auto narrow = [&](std::size_t at) { return byte_at(bytes, at) - 60; };

  // Every field carries the sign. Mixed signs leave one negative, which write_interval refuses.
  const bool negative =
      wide(0) < 0 || narrow(4) < 0 || (!year_month && (narrow(5) < 0 || narrow(6) < 0 || wide(7) < 0));
  const int sign = negative ? -1 : 1;
  if (year_month) return write_interval({negative, sign * wide(0), sign * narrow(4)}, kind, room);
  return write_interval({negative, sign * wide(0), 0, sign * narrow(4), sign * narrow(5), sign * narrow(6),
                         static_cast<int>(sign * wide(7))},
                        kind, room);
}

bool read_stored_boolean(std::string_view bytes) {
  require(bytes.size() == 1 && byte_at(bytes, 0) <= 1, "the byte of a BOOLEAN");
  return byte_at(bytes, 0) == 1;
}

}  // namespace redoflow
