#include "pipeline/transaction/repeat_guard.hpp"

#include <algorithm>
#include <utility>

#include "parser/lob/held_change.hpp"

namespace redoflow {
namespace {

bool is_same_row(const row& left, const row& right) {
  return left.scn == right.scn && left.kind == right.kind && left.row_id() == right.row_id() &&
         left.sql() == right.sql() && left.text(row_text::rs_id) == right.text(row_text::rs_id);
}

}  // namespace

bool repeat_guard::repeats_earlier_row(transaction& owner, const row& next) {
  change_log& log = owner.log;
  if (std::exchange(owner.newest_scn, next.scn) == next.scn) {
    // At one SCN, only a second insert or delete of the same table row is sure to be a repeat.
    if (next.kind != row_kind::insert && next.kind != row_kind::remove) return false;
    const auto first = owner.first_at_newest_scn;
    return first < log.size() && log.first_from(first) == first && is_same_row(log.at(first), next) &&
           is_real_row_id(next.row_id());
  }
  owner.first_at_newest_scn = log.size();
  constexpr std::size_t steps_max = 4096;
  auto index = log.top();
  for (std::size_t steps = 0; index != change_log::none && log.at(index).scn >= next.scn;
       index = log.below(index)) {
    if (is_same_row(log.at(index), next) || ++steps == steps_max) return true;
  }
  return false;
}

bool repeat_guard::repeats_commit(std::uint64_t scn, const row& last) {
  constexpr std::size_t commits_max = 1 << 16;
  constexpr std::ptrdiff_t ties_max = 64;  // A repeat starts with the first commit at its SCN.
  // Rejects come with a commit for each change.
  if (last.has_seq) return false;
  const std::uint64_t fingerprint =
      last.transaction + 0x9E3779B97F4A7C15 * (last.scn ^ std::uint64_t{last.sql_size} << 40);
  if (!commits_.empty() && scn <= commits_.back().scn) {
    if (commits_.size() >= commits_max / 2 && scn < commits_.front().scn) return true;
    const auto first = std::partition_point(commits_.begin(), commits_.end(),
                                            [&](const past_commit& each) { return each.scn < scn; });
    const auto is_it = [&](const past_commit& each) {
      return each.scn == scn && each.fingerprint == fingerprint;
    };
    if (std::any_of(first, first + std::min(ties_max, commits_.end() - first), is_it)) return true;
    if (scn < commits_.back().scn) return false;
  }
  if (commits_.size() == commits_max) commits_.erase(commits_.begin(), commits_.begin() + commits_max / 2);
  commits_.push_back({scn, fingerprint});
  return false;
}

}  // namespace redoflow
