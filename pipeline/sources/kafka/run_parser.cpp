#include "pipeline/sources/kafka/run_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

namespace redoflow::kafka {

run_parser::run_parser(const run_options& options, const run_targets& targets, run_result& result,
                       note_library& notes, std::string topic_name)
    : options_(options),
      result_(result),
      notes_(notes),
      topic_name_(std::move(topic_name)),
      wanted_(options.selecting),
      layout_(std::make_shared<file_layout>(file_layout{syntax::json_lines})),
      shares_(4 * options.threads),
      writer_(options, wanted_, targets, result) {
  while (lanes_.size() < options.threads) lanes_.emplace_back(options, wanted_, partitions_);
}

std::size_t run_parser::parse(std::span<const raw_run> runs) {
  std::size_t written = 0;
  while (written < runs.size()) {
    std::size_t count = 0;
    for (std::size_t next = written; next < runs.size() && count < shares_.size(); ++count) {
      cut(runs.subspan(next), shares_[count]);
      next += shares_[count].runs.size();
    }

    std::atomic<std::size_t> taken = 0;
    const auto work_in = [&](thread_tools& tools) {
      for (std::size_t index = 0; (index = taken++) < count;) encode(shares_[index], tools);
    };
    std::vector<std::future<void>> others;
    for (std::size_t i = 1; i < std::min(count, lanes_.size()); ++i)
      others.push_back(std::async(std::launch::async, work_in, std::ref(lanes_[i])));
    work_in(lanes_.front());
    for (std::future<void>& each : others) each.get();

    for (share& part : std::span(shares_).first(count)) {
      const bool goes_on = write(part.work);
      written += std::count_if(part.work.segments.begin(), part.work.segments.end(),
                               [](const segment& each) { return each.closes; });
      if (!goes_on) return written;
    }
  }
  return written;
}

// Takes at least one run. As in `replay`, DDL ends a batch.
void run_parser::cut(std::span<const raw_run> runs, share& out) {
  batch& work = out.work;
  work.number = batches_++;
  work.ddl.reset();
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < runs.size() && bytes < options_.block_bytes && !work.ddl; ++count) {
    const raw_run& run = runs[count];
    while (partitions_.size() <= static_cast<std::size_t>(run.rows.front()->partition))
      partitions_.push_back(fmt::format("{}/{}", topic_name_, partitions_.size()));
    for (const message_ptr& each : run.rows) bytes += each->len;
    note_library::entry* const found =
        run.note_id.size() == note_id_size ? &notes_.find(run.note_id) : nullptr;
    if (found != nullptr && !found->note.ddl) notes_.install(*found);
    if (count == 0) {
      work.tables = notes_.tables();
      work.tables_version = notes_.version();
    }
    if (work.tables_version != notes_.version()) break;
    if (found == nullptr || !found->note.ddl) continue;
    work.ddl = found->note.ddl;
    work.ddl_table = found->note.definition;
  }
  out.runs = runs.first(count);
}

void run_parser::encode(share& part, thread_tools& tools) const {
  batch& work = part.work;
  work.rows.clear();
  work.segments.clear();
  work.warnings.clear();
  work.failure.reset();
  work.counted = {};
  part.commits.assign(part.runs.size(), {});

  text_block& text = part.text.text;
  text.clear();
  text.layout = layout_;
  for (const raw_run& run : part.runs) {
    for (const message_ptr& each : run.rows) {
      work.counted[counter::input_bytes] += each->len;
      // A message of several lines would shift all later ones. As an empty line it is told in its place.
      if (value_of(*each).find('\n') == std::string_view::npos) text.bytes.append(value_of(*each));
      text.bytes.append("\n");
    }
  }
  {
    const stage_timer timer(work.counted[counter::decode_time]);
    tools.decoder.decode(part.text);
  }
  std::size_t first_row = 0;
  for (const raw_run& run : part.runs) {
    if (!add_run(run, first_row, part)) break;
    first_row += run.rows.size();
  }
  const stage_timer timer(work.counted[counter::encode_time]);
  tools.records.encode(work);
}

bool run_parser::add_run(const raw_run& run, std::size_t first_row, share& part) const {
  batch& work = part.work;
  const std::vector<std::size_t>& offsets = part.text.row_offsets;
  const bool is_ddl = work.ddl && &run == &part.runs.back();
  const std::size_t start = work.rows.size();
  for (std::size_t i = 0; i < run.rows.size(); ++i) {
    const std::size_t index = first_row + i;
    row* const next = index < offsets.size() ? &part.text.row_at(offsets[index]) : nullptr;
    if (next == nullptr || next->line != index + 1 || next->continues || !next->is_utf8 || !next->has_seq ||
        run.note_id.size() != note_id_size || is_ddl != (next->kind == row_kind::ddl)) {
      const std::optional<input_error>& error = part.text.text.failure;
      work.failure = next == nullptr && error && !run.note_id.empty()
                         ? fmt::format("{}:{}: {}", partitions_[run.rows[i]->partition], run.rows[i]->offset,
                                       error->what())
                         : describe_stranger(*run.rows[i]);
      work.rows.resize(start);
      return false;
    }
    next->file = run.rows[i]->partition;
    next->line = run.rows[i]->offset;
    work.rows.push_back({next, next->seq, i > 0});
  }
  for (const batch_row& each : std::span(work.rows).subspan(start)) {
    ++work.counted[counter::read];
    if (each.source->kind >= row_kind::internal) ++work.counted[counter::control];
  }

  const row& head = *work.rows[start].source;
  commit_facts& commit = part.commits[&run - part.runs.data()];
  if (head.has_xid) commit.id = head.transaction;
  if (head.has_commit_scn) commit.scn = head.commit_scn;
  commit.time = head.text(row_text::commit_time);
  if (is_ddl && !options_.formatting.events) {
    work.counted[counter::filtered] += work.rows.size() - start;
    work.rows.resize(start);
  }
  work.segments.push_back({&commit, work.rows.size(), true});
  return true;
}

std::string run_parser::describe_stranger(const rd_kafka_message_t& message) const {
  return fmt::format(
      "{}:{}: this message is no row that `redoflow replay --format raw` published. Cure: keep other "
      "producers off the topic, and move the group's offset past it.",
      partitions_[message.partition], message.offset);
}

bool run_parser::write(batch& work) {
  const stage_timer timer(result_.totals[counter::write_time]);
  const bool goes_on = writer_.write(work);
  for (const table_use& use : work.table_uses) {
    const table_name& name = use.tally->name;
    changes_by_operation& sum = result_.tables[dotted_name(name.pdb, dotted_name(name.schema, name.name))];
    for (std::size_t op = 0; op < sum.size(); ++op) sum[op] += use.changes[op];
  }
  return goes_on;
}

}  // namespace redoflow::kafka
