#include "parser/values/zones.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "parser/values/moment.hpp"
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
  const std::optional<fs::path> file = find_zone_file(region);
  cctz::time_zone zone;
  if (!file || !cctz::load_time_zone(*file, &zone)) {
    throw value_error{"a time zone region that the system's tz database knows",
                      "update tzdata, or mine with TZH:TZM in NLS_TIMESTAMP_TZ_FORMAT"};
  }
  return regions_[key_] = zone;
}

int zone_resolver::offset_at_wall_time(const timestamp& wall, std::string_view region,
                                       std::string_view abbreviation) {
  const cctz::time_zone& zone = find(region);
  const cctz::time_zone::civil_lookup instants = zone.lookup(civil(wall));
  if (instants.kind == cctz::time_zone::civil_lookup::UNIQUE) return zone.lookup(instants.pre).offset / 60;
  const cctz::time_zone::absolute_lookup earlier = zone.lookup(instants.trans - std::chrono::seconds(1));
  const cctz::time_zone::absolute_lookup later = zone.lookup(instants.trans);
  const bool is_later =
      scan::equal_any_case(abbreviation, later.abbr) && !scan::equal_any_case(abbreviation, earlier.abbr);
  return (is_later ? later : earlier).offset / 60;
}

int zone_resolver::offset_at_utc(const timestamp& utc, std::string_view region) {
  return find(region).lookup(cctz::convert(civil(utc), cctz::utc_time_zone())).offset / 60;
}

}  // namespace redoflow
