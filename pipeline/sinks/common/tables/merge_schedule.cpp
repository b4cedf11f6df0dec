#include "pipeline/sinks/common/tables/merge_schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <iterator>
#include <map>
#include <sstream>
#include <vector>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/model/conversions.hpp"

namespace redoflow::tabular {
namespace {

enum cron_place : std::size_t { of_second, of_minute, of_hour, of_day, of_month, of_weekday };

struct cron_range {
  int first;
  int last;
  std::string_view names = {};  // Three letters for each value.
};
constexpr cron_range cron_ranges[] = {{0, 59},
                                      {0, 59},
                                      {0, 23},
                                      {1, 31},
                                      {1, 12, "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"},
                                      {0, 7, "SUNMONTUEWEDTHUFRISAT"}};

// -1 for what is none.
int read_cron_value(std::string_view text, const cron_range& range) {
  const std::size_t at = range.names.find(text);
  if (text.size() == 3 && at != std::string_view::npos && at % 3 == 0)
    return range.first + static_cast<int>(at / 3);
  return to_number<int>(text).value_or(-1);
}

// Empty for what cannot be read.
std::bitset<64> read_cron_field(const std::string& text, const cron_range& range) {
  std::bitset<64> values;
  std::istringstream items(text + ",");
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t slash = item.find('/');
    const std::string span = item.substr(0, slash);
    const std::size_t dash = span.find('-');
    const bool is_all = span == "*" || span == "?";
    const int step = slash == std::string::npos ? 1 : to_number<int>(item.substr(slash + 1)).value_or(0);
    const int first = is_all ? range.first : read_cron_value(span.substr(0, dash), range);
    int last = is_all || slash != std::string::npos ? range.last : first;
    if (dash != std::string::npos)
      last = span.ends_with("-SUN") ? range.last : read_cron_value(span.substr(dash + 1), range);
    if (first < range.first || last > range.last || first > last || step < 1 || step > range.last + 1)
      return {};
    for (int value = first; value <= last; value += step) values.set(value);
  }
  return values;
}

}  // namespace

merge_schedule::merge_schedule(const std::string& cron) : calendar_(calendar{}) {
  const auto refuse = [&](std::string_view cause) {
    throw usage_error(
        fmt::format("--merge-schedule: '{}' {}. Cure: write the minute, hour, day, month and weekday, as in "
                    "'*/15 8-18 * * MON-FRI'.",
                    cron, cause));
  };
  const std::map<std::string, std::string> shorthands = {
      {"@hourly", "0 * * * *"}, {"@daily", "0 0 * * *"}, {"@weekly", "0 0 * * 0"}, {"@monthly", "0 0 1 * *"}};
  std::string upper = scan::upper_case(shorthands.contains(cron) ? shorthands.at(cron) : cron);
  std::istringstream text(upper);
  std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
  // With six fields, some programs number Sunday 1 and others 0.
  if (words.size() == 6 && std::ranges::any_of(words.back(), scan::is_digit))
    refuse("has six fields, and must then name its weekdays");
  if (words.size() == 5) words.insert(words.begin(), "0");
  if (words.size() != 6) refuse("does not have five fields");
  for (std::size_t i = 0; i < words.size(); ++i) {
    if ((calendar_->fields[i] = read_cron_field(words[i], cron_ranges[i])).none())
      refuse("cannot be read at " + words[i]);
  }
  std::bitset<64>& weekdays = calendar_->fields[of_weekday];
  if (weekdays[7]) weekdays.set(0);
  calendar_->takes_either_day =
      words[of_day].find_first_of("*?") != 0 && words[of_weekday].find_first_of("*?") != 0;
  if (next_after(clock::now()) == clock::time_point::max()) refuse("names no day that exists");
}

merge_schedule::clock::time_point merge_schedule::next_after(clock::time_point now) const {
  if (!calendar_) return now + interval_;
  constexpr std::time_t nine_years = std::time_t{9} * 366 * 86'400;  // Leap days lie at most eight apart.
  const auto& fields = calendar_->fields;
  const std::time_t start = clock::to_time_t(now) + 1;
  for (std::time_t next = start; next < start + nine_years;) {
    std::tm local = {};
    localtime_r(&next, &local);
    const bool has_day = fields[of_day][local.tm_mday];
    const bool has_weekday = fields[of_weekday][local.tm_wday];
    const bool is_day = calendar_->takes_either_day ? has_day || has_weekday : has_day && has_weekday;
    if (!is_day || !fields[of_month][local.tm_mon + 1] || !fields[of_hour][local.tm_hour]) {
      next += 3600 - 60 * local.tm_min - local.tm_sec;
    } else if (!fields[of_minute][local.tm_min]) {
      next += 60 - local.tm_sec;
    } else if (!fields[of_second][local.tm_sec]) {
      ++next;
    } else {
      return clock::from_time_t(next);
    }
  }
  return clock::time_point::max();
}

}  // namespace redoflow::tabular
