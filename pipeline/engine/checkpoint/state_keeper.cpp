#include "pipeline/engine/checkpoint/state_keeper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace redoflow {
namespace {

// Format 1 stores tracker_facts::saw_closing_row beside the bits for an input's columns.
constexpr std::uint32_t closing_rows_bit = 1U << 31;

}  // namespace

state_keeper::state_keeper(const run_plan& plan, state_folder& folder, stages kept)
    : plan_(plan),
      kept_(kept),
      journal_(folder, kept.pool, kept.files, plan.memory_limit),
      token_(folder.found().reading.token) {
  journal_.restore(dictionary_);
  restore_dictionary();
  const std::vector<input_progress>& inputs = folder.found().reading.inputs;
  tracker_facts facts = folder.found().reading.tracking;
  facts.saw_closing_row = std::any_of(inputs.begin(), inputs.end(), [](const input_progress& each) {
    return (each.columns & closing_rows_bit) != 0;
  });
  kept_.transactions.resume(facts, kept_.overlap);
  due_ = std::chrono::steady_clock::now() + plan_.checkpoint_interval;
}

void state_keeper::restore_dictionary() {
  std::vector<std::string> overruled;
  const bool has_changed = plan_.tables && dictionary_.take_given(*plan_.tables, overruled);
  kept_.released.set_tables(dictionary_.tables);
  if (!has_changed) saved_tables_version_ = kept_.released.tables_version();
  for (const std::string& name : overruled) {
    kept_.report.warnings.push_back(
        {"dictionary " + name,
         fmt::format(
             "the state has followed DDL of {}, and keeps its own definition, not that of --dictionary.",
             name)});
  }
}

void state_keeper::end_block(const block& work, bool has_moved) {
  if (!work.resume_token.empty()) token_ = work.resume_token;
  has_moved_ = has_moved_ || has_moved || !work.resume_token.empty();
}

std::shared_ptr<pending_checkpoint> state_keeper::checkpoint_if_due(bool is_last, bool is_paused) {
  constexpr std::size_t cancelled_max = 1 << 16;
  cancelled_count_ += kept_.transactions.take_cancelled_count();
  const bool is_due =
      is_paused || cancelled_count_ > cancelled_max || std::chrono::steady_clock::now() >= due_;
  if (!kept_.inputs.allows_checkpoint() && !is_last) return nullptr;
  return is_last || (has_moved_ && is_due) ? make_checkpoint(is_last) : nullptr;
}

std::shared_ptr<pending_checkpoint> state_keeper::make_checkpoint(bool is_last) {
  REDOFLOW_ASSERT(kept_.released.empty());  // Every committed row is in a batch.
  pending_checkpoint made = {{{token_}, kept_.transactions.facts(), kept_.overlap.state()}};
  kept_.inputs.save(made.reading);
  if (made.reading.tracking.saw_closing_row && !made.reading.inputs.empty())
    made.reading.inputs.back().columns |= closing_rows_bit;
  dictionary_.tables = kept_.released.tables();
  const std::uint64_t version = kept_.released.tables_version();
  journal_.save(dictionary_, std::exchange(saved_tables_version_, version) != version, is_last, made);

  has_moved_ = false;
  cancelled_count_ = 0;
  due_ = std::chrono::steady_clock::now() + plan_.checkpoint_interval;
  return std::make_shared<pending_checkpoint>(std::move(made));
}

}  // namespace redoflow
