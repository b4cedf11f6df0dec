// PostgreSQL's types. It rounds what is too fine for a column, so every value is checked here first.
#include <fmt/format.h>

#include "parser/values/calendar.hpp"
#include "pipeline/model/conversions.hpp"
#include "pipeline/sinks/database/dialect.hpp"

namespace redoflow::database {
namespace {

// Two of the code points that Unicode keeps for a program's own use. They differ in their last byte.
constexpr std::string_view nul_stand_in = "\uFDD0";
constexpr std::string_view escape_prefix = "\uFDD1";

const char* base_type(const column_form& form) {
  constexpr const char* by_storage[] = {"text",   "text",     "bytea",     "numeric",   "real",
                                        "float8", "boolean",  "timestamp", "timestamp", "timestamptz",
                                        "text",   "interval", "interval",  "bigint"};
  return form.as_text ? "text" : by_storage[static_cast<int>(form.kind)];
}

bool is_text(const column_form& form) { return form.as_text || form.kind <= storage::text; }

fit put_if(bool fits, std::string_view text, std::string& out) {
  if (fits) put_cell(out, cell_kind::text, text);
  return fits ? fit::exact : fit::none;
}

// Text cannot hold NUL. The escape can be undone, so different keys stay different.
fit put_text(std::string_view text, std::string& out) {
  const auto has = [&](auto part) { return text.find(part) != std::string_view::npos; };
  if (!has('\0') && !(has(nul_stand_in[0]) && (has(nul_stand_in) || has(escape_prefix))))
    return put_if(true, text, out);
  std::string escaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with(nul_stand_in) || text.starts_with(escape_prefix)) escaped += escape_prefix;
    escaped += text[0] == '\0' ? nul_stand_in : text.substr(0, 1);
  }
  put_cell(out, cell_kind::text, escaped);
  return fit::escaped;
}

bool number_fits(const column_form& form, const field& value) {
  if (value.kind != value_kind::decimal) return value.kind == value_kind::non_finite && form.precision == 0;
  return form.precision == 0 || decimal_view(value.text()).fits(form.precision, form.scale);
}

template <typename Float>
bool float_fits(const field& value) {
  return value.kind == value_kind::non_finite ||
         (value.kind == value_kind::binary_float && to_number<Float>(value.text()));
}

// Its calendar is Gregorian throughout, starts in 4713 BC, and counts microseconds.
fit put_time(const field& value, std::string& out) {
  if (!is_time(value)) return fit::none;
  const std::string_view text = value.text();
  const timestamp time = to_timestamp(text);
  const bool fits = time.nanosecond % 1000 == 0 && time.year > -4713 && is_gregorian(time);
  if (time.year > 0) return put_if(fits, text, out);
  return put_if(fits, fmt::format("{:04}{} BC", 1 - time.year, text.substr(text.find('-', 1))), out);
}

// timestamptz keeps no offset, so its values are in UTC when it becomes text. Later ones must match them.
fit put_in_utc(const field& value, std::string& out) {
  timestamp time = value.as_timestamp();
  add_minutes(time, -time.offset_minutes.value_or(0));
  time.offset_minutes = 0;
  char text[40];
  return put_if(true, {text, write_timestamp(time, value_kind::zoned_timestamp, text)}, out);
}

// It wants a sign on each part.
fit put_interval(const field& value, std::string& out) {
  constexpr std::int64_t day = 86400;
  if (value.kind != value_kind::year_month_interval && value.kind != value_kind::day_second_interval)
    return fit::none;
  const interval span = value.as_interval();
  return put_if(span.nanoseconds % 1000 == 0 && std::abs(span.months) <= INT32_MAX,
                fmt::format("{:+} months {:+} days {:+} seconds {:+} microseconds", span.months,
                            span.seconds / day, span.seconds % day, span.nanoseconds / 1000),
                out);
}

// The SQL that spells a column's values as records do.
std::string spelling(const std::string& name, storage kind) {
  const auto time = [&](std::string_view fraction) {
    return fmt::format(R"(to_char(extract(year FROM {0}) + ({0} < '0001-01-01')::int, 'FM0000') || )"
                       R"(to_char({0}, '-MM-DD"T"HH24:MI:SS{1}'))",
                       name, fraction);
  };
  const auto span = [&](std::string_view parts) {
    return fmt::format("CASE WHEN {} < interval '0' THEN '-P' ELSE 'P' END || {}", name, parts);
  };
  const auto part = [&](std::string_view unit) {
    return fmt::format("abs(extract({} FROM {}))", unit, name);
  };
  switch (kind) {
    case storage::months: return span(fmt::format("{} || 'Y' || {} || 'M'", part("year"), part("month")));
    case storage::interval:
      return span(fmt::format("{} || 'DT' || {} || 'H' || {} || 'M' || to_char({}, 'FM90.000000000') || 'S'",
                              part("day"), part("hour"), part("minute"), part("second")));
    case storage::bytes: return fmt::format("encode({}, 'hex')", name);
    case storage::number: return fmt::format("trim_scale({})::text", name);
    case storage::date: return time("");
    case storage::timestamp: return time(R"(.US"000")");
    case storage::instant: return time(R"(.US"000+00:00")");
    default: return name + "::text";
  }
}

class postgresql final : public dialect {
 public:
  explicit postgresql(std::string url) : url_(std::move(url)) {}

  std::unique_ptr<connection> connect() const override { return connect_to_postgresql(url_); }

  std::size_t name_bytes_max() const override { return 63; }

  std::string index_query(std::string_view index_name) const override {
    return fmt::format("SELECT 1 FROM pg_indexes WHERE schemaname = current_schema() AND indexname = '{}'",
                       index_name);
  }

  std::string type_of(const column_form& form) const override {
    if (is_text(form) || form.precision == 0) return base_type(form);
    return fmt::format("numeric({},{})", form.precision, form.scale);
  }

  std::string widening(const std::string& table, const std::string& name, const column_form& from,
                       const column_form& to) const override {
    std::string value = is_text(to) && !is_text(from) ? spelling(name, from.kind) : name;
    if (to.as_text && from.kind == storage::date && to.kind == storage::timestamp)
      value += " || '.000000000'";
    if (value == name && type_of(from) == type_of(to)) return {};
    return fmt::format("ALTER TABLE {} ALTER COLUMN {} TYPE {} USING {}", table, name, type_of(to), value);
  }

  // It compares numbers by value, but gives them back with the zeros that they came with.
  std::string respelling(const std::string& table, const std::string& name,
                         const column_form& form) const override {
    if (form != column_form{storage::number}) return {};
    return fmt::format("UPDATE {0} SET {1} = trim_scale({1}) WHERE scale({1}) > min_scale({1})", table, name);
  }

  fit put(const column_form& form, const field& value, std::string& out) const override {
    const std::string_view text = value.text();
    if (form.as_text && form.kind == storage::instant && value.kind == value_kind::zoned_timestamp)
      return put_in_utc(value, out);
    if (is_text(form)) return put_text(text, out);
    switch (form.kind) {
      case storage::bytes: return put_if(value.kind == value_kind::bytes, "\\x" + std::string(text), out);
      case storage::float32: return put_if(float_fits<float>(value), text, out);
      case storage::float64: return put_if(float_fits<double>(value), text, out);
      case storage::boolean: return put_if(value.kind == value_kind::boolean, text, out);
      case storage::date:
      case storage::timestamp:
      case storage::instant: return put_time(value, out);
      case storage::months:
      case storage::interval: return put_interval(value, out);
      default: return put_if(number_fits(form, value), text, out);
    }
  }

  std::string input_cell(std::size_t index, const column_form& form) const override {
    return fmt::format("input.c{}::{}", index + 1, base_type(form));
  }

  std::string input_clause(std::string_view keyword, std::size_t width) const override {
    std::string columns;
    for (std::size_t i = 1; i <= width; ++i)
      columns += fmt::format("{0}unnest(${1}) AS c{1}", i > 1 ? ", " : "", i);
    return fmt::format("{} (SELECT {}) AS input", keyword, columns);
  }

 private:
  std::string url_;
};

}  // namespace

std::unique_ptr<dialect> postgresql_dialect(const std::string& url) {
  check_postgresql_url(url);
  return std::make_unique<postgresql>(url);
}

}  // namespace redoflow::database
