// Looks at each committed change, once it is parsed, for what would mislead a reader of its record.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tools/investigate/inspect/dangers.hpp"
#include "tools/investigate/inspect/transaction_facts.hpp"
#include "tools/investigate/list_sink.hpp"

namespace redoflow {

// How many changes show something, and which comes first in the input.
struct sightings {
  std::uint64_t count = 0;
  input_place first;

  void add(const sightings& other);
};

struct table_findings {
  std::uint64_t ddl = 0;
  std::uint64_t updates = 0;
  std::vector<std::string> key;
  sightings without_key;       // The dictionary's key is not all in the where clause.
  sightings without_where;     // There is no key to look for, and no column is in the where clause...
  sightings only_own_columns;  // ...or none but those that the update sets.
  sightings lost_time_of_day;
  sightings lost_century;
  sightings unavailable;
  sightings unnamed;

  void add(const table_findings& other);
};

class change_checks {
 public:
  explicit change_checks(int year_pivot) : year_pivot_(year_pivot) {}

  // One checker for each thread. A checker adds its findings to tables() when it is destroyed.
  std::unique_ptr<batch_encoder> make_checker(const selection& wanted);

  // Call these two only after the replay.
  const std::map<std::string, table_findings>& tables() const { return tables_; }
  void report(const std::vector<std::string>& files, danger_list& dangers) const;

 private:
  class checker;

  int year_pivot_;
  std::mutex mutex_;
  std::map<std::string, table_findings> tables_;
};

}  // namespace redoflow
