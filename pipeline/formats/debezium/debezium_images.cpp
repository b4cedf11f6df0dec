#include "pipeline/formats/debezium/debezium_images.hpp"

#include <algorithm>

#include "pipeline/formats/record_format.hpp"

namespace redoflow {

void debezium_images::prepare(const relation& table) {
  if (table.slot >= tables_.size()) tables_.resize(table.slot + 1);
  table_ = &tables_[table.slot];
  if (table_->serial != table.serial) *table_ = {table.serial};
  if (table_->columns.size() == table.columns.size()) return;

  json_text json(text_, kernel_);
  for (std::size_t i = table_->columns.size(); i < table.columns.size(); ++i) {
    const column& described = table.columns[i];
    text_.clear();
    json.string(described.name);
    json.raw(":");
    // Which other columns a relation has met depends on the thread, so only the dictionary's are listed.
    const bool listed = !described.type_name.empty() && is_listed(described, table.name, wanted_);
    table_->columns.push_back(
        {snippet<32>(text_.view()), connect_type_of(described, decimals_as_strings_), listed});
    if (listed) table_->listed.push_back(i);
  }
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
  prepared.key.append_to(json.buffer());
  if (const field* value = row_[index][side]) {
    values_.write(*value, described, prepared.type, json);
  } else if (change_->op != operation::insert && is_large_object(described.type)) {
    connect_values::write_placeholder(described, prepared.type, json);
  } else {
    json.raw("null");
  }
  json.raw(",");
}

void debezium_images::write(image_side side, json_text& json) {
  json.raw("{");
  starts_.resize(order_.size() + 1);
  std::size_t* start = starts_.data();
  for (const std::uint16_t index : order_) {
    *start++ = json.buffer().size();
    write_column(index, side, json);
  }
  *start = json.buffer().size();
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
    prepared.key.append_to(json.buffer());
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
