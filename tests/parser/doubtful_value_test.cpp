// Values that Oracle cannot hold, or whose text leaves them open: each is right or an error.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "parser/values/region_ids.hpp"
#include "tests/parser/value_support.hpp"

namespace redoflow::value_test {
namespace {

constexpr std::string_view zoned_type = "TIMESTAMP WITH TIME ZONE";

std::string zoned_text(std::string_view text) {
  return outcome_of(zoned_type, fmt::format("TO_TIMESTAMP_TZ('{}')", text));
}

// 9 July 2031, 12:00 UTC.
std::string stored_in_region(int id) {
  return outcome_of(zoned_type, fmt::format("HEXTORAW('788307090d010100000000{:04x}')", 0x8000 | id << 2));
}

TEST(DoubtfulValue, ANumberMustFitOracle) {
  const std::string forty(40, '9');
  for (const std::string& held :
       {forty, "0." + forty, "-9." + forty.substr(1) + "E+125", std::string("1E-130"),
        "1" + std::string(125, '0'), "0." + std::string(129, '0') + "1", std::string("0E+999"),
        "1.5" + std::string(60, '0')})
    EXPECT_EQ(outcome_of("NUMBER", "'" + held + "'"), held);
  for (const std::string& beyond :
       {forty + "9", "1." + forty, std::string("1E+126"), std::string("-10E125"), std::string("0.9E-130"),
        std::string("1.2345E+999"), "1" + std::string(126, '0'), "." + std::string(130, '0') + "1"}) {
    EXPECT_PRED2(is_error_with, outcome_of("NUMBER", "'" + beyond + "'"), "that Oracle can hold");
    EXPECT_PRED2(is_error_with, outcome_of("NUMBER", beyond), "that Oracle can hold");
  }
  EXPECT_EQ(outcome_of("", "1.5E+300"), "1.5E+300");  // It may be a BINARY_DOUBLE.
  EXPECT_PRED2(is_error_with, outcome_of("", "1.5E+999"), "that Oracle can hold");
  EXPECT_PRED2(is_error_with, outcome_of("", "9E+308"), "range");
}

TEST(DoubtfulValue, ATimeMustExist) {
  for (const char* text :
       {"2031-07-09 18:05:42 +16:00", "2031-07-09 18:05:42 +01:60", "2031-02-29 18:05:42 +01:00",
        "2031-07-09 24:00:00 +01:00", "2031-07-09 18:05:42.1234567891 +01:00"})
    EXPECT_PRED2(is_error_with, zoned_text(text), "a date and time");
  // Five hours ahead and thirty minutes behind.
  EXPECT_PRED2(is_error_with, outcome_of(zoned_type, "HEXTORAW('788307090d010100000000191e')"), "13 bytes");
  EXPECT_PRED2(is_error_with, outcome_of("", "TO_YMINTERVAL('+01-12')"), "in range");
  EXPECT_PRED2(is_error_with, outcome_of("", "TO_DSINTERVAL('+1000000000 00:00:00')"), "an interval");
}

TEST(DoubtfulValue, AMaskMayNotCutTheTimeOrTheZone) {
  for (const char* value : {"TO_DATE('2031-07-09 06:05:42', 'YYYY-MM-DD HH:MI:SS')",
                            "TO_DATE('2031-07-09 18:05', 'YYYY-MM-DD HH24:MI')",
                            "TO_DATE('2031-07-09 18:07:42', 'YYYY-MM-DD HH24:MM:SS')",
                            "TO_TIMESTAMP('2031-07-09 18:05')", "TO_TIMESTAMP('2031-07-09')"})
    EXPECT_PRED2(is_error_with, outcome_of("", value), "time of day");
  EXPECT_PRED2(is_error_with, zoned_text("2031-07-09 18:05:42.25"), "a zone");
}

TEST(DoubtfulValue, AWallTimeMustTellItsInstant) {
  EXPECT_PRED2(is_error_with, zoned_text("2021-11-07 01:30:00 America/Denver"), "twice");
  EXPECT_PRED2(is_error_with, zoned_text("2021-11-07 01:30:00 America/Denver PST"), "twice");
  EXPECT_PRED2(is_error_with, zoned_text("2014-10-26 01:30:00 Europe/Moscow MSK"), "twice");
  EXPECT_PRED2(is_error_with, zoned_text("2021-03-14 02:30:00 America/Denver"), "skip");
  EXPECT_PRED2(is_error_with, zoned_text("1880-01-01 00:00:00 Europe/Berlin"), "whole number of minutes");
  EXPECT_EQ(zoned_text("2021-11-07 02:00:00 America/Denver"), "2021-11-07T02:00:00.000000000-07:00");
  EXPECT_PRED2(is_error_with,
               outcome_of("TIMESTAMP WITH LOCAL TIME ZONE", "TO_TIMESTAMP_TZ('2021-10-31 02:30:00.')",
                          {.db_time_zone = "Europe/Vienna"}),
               "--db-time-zone");
}

TEST(DoubtfulValue, EveryStoredRegionIsKnown) {
  int known = 0;
  for (int id = 0; id < 8192; ++id) {
    const std::string_view region = region_with_id(id);
    if (region.empty()) continue;
    ++known;
    const std::string stored = stored_in_region(id);
    ASSERT_TRUE(stored.starts_with("2031-07-")) << region << ": " << stored;
    if (region.find("Riyadh8") != std::string_view::npos) continue;
    EXPECT_EQ(zoned_text(fmt::format("{} {}", stored.substr(0, 19), region)), stored) << region;
  }
  EXPECT_EQ(known, 613);
  EXPECT_EQ(stored_in_region(369), "2031-07-09T13:00:00.000000000+01:00");   // Europe/London
  EXPECT_EQ(stored_in_region(2151), "2031-07-09T05:00:00.000000000-07:00");  // PST
  EXPECT_EQ(stored_in_region(289), "2031-07-09T15:07:00.000000000+03:07");   // Asia/Riyadh87
  EXPECT_PRED2(is_error_with, stored_in_region(8191), "region");
  EXPECT_PRED2(is_error_with, zoned_text("2031-07-09 18:05:42 BST"), "region");  // Only Java knows this one.
}

TEST(DoubtfulValue, AnOldRegionNeedsNoFileOfItsOwn) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(testing::TempDir()) / fmt::format("redoflow-zones-{}", getpid());
  for (const fs::path name : {"America/New_York", "Asia/Kolkata"}) {
    fs::create_directories(folder / name.parent_path());
    fs::copy_file("/usr/share/zoneinfo" / name, folder / name, fs::copy_options::overwrite_existing);
  }
  setenv("TZDIR", folder.c_str(), 1);
  EXPECT_EQ(zoned_text("2031-07-09 18:05:42 US/EASTERN"), "2031-07-09T18:05:42.000000000-04:00");
  EXPECT_EQ(zoned_text("2031-07-09 18:05:42 Asia/Calcutta"), "2031-07-09T18:05:42.000000000+05:30");
  unsetenv("TZDIR");
  fs::remove_all(folder);
}

TEST(DoubtfulValue, NationalBytesMustShowTheirCharacterSet) {
  const auto national = [](std::string_view hex, const char* charset = "") {
    return outcome_of("NVARCHAR2", fmt::format("HEXTORAW('{}')", hex), {.db_national_charset = charset});
  };
  EXPECT_EQ(national("004b00f6"), "Kö");
  EXPECT_EQ(national("041c04380440"), "Мир");
  EXPECT_EQ(national("4e2d6587"), "中文");
  for (const char* hex : {"4e2d", "4bc3b6", "4bc3b66c"})
    EXPECT_PRED2(is_error_with, national(hex), "--db-national-charset");
  EXPECT_EQ(national("4e2d", "AL16UTF16"), "中");
  EXPECT_EQ(national("4e2d", "UTF8"), "N-");
  EXPECT_EQ(national("4bc3b6eda0b4edb49e", "utf8"), "Kö𝄞");
  EXPECT_THROW(parser({.db_national_charset = "AL32UTF8"}), std::invalid_argument);
}

}  // namespace
}  // namespace redoflow::value_test
