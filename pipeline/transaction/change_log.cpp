#include "pipeline/transaction/change_log.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "parser/lob/held_change.hpp"

namespace redoflow {

// A stray undo row waits in the log too, and a row lock is undone only by its like.
bool change_log::can_cancel(const row& undo, const row& change) {
  return !change.is_undo && change.kind != row_kind::ddl &&
         (undo.kind == row_kind::lock) == (change.kind == row_kind::lock);
}

void change_log::clear() {
  constexpr std::size_t kept_max = 4096;
  if (entries_.capacity() > kept_max) *this = {};
  entries_.clear();
  buckets_.clear();
  copies_.clear();
  row_count_ = indexed_ = 0;
}

void change_log::add(const row& source, std::uint64_t arrival) {
  entries_.push_back({&source, arrival, static_cast<position>(entries_.size() - 1), none});
  if (source.kind != row_kind::internal) ++row_count_;
}

change_log::position change_log::below(position index) {
  position next = entries_[index].below;
  while (next != none && entries_[next].source == nullptr) next = entries_[next].below;
  return entries_[index].below = next;
}

change_log::position change_log::top() {
  if (entries_.empty()) return none;
  const position last = entries_.size() - 1;
  return entries_[last].source != nullptr ? last : below(last);
}

const row* change_log::newest() { return top() == none ? nullptr : &at(top()); }

change_log::position change_log::above(position index) {
  constexpr std::size_t steps_max = 4096;
  const std::size_t end = std::min(top() + std::size_t{1}, index + steps_max);
  while (++index < end) {
    if (entries_[index].source != nullptr) return index;
  }
  return none;
}

change_log::position change_log::find_by_row_id(const row& undo) {
  const auto bucket = [&](const row& source) -> position& {
    return buckets_[std::hash<std::string_view>{}(source.row_id()) & (buckets_.size() - 1)];
  };
  if (buckets_.size() < entries_.size()) {
    buckets_.assign(std::bit_ceil(2 * entries_.size()), none);
    indexed_ = 0;
  }
  for (; indexed_ < entries_.size(); ++indexed_) {
    const row* source = entries_[indexed_].source;
    if (source == nullptr || source->is_undo || !is_real_row_id(source->row_id())) continue;
    entries_[indexed_].same_bucket = std::exchange(bucket(*source), indexed_);
  }
  for (position* link = &bucket(undo); *link != none;) {
    entry& each = entries_[*link];
    if (each.source == nullptr) {
      *link = each.same_bucket;
    } else if (each.source->row_id() == undo.row_id() && can_cancel(undo, *each.source)) {
      return *link;
    } else {
      link = &each.same_bucket;
    }
  }
  return none;
}

void change_log::cancel(position index) {
  if (at(index).kind != row_kind::internal) --row_count_;
  entries_[index].source = nullptr;
}

void change_log::use_copies(std::size_t first_entry, std::span<const row* const> copies,
                            std::unique_ptr<char[]> bytes) {
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const row*& source = entries_[first_entry + i].source;
    if (source != nullptr) source = copies[i];
  }
  copies_.push_back(std::move(bytes));
}

}  // namespace redoflow
