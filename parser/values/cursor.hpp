// Takes the parts of a date, a time or an interval from the front of a text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "grammar/scan/characters.hpp"

namespace redoflow {

// A byte of a letter, in any script.
constexpr bool is_word_byte(char c) { return scan::is_letter(c) || (c & 0x80) != 0; }

// After a part that is missing, `ok` stays false.
struct cursor {
  std::string_view rest;
  bool ok = true;

  bool finished() const { return ok && scan::trim(rest).empty(); }
  void require(bool condition) { ok = ok && condition; }

  template <typename Test>
  std::size_t count(Test test) const {
    return std::find_if_not(rest.begin(), rest.end(), test) - rest.begin();
  }
  template <typename Test>
  std::string_view take_while(Test test) {
    const std::string_view taken = rest.substr(0, count(test));
    rest.remove_prefix(taken.size());
    return taken;
  }
  void skip_blanks() { take_while(scan::is_blank); }

  // In any letter case.
  bool take(std::string_view text) {
    if (!scan::starts_with_any_case(rest, text)) return false;
    rest.remove_prefix(text.size());
    return true;
  }
  // True for a minus.
  bool take_sign() { return !take("+") && take("-"); }

  int number(std::size_t digits_min, std::size_t digits_max) {
    const std::size_t size = std::min(count(scan::is_digit), digits_max);
    require(size >= digits_min);
    int value = 0;
    for (const char digit : rest.substr(0, size)) value = value * 10 + (digit - '0');
    rest.remove_prefix(size);
    return value;
  }

  // Up to nine digits after a decimal point.
  int nanoseconds() {
    const std::size_t before = rest.size();
    int value = number(0, 9);
    for (std::size_t digits = before - rest.size(); digits < 9; ++digits) value *= 10;
    return value;
  }
};

}  // namespace redoflow
