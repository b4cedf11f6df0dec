// Random histories of a model database, which knows its committed changes by construction.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "pipeline/model/ledger.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow::testing {

// A JSON record by path, such as "after.KG" or "changed.0". A string keeps its opening quote, and no escapes.
using flat_record = std::map<std::string, std::string>;

inline std::string flat_string(const std::string& text) { return '"' + text; }

struct dump_row {
  int code = 0;
  std::string sql;
  std::string table;
  std::string row_id;
  bool rollback = false;
  bool continued = false;
  std::uint64_t scn = 0;
  std::string time;
  std::string xid;
};

struct model_change {
  flat_record record;  // Without `seq`.
  bool bad = false;
  int transaction = 0;
  std::size_t first_row = 0;
  std::size_t columns_at_commit = 0;
};

struct history_options {
  int steps = 500;
  bool bad_values = false;
  bool control_rows = true;   // Without them every change that is not undone counts, in input order.
  bool internal_rows = true;  // Without them some undo rows cannot be decided.
};

struct history {
  std::vector<dump_row> rows;
  std::vector<model_change> changes;  // In the order of output.
  counts ledger;                      // As if no value were bad.
  dictionary tables;                  // Where the dump starts.
  dictionary lenient_tables;          // Where it ends, and with types that the bad values fit.
  std::set<std::string> features;
};

history make_history(std::uint64_t seed, const history_options& options = {});

}  // namespace redoflow::testing
