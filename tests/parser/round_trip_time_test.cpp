// Dates, timestamps and intervals, in every spelling and as stored bytes.
#include <algorithm>
#include <cctype>
#include <chrono>
#include <map>

#include "tests/parser/round_trip_support.hpp"

namespace redoflow::testing {
namespace {

timestamp random_moment(dice& random, int first_year, int last_year, int fraction_digits = 0) {
  timestamp at = {random.between(first_year, last_year),
                  random.between(1, 12),
                  1,
                  random.below(24),
                  random.below(60),
                  random.below(60)};
  const bool leap =
      at.year > 0 && at.year % 4 == 0 && (at.year < 1582 || at.year % 100 != 0 || at.year % 400 == 0);
  const int days[] = {31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  at.day = random.one_in(4) ? days[at.month - 1] : random.between(1, days[at.month - 1]);
  if (at.year == 1582 && at.month == 10) at.day = 15;
  at.nanosecond = std::stoi(fmt::format("{:0<9}", random.digits(fraction_digits)));
  return at;
}

std::string offset_text(int minutes) {
  return fmt::format("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                     std::abs(minutes) % 60);
}

int random_offset(dice& random) {
  return random.one_in(4) ? random.pick({0, -30, 30}) : 15 * random.between(-48, 56);
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(c));
  return text;
}

// Oracle's TO_CHAR, for the elements that the tests use.
std::string to_char(const timestamp& at, std::string_view mask, int fraction_digits = 0, char radix = '.') {
  const auto two = [](int n) { return fmt::format("{:02}", n); };
  const int year = at.year > 0 ? at.year : 1 - at.year;
  const std::string nanos = fmt::format("{:09}", at.nanosecond);
  const std::pair<std::string_view, std::string> elements[] = {
      {"SYYYY", fmt::format("{}{:04}", at.year > 0 ? ' ' : '-', year)},
      {"YYYY", fmt::format("{:04}", year)},
      {"RRRR", fmt::format("{:04}", year)},
      {"YY", two(year % 100)},
      {"RR", two(year % 100)},
      {"MON", std::string("JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC").substr(3 * (at.month - 1), 3)},
      {"MM", two(at.month)},
      {"DD", two(at.day)},
      {"HH24", two(at.hour)},
      {"HH", two((at.hour + 11) % 12 + 1)},
      {"MI", two(at.minute)},
      {"SS", two(at.second)},
      {"FF9", nanos},
      {"FF", nanos.substr(0, fraction_digits)},
      {"X", std::string(1, radix)},
      {"AM", at.hour < 12 ? "AM" : "PM"},
      {"AD", at.year > 0 ? "AD" : "BC"},
      {"BC", at.year > 0 ? "AD" : "BC"},
      {"TZH:TZM", offset_text(at.offset_minutes.value_or(0))},
      {"TZR", offset_text(at.offset_minutes.value_or(0))}};
  std::string out;
  while (!mask.empty()) {
    const auto* found = std::find_if(std::begin(elements), std::end(elements),
                                     [&](const auto& element) { return mask.starts_with(element.first); });
    const bool literal = found == std::end(elements);
    out += literal ? std::string(1, mask[0]) : found->second;
    mask.remove_prefix(literal ? 1 : found->first.size());
  }
  return out;
}

spelled_value moment_value(const std::string& type, const timestamp& at) {
  const value_kind kind = type == "DATE"      ? value_kind::date
                          : at.offset_minutes ? value_kind::zoned_timestamp
                                              : value_kind::timestamp;
  std::string text =
      fmt::format("{}{:04}", at.year < 0 ? "-" : "", std::abs(at.year)) + to_char(at, "-MM-DDTHH24:MI:SS");
  if (kind != value_kind::date) text += to_char(at, ".FF9");
  if (at.offset_minutes) text += offset_text(*at.offset_minutes);
  return {type, "", kind, text, [at](const field& found) { EXPECT_EQ(found.as_timestamp(), at); }};
}

timestamp moment_for(dice& random, const std::string& mask, int pivot, int fraction_digits = 0) {
  const auto has = [&](const char* element) { return mask.find(element) != std::string::npos; };
  const bool era = has("SYYYY") || has("AD") || has("BC");
  timestamp at = has("YYYY") || has("RRRR") ? random_moment(random, era ? -4711 : 1, 9999, fraction_digits)
                                            : random_moment(random, pivot, pivot + 99, fraction_digits);
  if (!has("HH")) at.hour = at.minute = at.second = 0;
  return at;
}

TEST(round_trip, dates_under_masks) {
  expect_round_trips([](spelling_dice& random) {
    const std::string mask =
        random.choose({"YYYY-MM-DD HH24:MI:SS", "DD-MM-YYYY HH24:MI:SS", "DD-MON-RR", "DD-MON-YY", "DD.MM.RR",
                       "DD-MON-RRRR", "DD-MON-YYYY HH24:MI:SS", "MM/DD/YYYY HH:MI:SS AM", "YYYYMMDDHH24MISS",
                       "YYYY-DD-MM HH24:MI:SS", "YYYY-MM-DD HH24:MI:SS AD", "DD-MON-YYYY BC",
                       "SYYYY-MM-DD HH24:MI:SS", "YYYY/MM/DD"});
    const int pivot = random.pick({1950, 1950, 1969, 2000});
    const timestamp at = moment_for(random, mask, pivot);
    spelled_value value = moment_value("DATE", at);
    value.options.year_pivot = pivot;
    value.sql = fmt::format("TO_DATE('{}', '{}')", to_char(at, mask), mask);
    if (random.maybe("lower case")) value.sql = lower_case(value.sql);
    return value;
  });
}

TEST(round_trip, timestamps) {
  expect_round_trips([](spelling_dice& random) {
    const std::string source = random.choose({"usual mask", "mask option", "mask argument"});
    std::string mask = source == "usual mask"
                           ? random.choose({"YYYY-MM-DD HH24:MI:SS.FF", "YYYY-MM-DD HH24:MI:SS.FF9",
                                            "DD-MON-RR HH.MI.SSXFF AM", "YYYY-MM-DD HH24:MI:SS.FF9 AD"})
                           : random.choose({"MM/DD/YYYY HH:MI:SS.FF AM", "DD.MM.RR HH24:MI:SSXFF",
                                            "YYYY-DD-MM HH24:MI:SS.FF", "SYYYY-MM-DD HH24:MI:SS.FF9"});
    const std::string type = random.choose({"TIMESTAMP(9)", "TIMESTAMP(9) WITH TIME ZONE"});
    const bool zoned = type.ends_with("ZONE");
    const int digits = random.between(0, 9);
    timestamp at = moment_for(random, mask, 1950, digits);
    if (zoned) at.offset_minutes = random_offset(random);
    if (zoned) mask += random.choose({" TZH:TZM", " TZR"});
    spelled_value value = moment_value(type, at);
    if (source == "mask option")
      (zoned ? value.options.timestamp_tz_format : value.options.timestamp_format) = mask;
    const std::string text = to_char(at, mask, digits, random.maybe("decimal comma") ? ',' : '.');
    value.sql = fmt::format("TO_TIMESTAMP{}('{}'{})", zoned ? "_TZ" : "", text,
                            source == "mask argument" ? ", " + enclosed(mask) : "");
    return value;
  });
}

TEST(round_trip, local_zone_and_regions) {
  expect_round_trips([](spelling_dice& random) {
    const int digits = random.between(0, 9);
    timestamp at = random_moment(random, 1990, 2036, digits);
    const std::map<std::string, int> regions = {{"UTC", 0}, {"Asia/Tokyo", 540}, {"Etc/GMT+3", -180}};
    std::string zone = random.choose({"UTC", "Asia/Tokyo", "Etc/GMT+3", "offset"});
    at.offset_minutes = zone == "offset" ? random_offset(random) : regions.at(zone);
    if (zone == "offset") zone = offset_text(*at.offset_minutes);
    const bool local = random.choose({"local", "named"}) == "local";
    spelled_value value =
        moment_value(local ? "TIMESTAMP(9) WITH LOCAL TIME ZONE" : "TIMESTAMP(9) WITH TIME ZONE", at);
    std::string text =
        to_char(at, random.choose({"YYYY-MM-DD HH24:MI:SS.FF", "DD-MON-RR HH.MI.SSXFF AM"}), digits);
    if (local) value.options.db_time_zone = zone;
    if (!local) text += " " + (random.maybe("lower case") ? lower_case(zone) : zone);
    if (local && random.maybe("trailing blank")) text += ' ';
    value.sql = "TO_TIMESTAMP_TZ('" + text + "')";
    return value;
  });
}

TEST(round_trip, ansi_literals) {
  expect_round_trips([](spelling_dice& random) {
    const std::string type = random.choose({"DATE", "TIMESTAMP(9)", "TIMESTAMP(9) WITH TIME ZONE"});
    const int digits = type == "DATE" ? 0 : random.between(0, 9);
    const bool day_only = type == "DATE" && random.maybe("DATE literal");
    std::string mask = day_only ? "YYYY-MM-DD" : "SYYYY-MM-DD HH24:MI:SS";
    if (digits > 0) mask += ".FF";
    timestamp at = moment_for(random, mask, 1950, digits);
    if (type.ends_with("ZONE")) at.offset_minutes = random_offset(random);
    if (at.offset_minutes) mask += " TZH:TZM";
    spelled_value value = moment_value(type, at);
    value.sql = (day_only ? "DATE " : "TIMESTAMP ") + enclosed(to_char(at, mask, digits));
    return value;
  });
}

std::string stored_date(const timestamp& at) {
  const int year = at.year > 0 ? at.year : at.year - 1;
  std::string hex;
  for (const int byte :
       {100 + year / 100, 100 + year % 100, at.month, at.day, at.hour + 1, at.minute + 1, at.second + 1})
    hex += big_endian_hex(byte, 1);
  return hex;
}

timestamp in_utc(timestamp at) {
  namespace chrono = std::chrono;
  const int minutes = at.hour * 60 + at.minute - *at.offset_minutes + 1440;
  const chrono::year_month_day day =
      chrono::sys_days(chrono::year(at.year) / at.month / at.day) + chrono::days(minutes / 1440 - 1);
  return {static_cast<int>(day.year()),
          static_cast<int>(static_cast<unsigned>(day.month())),
          static_cast<int>(static_cast<unsigned>(day.day())),
          minutes % 1440 / 60,
          minutes % 60,
          at.second};
}

TEST(round_trip, stored_dates_and_timestamps) {
  ASSERT_EQ(stored_date({-752, 4, 21}), "5d2f0415010101");
  expect_round_trips([](spelling_dice& random) {
    const std::string type = random.choose(
        {"DATE", "TIMESTAMP(9)", "TIMESTAMP(9) WITH TIME ZONE", "TIMESTAMP(9) WITH LOCAL TIME ZONE"});
    const bool zoned = type.ends_with("ZONE");
    timestamp at =
        random_moment(random, zoned ? 1600 : -4711, 9998, type == "DATE" ? 0 : random.between(0, 9));
    if (zoned) at.offset_minutes = random_offset(random);
    const bool own_zone = type.ends_with("WITH TIME ZONE");
    const bool tokyo = own_zone && random.maybe("region");
    if (tokyo) at = random_moment(random, 1990, 2036, 9);
    if (tokyo) at.offset_minutes = 540;
    spelled_value value = moment_value(type, at);
    std::string hex = stored_date(own_zone ? in_utc(at) : at);
    if (own_zone || at.nanosecond != 0) hex += big_endian_hex(at.nanosecond, 4);
    const int offset = at.offset_minutes.value_or(0);
    if (own_zone) hex += tokyo ? "842c" : big_endian_hex((offset / 60 + 20) * 256 + offset % 60 + 60, 2);
    if (!own_zone) value.options.db_time_zone = offset_text(offset);
    store(value, hex);
    return value;
  });
}

constexpr std::int64_t bias = std::int64_t{1} << 31;

TEST(round_trip, year_month_intervals) {
  expect_round_trips([](spelling_dice& random) {
    const int precision = random.between(1, 9);
    const std::string padded = random.digits(precision);
    const std::int64_t years = std::stoi(padded);
    const int months = random.below(12);
    const int sign = years + months > 0 && random.maybe("negative") ? -1 : 1;
    const interval parts = {sign * (years * 12 + months)};
    spelled_value value = {fmt::format("INTERVAL YEAR({}) TO MONTH", precision), "",
                           value_kind::year_month_interval,
                           fmt::format("{}P{}Y{}M", sign < 0 ? "-" : "", years, months),
                           [parts](const field& found) { EXPECT_EQ(found.as_interval(), parts); }};
    const std::string text = fmt::format("'{}{}-{:02}'", sign < 0 ? '-' : '+', padded, months);
    const std::string form = random.choose({"function", "ANSI", "stored"});
    value.sql = form == "ANSI" ? fmt::format("INTERVAL {} YEAR({}) TO MONTH", text, precision)
                               : "TO_YMINTERVAL(" + text + ")";
    if (form == "stored")
      store(value, big_endian_hex(bias + sign * years, 4) + big_endian_hex(60 + sign * months, 1));
    return value;
  });
}

TEST(round_trip, day_second_intervals) {
  expect_round_trips([](spelling_dice& random) {
    const int precision = random.between(1, 9);
    const std::string padded = random.digits(precision);
    const std::int64_t days = std::stoi(padded);
    const int digits = random.between(0, 9);
    const timestamp time = random_moment(random, 2000, 2000, digits);
    const std::int64_t seconds = ((days * 24 + time.hour) * 60 + time.minute) * 60 + time.second;
    const int sign = seconds > 0 && random.maybe("negative") ? -1 : 1;
    const interval parts = {0, sign * seconds, sign * time.nanosecond};
    const std::string units = fmt::format("DAY({}) TO SECOND({})", precision, digits);
    spelled_value value = {"INTERVAL " + units, "", value_kind::day_second_interval,
                           fmt::format("{}P{}DT{}H{}M{}.{:09}S", sign < 0 ? "-" : "", days, time.hour,
                                       time.minute, time.second, time.nanosecond),
                           [parts](const field& found) { EXPECT_EQ(found.as_interval(), parts); }};
    const char* mask = digits == 0 && random.maybe("no point") ? "HH24:MI:SS" : "HH24:MI:SS.FF";
    const std::string text =
        fmt::format("'{}{} {}'", sign < 0 ? '-' : '+', padded, to_char(time, mask, digits));
    const std::string form = random.choose({"function", "ANSI", "stored"});
    value.sql = form == "ANSI" ? "INTERVAL " + text + " " + units : "TO_DSINTERVAL(" + text + ")";
    if (form == "stored") {
      std::string hex = big_endian_hex(bias + sign * days, 4);
      for (const int part : {time.hour, time.minute, time.second}) hex += big_endian_hex(60 + sign * part, 1);
      store(value, hex + big_endian_hex(bias + parts.nanoseconds, 4));
    }
    return value;
  });
}

}  // namespace
}  // namespace redoflow::testing
