#include <fmt/format.h>

#include <vector>

#include "parser/values/moment.hpp"
#include "parser/values/text.hpp"
#include "pipeline/base/errors.hpp"
#include "tools/investigate/repro/sql_words.hpp"
#include "tools/investigate/repro/stand_ins.hpp"

namespace redoflow::repro {
namespace {

int between(int least, int most, std::minstd_rand& random) {
  return std::uniform_int_distribution(least, most)(random);
}

// A letter that takes this many bytes in UTF-8.
int draw_wide(std::size_t bytes, std::minstd_rand& random) {
  return (bytes == 2 ? 0xE0 : bytes == 3 ? 0x4E00 : 0x20000) + between(0, 22, random);
}

// Takes one character off `real`, and appends its stand-in to `out`.
void draw_character(std::string_view& real, std::minstd_rand& random, std::string& out) {
  const char c = real.front();
  std::string_view rest = real;
  const std::size_t bytes = take_code_point(rest) < 0x80 ? 1 : real.size() - rest.size();
  real.remove_prefix(bytes);
  if (bytes > 1) {
    char wide[4];
    out.append(wide, scan::write_utf8(draw_wide(bytes, random), wide));
  } else if (scan::is_digit(c)) {
    out += static_cast<char>(between('1', '9', random));
  } else if (scan::is_letter(c) || (c & 0x80) != 0) {
    out += static_cast<char>(between('A', 'Z', random) | (c & 0x20));
  } else {
    out += c;
  }
}

// An exponent is not masked: it shows only the magnitude, as the length of any other number does.
std::size_t exponent_start(std::string_view real) {
  const std::size_t letter = real.find_first_not_of("+-.,0123456789");
  if (letter == 0 || letter == std::string_view::npos || scan::to_upper(real[letter]) != 'E')
    return real.size();
  cursor in{real.substr(letter + 1)};
  in.take_sign();
  return !in.rest.empty() && in.rest.size() <= 3 && in.count(scan::is_digit) == in.rest.size() ? letter
                                                                                               : real.size();
}

bool is_month(std::string_view word) {
  moment_builder read(word);
  read.month_name();
  return read.in.ok;
}

std::string draw_month(std::string_view real, std::minstd_rand& random) {
  std::vector<std::string_view> fitting;
  for (const std::string_view name :
       {"JAN", "APR", "JUL", "OCT", "JUNE", "JULY", "MARCH", "APRIL", "AUGUST", "JANUAR", "JANUARY",
        "OCTOBER", "NOVEMBER", "DECEMBER", "SEPTEMBER", "SETTEMBRE", "SEPTIEMBRE"}) {
    if (name.size() == real.size()) fitting.push_back(name);
  }
  if (fitting.empty()) return draw_text(real, random);
  std::string name(fitting[between(0, static_cast<int>(fitting.size()) - 1, random)]);
  for (std::size_t i = 0; i < name.size(); ++i) name[i] = static_cast<char>(name[i] | (real[i] & 0x20));
  return name;
}

// Successive attempts imitate the ways in which Oracle stores a value. The last draws any bytes.
std::string draw_bytes(std::string_view real, int attempt, std::minstd_rand& random) {
  std::string bytes(real.size(), ' ');
  const auto fill = [&](int least, int most) {
    for (char& c : bytes) c = static_cast<char>(between(least, most, random));
  };
  const auto set = [&](std::size_t at, int byte) {
    if (at < bytes.size()) bytes[at] = static_cast<char>(byte);
  };
  switch (attempt % 6) {
    case 0:  // Text, with as many characters.
      if (is_utf8(real)) bytes = draw_text(real, random);
      for (char& c : bytes) c = (c & 0x80) != 0 ? c : static_cast<char>(between('a', 'z', random));
      break;
    case 1:  // NUMBER
      fill(2, 100);
      set(0, bytes.size() > 1 ? 0xC1 : attempt % 12 == 1 ? 0x80 : 0);  // One byte is zero or minus infinity.
      break;
    case 2:  // DATE, TIMESTAMP, BOOLEAN
      fill(1, bytes.size() == 1 ? 1 : 12);
      if (bytes.size() > 1) set(0, 120);
      set(1, between(101, 130, random));
      set(11, 20);
      set(12, 60);
      break;
    case 3:  // INTERVAL
      fill(61, 71);
      for (const std::size_t at : {0, 7}) set(at, 0x80);
      for (const std::size_t at : {1, 2}) set(at, 0);
      break;
    case 4: fill(0xD8, 0xDB); break;  // Neither UTF-8 nor UTF-16.
    default: fill(0, 255);
  }
  return bytes;
}

}  // namespace

std::string draw_text(std::string_view real, std::minstd_rand& random) {
  std::string out;
  while (!real.empty()) draw_character(real, random, out);
  return out;
}

std::string draw_number(std::string_view real, std::minstd_rand& random) {
  const std::size_t exponent = exponent_start(real);
  return draw_text(real.substr(0, exponent), random).append(real.substr(exponent));
}

std::string draw_unistr(std::string_view real, std::minstd_rand& random) {
  std::string out;
  while (!real.empty()) {
    const int unit = real.front() == '\\' ? scan::hex4_value(real.substr(1)) : -1;
    if (real.starts_with("\\\\")) {
      out += "\\\\";
      real.remove_prefix(2);
    } else if (unit < 0) {
      draw_character(real, random, out);
    } else {
      out += fmt::format("\\{:04X}", scan::is_high_surrogate(unit)  ? between(0xD840, 0xD84F, random)
                                     : scan::is_low_surrogate(unit) ? between(0xDC00, 0xDFF0, random)
                                     : unit < 0x80                  ? between('a', 'z', random)
                                                   : draw_wide(unit < 0x800 ? 2 : 3, random));
      real.remove_prefix(5);
    }
  }
  return out;
}

std::string draw_hex(std::string_view real, int attempt, std::minstd_rand& random) {
  std::string bytes;
  for (std::size_t i = 0; i < real.size(); i += 2) {
    const int low = i + 1 < real.size() ? scan::hex_value(real[i + 1]) : 0;
    bytes += static_cast<char>((scan::hex_value(real[i]) & 15) << 4 | (low & 15));
  }
  bytes = draw_bytes(bytes, attempt, random);
  const bool is_upper = real.find_first_of("ABCDEF") != std::string_view::npos;
  const char* const digits = is_upper ? "0123456789ABCDEF" : "0123456789abcdef";
  std::string out(real);
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (scan::hex_value(out[i]) >= 0) {
      out[i] = digits[(bytes[i / 2] >> (i % 2 == 0 ? 4 : 0)) & 15];
    } else if (scan::is_letter(out[i]) || (out[i] & 0x80) != 0) {
      out[i] = 'x';
    }
  }
  return out;
}

// 01 to 11 fits every field of a time or an interval.
std::string draw_time(std::string_view real, bool is_valid, int attempt, std::minstd_rand& random) {
  std::string out;
  std::vector<std::size_t> pairs;
  for (cursor in{real}; !in.rest.empty();) {
    const std::string_view digits = in.take_while(scan::is_digit);
    for (std::size_t i = 0; i + 1 < digits.size(); i += 2) {
      pairs.push_back(out.size());
      const bool is_century = i == 0 && digits.size() == 4 && attempt % 4 != 3;
      out += fmt::format("{:02}", is_century ? 20 : between(1, 11, random));
    }
    if (digits.size() % 2 == 1) out += static_cast<char>(between('1', '9', random));

    const std::string_view word = in.take_while([](char c) { return scan::is_letter(c) || (c & 0x80) != 0; });
    if (!word.empty()) {
      out += is_month(word)                                      ? draw_month(word, random)
             : is_valid || is_among(" AM PM AD BC T UTC ", word) ? std::string(word)
                                                                 : draw_text(word, random);
    }
    if (digits.empty() && word.empty()) draw_character(in.rest, random, out);
  }
  // A day that cannot be a month, or a field that is out of any range.
  if (attempt >= 4 && !pairs.empty()) {
    const int odd = attempt % 3 == 0 ? between(61, 99, random) : between(13, 28, random);
    out.replace(pairs[between(0, static_cast<int>(pairs.size()) - 1, random)], 2, std::to_string(odd));
  }
  return out;
}

}  // namespace redoflow::repro
