#include "pipeline/transaction/assembler.hpp"

#include <utility>

namespace redoflow {

assembler::assembler(const run_options& options, const selection& wanted,
                     const std::vector<std::string>& files)
    : stream_(options, wanted, files, notes_),
      released_(options, wanted, files),
      tracker_(options, wanted, files, notes_, pool_, released_) {}

void assembler::take(block& work) {
  kept_block& kept = window_[blocks_ % window_.size()];
  kept.work = &work;
  tracker_.begin_block(blocks_++, kept.borrowers);
  has_batch_ = true;
  ends_run_ = work.ends_input;
  try {
    stream_.begin_block(work);
    for (std::size_t i = 0; i < work.row_offsets.size(); ++i) {
      // The rows were written by another core, or have left this one's cache.
      if (i + 8 < work.row_offsets.size()) __builtin_prefetch(&work.row_at(work.row_offsets[i + 8]));
      if (row* next = stream_.whole_row(work, i)) tracker_.accept(*next);
    }
    stream_.end_block(work);
    if (work.ends_input) tracker_.end_input();
  } catch (const run_failure& failure) {
    failure_ = failure.what();
    ends_run_ = true;
  }
  try {
    if (failure_) tracker_.release_assumed();
  } catch (const run_failure&) {
    // The first failure is the one to report.
  }
  tracker_.end_block();
  kept.arrivals_end = tracker_.arrivals() + 1;
}

void assembler::fill(batch& out) {
  out.number = batches_++;
  out.rows.clear();
  out.segments.clear();
  out.ddl.reset();
  out.counted = std::exchange(notes_.counted, {});
  out.warnings = std::exchange(notes_.warnings, {});
  released_.fill(out);

  has_batch_ = !released_.empty();
  out.ends_run = ends_run_ && !has_batch_;
  out.failure = out.ends_run ? failure_ : std::nullopt;
  if (has_batch_ || ends_run_) return;
  age(window_[blocks_ % window_.size()], out);
  for (leaving_block& each : leaving_) each.free_from_batch = each.free_from_batch.value_or(batches_);
}

void assembler::age(kept_block& oldest, batch& out) {
  // One that has ended and been reused since has no rows this old.
  for (transaction* borrower : oldest.borrowers) {
    if (borrower->is_open) out.copies.plan(*borrower, oldest.arrivals_end);
  }
  oldest.borrowers.clear();
  out.aged_block = std::exchange(oldest.work, nullptr);
}

void assembler::recycle(batch& written, std::vector<block*>& free_blocks) {
  written.copies.hand_over();
  for (transaction* done : written.retired_transactions) pool_.give_back(*done);
  written.retired_transactions.clear();
  if (written.aged_block != nullptr) {
    leaving_.push_back(
        {std::exchange(written.aged_block, nullptr), has_batch_ ? std::nullopt : std::optional(batches_)});
  }
  std::erase_if(leaving_, [&](const leaving_block& each) {
    const bool is_free = each.free_from_batch && *each.free_from_batch <= written.number + 1;
    if (is_free) free_blocks.push_back(each.work);
    return is_free;
  });
}

}  // namespace redoflow
