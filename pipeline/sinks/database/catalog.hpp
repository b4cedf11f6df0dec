// Decides the shape of the replica's tables from definitions, DDL and the values that come. It is ahead of
// the database: each new shape is a step of the open transaction. Calls throw `refusal`.
//
// Only DDL renames or drops. A dictionary may be older than the replica, so it can only add and widen.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/sinks/database/delivery.hpp"
#include "pipeline/sinks/database/journal_rows.hpp"
#include "pipeline/sinks/database/options.hpp"
#include "pipeline/sinks/database/replica_table.hpp"
#include "redoflow/pipeline.hpp"

namespace redoflow::grammar::ddl {
struct statement;
}

namespace redoflow::database {

// Chooses the names of a replica's tables and columns: the source's, unless one is too long or is taken.
// Names that differ only in case count as one, as they do in SQLite.
using tables_by_id = std::map<std::int64_t, shared_table>;

// `stem` and `suffix` joined, or else the stem cut and numbered. `given_up` is the name that it replaces.
std::string free_table_name(const tables_by_id& tables, std::string stem, std::string_view suffix,
                            std::size_t bytes_max, std::string_view given_up = {});
std::string free_column_name(const replica_table& table, std::string_view stem, std::string_view suffix,
                             std::size_t bytes_max);

// Where a relation's changes go.
struct binding {
  std::uint64_t serial = 0;
  const shared_table* table = nullptr;   // Always the newest shape.
  std::vector<std::size_t> places;       // By the relation's column: the table's.
  std::shared_ptr<const row_plan> plan;  // As last made.
};

class catalog {
 public:
  catalog(const dialect& sql, const replica_options& options, const replica_state& found,
          delivery_builder& steps);

  // For the tables that exist, since no change of theirs may come.
  void take_given_keys();
  void warn_of_unused_keys() const;
  // The table then has every column of the change.
  const std::shared_ptr<const row_plan>& bind(const record& change);
  // Whether bind() would give this plan for a change whose columns it has.
  bool is_current(const row_plan* plan, const relation& source) const;
  // For a value that does not fit.
  void loosen(const replica_table& table, std::size_t column);

  // Gives the DDL's table, or null if the replica has none.
  shared_table follow(const ddl_event& ddl);

  // Shows and traces it, once in a run.
  void warn(const replica_table& table, std::string_view text);

 private:
  const shared_table* find(const table_name& name, bool is_dropped = false) const;
  const shared_table& create(const table_name& name, const table* definition);
  const shared_table& publish(replica_table changed);
  void give_names(replica_table& changed, const table_name& name);
  std::string column_name(const replica_table& changed, std::string_view stem,
                          std::string_view suffix = {}) const;
  std::size_t take_column(replica_table& changed, const column& source);
  void widen(replica_table& changed, std::size_t index, const column_form& form);
  void take_given_key(replica_table& changed, const table* definition);
  void take_key(replica_table& changed, const table* definition, bool is_from_ddl);
  void set_key(replica_table& changed, const std::vector<std::string>& names, const table* definition);
  void report_breaking(const replica_table& table, std::string_view what);
  // For a breaking change after which the replica differs from its source.
  void report_difference(const replica_table& table, std::string_view what, std::string_view effect);

  // In catalog_ddl.cpp.
  shared_table follow_create(const ddl_event& ddl, const grammar::ddl::statement& statement);
  shared_table follow_rename(const ddl_event& ddl, const grammar::ddl::statement& statement);
  shared_table follow_alter(replica_table changed, const ddl_event& ddl,
                            const grammar::ddl::statement& statement);
  shared_table drop(replica_table changed);
  void follow_key(replica_table& changed, const ddl_event& ddl, const grammar::ddl::statement& statement);
  void rename_table(replica_table& changed, const ddl_event& ddl);
  void leave_selection(replica_table& changed, const std::string& column_name);
  void enter_selection(const replica_table& changed, const std::string& column_name);
  void rename_column(replica_table& changed, const std::string& from, const std::string& to);
  void drop_column(replica_table& changed, const std::string& name);

  const dialect& sql_;
  const replica_options& options_;
  delivery_builder& steps_;
  tables_by_id tables_;
  std::vector<binding> bindings_;  // By relation::slot.
  std::set<std::string> warned_;
  std::set<std::string> tables_with_given_key_;  // As --key names them.
};

}  // namespace redoflow::database
