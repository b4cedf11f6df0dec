#include "pipeline/formats/debezium/debezium_images.hpp"

#include <algorithm>

#include "pipeline/formats/record_format.hpp"

namespace redoflow {

void debezium_images::prepare(const relation& table) {
  if (table.slot >= tables_.size()) tables_.resize(table.slot + 1);
  table_ = &tables_[table.slot];
  if (table_->serial != table.serial) *table_ = {table.serial};
  if (table_->columns.size() == table.columns.size()) return;

  for (std::size_t i = table_->columns.size(); i < table.columns.size(); ++i) {
    const column& described = table.columns[i];
    // Which other columns a relation has met depends on the thread, so only the dictionary's are listed.
    const bool listed = !described.type_name.empty() && is_listed(described, table.name, wanted_);
    const connect_type type = connect_type_of(described, decimals_as_strings_);
    const bool passes_text = listed && type == connect_type::string;
    table_->columns.push_back({type, listed, is_large_object(described.type),
                               listed ? sure_digits(type) : std::uint8_t{0},
                               static_cast<std::uint16_t>(bit_of(value_kind::null) |
                                                          (passes_text ? bit_of(value_kind::text) : 0))});
    table_->keys.push_back(writer_.key_for(described.name));
    if (listed && type >= connect_type::decimal) table_->converted.push_back(table_->listed.size());
    if (listed) table_->listed.push_back(i);
  }
  std::ranges::stable_sort(table_->converted, {},
                           [&](std::size_t place) { return table_->columns[table_->listed[place]].type; });
  table_->key.clear();
  if (!table.definition) return;
  for (const std::string& name : table.definition->key) {
    const auto part = std::find_if(table.columns.begin(), table.columns.end(),
                                   [&](const column& each) { return each.name == name; });
    if (part == table.columns.end()) return table_->key.clear();
    table_->key.push_back(part - table.columns.begin());
  }
}

void debezium_images::take(const record& change) {
  change_ = &change;
  prepare(*change.table);
  row_.assign(table_->columns.size(), {});
  order_ = table_->listed;
  place(change.before, image_side::before);
  place(change.after, image_side::after);
}

void debezium_images::place(std::span<const field> image, image_side side) {
  const bool lists_all = table_->listed.size() == table_->columns.size();
  for (const field& value : image) {
    row_[value.column].sides[static_cast<std::size_t>(side)] = &value;
    if (lists_all || table_->columns[value.column].is_listed) continue;
    const field* earlier = side == image_side::after ? row_[value.column][image_side::before] : nullptr;
    if (earlier == nullptr) order_.push_back(value.column);
    if (!change_->column_of(value).type_name.empty()) continue;
    // Typed by its spelling. Both images share one schema, so two spellings make a string.
    connect_type& type = table_->columns[value.column].type;
    const connect_type own = connect_type_of(value.kind, decimals_as_strings_);
    if (earlier == nullptr || earlier->kind == value_kind::null) {
      type = own;
    } else if (value.kind != value_kind::null && type != own) {
      type = connect_type::string;
    }
  }
}

[[gnu::always_inline]] inline void debezium_images::write_column(std::uint16_t index, image_side side,
                                                                 json_text& json) {
  const prepared_column& prepared = table_->columns[index];
  const column& described = change_->table->columns[index];
  json.key(table_->keys[index], described.name);
  if (const field* value = row_[index][side]) {
    values_.write(*value, described, prepared.type, json);
  } else if (change_->op != operation::insert && prepared.is_large) {
    connect_values::write_placeholder(described, prepared.type, json);
  } else {
    json.raw("null");
  }
  json.raw(",");
}

// The kinds of value alternate too irregularly for a branch predictor. So the first loop has no branch on
// them, and the second takes one type after another. What neither settles is not marked as short.
void debezium_images::make_members(image_side side) {
  static constexpr char zeros[64] = {};
  static constexpr field absent[] = {{zeros, 0, 0, value_kind::null, true}, {zeros}};
  members_.resize(order_.size());
  field* member = members_.data();
  for (const std::uint16_t index : order_) {
    const prepared_column& prepared = table_->columns[index];
    const field* const given = row_[index][side];
    const field& value = *(given != nullptr ? given : &absent[prepared.is_large ? 1 : 0]);
    const bool may_be_integer =
        value.short_and_plain & (value.kind == value_kind::decimal) & (value.size <= prepared.integer_digits);
    const bool is_integer =
        may_be_integer &
        scan::is_short_integer({value.short_and_plain ? value.data : zeros, std::min(value.size, 24U)});
    const bool passes = is_integer | ((prepared.passing_kinds & bit_of(value.kind)) != 0);
    *member++ = {value.data, value.size, index, value.kind,
                 static_cast<bool>(value.short_and_plain & passes)};
  }

  text_.clear();
  text_.room(table_->converted.size() * 64 + 4096);  // So that it never moves.
  json_text json(text_, kernel_);
  for (const std::uint16_t place : table_->converted) {
    field& value = members_[place];
    if (!has_value(value) || value.size > 64) continue;
    const std::size_t start = text_.size();
    values_.write(*row_[value.column][side], change_->column_of(value), table_->columns[value.column].type,
                  json);
    const auto size = static_cast<std::uint32_t>(text_.size() - start);
    value = {text_.data() + start, size, value.column, value_kind::decimal, size <= 64};
    if (size > 64) text_.truncate(start);
  }
}

void debezium_images::write(image_side side, json_text& json) {
  make_members(side);
  json.raw("{");
  writer_.write(members_, table_->keys.data(), starts_, json.buffer(),
                [&](const field& other) { write_column(other.column, side, json); });
  json.close('}');
}

void debezium_images::write_after_of_update(json_text& json) {
  const auto is_unchanged = [](const field* before, const field* after) {
    if (before == nullptr || after == nullptr) return before == after;
    return before->data == after->data && before->size == after->size && before->kind == after->kind;
  };
  std::size_t copied = 0;
  const auto copy_up_to = [&](std::size_t end) { json.repeat_members(starts_[copied], starts_[end]); };
  json.raw("{");
  for (std::size_t i = 0; i < order_.size(); ++i) {
    if (is_unchanged(row_[order_[i]][image_side::before], row_[order_[i]][image_side::after])) continue;
    copy_up_to(i);
    write_column(order_[i], image_side::after, json);
    copied = i + 1;
  }
  copy_up_to(order_.size());
  json.close('}');
}

// Every column is optional, since one that was not logged is null whatever the table allows.
void debezium_images::write_schema(json_text& json) {
  const auto write_fields = [&](std::span<const std::uint16_t> indexes, json_text& to) {
    for (const std::uint16_t index : indexes)
      write_field_schema(change_->table->columns[index], table_->columns[index].type, true, to);
  };
  if (table_->listed_schema.empty()) {
    text_.clear();
    json_text kept(text_, kernel_);
    write_fields(table_->listed, kept);
    table_->listed_schema = text_.view();
  }
  json.raw(table_->listed_schema);
  write_fields(std::span(order_).subspan(table_->listed.size()), json);
}

bool debezium_images::has_key(image_side side) const {
  const auto is_there = [&](std::uint16_t index) {
    return row_[index][side] != nullptr && has_value(*row_[index][side]);
  };
  return !table_->key.empty() && std::all_of(table_->key.begin(), table_->key.end(), is_there);
}

bool debezium_images::changes_key() {
  const auto differs = [&](std::uint16_t index) {
    return row_[index][image_side::before]->text() != row_[index][image_side::after]->text();
  };
  if (!has_key(image_side::before) || !has_key(image_side::after) ||
      std::none_of(table_->key.begin(), table_->key.end(), differs))
    return false;
  text_.clear();
  json_text json(text_, kernel_);
  write_key(image_side::before, json);
  const std::size_t middle = text_.size();
  write_key(image_side::after, json);
  return text_.view().substr(0, middle) != text_.view().substr(middle);
}

void debezium_images::write_key(image_side side, json_text& json) {
  json.raw("{");
  for (const std::uint16_t index : table_->key) {
    const prepared_column& prepared = table_->columns[index];
    const column& described = change_->table->columns[index];
    json.key(table_->keys[index], described.name);
    values_.write(as_key_part(*row_[index][side], described, key_part_), described, prepared.type, json);
    json.raw(",");
  }
  json.close('}');
}

void debezium_images::write_key_schema(json_text& json) const {
  for (const std::uint16_t index : table_->key)
    write_field_schema(change_->table->columns[index], table_->columns[index].type, false, json);
}

}  // namespace redoflow
