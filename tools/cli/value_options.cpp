#include "tools/cli/value_options.hpp"

namespace redoflow::cli {

void add_value_options(option_group& input, parser_options& parsing) {
  input.text("--db-charset", "NAME", parsing.db_charset, "The database's character set (AL32UTF8)");
  input.text("--db-national-charset", "NAME", parsing.db_national_charset,
             "Its national one: AL16UTF16 or UTF8");
  input.text("--db-time-zone", "ZONE", parsing.db_time_zone, "For timestamps that name no zone (UTC)");
  input.text("--date-language", "NAME", parsing.date_language,
             "The mining session's NLS_DATE_LANGUAGE (any)");
  input.text("--date-format", "MASK", parsing.date_format, "The mask of the dump's TIMESTAMP column");
  input.text("--timestamp-format", "MASK", parsing.timestamp_format,
             "The mining session's NLS_TIMESTAMP_FORMAT");
  input.text("--timestamp-tz-format", "MASK", parsing.timestamp_tz_format, "Its NLS_TIMESTAMP_TZ_FORMAT");
  input.number("--year-pivot", parsing.year_pivot, 1, 9900, "The first year that two digits can mean (1950)");
}

}  // namespace redoflow::cli
