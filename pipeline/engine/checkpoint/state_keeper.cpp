#include "pipeline/engine/checkpoint/state_keeper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/model/stored_row.hpp"
#include "pipeline/sources/oracle/redo/dump_columns.hpp"

namespace redoflow {
namespace {

// Beside the bits for an input's columns: it keeps the INTERNAL rows that close operations.
constexpr std::uint32_t closing_rows_bit = 1U << 31;
static_assert(std::size(dump_column_names) <= 31);

}  // namespace

state_keeper::state_keeper(const run_options& options, state_folder& folder, stages kept)
    : options_(options),
      folder_(folder),
      kept_(kept),
      journal_(folder, kept.pool, kept.files, options.memory_limit),
      overlap_(folder.found().reading.overlap),
      inputs_(folder.found().reading.inputs),
      abandoned_input_(folder.found().reading.abandoned_input),
      source_position_(folder.found().reading.source_position) {
  journal_.restore(dictionary_);
  restore_dictionary();
  restore_unfinished_row();
  tracker_facts facts = folder.found().reading.tracking;
  facts.saw_closing_row = std::any_of(inputs_.begin(), inputs_.end(), [](const input_progress& each) {
    return (each.columns & closing_rows_bit) != 0;
  });
  kept_.transactions.resume(facts, overlap_);
  due_ = std::chrono::steady_clock::now() + options_.checkpoint_interval;
}

void state_keeper::restore_dictionary() {
  std::vector<std::string> overruled;
  const bool has_changed = options_.tables && dictionary_.take_given(*options_.tables, overruled);
  kept_.released.set_tables(dictionary_.tables);
  if (!has_changed) saved_tables_version_ = kept_.released.tables_version();
  for (const std::string& name : overruled) {
    kept_.notes.warnings.push_back(
        {"dictionary " + name,
         fmt::format(
             "the state has followed DDL of {}, and keeps its own definition, not that of --dictionary.",
             name)});
  }
}

void state_keeper::restore_unfinished_row() {
  const reading_state& found = folder_.found().reading;
  if (found.unfinished_row.empty()) return;
  try {
    archive_reader archive(found.unfinished_row);
    byte_buffer room;
    row& piece = read_stored_row(archive, room);
    archive_reader::require(piece.continues);
    piece.file = kept_.files.size();
    kept_.files.push_back(found.unfinished_row_file);
    kept_.stream.resume_row(piece);
  } catch (const damaged_state& error) {
    folder_.refuse_checkpoint(error.what());
  }
}

std::shared_ptr<pending_checkpoint> state_keeper::begin_block(block& work) {
  if (work.text.opened) {
    begin_input(*work.text.opened, work.text.is_new_input);
    kept_.stream.resume_file(inputs_.back());
  }
  if (work.row_offsets.empty() || !std::exchange(awaits_first_row_, false)) return nullptr;
  // Inside a JSON string these quotes would be escaped.
  const std::string_view text = work.text.bytes.view();
  if (text.substr(0, text.find('\n')).find(R"(,"error":")") != std::string_view::npos)
    overlap_.note_rejects();
  check_first_row(work.row_at(work.row_offsets.front()));
  std::shared_ptr<pending_checkpoint> made = make_checkpoint(false);
  // If only its header is known, a mended file may have another.
  if (is_new_input_) made->reading.inputs.back().bytes = 0;
  return made;
}

void state_keeper::check_first_row(const row& first) {
  const std::string abandoned = std::exchange(abandoned_input_, {});
  if (overlap_.takes_over(first) || options_.allow_gaps) return;
  // Without SCNs, nothing tells a mended file from another of its name.
  if (!abandoned.empty() && (first.has_scn || abandoned != inputs_.back().name)) {
    throw run_failure(
        fmt::format("{}: {} has not been read to its end, and this input starts after what was read of it. "
                    "Cure: name that "
                    "file first, or go on without the rest of it with --allow-gaps.",
                    kept_.files[first.file], abandoned));
  }
  if (!std::exchange(follows_killed_pipe_, false) || !first.has_scn) return;
  const std::vector<scn_range>& read = overlap_.state().read_before;
  if (!read.empty() && first.scn == read.back().last + 1) return;
  throw run_failure(
      kept_.files[first.file] +
      ": the last run did not finish, and this input starts after its last checkpoint, so rows that "
      "its pipe gave in between would be lost. Cure: feed it from an earlier SCN, or go on regardless "
      "with --allow-gaps.");
}

void state_keeper::begin_input(const input_progress& opened, bool is_new) {
  constexpr std::size_t inputs_max = 10'000;  // Older ones are still known by their SCNs.
  const bool goes_on = !is_new && !inputs_.empty() && inputs_.back().name == opened.name;
  if (!goes_on) {
    const input_progress* left = inputs_.empty() || inputs_.back().is_done ? nullptr : &inputs_.back();
    if (left != nullptr && !left->is_pipe) abandoned_input_ = left->name;
    follows_killed_pipe_ = left != nullptr && left->is_pipe && folder_.found().writing.is_running;
    const bool starts_again = left != nullptr && left->name == opened.name && left->bytes == 0;
    if (!starts_again) kept_.stream.begin_other_input();
    overlap_.begin_input();
  }
  // A run may have stopped just after it had opened this input.
  if (kept_.stream.has_pieces_of_another(opened.name)) kept_.stream.begin_other_input();
  awaits_first_row_ = !goes_on || inputs_.back().is_done || !abandoned_input_.empty();
  is_reading_ = true;
  is_new_input_ = is_new;
  std::erase_if(inputs_, [&](const input_progress& each) { return each.name == opened.name; });
  if (inputs_.size() >= inputs_max) inputs_.erase(inputs_.begin());
  inputs_.push_back(opened);
  inputs_.back().is_done = false;
}

void state_keeper::end_block(const block& work) {
  if (!work.source_position.empty()) source_position_ = work.source_position;
  has_news_ = has_news_ || !work.source_position.empty() || !work.row_offsets.empty();
  if (work.text.passed_over) {
    // Its stamp may be new, which saves the next run from reading it again.
    for (input_progress& each : inputs_) {
      if (each.name == work.text.passed_over->name) each = *work.text.passed_over;
    }
  }
  if (!is_reading_ || work.pauses || work.is_interrupted) return;
  input_progress& current = inputs_.back();
  current.advance(work.text.bytes.view(), work.text.crc);
  current.open_brackets = work.text.open_brackets;
  current.is_done = work.text.ends_file && !kept_.stream.awaits_rest(work);
  kept_.stream.describe_file(current);
  if (kept_.transactions.facts().saw_closing_row) current.columns |= closing_rows_bit;
  is_reading_ = !work.text.ends_file;
  has_news_ = true;
}

std::shared_ptr<pending_checkpoint> state_keeper::checkpoint_if_due(bool is_last, bool is_paused) {
  constexpr std::size_t cancelled_max = 1 << 16;
  cancelled_count_ += kept_.transactions.take_cancelled_count();
  const bool is_due =
      is_paused || cancelled_count_ > cancelled_max || std::chrono::steady_clock::now() >= due_;
  // A run that went on from here would not miss that statement.
  if (kept_.stream.awaits_statement() && !is_last) return nullptr;
  return is_last || (has_news_ && is_due) ? make_checkpoint(is_last) : nullptr;
}

std::shared_ptr<pending_checkpoint> state_keeper::make_checkpoint(bool is_last) {
  pending_checkpoint made = {{inputs_,
                              abandoned_input_,
                              {},
                              {},
                              kept_.transactions.facts(),
                              overlap_.state(),
                              {},
                              source_position_}};
  byte_buffer room;
  if (const row* piece = kept_.stream.unfinished_row(room)) {
    archive_writer archive(made.reading.unfinished_row);
    write_stored_row(archive, *piece);
    made.reading.unfinished_row_file = kept_.files[piece->file];
  }
  dictionary_.tables = kept_.released.tables();
  const std::uint64_t version = kept_.released.tables_version();
  journal_.save(dictionary_, std::exchange(saved_tables_version_, version) != version, is_last, made);

  has_news_ = false;
  cancelled_count_ = 0;
  due_ = std::chrono::steady_clock::now() + options_.checkpoint_interval;
  return std::make_shared<pending_checkpoint>(std::move(made));
}

}  // namespace redoflow
