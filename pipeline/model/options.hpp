// What a run is given, and what it gives back. The stages see only this of the whole.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "grammar/dml_reader.hpp"
#include "pipeline/model/byte_output.hpp"
#include "pipeline/model/format_options.hpp"
#include "pipeline/model/ledger.hpp"
#include "pipeline/model/selection.hpp"
#include "redoflow/input_syntax.hpp"
#include "redoflow/parser.hpp"

namespace redoflow {

class block_source;
class file_system;
class row_observer;
class state_folder;
class stop_signal;

enum class run_mode { replay, parse };

struct run_options {
  run_mode mode = run_mode::replay;
  std::vector<std::string> files;       // "-" is standard input.
  std::vector<std::string> statements;  // Texts to read before the files.
  // In place of those two. `files` then holds only the names that messages give.
  std::function<std::unique_ptr<block_source>(const stop_signal&)> open_source;
  bool is_live = false;  // That source is LogMiner, so a state outlasts changes to the choice of tables.
  std::string encoding;
  input_syntax dump_syntax;  // Dictionaries are always recognised.
  std::optional<dictionary> tables;
  parser_options parsing;
  selection_options selecting;
  format_options formatting;

  bool assume_committed = false;
  bool allow_gaps = false;
  bool skip_errors = false;
  std::optional<std::chrono::milliseconds> max_transaction_length;
  bool discard_old_transactions = false;

  // None of these changes the output.
  std::size_t threads = 1;
  std::size_t memory_limit = 256 << 20;
  std::string spill_folder;  // Empty: the system's temporary one.
  std::chrono::milliseconds checkpoint_interval{1000};
  bool in_lockstep = false;  // One batch at a time, so that all files are touched in a fixed order.
  std::size_t block_bytes = 512 << 10;
  grammar::reader_settings scanning;
  row_observer* observer = nullptr;  // Hears what becomes of each row.
};

// Called by one thread at a time, in the output's order.
struct run_targets {
  sink& records;
  sink* rejects = nullptr;
  std::function<void(const std::string&)> warn;
  std::function<void(const counts&)> progress;
  state_folder* state = nullptr;
  const stop_signal* interrupt = nullptr;  // Ends the run at a transaction's end.
  file_system* storage = nullptr;          // For spilling, in place of the real one.
};

using changes_by_operation = std::array<std::uint64_t, 4>;

struct run_result {
  counts totals;
  std::map<std::string, changes_by_operation> tables;
  std::optional<std::string> failure;  // Every record before the failing one has been written.
  bool output_closed = false;          // Its reader went away, which is no failure.
  bool is_interrupted = false;
  std::uint64_t rejected_before = 0;  // By the unfinished runs that this one went on from.
};

}  // namespace redoflow
