#include "pipeline/formats/record_format.hpp"

#include <fmt/format.h>

#include "pipeline/formats/debezium/debezium_format.hpp"
#include "pipeline/formats/json/json_format.hpp"
#include "pipeline/formats/sdc/sdc_format.hpp"
#include "pipeline/model/conversions.hpp"

namespace redoflow {

std::unique_ptr<record_format> make_format(const format_options& options, std::string_view db_time_zone,
                                           const selection& wanted, const scan::kernel& kernel) {
  if (options.make_own) return options.make_own(wanted);
  switch (options.format) {
    case output_format::sdc: return std::make_unique<sdc_format>(options, db_time_zone, wanted, kernel);
    case output_format::debezium:
      return std::make_unique<debezium_format>(options, db_time_zone, wanted, kernel);
    default: return std::make_unique<json_format>(options, wanted, kernel);
  }
}

void refuse_value(const column& described, std::string_view cause, std::string_view cure) {
  throw record_format::unfit{fmt::format(", column {}: {}. Cure: {}.", described.name, cause, cure)};
}

timestamp gregorian_time(const field& value, const column& described) {
  const timestamp time = to_timestamp(value.text());
  if (!is_gregorian(time))
    refuse_value(described, "the date is a Julian leap day, which Java's calendar lacks");
  return time;
}

}  // namespace redoflow
