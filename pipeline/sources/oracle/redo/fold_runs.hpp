// Runs: adjacent rows of a transaction that may fold into one change. They are told apart without parsing, so
// that a batch can be cut between them. Whether their rows do fold is for the change_folder to say.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "parser/lob/change_folder.hpp"
#include "pipeline/model/block.hpp"

namespace redoflow {

// Whether the text has something like EMPTY_CLOB(), even in a string.
bool may_empty_a_lob(const row& source);

// Whether the row names the column that the rows after it write.
bool opens_large_value(const row& source);

class fold_run {
 public:
  void start(const row& head);

  // False when the row starts the next run.
  bool extend(const row& next) {
    return (head_->kind == row_kind::insert || next.kind > row_kind::unsupported || awaits_insert_ ||
            is_placeholder(head_->row_id())) &&
           try_extend(next);
  }

 private:
  bool try_extend(const row& next);
  void note(const row& next);

  const row* head_ = nullptr;  // Its insert, else its first row.
  std::string_view row_id_;
  std::size_t updates_ = 0;
  std::size_t named_operations_ = 0;
  bool has_opener_ = false;
  bool awaits_insert_ = false;  // LOB writes can come before their insert.
};

// Most runs are one row, or an insert and later updates of its row, and need not leave the fast path.
bool may_fold(std::span<const batch_row> run);

std::span<held_change> fold(std::span<const batch_row> run, change_folder& folder);

}  // namespace redoflow
