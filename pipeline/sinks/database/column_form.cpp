#include "pipeline/sinks/database/column_form.hpp"

#include <algorithm>

namespace redoflow::database {

column_form form_of(const column& source) {
  const bool has_nanoseconds = source.scale.value_or(6) > 6;
  switch (source.type) {
    case column_type::unknown:
    case column_type::json: return {storage::any};
    case column_type::number: {
      // A FLOAT's precision counts bits.
      if (source.type_name != "NUMBER" || source.precision.value_or(0) <= 0) return {storage::number};
      const int scale = source.scale.value_or(0);
      const int kept_scale = std::max(scale, 0);
      return {storage::number, std::max(*source.precision - scale, 0) + kept_scale, kept_scale};
    }
    case column_type::binary_float: return {storage::float32};
    case column_type::binary_double: return {storage::float64};
    case column_type::text:
    case column_type::national_text:
    case column_type::row_id:
    case column_type::clob:
    case column_type::nclob:
    case column_type::xml: return {storage::text};
    case column_type::raw:
    case column_type::blob: return {storage::bytes};
    case column_type::date: return {storage::date};
    case column_type::timestamp: return {.kind = storage::timestamp, .as_text = has_nanoseconds};
    case column_type::timestamp_with_zone: return {.kind = storage::zoned, .as_text = true};
    case column_type::timestamp_with_local_zone:
      return {.kind = storage::instant, .as_text = has_nanoseconds};
    case column_type::interval_year_to_month: return {storage::months};
    case column_type::interval_day_to_second: return {.kind = storage::interval, .as_text = has_nanoseconds};
    case column_type::boolean: return {storage::boolean};
  }
  return {};
}

column_form wider(const column_form& one, const column_form& other) {
  const storage low = std::min(one.kind, other.kind);
  const storage high = std::max(one.kind, other.kind);
  const bool holds_low = low == high || (low == storage::date && high == storage::timestamp) ||
                         (low == storage::float32 && high == storage::float64);
  if (!holds_low) return {storage::any};
  column_form both = {.kind = high, .as_text = one.as_text || other.as_text};
  if (one.precision != 0 && other.precision != 0) {
    both.scale = std::max(one.scale, other.scale);
    both.precision = std::max(one.precision - one.scale, other.precision - other.scale) + both.scale;
  }
  return both;
}

column_form loosened(column_form form) {
  return {.kind = form.kind, .as_text = form.as_text || form.precision == 0};
}

}  // namespace redoflow::database
