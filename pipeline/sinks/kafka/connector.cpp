#include "pipeline/clients/rdkafka/topic_names.hpp"
#include "pipeline/sinks/kafka/worker_sink.hpp"

namespace redoflow::kafka {
namespace {

void check_job(const job& asked) {
  settings::of(asked);
  if (asked.options.mode == run_mode::parse && asked.options.formatting.format == output_format::raw)
    throw usage_error("a raw topic holds committed rows, so only `redoflow replay` can publish one");
}

std::unique_ptr<sink> open_topics(const sink_context& context) {
  const std::vector<std::string>& inputs = context.asked.options.files;
  if (!inputs.empty() && address::is_one(inputs.front()))
    return std::make_unique<worker_sink>(context, raw_topic(address::of(inputs.front()).prefix));
  auto opened = std::make_unique<topic_sink>(context);
  opened->connect(context.saved);
  return opened;
}

}  // namespace

REDOFLOW_CONNECTOR = {.check = check_job, .open_sink = open_topics};

}  // namespace redoflow::kafka
