#include <arrow/util/thread_pool.h>

#include "pipeline/sinks/common/tables/table_sink.hpp"
#include "pipeline/sinks/lake/sink/lake_committer.hpp"

namespace redoflow::lake {
namespace {

std::unique_ptr<sink> open_lake(const sink_context& context) {
  lake_options options = lake_options::of(context.asked);
  options.join_run(context);
  check_status(arrow::SetCpuThreadPoolCapacity(static_cast<int>(context.asked.options.threads)), "start",
               "threads");
  return std::make_unique<table_sink>(std::make_unique<lake_committer>(options), options, context);
}

}  // namespace

REDOFLOW_CONNECTOR = {.check = [](const job& asked) { lake_options::of(asked); }, .open_sink = open_lake};

}  // namespace redoflow::lake
