// One transaction's rows in their order, and which of them an undo row has cancelled.
//
// Rows stay in their blocks until it is given copies. Undo nearly always takes the newest change, so the
// index on ROW_ID is built only when one does not. Either way an undo row takes constant time on average.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pipeline/row.hpp"

namespace redoflow {

class change_log {
 public:
  using position = std::uint32_t;
  static constexpr position none = ~position{0};

  struct entry {
    const row* source;  // Null once it is cancelled.
    std::uint64_t arrival;
    position below;        // An earlier entry, with none but cancelled ones between.
    position same_bucket;  // The entry before it in the index.
  };

  void clear();
  void add(const row& source, std::uint64_t arrival);

  // From now on the entries from `first_entry` stand for these copies, which lie in `bytes`.
  void use_copies(std::size_t first_entry, std::span<const row* const> copies, std::unique_ptr<char[]> bytes);

  const std::vector<entry>& entries() const { return entries_; }
  const row* newest();
  // Live rows other than INTERNAL ones.
  std::size_t row_count() const { return row_count_; }

  // These see live entries only, and give `none` where there is no more.
  const row& at(position index) const { return *entries_[index].source; }
  position top();
  position below(position index);
  position above(position index);  // Looks only as far as the rows of one operation can lie apart.
  position find_by_row_id(const row& undo);
  void cancel(position index);

  static bool can_cancel(const row& undo, const row& change);

 private:
  std::vector<entry> entries_;
  std::size_t row_count_ = 0;
  std::vector<position> buckets_;
  position indexed_ = 0;
  std::vector<std::unique_ptr<char[]>> copies_;
};

}  // namespace redoflow
