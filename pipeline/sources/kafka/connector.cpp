#include <algorithm>

#include "pipeline/sources/kafka/raw_source.hpp"

namespace redoflow::kafka {
namespace {

void check_job(const job& asked) {
  const run_options& options = asked.options;
  const selection_options& selecting = options.selecting;
  const address input =
      address::of(*std::find_if(options.files.begin(), options.files.end(), address::is_one));
  const bool selects = !selecting.tables.empty() || !selecting.excluded_tables.empty() ||
                       !selecting.pdbs.empty() || selecting.from_scn || selecting.to_scn ||
                       !selecting.from_time.empty() || !selecting.to_time.empty();
  if (options.mode != run_mode::parse) throw usage_error("a kafka:// input is for `redoflow parse`");
  if (options.files.size() + options.statements.size() > 1)
    throw usage_error("a kafka:// input must be the only one");
  if (!address::is_one(asked.output) || address::of(asked.output).brokers != input.brokers)
    throw usage_error(
        "a kafka:// input needs -o kafka:// with the same HOST:PORT, to commit its offsets with its records");
  if (!asked.state.empty())
    throw usage_error("a kafka:// input needs no --state; its group keeps the position");
  if (options.tables || selects) {
    throw usage_error(
        "a kafka:// input comes selected and with its dictionary; give --dictionary, and the options that "
        "choose tables and commits, to `redoflow replay --format raw`");
  }
}

}  // namespace

REDOFLOW_CONNECTOR = {.check = check_job,
                      .open_source = [](const source_context& context) -> std::unique_ptr<source> {
                        return std::make_unique<raw_source>(context);
                      }};

}  // namespace redoflow::kafka
