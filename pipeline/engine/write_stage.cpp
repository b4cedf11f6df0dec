#include "pipeline/engine/write_stage.hpp"

#include <fmt/format.h>

#include <utility>

#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "pipeline/model/row_observer.hpp"

namespace redoflow {

writer::writer(const run_options& options, const selection& wanted, const run_targets& targets,
               run_result& result)
    : options_(options),
      targets_(targets),
      result_(result),
      format_(
          make_format(options.formatting, options.parsing.db_time_zone, wanted, *options.scanning.kernel)) {}

// The first checkpoint tells a later run where the output files ended before this one wrote to them.
void writer::begin() {
  if (targets_.state == nullptr) return;
  const checkpoint& found = targets_.state->found();
  // A reader in this process has heard of no schema yet.
  if (!options_.formatting.make_own) {
    for (const announced_schema& each : found.writing.schemas)
      announced_revisions_[{each.pdb, each.schema, each.table}] = each.revision;
  }
  has_begun_ = found.writing.has_begun;
  result_.rejected_before = rejected_to_report_ = found.writing.rejected_rows;
  save({found.reading}, true, false);
}

void writer::save(pending_checkpoint made, bool is_needed, bool is_last) {
  if (made.journal) unsynced_journal_ = made.journal;
  const std::optional<output_mark> records = targets_.records.sync();
  const std::optional<output_mark> rejects =
      targets_.rejects != nullptr ? targets_.rejects->sync() : output_mark{};
  // A reader that takes its time must not hold the run's end for ever.
  if ((!records || !rejects) && !is_needed) return;
  writing_state writing = {!is_last, has_begun_, records.value_or(output_mark{}),
                           rejects.value_or(output_mark{}), rejected_to_report_};
  for (const auto& [name, revision] : announced_revisions_)
    writing.schemas.push_back({std::get<0>(name), std::get<1>(name), std::get<2>(name), revision});
  targets_.state->save(std::move(made.reading), std::move(writing),
                       std::exchange(unsynced_journal_, nullptr).get());
}

bool writer::write(batch& work) {
  result_.totals.add(work.counted);
  for (const warning& next : work.warnings) show(next);
  try {
    if (work.checkpoint_before) save(std::move(*work.checkpoint_before), true, false);
    if (targets_.rejects != nullptr) targets_.rejects->write(work.rejects.view());
    const std::string_view lines = with_events(work);
    targets_.records.write(lines);
    result_.totals[counter::output_bytes] += lines.size();
    has_begun_ = true;
    if (work.pauses) targets_.records.pause();
    const bool ends_input = work.ends_run && !work.is_interrupted;
    rejected_to_report_ = ends_input ? 0 : rejected_to_report_ + work.counted[counter::rejected];
    if (work.checkpoint && !work.failure) save(std::move(*work.checkpoint), work.ends_run, work.ends_run);
  } catch (const sink::closed&) {
    result_.output_closed = true;
    return false;
  } catch (const std::runtime_error& error) {
    result_.failure = error.what();
    return false;
  }
  for (const table_use& use : work.table_uses) {
    for (std::size_t op = 0; op < use.changes.size(); ++op) use.tally->changes[op] += use.changes[op];
  }
  if (targets_.progress) targets_.progress(result_.totals);
  result_.is_interrupted = work.is_interrupted && !work.failure;
  if (work.failure) {
    result_.failure = *work.failure;
    if (is_inside_transaction_) *result_.failure += " The output ends inside this transaction.";
  }
  return !work.failure && !work.ends_run;
}

// The batch's own output, unless something has to go between its lines.
std::string_view writer::with_events(const batch& work) {
  spliced_.clear();
  if (!has_begun_) format_->write_start(work.tables, spliced_);
  std::size_t copied = 0;
  const auto splice_at = [&](std::size_t offset) -> byte_buffer& {
    spliced_.append(work.output.view().substr(copied, offset - copied));
    copied = offset;
    return spliced_;
  };
  const bool marks = options_.formatting.transaction_markers;
  auto use = work.table_uses.begin();
  std::size_t begin = 0;
  for (const segment& part : work.segments) {
    if (part.commit != nullptr && part.output_end > begin && !std::exchange(is_inside_transaction_, true) &&
        marks) {
      format_->write_marker("begin", *part.commit, splice_at(begin));
    }
    for (; use != work.table_uses.end() && use->first_output < part.output_end; ++use) {
      if (is_news(*use))
        format_->write_schema(use->tally->name, *use->definition, splice_at(use->first_output));
    }
    if (part.closes && std::exchange(is_inside_transaction_, false) && marks) {
      format_->write_marker("commit", *part.commit, splice_at(part.output_end));
    }
    begin = part.output_end;
  }
  return spliced_.size() == 0 ? work.output.view() : splice_at(work.output.size()).view();
}

bool writer::is_news(const table_use& use) {
  if (use.definition == nullptr || !options_.formatting.events) return false;
  const std::uint64_t revision = use.definition->revision;
  if (std::exchange(use.tally->announced_revision, revision) == revision) return false;
  const table_name& name = use.tally->name;
  return std::exchange(announced_revisions_[{name.pdb, name.schema, name.name}], revision) != revision;
}

// A key's first word is its topic, and no topic may flood the terminal.
void writer::show(const warning& next) {
  constexpr std::size_t topic_max = 20;
  if (options_.observer != nullptr) options_.observer->warned(next);
  if (!targets_.warn || shown_keys_.contains(next.key)) return;
  std::size_t& shown = shown_by_topic_[next.key.substr(0, next.key.find(' '))];
  if (shown > topic_max) return;
  shown_keys_.insert(next.key);
  targets_.warn(shown++ < topic_max ? next.text
                                    : next.text + " Further warnings of this kind are not shown.");
}

}  // namespace redoflow
