#include "pipeline/sinks/database/rows_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/sinks/common/tables/journal_rows.hpp"

namespace redoflow::database {
namespace {

// With no statistics, PostgreSQL takes IS NULL for rare, and would read the whole table to begin with those
// rows.
constexpr const char* and_is_known = " AND CASE WHEN present._unknown IS NULL THEN 1 ELSE 0 END <> 0";

std::string numbers_up_to(std::size_t count) {
  std::string numbers;
  for (std::size_t i = 0; i < count; ++i) put_cell(numbers, i);
  return numbers;
}

}  // namespace

rows_table::rows_table(connection& database, const dialect& sql, const table_shape& table)
    : database_(database),
      sql_(sql),
      table_(table),
      parts_(layout_of(table, table_role::rows)),
      key_(key_columns(table)) {
  for (std::size_t i = 0; i < key_.size(); ++i) {
    const std::string value = sql.input_cell(i, key_[i].form);
    matches_key_.append(i > 0 ? " AND " : "")
        .append(key_[i].is_exact
                    ? fmt::format("coalesce(present.{}, '') = coalesce({}, '')", key_[i].name, value)
                    : fmt::format("present.{} = {}", key_[i].name, value));
  }
}

// The first part is called `present`, and any other `more`.
std::string rows_table::matching(std::size_t part) const {
  if (part == 0) return matches_key_;
  return fmt::format("more._row = (SELECT present._row FROM {} AS present WHERE {})", parts_[0].name,
                     matches_key_);
}

// `last_cells` has one for each row, or none.
cell_rows rows_table::input_of(rows given, bool with_key, const std::vector<stored_column>& columns,
                               std::string_view last_cells) {
  const cell_rows last(1, last_cells);
  cell_rows input((with_key ? key_.size() : 0) + columns.size() + (last.empty() ? 0 : 1));
  input.cells.reserve(given.size() * input.width);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const row& next = given[i];
    cell part(next.key.data());
    for (std::size_t place = 0; with_key && place < key_.size(); ++place) {
      if (place > 0 && !key_[place].is_exact) part = cell(part.with_head().end());
      input.cells.push_back(key_[place].is_exact ? part.exact() : part.nearest());
    }
    for (const stored_column& each : columns) {
      input.cells.push_back(each.cell == stored_column::unknown_cell ? unknown_cell_of(next.values)
                            : each.cell == stored_column::link_cell  ? keep(cells_of(next.link))
                            : each.is_exact                          ? next.values[each.cell].exact()
                                                                     : next.values[each.cell].nearest());
    }
    if (!last.empty()) input.cells.push_back(last.cells[i]);
  }
  return input;
}

cell rows_table::unknown_cell_of(std::span<const cell> values) {
  const std::string names = unknown_.spell(values);
  return names.empty() ? cell() : keep(cells_of(names));
}

void rows_table::fetch(rows wanted, const std::function<std::span<cell>(std::size_t)>& slots_of) {
  if (wanted.empty()) return;
  const std::string numbers = numbers_up_to(wanted.size());
  const cell_rows input = input_of(wanted, true, {}, numbers);
  std::vector<std::span<cell>> slots(wanted.size());
  // The first part comes last, since its `_unknown` is about all.
  for (std::size_t part = parts_.size(); part-- > 0;) {
    const std::vector<stored_column>& columns = parts_[part].columns;
    const char* alias = part == 0 ? "present" : "more";
    const std::string query = fmt::format("SELECT {}, {} FROM {} AS {} {} WHERE {}",
                                          sql_.input_cell(key_.size(), {storage::integer}),
                                          names_of(columns, std::string(alias) + "."), parts_[part].name,
                                          alias, sql_.input_clause(",", input.width), matching(part));
    const cell_rows found(1 + columns.size(), kept_.emplace_back(database_.select(query, input)));
    for (std::size_t i = 0; i < found.size(); ++i) {
      std::span<cell>& values = slots.at(found[i][0].integer());
      if (values.empty()) values = slots_of(found[i][0].integer());
      for (std::size_t place = 0; place < columns.size(); ++place) {
        const stored_column& each = columns[place];
        const cell value = found[i][1 + place];
        if (value.is_null() || each.cell == stored_column::link_cell) continue;
        if (each.cell == stored_column::unknown_cell) {
          unknown_.mark(value.bytes(), values);
        } else if (each.is_exact) {
          std::string both = fmt::format("{}{}", values[each.cell].with_head(), value.with_head());
          join_inexact(both, 0);
          values[each.cell] = keep(std::move(both));
        } else {
          values[each.cell] = value;
        }
      }
    }
  }
}

std::vector<bool> rows_table::are_known(rows wanted) {
  const std::string numbers = numbers_up_to(wanted.size());
  const cell_rows input = input_of(wanted, true, {}, numbers);
  const std::string found =
      database_.select(fmt::format("SELECT {} FROM {} AS present {} WHERE {}{}",
                                   sql_.input_cell(key_.size(), {storage::integer}), parts_[0].name,
                                   sql_.input_clause(",", input.width), matches_key_, and_is_known),
                       input);
  std::vector<bool> known(wanted.size());
  for (const cell index : cell_rows(1, found).cells) known.at(index.integer()) = true;
  return known;
}

bool rows_table::has_rows_without_id() {
  return !database_
              .select(fmt::format("SELECT 1 FROM {} WHERE _row_id IS NULL ORDER BY _row_id LIMIT 1",
                                  parts_[0].name))
              .empty();
}

std::int64_t rows_table::remove(rows gone) {
  if (gone.empty()) return 0;
  const cell_rows input = input_of(gone, true, {});
  std::int64_t count = 0;
  for (std::size_t part = parts_.size(); part-- > 0;) {
    count = database_.execute(
        fmt::format("DELETE FROM {} AS {} {} WHERE {}", parts_[part].name, part == 0 ? "present" : "more",
                    sql_.input_clause("USING", input.width), matching(part)),
        input);
  }
  return count;
}

void rows_table::remove_all() {
  for (const stored_part& each : parts_) database_.execute("DELETE FROM " + each.name);
}

void rows_table::append(rows added) {
  if (added.empty()) return;
  for (const stored_part& each : parts_)
    database_.append(fmt::format("{} ({})", each.name, names_of(each.columns)),
                     input_of(added, false, each.columns));
}

std::int64_t rows_table::update(rows patched) {
  if (patched.empty()) return 0;
  for (std::size_t part = 1; part < parts_.size(); ++part) update_part(part, patched);
  return update_part(0, patched);
}

// Where only some of the rows have a value for a column, a last cell says which.
std::int64_t rows_table::update_part(std::size_t part, rows patched) {
  const std::string_view alias = part == 0 ? "present" : "more";
  std::vector<stored_column> columns;
  std::vector<std::size_t> partial;  // Slots.
  for (const stored_column& each : parts_[part].columns) {
    if (each.cell >= stored_column::link_cell || std::ranges::count(key_, each.id, &stored_column::id) != 0)
      continue;
    const auto count =
        std::ranges::count_if(patched, [&](const row& it) { return !it.values[each.cell].is_absent(); });
    if (count > 0) columns.push_back(each);
    if (count > 0 && count < std::ssize(patched) && !each.is_exact) partial.push_back(each.cell);
  }
  if (part > 0 && columns.empty()) return 0;
  std::string masks;
  for (std::size_t i = 0; !partial.empty() && i < patched.size(); ++i) {
    std::string mask;
    for (const std::size_t slot : partial) mask += patched[i].values[slot].is_absent() ? 'n' : 'y';
    put_cell(masks, mask);
  }

  std::vector<std::string> settings;
  if (columns.empty()) settings.emplace_back("_unknown = NULL");  // To learn whether the row is there.
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string source = sql_.input_cell(key_.size() + i, columns[i].form);
    if (const auto masked = std::ranges::find(partial, columns[i].cell); masked != partial.end()) {
      source = fmt::format("CASE substr({}, {}, 1) WHEN 'y' THEN {} ELSE {}.{} END",
                           sql_.input_cell(key_.size() + columns.size(), {storage::text}),
                           masked - partial.begin() + 1, source, alias, columns[i].name);
    }
    settings.push_back(fmt::format("{} = {}", columns[i].name, source));
  }
  const cell_rows input = input_of(patched, true, columns, masks);
  return database_.execute(
      fmt::format("UPDATE {} AS {} SET {} {} WHERE {}{}", parts_[part].name, alias, fmt::join(settings, ", "),
                  sql_.input_clause("FROM", input.width), matching(part), part == 0 ? and_is_known : ""),
      input);
}

std::int64_t rows_table::mark(rows known) {
  const std::vector<stored_column> own(parts_[0].columns.end() - 2, parts_[0].columns.end());
  const cell_rows input = input_of(known, true, own);
  return database_.execute(fmt::format("UPDATE {} AS present SET _unknown = {}, _row_id = {} {} WHERE {}",
                                       parts_[0].name, sql_.input_cell(key_.size(), {storage::text}),
                                       sql_.input_cell(key_.size() + 1, {storage::text}),
                                       sql_.input_clause("FROM", input.width), matches_key_),
                           input);
}

void rows_table::settle(std::size_t column, bool is_value_stale) {
  const column_shape& it = table_.columns[column];
  const std::string has_value = quote_name(it.name) + " IS NOT NULL";
  const auto in_part = [&](std::size_t part, const std::string& condition) {
    return it.part == 0 ? condition
                        : fmt::format("_row IN (SELECT _row FROM {} WHERE {})", parts_[part].name, condition);
  };
  if (!is_value_stale) return unmark(it.name, in_part(it.part, has_value));
  const std::string is_marked =
      fmt::format("replace(_unknown, {}, '') <> _unknown", sql_.input_cell(0, {storage::text}));
  database_.execute(
      fmt::format("UPDATE {} SET {} = NULL{} {} WHERE {} AND {}", parts_[it.part].name, quote_name(it.name),
                  it.exact_name.empty() ? "" : fmt::format(", {} = NULL", quote_name(it.exact_name)),
                  sql_.input_clause("FROM", 1), has_value, in_part(0, is_marked)),
      cell_rows(1, cells_of(json_name(it.name))));
}

void rows_table::follow(const table_shape& before) {
  const auto text = [&](std::size_t place) { return sql_.input_cell(place, {storage::text}); };
  for (std::size_t i = 0; i < before.columns.size(); ++i) {
    const column_shape& was = before.columns[i];
    if (was.is_dropped || was.name == table_.columns[i].name) continue;
    if (table_.columns[i].is_dropped) {
      unmark(was.name, "true");
      continue;
    }
    database_.execute(
        fmt::format("UPDATE {} SET _unknown = replace(_unknown, {}, {}) {} WHERE _unknown IS NOT NULL",
                    parts_[0].name, text(0), text(1), sql_.input_clause("FROM", 2)),
        cell_rows(2, cells_of(json_name(was.name), json_name(table_.columns[i].name))));
  }
  for (const alteration& each : table_.alterations) {
    const bool changes_values =
        each.what == alteration::kind::padded || (each.adds_column() && each.column >= before.columns.size());
    if (!changes_values || table_.columns[each.column].is_dropped ||
        std::ranges::count(before.alterations, each) != 0)
      continue;
    if (each.what == alteration::kind::filled) fill(each.column, each.value);
    if (each.what == alteration::kind::left_unknown) mark_all(each.column);
    if (each.what != alteration::kind::padded) continue;
    const column_shape& column = table_.columns[each.column];
    const padding width = padding::of(each.value);
    database_.execute(fmt::format(
        "UPDATE {0} SET {1} = {2} WHERE {1} <> {2}", parts_[column.part].name, quote_name(column.name),
        fmt::format("redoflow_pad({}, {}, '{}')", quote_name(column.name), width.width,
                    padding::unit_names[static_cast<int>(width.counted)])));
  }
}

void rows_table::fill(std::size_t column, std::string_view text) {
  const column_shape& it = table_.columns[column];
  std::string bytes;
  put_column_value(sql_, it, field_of(it.form, text), bytes);
  const cell value(bytes.data());
  cell_rows input(2);
  input.cells = {value.nearest(), value.exact()};
  const std::string exact = it.exact_name.empty() ? ""
                                                  : fmt::format(", {} = {}", quote_name(it.exact_name),
                                                                sql_.input_cell(1, {storage::text}));
  database_.execute(fmt::format("UPDATE {} SET {} = {}{} {}", parts_[it.part].name, quote_name(it.name),
                                sql_.input_cell(0, it.form), exact, sql_.input_clause("FROM", 2)),
                    input);
  if (value.is_unknown()) mark_all(column);
}

void rows_table::mark_all(std::size_t column) {
  database_.execute(
      fmt::format("UPDATE {} SET _unknown = coalesce(rtrim(_unknown, ']') || ',', '[') || {} || ']' {}",
                  parts_[0].name, sql_.input_cell(0, {storage::text}), sql_.input_clause("FROM", 1)),
      cell_rows(1, cells_of(json_name(table_.columns[column].name))));
}

void rows_table::unmark(const std::string& column_name, const std::string& condition) {
  database_.execute(
      fmt::format("UPDATE {0} SET _unknown = nullif(replace(replace(replace(_unknown, ',' || {1}, ''), {1} "
                  "|| ',', ''), {1}, ''), '[]') {2} WHERE _unknown IS NOT NULL AND {3}",
                  parts_[0].name, sql_.input_cell(0, {storage::text}), sql_.input_clause("FROM", 1),
                  condition),
      cell_rows(1, cells_of(json_name(column_name))));
}

}  // namespace redoflow::database
