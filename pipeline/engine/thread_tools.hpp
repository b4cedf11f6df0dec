// What each thread needs of its own for the parallel stages.
#pragma once

#include <string>
#include <vector>

#include "pipeline/engine/encode_stage.hpp"
#include "pipeline/sources/oracle/dump/row_decoder.hpp"

namespace redoflow {

struct thread_tools {
  thread_tools(const run_options& options, const selection& wanted, const std::vector<std::string>& files)
      : decoder(wanted, options.parsing, *options.scanning.kernel), records(options, wanted, files) {}

  row_decoder decoder;
  encoder records;
};

}  // namespace redoflow
