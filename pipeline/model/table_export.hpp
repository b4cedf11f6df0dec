// Reads a table's rows from a file that a query tool has written. The reader is a module.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pipeline/base/module.hpp"
#include "pipeline/model/options.hpp"

namespace redoflow {

struct table_export {
  std::string path;
  const relation& table;            // Its columns are those that are wanted.
  std::vector<std::string> others;  // Columns of the table that the file may have too.
  const run_options& options;
};

// Gives each row as an insert, in which a column that the file lacks is unavailable. Throws
// std::runtime_error.
using export_reader = void (*)(const table_export&, const std::function<void(const record&)>& take);

inline export_reader load_export_reader() {
  return *static_cast<const export_reader*>(load_from_module("export", "redoflow_export_reader"));
}

}  // namespace redoflow
