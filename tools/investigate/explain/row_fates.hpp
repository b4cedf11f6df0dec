// What a replay does with chosen rows of its input, and why.
//
// This is a replay that writes nothing and goes on past bad rows and gaps. It counts all chosen rows, and
// describes only the first `rows_max` of them.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/investigate/inspect/transaction_facts.hpp"
#include "tools/investigate/list_sink.hpp"

namespace redoflow {

// A row is chosen when it meets each condition that is set.
struct row_choice {
  std::set<xid> ids;  // Any of these.
  std::optional<std::uint64_t> scn;
};

struct explained_row {
  redo_point at;
  std::optional<xid> id;
  row_kind kind = row_kind::internal;
  bool is_undo = false;
  std::uint32_t pieces = 1;
  std::string table;  // With its schema.
  std::string row_id;

  bool is_settled = false;  // Otherwise the run stopped first.
  counter entry = counter::open;
  fate_cause cause = fate_cause::none;
  std::optional<input_place> other;  // As in `fate`.
  std::string error;
};

struct row_fates {
  run_result run;
  counts ledger;                                // Of all chosen rows.
  std::vector<explained_row> rows;              // In input order.
  std::vector<transaction_facts> transactions;  // Of the listed rows, by their first row.
};

// Throws usage_error.
row_fates explain_rows(run_options options, const run_watcher& watcher, const row_choice& choice,
                       std::uint32_t rows_max);

}  // namespace redoflow
