// The blocks at a script's start. They ask the database what the redo does not show, and fail before any row
// is changed if the reversals would not be exact there.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "redoflow/record.hpp"

namespace redoflow::undo {

class preconditions {
 public:
  // Tables of another container may have the same names. Throws refusal.
  void require_container(std::string_view pdb);
  // For a TIMESTAMP WITH LOCAL TIME ZONE that was read in the default zone.
  void require_database_in_utc() { needs_utc_ = true; }
  // `reversed` is the change's own operation. `null_columns` get NULL back. Throws refusal.
  void add_reversal(std::string_view schema, std::string_view table, operation reversed,
                    std::span<const std::string> null_columns);

  std::string blocks() const;

 private:
  struct table_use {
    std::set<std::string_view> statements;  // Those of INSERT, UPDATE and DELETE that the script uses.
    std::set<std::string> null_columns;     // As literals.
  };

  std::string container_;  // As a literal.
  bool needs_utc_ = false;
  std::map<std::pair<std::string, std::string>, table_use> tables_;  // By schema and name, as literals.
};

}  // namespace redoflow::undo
