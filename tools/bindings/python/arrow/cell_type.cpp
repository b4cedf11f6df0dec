#include "tools/bindings/python/arrow/cell_type.hpp"

#include <charconv>
#include <chrono>
#include <limits>
#include <optional>
#include <utility>

namespace redoflow::arrow {
namespace {

__extension__ using int128 = __int128;

constexpr int decimal128_digits = 38;
constexpr std::int64_t billion = 1'000'000'000;

template <typename Integer>
bool set_if_fits(array& cells, std::size_t row, std::optional<int128> value) {
  // Several readers take the two extremes for infinity, or for no value.
  constexpr Integer largest = std::numeric_limits<Integer>::max();
  if (!value || *value >= largest || *value <= -largest) return false;
  cells.set_value(row, static_cast<Integer>(*value));
  return true;
}

// The calendar's fields are copied, so a day that only the Julian calendar has gives nothing.
std::optional<int128> ticks_since_1970(const timestamp& time, std::int64_t per_second) {
  namespace chrono = std::chrono;
  const chrono::year_month_day date = chrono::year(time.year) / time.month / time.day;
  const std::int64_t tick = billion / per_second;
  if (!date.ok() || time.nanosecond % tick != 0) return std::nullopt;
  const std::int64_t days = chrono::sys_days(date).time_since_epoch().count();
  const std::int64_t minutes = (days * 24 + time.hour) * 60 + time.minute - time.offset_minutes.value_or(0);
  return int128{minutes * 60 + time.second} * per_second + time.nanosecond / tick;
}

bool set_ticks(array& cells, std::size_t row, const timestamp& time, std::int64_t per_second) {
  return set_if_fits<std::int64_t>(cells, row, ticks_since_1970(time, per_second));
}

bool set_zoned(array& cells, std::size_t row, const timestamp& time) {
  if (!set_ticks(cells.children[0], row, time, billion)) return false;
  cells.children[1].set_value(row, static_cast<std::int16_t>(time.offset_minutes.value_or(0)));
  cells.set_valid(row);
  return true;
}

// Straight from the digits, since going through a double would round twice.
template <typename Float>
bool set_float(array& cells, std::size_t row, const field& value) {
  Float number = 0;
  if (value.kind != value_kind::binary_float && value.kind != value_kind::non_finite) return false;
  if (std::from_chars(value.data, value.data + value.size, number).ec != std::errc()) return false;
  cells.set_value(row, number);
  return true;
}

bool set_interval(array& cells, std::size_t row, const field& value) {
  const interval span = value.as_interval();
  return value.kind == value_kind::year_month_interval
             ? set_if_fits<std::int32_t>(cells, row, span.months)
             : set_if_fits<std::int64_t>(cells, row, int128{span.seconds} * billion + span.nanoseconds);
}

bool set_binary(array& cells, std::size_t row, const field& value) {
  const std::vector<std::byte> bytes = value.as_bytes();
  cells.set_bytes(row, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  return true;
}

}  // namespace

// Parquet and DuckDB take no scale that is negative or above the precision, so those types are widened.
cell_type::cell_type(const column& described) : type_(described.type) {
  if (described.type_name != "NUMBER" || !described.scale) return;
  const std::int64_t declared = described.precision.value_or(decimal128_digits);
  const std::int64_t scale = *described.scale;
  const std::int64_t precision = scale < 0 ? declared - scale : std::max(declared, scale);
  if (precision < 1 || precision > decimal128_digits) return;
  precision_ = static_cast<int>(precision);
  scale_ = std::max(*described.scale, 0);
}

array cell_type::make_array(std::string name) const {
  const auto fixed = [&](std::string format, std::size_t width) {
    return array::fixed(std::move(name), std::move(format), width);
  };
  switch (type_) {
    case column_type::number:
      if (precision_ == 0) break;
      return fixed("d:" + std::to_string(precision_) + "," + std::to_string(scale_), sizeof(int128));
    case column_type::binary_float: return fixed("f", sizeof(float));
    case column_type::binary_double: return fixed("g", sizeof(double));
    case column_type::boolean: return array::booleans(std::move(name));
    case column_type::raw:
    case column_type::blob:
    case column_type::json: return array::binaries(std::move(name));
    case column_type::date: return fixed("tsu:", 8);
    case column_type::timestamp: return fixed("tsn:", 8);
    case column_type::timestamp_with_local_zone: return fixed("tsn:UTC", 8);
    case column_type::timestamp_with_zone:
      return array::structure(
          std::move(name), {array::fixed("timestamp", "tsn:UTC", 8), array::fixed("offset_minutes", "s", 2)});
    case column_type::interval_year_to_month: return fixed("i", 4);
    case column_type::interval_day_to_second: return fixed("tDn", 8);
    default: break;
  }
  return array::texts(std::move(name));
}

bool cell_type::set(array& cells, std::size_t row, const field& value) const {
  const bool is_local = value.kind == value_kind::date || value.kind == value_kind::timestamp;
  const bool is_zoned = value.kind == value_kind::zoned_timestamp;
  switch (type_) {
    case column_type::number:
      if (precision_ == 0) break;
      return value.kind == value_kind::decimal && set_decimal(cells, row, value);
    case column_type::binary_float: return set_float<float>(cells, row, value);
    case column_type::binary_double: return set_float<double>(cells, row, value);
    case column_type::boolean:
      if (value.kind == value_kind::boolean) cells.set_boolean(row, value.text() == "true");
      return value.kind == value_kind::boolean;
    case column_type::raw:
    case column_type::blob:
    case column_type::json: return value.kind == value_kind::bytes && set_binary(cells, row, value);
    case column_type::date: return is_local && set_ticks(cells, row, value.as_timestamp(), 1'000'000);
    case column_type::timestamp: return is_local && set_ticks(cells, row, value.as_timestamp(), billion);
    case column_type::timestamp_with_local_zone:
      return is_zoned && set_ticks(cells, row, value.as_timestamp(), billion);
    case column_type::timestamp_with_zone: return is_zoned && set_zoned(cells, row, value.as_timestamp());
    case column_type::interval_year_to_month:
      return value.kind == value_kind::year_month_interval && set_interval(cells, row, value);
    case column_type::interval_day_to_second:
      return value.kind == value_kind::day_second_interval && set_interval(cells, row, value);
    default: break;
  }
  cells.set_bytes(row, value.text());
  return true;
}

bool cell_type::set_decimal(array& cells, std::size_t row, const field& value) const {
  const decimal number = value.as_decimal();
  const std::size_t significant = number.digits.find_last_not_of('0') + 1;
  const int zeros = significant == 0 ? 0 : scale_ - number.scale + int(number.digits.size() - significant);
  if (zeros < 0 || significant + zeros > static_cast<std::size_t>(precision_)) return false;
  int128 unscaled = 0;
  for (std::size_t i = 0; i < significant; ++i) unscaled = unscaled * 10 + (number.digits[i] - '0');
  for (int i = 0; i < zeros; ++i) unscaled *= 10;
  cells.set_value(row, number.negative ? -unscaled : unscaled);
  return true;
}

}  // namespace redoflow::arrow
