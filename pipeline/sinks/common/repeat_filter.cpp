#include "pipeline/sinks/common/repeat_filter.hpp"

#include <fmt/format.h>

#include <utility>

namespace redoflow::kafka {

constexpr std::string_view other_changes = "was published with other changes than it has in this input";

bool repeat_filter::is_new(const change_position& change) {
  change_ = change;
  if (phase_ == phase::outside) begin_transaction();
  if (phase_ == phase::between_pieces) choose_piece();
  seen_.add(change_);
  if (phase_ == phase::publishing) return true;

  if (phase_ == phase::in_piece && seen_.changes == pieces_[next_piece_].changes) {
    if (seen_.digest != pieces_[next_piece_].digest) refuse(other_changes);
    end_piece(next_piece_);
  }
  for (std::size_t i = next_piece_; phase_ == phase::seeking_end && i < pieces_.size(); ++i) {
    if (pieces_[i].last_print != change.print) continue;
    if (seen_.changes >= pieces_[i].changes) refuse(other_changes);
    warn_of_part();
    end_piece(i);
  }
  return false;
}

void repeat_filter::begin_transaction() {
  if (change_.commit_scn == 0) {
    throw run_failure(
        fmt::format("Kafka: transaction {:016X} has no SCN, so it has no position. Cure: export SCN, or give "
                    "--assume-committed, which keeps none.",
                    change_.transaction));
  }
  pieces_ = log_.find(change_.commit_scn, change_.transaction);
  next_piece_ = 0;
  phase_ = pieces_.empty() ? phase::publishing : phase::between_pieces;
  if (!pieces_.empty() || change_.commit_scn >= log_.highest_scn()) return;
  if (!has_caught_up_ || !log_.is_recent(change_.commit_scn))
    refuse("is not among those that were published, and would now be out of order");
  if (std::exchange(warned_of_order_, true)) return;
  settings_.warn(fmt::format(
      "Kafka: the input has a commit at SCN {} after one at SCN {}, and they are published in that order.",
      change_.commit_scn, log_.highest_scn()));
}

void repeat_filter::choose_piece() {
  for (std::size_t i = next_piece_; i < pieces_.size(); ++i) {
    if (pieces_[i].first_print != change_.print) continue;
    next_piece_ = i;
    phase_ = phase::in_piece;
    return;
  }
  // With --state, `seq` counts on in the next input. Without it, only the SCN shows that a change is later.
  const receipt& last = pieces_.back();
  const bool is_later = next_piece_ == pieces_.size() || change_.scn > last.last_scn ||
                        (next_piece_ == 0 && change_.seq > last.last_seq);
  if (is_later && change_.commit_scn < log_.highest_scn()) refuse(other_changes);
  phase_ = is_later ? phase::publishing : phase::seeking_end;
}

void repeat_filter::end_piece(std::size_t index) {
  has_caught_up_ = has_caught_up_ || pieces_[index] == *log_.newest();
  next_piece_ = index + 1;
  phase_ = phase::between_pieces;
  seen_ = {};
}

receipt repeat_filter::end_transaction() {
  if (phase_ == phase::seeking_end) refuse(other_changes);
  if (phase_ == phase::in_piece) warn_of_part();
  const receipt seen = std::exchange(seen_, {});
  if (std::exchange(phase_, phase::outside) != phase::publishing) return {};
  has_caught_up_ = true;
  return seen;
}

void repeat_filter::warn_of_part() {
  if (std::exchange(warned_of_part_, true)) return;
  settings_.warn(fmt::format(
      "Kafka: transaction {:016X}, committed at SCN {}, has fewer changes in this input than were published, "
      "so only its first or last could be compared. It is left out as a repeat, as are others like it.",
      change_.transaction, change_.commit_scn));
}

void repeat_filter::refuse(std::string_view cause) const {
  throw run_failure(fmt::format(
      "Kafka: {0} has come as far as SCN {1}, but transaction {2:016X}, committed at SCN {3}, {4}. "
      "Cure: give the dumps in their order, with one selection and with --state; or publish this one under "
      "another prefix; or go on without its older commits with --from-scn {5}.",
      log_.name(), log_.highest_scn(), change_.transaction, change_.commit_scn, cause,
      log_.highest_scn() + 1));
}

}  // namespace redoflow::kafka
