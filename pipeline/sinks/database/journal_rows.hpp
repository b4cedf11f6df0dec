// Makes a journal's rows from changes, from the cell `_scn` on. The cells before it count changes, so the
// serial stage adds those.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parser/values/scratch.hpp"
#include "pipeline/sinks/database/dialect.hpp"
#include "pipeline/sinks/database/replica_table.hpp"
#include "redoflow/pipeline.hpp"

namespace redoflow::database {

// How the changes of one relation become rows. It never changes, so any thread may use it.
struct row_plan {
  static constexpr std::size_t unplaced = SIZE_MAX;

  shared_table table;
  std::vector<std::size_t> places;         // By the relation's column: the table's.
  std::shared_ptr<const relation> source;  // A copy.
};

// One for each thread.
class journal_rows {
 public:
  explicit journal_rows(const dialect& sql) : sql_(sql) {}

  // Every column of the change must have a place. Appends to `out`, but only a part of the row when a value
  // does not fit. Gives that value's column. Throws `refusal`.
  std::optional<std::size_t> add_change(const change_event& change, const row_plan& plan, std::string& out);
  // Of the last change.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // A row without values, as for a truncate.
  void add_event(const ddl_event& ddl, const replica_table& table, std::string& out);

 private:
  void sort_fields(const record& change, const row_plan& plan);
  void check_key(const record& change, const replica_table& table) const;
  void put_head(const redo_position& at, std::string_view op, std::string_view row_id);
  bool put_value(const relation& source, const replica_table& table, std::size_t column, const field* value);
  field typed_as(const replica_column& target, field value);

  const dialect& sql_;
  std::string* out_ = nullptr;
  std::vector<std::string> warnings_;
  // By the table's column.
  std::vector<const field*> values_;
  std::vector<const field*> old_values_;
  std::string logged_;
  bool sets_key_ = false;
  scratch room_;
};

}  // namespace redoflow::database
