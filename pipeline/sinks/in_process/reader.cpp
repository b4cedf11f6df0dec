#include "pipeline/sinks/in_process/reader.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace redoflow::packed {
namespace {

constexpr std::string_view ddl_kinds[] = {"", "create", "alter", "drop", "truncate", "rename"};

auto name_parts(const table_name& name) { return std::tie(name.pdb, name.schema, name.name); }

}  // namespace

const stream_event* reader::next() {
  while (has_next()) {
    switch (in_.take<entry>()) {
      case entry::table: read_table(); continue;
      case entry::column: read_column(); continue;
      case entry::schema: read_schema(); break;
      case entry::change: read_change(); break;
      case entry::ddl: read_ddl(); break;
      case entry::begin: event_ = begin_event{in_.take<redo_position>()}; break;
      case entry::commit: event_ = commit_event{in_.take<redo_position>()}; break;
    }
    return &event_;
  }
  return nullptr;
}

void reader::read_schema() {
  schema_event& schema = event_.emplace<schema_event>();
  in_(schema.name);
  schema.definition = std::make_shared<const table>(in_.take<table>());
  definitions_[name_parts(schema.name)] = schema.definition;
}

void reader::read_table() {
  const auto head = in_.take<table_head>();
  in_(name_);
  std::shared_ptr<const table> definition;
  if (head.revision) {
    const auto found = definitions_.find(name_parts(name_));
    if (found == definitions_.end() || found->second->revision != *head.revision)
      throw std::logic_error("a packed change came before its schema");
    definition = found->second;
  }
  if (const auto owner = in_.take<std::string_view>(); !owner.empty()) name_.schema = owner;

  auto found = tables_.find(name_parts(name_));
  if (found == tables_.end()) {
    found = tables_.try_emplace(name_parts(name_)).first;
    found->second.slot = tables_.size() - 1;
  }
  known_table& known = found->second;
  if (known.serial == 0 || known.definition != definition) {
    known = {{name_, definition, {}, known.slot, ++serial_}};
    if (definition) {
      known.defined = std::min(definition->columns.size(), defined_max);
      known.columns.assign(definition->columns.begin(), definition->columns.begin() + known.defined);
    }
  }
  if (head.slot >= slots_.size()) slots_.resize(head.slot + 1);
  slots_[head.slot].table = &known;
  slots_[head.slot].undefined.clear();
}

void reader::read_column() {
  slot_state& slot = slots_[in_.take<std::uint32_t>()];
  known_table& known = *slot.table;
  in_(column_);
  auto found = known.undefined.find(column_.name);
  if (found == known.undefined.end()) {
    if (known.columns.size() > std::numeric_limits<std::uint16_t>::max()) {
      throw std::runtime_error(
          "table " + known.name.name +
          " has had more than 65536 different columns. Cure: check that this is SQL_REDO "
          "as LogMiner wrote it.");
    }
    found = known.undefined.emplace(column_.name, known.columns.size()).first;
    known.columns.push_back(column_);
  }
  slot.undefined.push_back(found->second);
}

field reader::read_field(const slot_state& slot) {
  const auto head = in_.take<field_head>();
  const std::size_t defined = slot.table->defined;
  return {in_.skip(head.size), head.size,
          head.column < defined ? head.column : slot.undefined[head.column - defined], head.kind};
}

void reader::read_change() {
  const auto head = in_.take<change_head>();
  const slot_state& slot = slots_[head.slot];
  change_event& change = event_.emplace<change_event>();
  record& row = change.row;
  in_(change.at, row.row_id, change.sql);
  changed_.resize(head.changed_count);
  for (std::uint16_t& index : changed_) in_(index);

  const std::size_t count = head.before_count + head.after_count;
  if (fields_.size() < count) fields_.resize(count);
  const std::span<field> before = std::span(fields_).first(head.before_count);
  const std::span<field> after = std::span(fields_).subspan(head.before_count, head.after_count);
  const auto read = [&](field& value) {
    value = read_field(slot);
    row.has_unavailable = row.has_unavailable || value.kind == value_kind::unavailable;
  };
  for (field& value : before) read(value);
  const std::size_t shared = head.op == operation::update ? before.size() : 0;
  std::copy_n(before.begin(), shared, after.begin());
  for (const std::uint16_t index : changed_) {
    if (index < shared) read(after[index]);
  }
  for (field& value : after.subspan(shared)) read(value);

  row.op = head.op;
  row.table = slot.table;
  row.before = before;
  row.after = after;
  row.changed = changed_;
  row.repaired = head.repaired;
  row.lost_time_of_day = head.lost_time_of_day;
  change.seq = head.seq;
  change.rollback = head.rollback;
  change.snapshot = head.snapshot;
}

void reader::read_ddl() {
  const auto head = in_.take<ddl_head>();
  ddl_event& ddl = event_.emplace<ddl_event>();
  in_(ddl.at, ddl.name, ddl.old_table, ddl.sql);
  ddl.kind = ddl_kinds[static_cast<std::size_t>(head.kind)];
  ddl.rows_affected = head.rows_affected;
  ddl.followed = head.followed;
  if (head.has_definition) ddl.definition = std::make_shared<const table>(in_.take<table>());
}

}  // namespace redoflow::packed
