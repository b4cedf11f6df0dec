#include "pipeline/sinks/database/net_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace redoflow::database {
namespace {

using outcome = net_rows::outcome;
using premise = net_rows::premise;
using indexes = std::vector<std::size_t>;

// Every input of its statements starts with the key.
class merger {
 public:
  merger(connection& database, const dialect& sql, const replica_table& table, net_rows& net)
      : database_(database), sql_(sql), table_(table), net_(net), target_(quote_name(table.name)) {
    columns_ = table.key;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (!table.columns[i].is_dropped && std::count(table.key.begin(), table.key.end(), i) == 0)
        columns_.push_back(i);
    }
    for (std::size_t part = 0; part < table.key.size(); ++part) {
      matches_key_ += fmt::format("{}present.{} = {}", part > 0 ? " AND " : "", name(table.key[part]),
                                  value(part, table.key[part]));
    }
  }

  // A row that moves takes along the values that its change does not log.
  void fetch_moving_rows() {
    const indexes rows = rows_where([](net_rows::row) { return true; });
    if (rows.empty()) return;
    std::string numbers;
    for (const std::size_t row : rows) put_cell(numbers, row);
    const cell_rows input = input_of(rows, table_.key, numbers);
    fetched_ = database_.select(
        fmt::format("SELECT {}, {} FROM {} AS present {} WHERE {}",
                    sql_.input_cell(table_.key.size(), {storage::integer}), names(columns_, "present."),
                    target_, sql_.input_clause(",", input.width), matches_key_),
        input);
    const cell_rows found(1 + columns_.size(), fetched_);
    for (std::size_t row = 0; row < found.size(); ++row) {
      const std::span<cell> values = net_.hold(found[row][0].integer());
      for (std::size_t i = 0; i < columns_.size(); ++i) values[columns_[i]] = found[row][1 + i];
    }
  }

  void write(merge_faults& faults, inserted_keys keys) {
    const indexes expected = rows_where(
        [](net_rows::row row) { return row.before == premise::a_row && row.result != outcome::patched; });
    const std::int64_t not_deleted = std::ssize(expected) - remove(expected);
    remove(rows_where([](net_rows::row row) { return row.before == premise::fetched; }));
    // Deleting and appending is faster than an upsert, since few new rows find an old one.
    const indexes unexpected = rows_where([&](net_rows::row row) {
      return row.before == premise::no_row &&
             (row.result == outcome::deleted || keys == inserted_keys::may_be_taken);
    });
    if (remove(unexpected) > 0) faults.replaces_row = true;
    const indexes replaced = rows_where([](net_rows::row row) { return row.result == outcome::replaced; });
    database_.append(fmt::format("{} ({})", target_, names(columns_)), input_of(replaced, columns_));

    const indexes patched = rows_where([](net_rows::row row) { return row.result == outcome::patched; });
    const std::int64_t not_updated = std::ssize(patched) - update(patched);
    if (not_updated > 0) add_missing(patched);
    faults.missing_rows += not_deleted + not_updated;
  }

 private:
  std::int64_t remove(const indexes& rows) {
    if (rows.empty()) return 0;
    return database_.execute(fmt::format("DELETE FROM {} AS present {} WHERE {}", target_,
                                         sql_.input_clause("USING", table_.key.size()), matches_key_),
                             input_of(rows, table_.key));
  }

  // Where only some of the rows have a value for a column, a last cell says which.
  std::int64_t update(const indexes& rows) {
    if (rows.empty()) return 0;
    indexes columns = table_.key;
    indexes partial;
    for (const std::size_t column : std::span(columns_).subspan(table_.key.size())) {
      const auto count = std::count_if(rows.begin(), rows.end(),
                                       [&](std::size_t row) { return net_.has_value(row, column); });
      if (count > 0) columns.push_back(column);
      if (count > 0 && count < std::ssize(rows)) partial.push_back(column);
    }
    std::string masks;
    for (std::size_t i = 0; !partial.empty() && i < rows.size(); ++i) {
      std::string mask;
      for (const std::size_t column : partial) mask += net_.has_value(rows[i], column) ? 'y' : 'n';
      put_cell(masks, mask);
    }

    std::vector<std::string> settings;
    std::size_t masked = 0;
    // With nothing else to set it sets the key, to learn whether the row is there.
    for (std::size_t i = columns.size() > table_.key.size() ? table_.key.size() : 0; i < columns.size();
         ++i) {
      std::string source = value(i, columns[i]);
      if (masked < partial.size() && partial[masked] == columns[i]) {
        source =
            fmt::format("CASE substr({}, {}, 1) WHEN 'y' THEN {} ELSE present.{} END",
                        sql_.input_cell(columns.size(), {storage::text}), ++masked, source, name(columns[i]));
      }
      settings.push_back(fmt::format("{} = {}", name(columns[i]), source));
    }
    const cell_rows input = input_of(rows, columns, masks);
    return database_.execute(
        fmt::format("UPDATE {} AS present SET {} {} WHERE {}", target_, fmt::join(settings, ", "),
                    sql_.input_clause("FROM", input.width), matches_key_),
        input);
  }

  void add_missing(const indexes& rows) {
    std::vector<std::string> values;
    values.reserve(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) values.push_back(value(i, columns_[i]));
    // SQLite needs the WHERE to tell this ON from a join's.
    database_.execute(fmt::format("INSERT INTO {} ({}) SELECT {} {} WHERE true ON CONFLICT ({}) DO NOTHING",
                                  target_, names(columns_), fmt::join(values, ", "),
                                  sql_.input_clause("FROM", columns_.size()), names(table_.key)),
                      input_of(rows, columns_));
  }

  template <typename Test>
  indexes rows_where(Test holds) const {
    indexes found;
    for (std::size_t i = 0; i < net_.rows().size(); ++i) {
      if (holds(net_.rows()[i])) found.push_back(i);
    }
    return found;
  }

  // `last_cells` has one for each row, or none.
  cell_rows input_of(const indexes& rows, const indexes& columns, std::string_view last_cells = {}) const {
    const cell_rows last(1, last_cells);
    cell_rows input(columns.size() + (last.empty() ? 0 : 1));
    input.cells.reserve(rows.size() * input.width);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const std::size_t column : columns) input.cells.push_back(net_.values(rows[i])[column]);
      if (!last.empty()) input.cells.push_back(last.cells[i]);
    }
    return input;
  }

  std::string name(std::size_t column) const { return quote_name(table_.columns[column].name); }

  std::string names(const indexes& columns, std::string_view prefix = {}) const {
    std::string list;
    for (const std::size_t column : columns)
      list += fmt::format("{}{}{}", list.empty() ? "" : ", ", prefix, name(column));
    return list;
  }

  std::string value(std::size_t place, std::size_t column) const {
    return sql_.input_cell(place, table_.columns[column].form);
  }

  connection& database_;
  const dialect& sql_;
  const replica_table& table_;
  net_rows& net_;
  std::string target_;
  indexes columns_;  // All that are not dropped, the key first.
  std::string matches_key_;
  std::string fetched_;
};

}  // namespace

merge_faults merge(connection& database, const dialect& sql, const replica_table& table,
                   const cell_rows& changes, displaced_rows& displaced, inserted_keys keys) {
  merge_faults faults;
  for (std::size_t begin = 0, end = 0; begin < changes.size(); begin = end + 1) {
    for (end = begin; end < changes.size() && changes[end][journal::op].bytes() != "truncate";) ++end;
    net_rows net(table, displaced, faults, end - begin);
    merger statements(database, sql, table, net);
    for (std::size_t i = begin; i < end; ++i) net.scan_for_move(changes[i]);
    statements.fetch_moving_rows();
    for (std::size_t i = begin; i < end; ++i) net.apply(changes[i]);
    statements.write(faults, keys);
    if (end < changes.size()) database.execute("DELETE FROM " + quote_name(table.name));
  }
  return faults;
}

}  // namespace redoflow::database
