#include "pipeline/sources/kafka/raw_splitter.hpp"

#include <fmt/format.h>

#include "pipeline/clients/rdkafka/table_version.hpp"

namespace redoflow::kafka {

std::string partition_name(const std::string& topic, std::int32_t partition) {
  return fmt::format("{}/{}", topic, partition);
}

void raw_splitter::split(block& any) {
  auto& work = static_cast<raw_block&>(any);
  work.committed.rows.clear();
  work.committed.segments.clear();
  work.commits.assign(work.runs.size(), {});
  lines_.clear();
  for (const raw_run& run : work.runs) {
    for (const message_ptr& each : run.rows) {
      work.spent[counter::input_bytes] += each->len;
      // A message of several lines would shift all later ones. As an empty line it is refused in its place.
      if (value_of(*each).find('\n') == std::string_view::npos) lines_.append(value_of(*each));
      lines_.append("\n");
    }
  }
  const std::optional<input_error> error = rows_->read(lines_, work);
  for (const raw_run& run : work.runs) {
    if (!add_run(work, run, error)) break;
  }
}

bool raw_splitter::add_run(raw_block& work, const raw_run& run,
                           const std::optional<input_error>& error) const {
  std::vector<batch_row>& rows = work.committed.rows;
  const bool is_ddl = work.committed.ddl && &run == &work.runs.back();
  const std::size_t start = rows.size();
  for (const message_ptr& message : run.rows) {
    row* const next =
        rows.size() < work.row_offsets.size() ? &work.row_at(work.row_offsets[rows.size()]) : nullptr;
    if (next == nullptr || next->line != rows.size() + 1 || next->continues || !next->is_utf8 ||
        !next->has_seq || run.version_id.size() != version_id_size ||
        is_ddl != (next->kind == row_kind::ddl)) {
      work.failure.emplace(
          fmt::format("{}:{}: {}", partition_name(topic_, message->partition), message->offset,
                      next == nullptr && error && !run.version_id.empty()
                          ? error->what()
                          : "this message is no row that `redoflow replay --format raw` published. Cure: "
                            "keep other producers off the topic, and move the group's offset past it."));
      rows.resize(start);
      return false;
    }
    next->file = message->partition;
    next->line = message->offset;
    rows.push_back({next, next->seq, rows.size() > start});
  }
  const row& head = *rows[start].source;
  commit_facts& commit = work.commits[&run - work.runs.data()];
  if (head.has_xid) commit.id = head.transaction;
  if (head.has_commit_scn) commit.scn = head.commit_scn;
  commit.time = head.text(row_text::commit_time);
  commit.partition = head.file;
  commit.next_offset = rows.back().source->line + 1;
  work.committed.segments.push_back({&commit, rows.size(), true});
  return true;
}

}  // namespace redoflow::kafka
