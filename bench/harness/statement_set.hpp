// The statements that every parser gets, as files, and the right answers to them, which no parser gets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/files.hpp"
#include "bench/harness/json.hpp"
#include "bench/workload/spec.hpp"

namespace redoflow::harness {

// Every file is JSON Lines. The right answers are large and needed once, so the sets of a folder share those
// files.
struct statement_set {
  statement_set(const scratch_folder& folder, const std::string& prefix);

  std::string statements_path;            // SEG_OWNER, TABLE_NAME and the whole SQL_REDO.
  std::string dump_path;                  // The same statements among other rows of V$LOGMNR_CONTENTS.
  std::string dictionary_path;            // ALL_TAB_COLS.
  std::string plain_path;                 // One answer for each statement, as splitting gives it.
  std::string typed_path;                 // The same with typed values.
  bool is_private = false;                // Messages must show none of its values.
  std::vector<std::uint64_t> offsets{0};  // The bytes of SQL before each statement, and after the last.

  std::size_t size() const { return offsets.size() - 1; }
  // The SQL in `done` statements, going round the first `count` from `first`.
  double bytes_in(std::size_t first, std::size_t count, std::uint64_t done) const;
};

class set_writer {
 public:
  // Replaces the set's files, except the dump.
  explicit set_writer(statement_set& set);

  void add_column(std::string_view schema, std::string_view table, std::string_view name,
                  std::string_view data_type, std::optional<int> precision, std::optional<int> scale);
  void add_statement(std::string_view schema, std::string_view table, std::string_view sql, const json& plain,
                     const json& typed);
  void close_dictionary() { dictionary_.close(); }
  void close();

 private:
  statement_set& set_;
  lines_writer statements_;
  lines_writer dictionary_;
  lines_writer plain_;
  lines_writer typed_;
};

// The DATA_TYPE of a column that no dictionary describes.
constexpr std::string_view unknown_type = "UNKNOWN";

// The changes and undo rows of a generated dump of about `dump_bytes`. The answers are the generator's.
void generate_set(const workload::spec& spec, std::uint64_t dump_bytes, statement_set& set);

}  // namespace redoflow::harness
