#include "tools/bindings/c/change_batch.hpp"

#include <algorithm>

#include "grammar/scan/short_text.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/model/ledger.hpp"

namespace redoflow::c {
namespace {

// One huge batch must not hold its memory for good.
constexpr std::size_t first_block_bytes_min = 4096;
constexpr std::size_t first_block_bytes_max = std::size_t{16} << 20;

// The interface's numbers are fixed, and the library's enumerators are cast to them.
template <auto Ours, int Theirs>
constexpr bool same = static_cast<int>(Ours) == Theirs;
static_assert(same<value_kind::null, REDOFLOW_NULL> && same<value_kind::decimal, REDOFLOW_DECIMAL> &&
              same<value_kind::binary_float, REDOFLOW_BINARY_FLOAT> &&
              same<value_kind::boolean, REDOFLOW_BOOLEAN> &&
              same<value_kind::non_finite, REDOFLOW_NON_FINITE> && same<value_kind::text, REDOFLOW_TEXT> &&
              same<value_kind::bytes, REDOFLOW_BYTES> && same<value_kind::date, REDOFLOW_DATE> &&
              same<value_kind::timestamp, REDOFLOW_TIMESTAMP> &&
              same<value_kind::zoned_timestamp, REDOFLOW_ZONED_TIMESTAMP> &&
              same<value_kind::year_month_interval, REDOFLOW_YEAR_MONTH_INTERVAL> &&
              same<value_kind::day_second_interval, REDOFLOW_DAY_SECOND_INTERVAL> &&
              same<value_kind::unavailable, REDOFLOW_UNAVAILABLE>);
static_assert(same<operation::insert, REDOFLOW_INSERT> && same<operation::update, REDOFLOW_UPDATE> &&
              same<operation::remove, REDOFLOW_DELETE> &&
              same<operation::select_for_update, REDOFLOW_SELECT_FOR_UPDATE>);

std::uint32_t flags_of(const record& change) {
  return (change.repaired ? REDOFLOW_REPAIRED : 0) |
         (change.lost_time_of_day ? REDOFLOW_LOST_TIME_OF_DAY : 0);
}

std::int32_t key_position(const relation& table, const column& wanted) {
  if (!table.definition) return 0;
  const std::vector<std::string>& key = table.definition->key;
  const auto found = std::find(key.begin(), key.end(), wanted.name);
  return found == key.end() ? 0 : static_cast<std::int32_t>(found - key.begin()) + 1;
}

}  // namespace

table_copy::table_copy(const relation& source, std::uint64_t serial)
    : name_(source.name),
      source_serial_(source.serial),
      shown_{.pdb = text_of(name_.pdb),
             .schema = text_of(name_.schema),
             .name = text_of(name_.name),
             .slot = source.slot} {
  add_new_columns(source, serial);
}

void table_copy::add_new_columns(const relation& source, std::uint64_t serial) {
  while (shown_columns_.size() < source.columns.size()) {
    column_copy& copy = *columns_.emplace_back(std::make_unique<column_copy>());
    const column& each = copy.source = source.columns[shown_columns_.size()];
    copy.shown = {text_of(each.name),
                  text_of(each.type_name),
                  each.precision.value_or(REDOFLOW_UNKNOWN),
                  each.scale.value_or(REDOFLOW_UNKNOWN),
                  each.nullable ? std::int32_t{*each.nullable} : REDOFLOW_UNKNOWN,
                  key_position(source, each)};
    shown_columns_.push_back(&copy.shown);
  }
  shown_.columns = shown_columns_.data();
  shown_.column_count = shown_columns_.size();
  shown_.serial = serial;
}

void change_batch::clear() {
  changes_.clear();
  replaced_tables_.clear();
  memory_.reset();
  if (first_block_.empty() || used_bytes_ > first_block_.size())
    first_block_.resize(std::clamp(2 * used_bytes_, first_block_bytes_min, first_block_bytes_max));
  used_bytes_ = 0;
  memory_.emplace(first_block_.data(), first_block_.size(), std::pmr::new_delete_resource());
}

template <typename Item>
Item* change_batch::room_for(std::size_t count) {
  used_bytes_ += count * sizeof(Item) + alignof(Item);
  return static_cast<Item*>(memory_->allocate(count * sizeof(Item), alignof(Item)));
}

template <typename Item>
const Item* change_batch::keep(std::span<const Item> items) {
  Item* const copy = room_for<Item>(items.size());
  std::uninitialized_copy(items.begin(), items.end(), copy);
  return copy;
}

inline const char* change_batch::keep_unless_within(std::string_view text, std::string_view sql) {
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(text.data()) - reinterpret_cast<std::uintptr_t>(sql.data());
  if (offset < sql.size() && text.size() <= sql.size() - offset) return text.data();
  char* const copy = room_for<char>(std::max(text.size(), readable_bytes));
  scan::copy_text(text, copy);
  return copy;
}

const redoflow_field* change_batch::keep_fields(std::span<const field> fields, std::string_view sql,
                                                scan::padded_text parsed) {
  auto* const copy = room_for<redoflow_field>(fields.size());
  redoflow_field* out = copy;
  for (const field& value : fields) {
    const std::uint32_t size = value.kind == value_kind::null ? 0 : value.size;
    *out++ = {keep_unless_within({parsed.original(value.data), size}, sql), size, value.column,
              static_cast<std::uint8_t>(value.kind)};
  }
  return copy;
}

const redoflow_table& change_batch::table_for(const relation& table) {
  if (table.slot >= tables_.size()) tables_.resize(table.slot + 1);
  table_slot& slot = tables_[table.slot];
  if (!slot.copy || slot.parser_number != parser_number_ || !slot.copy->is_copy_of(table)) {
    replaced_tables_.push_back(std::move(slot.copy));
    slot = {std::make_unique<table_copy>(table, ++table_serial_), parser_number_};
  } else if (slot.copy->shown().column_count != table.columns.size()) {
    slot.copy->add_new_columns(table, ++table_serial_);
  }
  return slot.copy->shown();
}

void change_batch::add(const record& change, std::string_view sql, const scan::padded_text& parsed) {
  const redoflow_change shown = {
      .table = &table_for(*change.table),
      .operation = static_cast<std::int32_t>(change.op),
      .flags = flags_of(change),
      .row_id = {keep_unless_within(change.row_id, sql), change.row_id.size()},
      .before = keep_fields(change.before, sql, parsed),
      .before_count = change.before.size(),
      .after = keep_fields(change.after, sql, parsed),
      .after_count = change.after.size(),
      .changed = keep(change.changed),
      .changed_count = change.changed.size(),
  };
  changes_.push_back(keep<redoflow_change>({&shown, 1}));
}

void change_batch::add(const parse_failure& failure, redoflow_cause cause) {
  const std::string message = printable(failure_at("statement", row{}, failure).what());
  const redoflow_failure why = {keep<char>({message.c_str(), message.size() + 1}), failure.offset_bytes,
                                cause};
  const redoflow_change shown = {.failure = keep<redoflow_failure>({&why, 1})};
  changes_.push_back(keep<redoflow_change>({&shown, 1}));
}

}  // namespace redoflow::c
