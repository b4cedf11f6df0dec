#include "pipeline/formats/record_format.hpp"

#include <fmt/format.h>

#include "pipeline/formats/debezium/debezium_format.hpp"
#include "pipeline/formats/json/json_format.hpp"
#include "pipeline/formats/sdc/sdc_format.hpp"
#include "pipeline/model/conversions.hpp"

namespace redoflow {

std::unique_ptr<record_format> make_format(const format_options& options, std::string_view db_time_zone,
                                           const selection& wanted, const scan::kernel& kernel) {
  switch (options.format) {
    case output_format::sdc: return std::make_unique<sdc_format>(options, db_time_zone, wanted, kernel);
    case output_format::debezium:
      return std::make_unique<debezium_format>(options, db_time_zone, wanted, kernel);
    default: return std::make_unique<json_format>(options, wanted, kernel);
  }
}

void record_format::write_event(const chunk_event& event, const dictionary& tables, byte_buffer& out) {
  switch (event.what) {
    case chunk_event::kind::start: return write_start(tables, out);
    case chunk_event::kind::schema: return write_schema(*event.name, *event.definition, out);
    case chunk_event::kind::begin: return write_marker("begin", *event.commit, out);
    case chunk_event::kind::commit: return write_marker("commit", *event.commit, out);
  }
}

void refuse_value(const column& described, std::string_view cause, std::string_view cure) {
  throw unfit_value{described.name, fmt::format("{}. Cure: {}.", cause, cure)};
}

timestamp gregorian_time(const field& value, const column& described) {
  const timestamp time = to_timestamp(value.text());
  if (!is_gregorian(time))
    refuse_value(described, "the date is a Julian leap day, which Java's calendar lacks");
  return time;
}

}  // namespace redoflow
