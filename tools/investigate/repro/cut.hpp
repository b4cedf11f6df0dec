// Finds where a replay fails, and cuts one transaction's rows out of the input.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "pipeline/sources/oracle/dump/dump_source.hpp"
#include "tools/investigate/list_sink.hpp"
#include "tools/investigate/spool.hpp"

namespace redoflow::repro {

// `line` is 0 when no row is at fault.
struct replay_failure : row_fault {
  std::string message;
};

using progress_report = std::function<void(const counts&)>;

// Replays, and writes nothing.
std::optional<replay_failure> find_failure(const run_options& options, const copy_finder& copies = {},
                                           const progress_report& progress = {});

// The rows as LogMiner gave them, from START to COMMIT, with those that were undone.
class cut {
 public:
  // The transaction of the `failing` row if there is one, else the first with this XID. Throws run_failure.
  cut(run_options options, const copy_finder& copies, std::optional<xid> target,
      const replay_failure* failing, const progress_report& progress);

  // `visit` also gets the row's index.
  void for_each_row(const std::function<void(const row&, std::uint64_t)>& visit);

  struct facts {
    std::uint64_t rows = 0;
    std::optional<std::uint64_t> failing_row;
    bool fails_at_undo = false;  // That row is an undo row...
    std::string failing_row_id;  // ...with this ROW_ID.
    bool fails_at_value_part = false;
    bool has_end = false;  // A COMMIT, a ROLLBACK or a COMMIT_SCN.
  };
  const facts& found() const { return found_; }
  // The definitions at the transaction's end, or before its DDL if it has any.
  const dictionary& tables() const { return tables_; }

 private:
  std::optional<spool> rows_;
  facts found_;
  dictionary tables_;
};

}  // namespace redoflow::repro
