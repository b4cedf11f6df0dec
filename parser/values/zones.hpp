// Offsets from region names, through the system's tz database.
#pragma once

#include <cctz/time_zone.h>

#include <string>
#include <string_view>
#include <unordered_map>

#include "redoflow/record.hpp"

namespace redoflow {

class zone_resolver {
 public:
  // Throws std::invalid_argument unless the database's zone is an offset or a known region.
  explicit zone_resolver(std::string_view database_zone);

  // The offset in minutes at a wall time; an empty region is the database's. In the repeated hour it is the
  // earlier offset, unless `abbreviation` names the later. Both throw value_error for an unknown region.
  int offset_at_wall_time(const timestamp& wall, std::string_view region, std::string_view abbreviation);
  int offset_at_utc(const timestamp& utc, std::string_view region);

 private:
  const cctz::time_zone& find(std::string_view region);

  cctz::time_zone database_zone_;
  std::unordered_map<std::string, cctz::time_zone> regions_;  // By upper-case name.
  std::string key_;
};

}  // namespace redoflow
