// The parallel stage of `undo`: each change becomes a step, which says what rows it touched. A step of a
// transaction to undo also has its reversal, or why there is none.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>

#include "pipeline/model/row.hpp"
#include "tools/investigate/list_sink.hpp"

namespace redoflow::undo {

// Tables and rows are known by checksums, and 0 is "not known".
struct step_head {
  row place;  // Without its texts.
  std::uint64_t table = 0;
  std::uint64_t old_key = 0;
  std::uint64_t new_key = 0;
  std::uint64_t row_id = 0;

  std::optional<xid> transaction;
  bool is_target = false;
  // For those only.
  bool is_refused = false;
  operation op = operation::insert;
  bool has_short_year = false;
  bool restores_short_year = false;
  bool has_local_time = false;
  bool is_repaired = false;
  bool saw_start = false;
  std::uint64_t rows_in_transaction = 0;
};

struct step {
  step_head head;
  std::string pdb;
  std::string schema;
  std::string table;
  std::string text;  // The reversal, or what follows the row's place in a refusal.
  // A line for each. Of a target's insert: all of its table's. Of any other change: those that it gives a
  // value.
  std::string columns;
  std::string null_columns;  // As in `reversal`.
};

// A change of one of the `targets` that `asked` would hide, in whole or in part, is
// refused.
std::unique_ptr<batch_encoder> make_step_encoder(const std::set<xid>& targets, const selection& wanted,
                                                 const selection* asked, const parser_options& parsing);

}  // namespace redoflow::undo
