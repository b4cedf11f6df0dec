// What a run is asked to do. Each part goes to the layer that needs it, and never changes afterwards.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "grammar/dml_reader.hpp"
#include "pipeline/model/selection.hpp"
#include "redoflow/input_syntax.hpp"
#include "redoflow/parser.hpp"

namespace redoflow {

enum class output_format { json, raw, sdc, debezium };
inline constexpr const char* format_names[] = {"json", "raw", "sdc", "debezium"};

// What to do with a change that has an unavailable column.
enum class unavailable_policy { mark, text, error, discard };

struct format_options {
  output_format format = output_format::json;
  unavailable_policy unavailable = unavailable_policy::mark;
  bool decimals_as_strings = false;
  bool decimals_as_numbers = false;  // Asked for, which not every format can grant.
  bool attributes = false;
  bool include_sql = false;
  bool events = true;  // `schema` and `ddl` lines.
  bool transaction_markers = false;
  // For sdc.
  bool include_nulls = false;
  bool timestamps_as_strings = false;
  // For debezium.
  bool connect_schemas = false;
  bool include_keys = false;
  bool include_truncates = false;
  std::string source_name;  // Empty: "redoflow".
};

// Throws usage_error for an option that the format cannot follow.
void check_format_options(const format_options& options, const selection_options& selecting);

enum class run_mode { replay, parse };

// For a source that reads dumps.
struct dump_options {
  run_mode mode = run_mode::replay;
  std::vector<std::string> files;       // "-" is standard input.
  std::vector<std::string> statements;  // Texts to read before the files.
  std::string encoding;
  input_syntax dump_syntax;  // Dictionaries are always recognised.
};

// For a source's decoder.
struct decoding_options {
  parser_options parsing;
  grammar::reader_settings scanning;
};

struct engine_options {
  std::optional<dictionary> tables;
  selection_options selecting;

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
  bool has_checkpoint_interval = false;  // The user has chosen it.
  bool in_lockstep = false;  // One batch at a time, so that all files are touched in a fixed order.
  std::size_t block_bytes = 512 << 10;
};

struct run_options : dump_options, decoding_options, engine_options {
  format_options formatting;
};

}  // namespace redoflow
