// What a live source tells the assembler beside its rows.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "redoflow/dictionary.hpp"

namespace redoflow {

// Commits up to these positions lie before the start, or in a snapshot. Their rows are left out, and their
// DDL is not followed, since the definitions have it already.
struct start_positions {
  std::uint64_t of_all = 0;
  std::map<std::pair<std::string, std::string>, std::uint64_t> by_table;

  bool covers(std::uint64_t commit_scn, std::string_view schema, std::string_view name) const {
    if (commit_scn <= of_all) return true;
    if (by_table.empty()) return false;
    const auto found = by_table.find({std::string(schema), std::string(name)});
    return found != by_table.end() && commit_scn <= found->second;
  }
};

// Takes effect before its block's rows.
struct source_updates {
  bool forgets_open_transactions = false;  // They will be mined again, or never end.
  std::vector<table> definitions;
};

}  // namespace redoflow
