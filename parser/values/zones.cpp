#include "parser/values/zones.hpp"

#include <unicode/timezone.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "parser/values/moment.hpp"
#include "parser/values/region_ids.hpp"
#include "parser/values/value_error.hpp"

namespace redoflow {
namespace {
namespace fs = std::filesystem;

// Oracle prints regions in any case. Matching them against the folder's entries also keeps a name such as
// ../x from reaching any other file.
std::optional<fs::path> find_zone_file(std::string_view region) {
  const char* folder = std::getenv("TZDIR");
  fs::path path = folder != nullptr && *folder != 0 ? folder : "/usr/share/zoneinfo";
  std::error_code error;
  for (const fs::path& part : fs::path(region)) {
    if (scan::equal_any_case(part.native(), "localtime")) return std::nullopt;  // The host's zone.
    const fs::directory_iterator entry =
        std::find_if(fs::directory_iterator(path, error), {}, [&](const fs::directory_entry& each) {
          return scan::equal_any_case(each.path().filename().native(), part.native());
        });
    if (entry == fs::directory_iterator()) return std::nullopt;
    path = entry->path();
  }
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  return fs::absolute(path, error);
}

std::optional<cctz::time_zone> load_zone_file(std::string_view region) {
  const std::optional<fs::path> file = find_zone_file(region);
  cctz::time_zone zone;
  return file && cctz::load_time_zone(*file, &zone) ? std::optional(zone) : std::nullopt;
}

// Oracle keeps names that the tz database has dropped, such as PST, or that a system puts in a package of its
// own, such as US/Eastern. ICU knows their other names.
std::optional<cctz::time_zone> load_region(std::string_view region) {
  if (std::optional<cctz::time_zone> zone = load_zone_file(region)) return zone;
  const std::string_view name = oracle_region_named(region);
  if (name.empty()) return std::nullopt;
  // Riyadh87 to 89 were solar time in one year each, and mean time in all others.
  if (name.find("/Riyadh8") != std::string_view::npos)
    return cctz::fixed_time_zone(std::chrono::hours(3) + std::chrono::minutes(7) + std::chrono::seconds(4));
  const auto id = icu::UnicodeString::fromUTF8(std::string(name));
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString other;
  icu::TimeZone::getCanonicalID(id, other, status);
  for (int next = 0; U_SUCCESS(status) && !other.isEmpty();
       other = icu::TimeZone::getEquivalentID(id, next++)) {
    std::string text;
    if (std::optional<cctz::time_zone> zone = load_zone_file(other.toUTF8String(text))) return zone;
  }
  return std::nullopt;
}

cctz::civil_second civil(const timestamp& time) {
  return cctz::civil_second{time.year, time.month, time.day, time.hour, time.minute, time.second};
}

}  // namespace

zone_resolver::zone_resolver(std::string_view database_zone) {
  for (const char* utc : {"UTC", "Z"}) regions_[utc] = cctz::utc_time_zone();
  moment_builder zone(scan::trim(database_zone));
  zone.zone();
  try {
    if (!zone.in.finished()) throw value_error{};
    const moment found = zone.finish();
    database_zone_ = found.time.offset_minutes
                         ? cctz::fixed_time_zone(std::chrono::minutes(*found.time.offset_minutes))
                         : find(found.region);
  } catch (const value_error&) {
    throw std::invalid_argument("unknown time zone '" + std::string(database_zone) +
                                "'; give a region such as Europe/Vienna or an offset such as +01:00");
  }
}

const cctz::time_zone& zone_resolver::find(std::string_view region) {
  if (region.empty()) return database_zone_;
  key_ = region;
  std::transform(key_.begin(), key_.end(), key_.begin(), scan::to_upper);
  if (const auto known = regions_.find(key_); known != regions_.end()) return known->second;
  const std::optional<cctz::time_zone> zone = load_region(region);
  if (!zone) {
    throw value_error{"a time zone region that the system's tz database knows",
                      "update tzdata, or mine with TZH:TZM in NLS_TIMESTAMP_TZ_FORMAT"};
  }
  return regions_[key_] = *zone;
}

int zone_resolver::offset_at_wall_time(const timestamp& wall, std::string_view region,
                                       std::string_view abbreviation) {
  const std::string_view cure =
      region.empty() ? "check --db-time-zone, or mine in a session whose TIME_ZONE is an offset and give that"
                     : "mine with TZH:TZM in NLS_TIMESTAMP_TZ_FORMAT, as `redoflow sql dump` does";
  const cctz::time_zone& zone = find(region);
  const cctz::time_zone::civil_lookup instants = zone.lookup(civil(wall));
  if (instants.kind == cctz::time_zone::civil_lookup::SKIPPED)
    throw value_error{"a time that the region's clocks did not skip", cure};
  cctz::time_zone::absolute_lookup found = zone.lookup(instants.pre);
  if (instants.kind == cctz::time_zone::civil_lookup::REPEATED) {
    const cctz::time_zone::absolute_lookup later = zone.lookup(instants.post);
    const bool is_later = scan::equal_any_case(abbreviation, later.abbr);
    if (is_later == scan::equal_any_case(abbreviation, found.abbr))
      throw value_error{"an offset, since the region's clocks showed this time twice", cure};
    if (is_later) found = later;
  }
  if (found.offset % 60 != 0)
    throw value_error{"an offset, since the region's was no whole number of minutes at that time", cure};
  return found.offset / 60;
}

int zone_resolver::usual_offset_seconds(const timestamp& wall) const {
  return static_cast<int>(civil(wall) -
                          cctz::convert(database_zone_.lookup(civil(wall)).pre, cctz::utc_time_zone()));
}

bool zone_resolver::skips(const timestamp& wall) const {
  return database_zone_.lookup(civil(wall)).kind == cctz::time_zone::civil_lookup::SKIPPED;
}

int zone_resolver::offset_at_utc(const timestamp& utc, std::string_view region) {
  return find(region).lookup(cctz::convert(civil(utc), cctz::utc_time_zone())).offset / 60;
}

}  // namespace redoflow
