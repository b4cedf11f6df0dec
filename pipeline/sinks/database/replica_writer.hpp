// Carries out one delivery, inside a transaction of the database.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "pipeline/sinks/database/delivery.hpp"
#include "pipeline/sinks/database/dialect.hpp"
#include "pipeline/sinks/database/net_rows.hpp"
#include "pipeline/sinks/database/options.hpp"
#include "pipeline/sinks/database/replica_table.hpp"

namespace redoflow::database {

// The DDL that gives a journal and its table of rows their shape.
void create_journal(connection& database, const dialect& sql, const replica_table& table);
// An index slows each append, so where it is not free, a journal gets it only when it is first read.
void index_journal(connection& database, const dialect& sql, const replica_table& table);
void create_rows_table(connection& database, const dialect& sql, const replica_table& table);

void reshape_journal(connection& database, const dialect& sql, const replica_table& from,
                     const replica_table& to);
void reshape_rows_table(connection& database, const dialect& sql, const replica_table& from,
                        const replica_table& to);

class replica_writer {
 public:
  // Keeps `state` as the replica will be after the commit.
  replica_writer(connection& database, const dialect& sql, const replica_options& options,
                 replica_state& state, inserted_keys keys)
      : database_(database), sql_(sql), options_(options), state_(state), keys_(keys) {}

  // With `merges`, no table is left behind its journal.
  void write(const delivery& work, bool merges);

  // To be shown once the commit has succeeded.
  const std::map<std::string, std::string>& warnings_by_topic() const { return warnings_; }

 private:
  void naming_table(const shared_table& table, const std::function<void()>& work);
  void take(const step& next, const delivery& work, bool merges);
  void reshape(const shared_table& table);
  void add_to_journal(table_progress& progress, const cell_rows& changes, bool merges);
  void catch_up(table_progress& progress);
  void merge_rows(table_progress& progress, const cell_rows& changes);
  void warn(const char* topic, const replica_table& table, std::string_view text);

  connection& database_;
  const dialect& sql_;
  const replica_options& options_;
  replica_state& state_;
  inserted_keys keys_;
  std::map<std::int64_t, displaced_rows> displaced_;
  std::map<std::string, std::string> warnings_;
};

}  // namespace redoflow::database
