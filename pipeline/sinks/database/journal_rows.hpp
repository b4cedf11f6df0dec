// Makes a journal's rows from events, and has the catalog make room for their values. Calls throw `refusal`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "parser/values/scratch.hpp"
#include "pipeline/sinks/database/catalog.hpp"

namespace redoflow::database {

struct journal_head {
  std::int64_t change;
  std::int64_t commit_scn;
  std::string_view xid;
  std::int64_t seq;
  std::string_view op;
  const redo_position& at;
};

class journal_rows {
 public:
  journal_rows(const dialect& sql, catalog& tables, delivery_builder& steps)
      : sql_(sql), tables_(tables), steps_(steps) {}

  void add_change(const journal_head& head, const record& change);
  // One without values, as for a truncate.
  void add_event(const journal_head& head, const shared_table& table);

 private:
  void sort_fields(const record& change, const binding& bound);
  void check_key(const record& change, const replica_table& table) const;
  void put_head(const journal_head& head, std::string_view row_id);
  bool put_values(const record& change, const replica_table& table);
  bool put_value(const record& change, const replica_table& table, std::size_t column, const field* value);
  field typed_as(const replica_column& target, field value);

  const dialect& sql_;
  catalog& tables_;
  delivery_builder& steps_;
  // By the table's column.
  std::vector<const field*> values_;
  std::vector<const field*> old_values_;
  std::string logged_;
  bool sets_key_ = false;
  std::string row_;
  scratch room_;
};

}  // namespace redoflow::database
