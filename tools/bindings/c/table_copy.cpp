#include "tools/bindings/c/table_copy.hpp"

#include <algorithm>

#include "tools/bindings/c/text.hpp"

namespace redoflow::c {
namespace {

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

}  // namespace redoflow::c
