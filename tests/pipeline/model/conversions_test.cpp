#include "pipeline/model/conversions.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>

namespace redoflow {
namespace {

// The bytes are those of Python's int.to_bytes(signed=True).
TEST(conversions, a_decimal_at_a_scale) {
  const struct {
    std::string_view text;
    int scale;
    std::string_view plain;
    std::string_view bytes;
  } cases[] = {
      {"0", 2, "0.00", "00"},
      {"-0.0", -2, "0", "00"},
      {"0E+9999", 0, "0", "00"},
      {"1.27", 2, "1.27", "7f"},
      {"1.280", 2, "1.28", "0080"},
      {"-128", 0, "-128", "80"},
      {"-129", 0, "-129", "ff7f"},
      {"-0.075", 4, "-0.0750", "fd12"},
      {"1500", -2, "1500", "0f"},
      {"1.5E+3", 0, "1500", "05dc"},
      {"100.5e-4", 5, "0.01005", "03ed"},
      {"999999999999999999", 0, "999999999999999999", "0de0b6b3a763ffff"},
      {"9223372036854775808", 0, "9223372036854775808", "008000000000000000"},
      {"-9223372036854775808", 0, "-9223372036854775808", "8000000000000000"},
      {"-922337203685477580.9", 1, "-922337203685477580.9", "ff7fffffffffffffff"},
      {"1E+18", 2, "1000000000000000000.00", "056bc75e2d63100000"},
  };
  for (const auto& [text, scale, plain, bytes] : cases) {
    SCOPED_TRACE(text);
    const decimal_view number(text);
    ASSERT_TRUE(number.fits(38, scale));
    std::string spelled(number.plain_size_max(scale), ' ');
    EXPECT_EQ(std::string_view(spelled.data(), number.write_plain(scale, spelled.data())), plain);
    decimal_view::byte_room room;
    const std::span<const std::uint8_t> found = number.unscaled_bytes(scale, room);
    EXPECT_EQ(fmt::format("{:02x}", fmt::join(found, "")), bytes);
    int128 unscaled = found[0] < 128 ? found[0] : found[0] - 256;
    for (const std::uint8_t byte : found.subspan(1)) unscaled = unscaled * 256 + byte;
    EXPECT_TRUE(number.unscaled<int128>(scale) == unscaled);
  }
}

TEST(conversions, the_narrowest_type_for_a_decimal) {
  const struct {
    std::string_view text;
    int precision;
    int scale;
    int written_scale;
  } cases[] = {
      {"1.50", 2, 1, 2},  {"-0.075", 2, 3, 3},       {"100.01", 5, 2, 2},
      {"1500", 2, -2, 0}, {"1.5E+100", 2, -99, -99}, {"1.0E-130", 1, 130, 131},
  };
  for (const auto& [text, precision, scale, written_scale] : cases) {
    SCOPED_TRACE(text);
    const decimal_view number(text);
    EXPECT_TRUE(number.fits(precision, scale));
    EXPECT_FALSE(number.fits(precision - 1, scale));
    EXPECT_FALSE(number.fits(precision, scale - 1));
    EXPECT_EQ(number.least_scale(), std::max(scale, 0));
    EXPECT_EQ(number.written_scale(), written_scale);
  }
}

TEST(conversions, a_machine_number_takes_the_whole_text) {
  EXPECT_EQ(to_number<std::int64_t>("-9223372036854775808"), INT64_MIN);
  EXPECT_EQ(to_number<std::int64_t>("9223372036854775808"), std::nullopt);
  EXPECT_EQ(to_number<std::int64_t>("1.0"), std::nullopt);
  EXPECT_EQ(to_number<double>("1E+39"), 1E+39);
  EXPECT_EQ(to_number<float>("1E+39"), std::nullopt);
}

// The seconds are those of Java's OffsetDateTime and GregorianCalendar.
TEST(conversions, seconds_from_1970_in_both_calendars) {
  constexpr std::nullopt_t lacks = std::nullopt;
  const struct {
    std::string_view text;
    std::optional<std::int64_t> gregorian;
    std::optional<std::int64_t> historic;
  } cases[] = {
      {"1970-01-01T00:00:00", 0, 0},
      {"1969-12-31T23:59:59.999999999", -1, -1},
      {"1970-01-01T00:00:00.000000000-00:30", 1800, 1800},
      {"2000-02-29T05:30:00.250000000+05:30", 951782400, 951782400},
      {"9999-12-31T23:59:59", 253402300799, 253402300799},
      {"1582-10-15T00:00:00", -12219292800, -12219292800},
      {"1582-10-10T00:00:00", -12219724800, lacks},
      {"1582-10-04T00:00:00", -12220243200, -12219379200},
      {"1500-02-29T00:00:00", lacks, -14825894400},
      {"0001-01-01T00:00:00", -62135596800, -62135769600},
      {"0000-02-29T00:00:00", -62162121600, -62162294400},
      {"-0001-02-29T00:00:00", lacks, lacks},
      {"-4712-01-01T12:00:00", -210863476800, -210866760000},
  };
  for (const auto& [text, gregorian, historic] : cases) {
    SCOPED_TRACE(text);
    const timestamp time = to_timestamp(text);
    const value_kind kind = text.size() > 30 ? value_kind::zoned_timestamp : value_kind::timestamp;
    EXPECT_EQ(time, field({text.data(), static_cast<std::uint32_t>(text.size()), 0, kind}).as_timestamp());
    EXPECT_EQ(is_gregorian(time) ? std::optional(epoch_seconds(time)) : lacks, gregorian);
    EXPECT_EQ(historic_epoch_seconds(time), historic);
    if (gregorian) {
      EXPECT_EQ(epoch_seconds(from_epoch_seconds(*gregorian)), gregorian);
    }
  }
}

TEST(conversions, an_instant_at_another_offset) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"2032-03-01T01:05:42.250000000+05:30", "2032-02-29T19:35:42.250000000+00:00"},
      {"1500-03-01T00:00:00.000000000+01:00", "1500-02-28T23:00:00.000000000+00:00"},
      {"0000-01-01T00:00:00.000000001+00:00", "-0001-12-31T16:00:00.000000001-08:00"},
  };
  for (const auto& [from, to] : cases)
    EXPECT_EQ(at_offset(to_timestamp(from), *to_timestamp(to).offset_minutes), to_timestamp(to)) << from;
}

TEST(conversions, a_fraction_is_never_dropped) {
  EXPECT_TRUE(to_units<1000>(-1, 250'000'000) == -750);    // A time before 1970.
  EXPECT_TRUE(to_units<1000>(-1, -250'000'000) == -1250);  // A negative interval.
  EXPECT_FALSE(to_units<1'000'000>(0, 1).has_value());
  EXPECT_TRUE(to_units<1'000'000'000>(9223372036, 854'775'808) == int128{INT64_MAX} + 1);
  EXPECT_EQ(fraction_digits(250'000'000, 6), 6);
  EXPECT_EQ(fraction_digits(250'000'000, 0), 2);
}

TEST(conversions, wall_times_in_the_zone_of_the_database) {
  const database_clock clock("Europe/Vienna");
  EXPECT_EQ(clock.epoch_seconds("2001-09-09T03:46:40"), 1'000'000'000);
  EXPECT_EQ(clock.epoch_seconds(""), std::nullopt);
  EXPECT_TRUE(clock.skips({2021, 3, 28, 2, 30}));
}

}  // namespace
}  // namespace redoflow
