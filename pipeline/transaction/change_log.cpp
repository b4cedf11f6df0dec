#include "pipeline/transaction/change_log.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "pipeline/transaction/fold_runs.hpp"

namespace redoflow {
namespace {

bool is_follower(const row& source) {
  return is_value_part(source.kind) || source.kind == row_kind::internal;
}
bool is_unnamed_change(const row& source) {
  return is_change(source.kind) && !source.is_undo && !is_real_row_id(source.row_id());
}

// LOB and INTERNAL rows may name no table.
bool may_share_table(const row& left, const row& right) {
  return left.text(row_text::table).empty() || right.text(row_text::table).empty() ||
         left.has_same_table(right);
}

bool reverses(const row& undo, const row& change) {
  switch (change.kind) {
    case row_kind::insert: return undo.kind == row_kind::remove;
    case row_kind::remove: return undo.kind == row_kind::insert;
    default: return undo.kind == change.kind;
  }
}

// A stray undo row waits in the log too, and a row lock is undone only by its like.
bool can_cancel(const row& undo, const row& change) {
  return !change.is_undo && change.kind != row_kind::ddl &&
         (undo.kind == row_kind::lock) == (change.kind == row_kind::lock);
}

}  // namespace

void change_log::clear() {
  constexpr std::size_t kept_max = 4096;
  if (entries_.capacity() > kept_max) *this = {};
  entries_.clear();
  buckets_.clear();
  copies_.clear();
  row_count_ = unnamed_count_ = indexed_ = 0;
}

void change_log::add(const row& source, std::uint64_t arrival) {
  entries_.push_back({&source, arrival, static_cast<position>(entries_.size() - 1), none});
  if (source.kind != row_kind::internal) ++row_count_;
  if (is_unnamed_change(source)) ++unnamed_count_;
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

std::optional<std::size_t> change_log::undo(const row& undo) {
  const position match = find_match(undo);
  if (match == none) return std::nullopt;
  const position first = first_of_operation(match, undo);
  if (undo.kind == row_kind::update && at(first).kind == row_kind::insert) return std::nullopt;

  const std::size_t rows_before = row_count_;
  if (!is_real_row_id(at(match).row_id())) cancel_followers(match);
  for (position index = match; index != none && index >= first; index = below(index)) cancel(index);
  return rows_before - row_count_;
}

change_log::position change_log::find_match(const row& undo) {
  if (!is_real_row_id(undo.row_id())) return find_unnamed(undo);
  const position last = top();
  if (last == none) return none;
  if (at(last).row_id() == undo.row_id() && can_cancel(undo, at(last))) return last;
  // Undo runs newest first, so a LOB update whose row was never named is the one meant.
  if (undo.kind == row_kind::update && is_placeholder(at(last).row_id()) && may_share_table(undo, at(last)) &&
      (at(last).kind == row_kind::update || is_value_part(at(last).kind)) && !at(last).is_undo) {
    return last;
  }
  const position named = find_by_row_id(undo);
  const bool fits = named != none && (undo.kind != row_kind::update || at(named).kind != row_kind::insert);
  return fits ? named : find_unnamed(undo);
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

// The newest change of the undo's table and of the opposite operation, where one of the two has no ROW_ID.
change_log::position change_log::find_unnamed(const row& undo) {
  const bool undo_is_named = is_real_row_id(undo.row_id());
  if (undo_is_named && unnamed_count_ == 0) return none;
  for (position index = top(); index != none; index = below(index)) {
    const row& change = at(index);
    if (!change.is_undo && reverses(undo, change) && may_share_table(undo, change) &&
        (!undo_is_named || is_unnamed_change(change))) {
      return index;
    }
  }
  return none;
}

// One operation on a row with large values is several rows, but has one undo row.
change_log::position change_log::first_of_operation(position match, const row& undo) {
  if (undo.kind == row_kind::update && is_follower(at(match))) return first_of_lob_update(match);
  const auto belongs = [&](const row& each) {
    const bool same_row = is_placeholder(each.row_id()) || (is_follower(each) && each.row_id().empty()) ||
                          (undo.kind == row_kind::remove && each.row_id() == undo.row_id());
    return same_row && !each.is_undo && may_share_table(undo, each);
  };
  const row_kind head = undo.kind == row_kind::remove ? row_kind::insert : row_kind::update;
  if (undo.kind != row_kind::remove && undo.kind != row_kind::update) return match;
  if (at(match).kind == row_kind::insert || (at(match).kind == head && is_placeholder(at(match).row_id())))
    return match;
  for (position index = below(match); index != none && belongs(at(index)); index = below(index)) {
    if (at(index).kind == head) return index;
    if (!is_follower(at(index)) && at(index).kind != row_kind::update) break;
  }
  return match;
}

// Back to the update that emptied the LOBs or, where there is none, to the last locator.
change_log::position change_log::first_of_lob_update(position match) {
  constexpr std::size_t openers_max = 4096;  // One for each column.
  position first = match;
  position last_opener = none;
  std::size_t openers = 0;
  const auto belongs = [&](position index) {
    return index != none && !at(index).is_undo &&
           !are_different_rows(at(index).row_id(), at(match).row_id()) &&
           may_share_table(at(index), at(match));
  };
  for (;; first = below(first)) {
    // In the self-contained form every row opens the locator again, and an empty row starts the sequence.
    if (opens_large_value(at(first)) && (at(first).kind != row_kind::lob || at(first).code == 9) &&
        openers++ == 0) {
      last_opener = first;
    }
    const position next = below(first);
    if (!belongs(next) || !is_value_part(at(next).kind) || openers > openers_max) break;
  }
  const position head = below(first);
  if (belongs(head) && at(head).kind == row_kind::update) {
    const bool is_one_unnamed_run = is_placeholder(at(head).row_id()) && !is_real_row_id(at(first).row_id());
    const std::size_t prepared =
        std::max<std::size_t>(count_emptied_values(at(head)), is_placeholder(at(head).row_id()) ? 1 : 0);
    if (is_one_unnamed_run || std::max<std::size_t>(openers, 1) <= prepared) return head;
  }
  return last_opener != none ? last_opener : first;
}

void change_log::cancel(position index) {
  if (at(index).kind != row_kind::internal) --row_count_;
  if (is_unnamed_change(at(index))) --unnamed_count_;
  entries_[index].source = nullptr;
}

// The rows that completed a change whose own ROW_ID is a placeholder.
void change_log::cancel_followers(position head) {
  for (position index = head + 1; index < entries_.size() && entries_[index].source != nullptr; ++index) {
    if (!is_follower(at(index))) break;
    cancel(index);
  }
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
