// Each function against the standard library's, at every length and beside an unreadable page.
#include "grammar/scan/short_text.hpp"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "tests/grammar/guarded_text.hpp"

namespace redoflow::scan {
namespace {

TEST(ShortText, ComparesAndCopiesEveryByte) {
  testing::guarded_text guard;
  for (std::string text; text.size() < 70; text += static_cast<char>('0' + text.size())) {
    for (const std::string_view placed : {guard.at_start(text), guard.at_end(text)}) {
      std::string copy(text.size() + 1, '#');
      EXPECT_EQ(copy_text(placed, copy.data()), copy.data() + text.size());
      EXPECT_EQ(copy, text + "#");
      EXPECT_TRUE(same_text(placed, text));
      EXPECT_FALSE(same_text(placed, copy));
      for (std::size_t i = 0; i < text.size(); ++i)
        EXPECT_FALSE(same_text(placed, std::string(text).replace(i, 1, "\xff"))) << text.size() << ' ' << i;
    }
  }
}

TEST(ShortText, WritesAndReadsNumbersOfEveryLength) {
  std::vector<std::uint64_t> numbers = {UINT64_MAX};
  for (const std::uint64_t power : powers_of_ten)
    numbers.insert(numbers.end(), {power - 1, power, 10 * power});
  for (std::mt19937_64 random(1); numbers.size() < 200'000;)
    numbers.push_back(random() >> numbers.size() % 64);
  testing::guarded_text guard;
  for (const std::uint64_t number : numbers) {
    const std::string want = std::to_string(number);
    char text[32];
    ASSERT_EQ(std::string(text, write_digits(number, text)), want);
    std::uint64_t read = 0;
    ASSERT_EQ(read_digits(guard.at_end(want), read), want.size() <= 19);
    ASSERT_TRUE(want.size() > 19 || read == number) << want;
  }
}

TEST(ShortText, RefusesAnyOtherByteAmongDigits) {
  for (std::size_t place = 0; place < 19; ++place) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text(19, '9');
      text[place] = static_cast<char>(byte);
      std::uint64_t read = 0;
      ASSERT_EQ(read_digits(text, read), byte >= '0' && byte <= '9') << place << ' ' << byte;
    }
  }
}

TEST(ShortText, TellsIntegersFromOtherNumbers) {
  for (const std::string_view number :
       {"7", "-7", "1.5", "1E+100", "-12345678901234567", "1234567890123456.7"}) {
    const std::string padded = std::string(number) + std::string(24, '.');
    EXPECT_EQ(is_short_integer({padded.data(), number.size()}), number.find_first_of(".E") == number.npos)
        << number;
  }
}

}  // namespace
}  // namespace redoflow::scan
