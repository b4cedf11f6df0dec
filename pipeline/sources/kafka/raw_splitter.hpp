// Makes committed rows from a raw topic's messages. There is nothing to assemble: the publisher has ordered
// the rows, grouped those that may fold, and followed the DDL. Each group counts as a transaction.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/clients/rdkafka/table_version.hpp"
#include "pipeline/model/connector.hpp"
#include "pipeline/sources/kafka/row_feed.hpp"

namespace redoflow::kafka {

// All groups of a block share one version of each table. The reader has put those versions in `committed`.
struct raw_block final : block {
  void drop_input() override {
    groups = {};
    committed.ddl.reset();
  }

  std::span<const row_group> groups;
  std::vector<commit_facts> commits;
};

// "PREFIX-raw/3". In messages a partition stands for a file, and an offset for a line.
inline std::string partition_name(const std::string& topic, std::int32_t partition) {
  return fmt::format("{}/{}", topic, partition);
}

class raw_splitter final : public splitter {
 public:
  raw_splitter(std::unique_ptr<raw_row_reader> rows, std::string topic)
      : rows_(std::move(rows)), topic_(std::move(topic)) {}

  void split(block& any) override {
    auto& work = static_cast<raw_block&>(any);
    work.committed.rows.clear();
    work.committed.segments.clear();
    work.commits.assign(work.groups.size(), {});
    lines_.clear();
    for (const row_group& group : work.groups) {
      for (const message_ptr& each : group.rows) {
        work.spent[counter::input_bytes] += each->len;
        // A message of several lines would shift all later ones. As an empty line it is refused in its place.
        if (value_of(*each).find('\n') == std::string_view::npos) lines_.append(value_of(*each));
        lines_.append("\n");
      }
    }
    const std::optional<input_error> error = rows_->read(lines_, work);
    for (const row_group& group : work.groups) {
      if (!add_group(work, group, error)) break;
    }
  }

 private:
  bool add_group(raw_block& work, const row_group& group, const std::optional<input_error>& error) const {
    std::vector<batch_row>& rows = work.committed.rows;
    const bool is_ddl = work.committed.ddl && &group == &work.groups.back();
    const std::size_t start = rows.size();
    for (const message_ptr& message : group.rows) {
      row* const next =
          rows.size() < work.row_offsets.size() ? &work.row_at(work.row_offsets[rows.size()]) : nullptr;
      if (next == nullptr || next->line != rows.size() + 1 || next->continues || !next->is_utf8 ||
          !next->has_seq || group.version_id.size() != version_id_size ||
          is_ddl != (next->kind == row_kind::ddl)) {
        work.failure.emplace(
            fmt::format("{}:{}: {}", partition_name(topic_, message->partition), message->offset,
                        next == nullptr && error && !group.version_id.empty()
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
    commit_facts& commit = work.commits[&group - work.groups.data()];
    if (head.has_xid) commit.id = head.transaction;
    if (head.has_commit_scn) commit.scn = head.commit_scn;
    commit.time = head.text(row_text::commit_time);
    commit.partition = head.file;
    commit.next_offset = rows.back().source->line + 1;
    work.committed.segments.push_back({&commit, rows.size(), true});
    return true;
  }

  std::unique_ptr<raw_row_reader> rows_;
  std::string topic_;
  byte_buffer lines_;
};

}  // namespace redoflow::kafka
