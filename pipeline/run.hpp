// The whole pipeline: dumps in, records out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "grammar/dml_reader.hpp"
#include "pipeline/format/format_options.hpp"
#include "pipeline/report.hpp"
#include "pipeline/selection.hpp"
#include "pipeline/sink/sink.hpp"
#include "redoflow/parser.hpp"

namespace redoflow {

enum class run_mode { replay, parse };

struct run_options {
  run_mode mode = run_mode::replay;
  std::vector<std::string> files;       // "-" is standard input.
  std::vector<std::string> statements;  // Texts to read before the files.
  std::string encoding;
  std::optional<dictionary> tables;
  parser_options parsing;
  selection_options selecting;
  format_options formatting;

  bool assume_committed = false;
  bool allow_gaps = false;
  bool skip_errors = false;

  // None of these changes the output.
  std::size_t threads = 1;
  std::size_t block_bytes = 512 << 10;
  grammar::reader_settings scanning;
};

// Called by one thread at a time, in the output's order.
struct run_targets {
  sink& records;
  sink* rejects = nullptr;
  std::function<void(const std::string&)> warn;
  std::function<void(const counts&)> progress;
};

using changes_by_operation = std::array<std::uint64_t, 4>;

struct run_result {
  counts totals;
  std::map<std::string, changes_by_operation> tables;
  std::optional<std::string> failure;  // Every record before the failing one has been written.
  bool output_closed = false;          // Its reader went away, which is no failure.
};

// Throws usage_error for options that cannot be used; all else is in the result.
run_result run(const run_options& options, const run_targets& targets);

// The cores that this process may use.
std::size_t available_cores();

// The checks of run(), for a caller that wants them before it creates any file.
void check_options(const run_options& options);

}  // namespace redoflow
