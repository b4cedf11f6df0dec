// One transaction's rows in their order, and which of them an undo row has cancelled.
//
// Rows stay in their blocks until it is given copies. Undo nearly always takes the newest change, so the
// index on ROW_ID is built only when one does not. Either way an undo row takes constant time on average.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "pipeline/row.hpp"

namespace redoflow {

class change_log {
 public:
  struct entry {
    const row* source;  // Null once it is cancelled.
    std::uint64_t arrival;
    std::uint32_t below;        // An earlier entry, with none but cancelled ones between.
    std::uint32_t same_bucket;  // The entry before it in the index.
  };

  void clear();
  void add(const row& source, std::uint64_t arrival);

  // Cancels what `undo` reverses, and gives the number of rows; nothing when it matches no change. INTERNAL
  // rows are not counted.
  std::optional<std::size_t> undo(const row& undo);

  // From now on the entries from `first_entry` stand for these copies, which lie in `bytes`.
  void use_copies(std::size_t first_entry, std::span<const row* const> copies, std::unique_ptr<char[]> bytes);

  const std::vector<entry>& entries() const { return entries_; }
  const row* newest();
  // Live rows other than INTERNAL ones.
  std::size_t row_count() const { return row_count_; }

 private:
  using position = std::uint32_t;
  static constexpr position none = ~position{0};

  const row& at(position index) const { return *entries_[index].source; }
  position top();
  position below(position index);
  position find_match(const row& undo);
  position find_by_row_id(const row& undo);
  position find_unnamed(const row& undo);
  position first_of_operation(position match, const row& undo);
  position first_of_lob_update(position match);
  void cancel(position index);
  void cancel_followers(position head);

  std::vector<entry> entries_;
  std::size_t row_count_ = 0;
  std::size_t unnamed_count_ = 0;  // Live changes without a real ROW_ID.
  std::vector<position> buckets_;
  position indexed_ = 0;
  std::vector<std::unique_ptr<char[]>> copies_;
};

}  // namespace redoflow
