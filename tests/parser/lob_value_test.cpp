#include "parser/lob/lob_value.hpp"

#include <gtest/gtest.h>

#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {

TEST(LobValue, IsKnownOnlyWhenEveryUnitAndTheLengthAre) {
  lob_value lob(false, std::nullopt);
  lob.write(3, 2, "cd");
  lob.trim(4);
  EXPECT_EQ(lob.content(), std::nullopt);
  lob.write(1, 2, "åb");
  EXPECT_EQ(lob.content(), "åbcd");
  lob.write(7, 1, "g");
  EXPECT_EQ(lob.content(), "åbcd  g");
  lob.trim(9);
  EXPECT_EQ(lob.content(), std::nullopt) << "a longer length means that a write is missing";
}

TEST(LobValue, CountsAnAstralCharacterAsTheAmountDoes) {
  for (const std::uint64_t units : {1, 2}) {
    lob_value lob(false, "");
    lob.write(1, 1 + units, "a🍐");
    lob.write(2 + units, 2, "bc");
    lob.trim(2 + units);
    EXPECT_EQ(lob.content(), "a🍐b") << units;
  }
}

TEST(LobValue, ErasesWithoutChangingTheLength) {
  lob_value lob(true, "abcd");
  lob.erase(3, UINT64_MAX);
  EXPECT_EQ(lob.content(), std::string("ab\0\0", 4));
}

TEST(LobValue, BoundsOffsetsBeforeItAllocates) {
  constexpr std::uint64_t far = 9'000'000'000'000'000'000U;
  lob_value unknown(true, std::nullopt);
  unknown.write(far, 1, "x");
  unknown.trim(far);
  EXPECT_EQ(unknown.content(), std::nullopt);

  lob_value empty(true, "");
  EXPECT_THROW(empty.write(far, 1, "x"), value_error);
  EXPECT_THROW(empty.write(0, 1, "x"), value_error);
  EXPECT_THROW(empty.write(1, 2, "x"), value_error);
}

}  // namespace
}  // namespace redoflow
