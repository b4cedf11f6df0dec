#include "pipeline/engine/transaction/assembler.hpp"

#include <utility>

#include "pipeline/model/source_updates.hpp"

namespace redoflow {

assembler::assembler(const run_options& options, const run_targets& targets, const selection& wanted,
                     std::vector<std::string>& files)
    : is_live_(options.is_live),
      files_(files),
      pool_(options, targets.storage != nullptr ? *targets.storage : real_files(), notes_.counted),
      stream_(options, wanted, files, notes_),
      released_(options, wanted, files),
      tracker_(options, wanted, files, notes_, pool_, released_) {
  if (targets.state != nullptr) {
    state_.emplace(options, *targets.state,
                   state_keeper::stages{files, notes_, pool_, stream_, tracker_, released_});
  } else if (files.size() > 1 && !is_live_) {
    tracker_.filter_repeats(overlap_.emplace(options.mode == run_mode::parse));
  }
}

void assembler::take(block& work) {
  kept_block& kept = window_[blocks_ % window_.size()];
  kept.work = &work;
  tracker_.begin_block(blocks_++, kept.borrowers);
  has_batch_ = true;
  ends_run_ = work.ends_input;
  pauses_ = work.pauses;
  is_midway_ = work.is_midway;
  is_interrupted_ = work.is_interrupted;
  released_.set_floors(work.floors);
  try {
    if (work.news) take_news(*work.news);
    take_rows(work);
    if (is_live_ && !is_midway_) count_waiting();
  } catch (const std::runtime_error& error) {
    fail(error);
  }
  try {
    if (failure_) tracker_.release_assumed();
  } catch (const std::runtime_error& error) {
    fail(error);
  }
  tracker_.end_block();
  kept.arrivals_end = tracker_.facts().arrivals + 1;
}

void assembler::take_news(const source_updates& news) {
  if (news.forgets_open_transactions) tracker_.forget_open();
  for (const table& each : news.definitions) released_.define(each);
}

void assembler::count_waiting() {
  std::uint64_t waiting = 0;
  std::uint64_t on_disk = 0;
  for (const transaction& each : pool_.all()) {
    if (!each.is_open || each.log.row_count() == 0) continue;
    ++waiting;
    if (each.log.has_spilled()) ++on_disk;
  }
  notes_.counted[counter::transactions_waiting] += waiting - std::exchange(waiting_, waiting);
  notes_.counted[counter::transactions_on_disk] += on_disk - std::exchange(on_disk_, on_disk);
}

void assembler::take_rows(block& work) {
  constexpr std::size_t entry_bytes = 64;  // With the room that a list keeps for growing.
  if (state_) checkpoint_before_ = state_->begin_block(work);
  if (overlap_ && std::exchange(file_, work.file) != work.file) {
    overlap_->begin_input();
    stream_.begin_other_input();
  }
  stream_.begin_block(work);
  if (stream_.follows_other_input() && !work.row_offsets.empty()) {
    const row& first = work.row_at(work.row_offsets.front());
    stream_.meet_other_input(first, tracker_.has_just_read(first));
  }
  for (std::size_t i = 0; i < work.row_offsets.size(); ++i) {
    // The rows were written by another core, or have left this one's cache.
    // The serial stages read each one's header, the start of its SQL, and the texts at its end.
    if (i + 8 < work.row_offsets.size()) {
      const char* const boundary = work.row_bytes.data() + work.row_offsets[i + 8];
      for (const int offset : {-96, -32, 0, 64, 100}) __builtin_prefetch(boundary + offset);
    }
    if (row* next = stream_.whole_row(work, i)) tracker_.accept(*next);
  }
  stream_.end_block(work);
  if (work.text.ends_file && !work.is_interrupted) tracker_.end_file(files_[work.file]);
  if (state_) state_->end_block(work);
  if (!work.ends_input) {
    pool_.keep_within_limit(work.row_bytes.size() + work.joined_row.size() +
                            entry_bytes * work.row_offsets.size());
  } else if (!work.is_interrupted) {
    tracker_.end_input(files_[work.file], stream_.awaits_rest(work));
  }
}

// The first failure is the one to report.
void assembler::fail(const std::runtime_error& error) {
  if (!failure_) failure_ = error.what();
  ends_run_ = true;
}

void assembler::fill(batch& out) {
  out.number = batches_++;
  out.rows.clear();
  out.segments.clear();
  out.ddl.reset();
  out.checkpoint_before = std::move(checkpoint_before_);
  out.counted = std::exchange(notes_.counted, {});
  out.warnings = std::exchange(notes_.warnings, {});
  try {
    released_.fill(out);
    has_batch_ = !released_.empty();
    if (state_ && !has_batch_ && !failure_ && !is_midway_)
      out.checkpoint = state_->checkpoint_if_due(ends_run_, pauses_);
  } catch (const std::runtime_error& error) {
    failure_.reset();  // This one is about earlier rows.
    fail(error);
    has_batch_ = false;
  }

  out.ends_run = ends_run_ && !has_batch_;
  out.pauses = pauses_ && !has_batch_;
  out.is_interrupted = is_interrupted_ && out.ends_run;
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
  written.pins.clear();
  written.checkpoint.reset();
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
