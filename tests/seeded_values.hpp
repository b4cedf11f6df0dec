// Random choices and awkward strings that are the same for a seed on every platform.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>

namespace redoflow::testing {

class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int below(std::size_t limit) { return static_cast<int>(bits() % limit); }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool one_in(int n) { return below(n) == 0; }

  template <typename choice>
  choice pick(std::initializer_list<choice> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::string digits(int count) {
    std::string out;
    while (count-- > 0) out += static_cast<char>('0' + below(10));
    return out;
  }

 private:
  std::mt19937_64 engine_;
};

inline std::string utf8_of(std::u32string_view text) {
  std::string out;
  for (const char32_t point : text) {
    const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    constexpr unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};
    out += static_cast<char>(leads[tail] | point >> 6 * tail);
    for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | (point >> 6 * i & 0x3f));
  }
  return out;
}

inline std::string enclosed(std::string_view text, char quote = '\'') {
  std::string out(1, quote);
  for (const char c : text) out.append(c == quote ? 2 : 1, c);
  return out + quote;
}

inline std::u32string odd_piece(dice& random) {
  if (random.one_in(4)) return {static_cast<char32_t>(random.below(32))};
  if (random.one_in(2))
    return random.pick({U"'", U"''", U"\"", U"\\", U"\n", U"\r\n", U"\u00f8", U"\u53f7", U"\U0001d11e"});
  return random.pick({U"NULL", U"EMPTY_CLOB()", U"HEXTORAW('0a')", U"', \"ID\" = '", U"' where ", U"');\n",
                      U" and ROWID = 'x'", U"' || '", U"/*", U"\\u0041", U"\\0041", U"\"},\n{\"", U"\",\"",
                      U"Unsupported Type", U"\nORA-01291: missing\n", U"\n2 rows selected.\n", U"\x7f",
                      U" "});
}

// Never empty. The lengths cluster around the widths of vector registers.
inline std::u32string odd_text(dice& random) {
  if (random.one_in(8)) return odd_piece(random);
  const int length =
      random.one_in(2) ? random.between(1, 24) : random.pick({32, 64, 128, 192}) + random.between(-4, 3);
  std::u32string text;
  for (int i = 0; i < length; ++i) text += static_cast<char32_t>('a' + random.below(26));
  for (int left = random.pick({0, 1, 1, 2, 9}); left > 0; --left) {
    const int at = random.below(text.size());
    text.replace(at, 1, random.one_in(3) ? U"'" : odd_piece(random));
  }
  return text;
}

}  // namespace redoflow::testing
