#include "pipeline/model/time_option.hpp"

#include <fmt/format.h>

#include "parser/values/calendar.hpp"
#include "parser/values/moment.hpp"
#include "parser/values/value_error.hpp"
#include "pipeline/base/errors.hpp"

namespace redoflow {

std::string read_time_option(const std::string& text, std::string_view option, bool is_end) {
  if (text.empty()) return {};
  try {
    const bool day_first =
        text.size() > 2 && text[2] == '-' && text.find_first_not_of("0123456789-: ") == std::string::npos;
    const char* mask = text.size() > 10 ? "DD-MM-YYYY HH24:MI:SS" : "DD-MM-YYYY";
    moment found = day_first ? nls_mask::compile(mask)->read(text, 1950) : sniff_moment(text, 1950, {});
    if (found.has_zone() && found.region != "Z") throw value_error{};
    if (is_end && !found.has_time_of_day)
      found.time = {found.time.year, found.time.month, found.time.day, 23, 59, 59};
    char iso[40];
    return {iso, write_timestamp(found.time, value_kind::date, iso)};
  } catch (const value_error&) {
    throw usage_error(fmt::format(
        "{}: expected the server's wall time as 2031-07-09T18:05:42 or 09-07-2031 18:05:42, not '{}'", option,
        text));
  }
}

}  // namespace redoflow
