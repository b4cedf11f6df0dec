#include "tools/cli/kafka/kafka_options.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "pipeline/sinks/kafka/topic_sink.hpp"
#include "pipeline/sinks/kafka/worker_sink.hpp"
#include "tools/cli/passwords.hpp"

namespace redoflow::cli {
namespace {

using kafka::address;

struct kafka_choices {
  std::string property_file;
  std::vector<std::string> properties;
  int partitions = -1;
  std::optional<std::chrono::milliseconds> idle_limit;
  std::optional<address> input;  // Of a worker.
};

class topics final : public destination {
 public:
  topics(kafka::settings chosen, const destination_context& context)
      : sink_(std::move(chosen), context.options, context.last_mark) {}

  sink& lines() override { return sink_; }
  std::string finish(run_result& result) override {
    sink_.finish(result);
    return sink_.whereabouts();
  }

 private:
  kafka::topic_sink sink_;
};

class topics_of_worker final : public destination {
 public:
  topics_of_worker(kafka::settings chosen, const kafka_choices& choices, run_options& options)
      : worker_(std::move(chosen), choices.input->prefix, choices.idle_limit, options) {}

  sink& lines() override { return worker_; }
  std::string finish(run_result& /*result*/) override {
    return " The group goes on from this worker's last commit.";
  }

 private:
  kafka::worker worker_;
};

std::unique_ptr<destination> open_topics(const kafka_choices& choices, const destination_context& context) {
  if (!address::is_one(context.target)) return nullptr;
  kafka::settings chosen = {address::of(context.target), {}, choices.partitions, context.warn};
  check_is_no_stray_password(choices.property_file, "the file of --kafka-properties");
  if (!choices.property_file.empty()) kafka::read_property_file(choices.property_file, chosen.given);
  for (const std::string& each : choices.properties)
    kafka::read_property(each, "--kafka-property", chosen.given);
  if (choices.input) return std::make_unique<topics_of_worker>(std::move(chosen), choices, context.options);
  return std::make_unique<topics>(std::move(chosen), context);
}

void check_job(const run_job& job, const kafka_choices& choices) {
  const run_options& options = job.options;
  const selection_options& selecting = options.selecting;
  const bool works = choices.input.has_value();
  const bool publishes = address::is_one(job.output);
  const std::string brokers = publishes ? address::of(job.output).brokers : "";
  const bool selects = !selecting.tables.empty() || !selecting.excluded_tables.empty() ||
                       !selecting.pdbs.empty() || selecting.from_scn || selecting.to_scn ||
                       !selecting.from_time.empty() || !selecting.to_time.empty();
  const struct {
    bool is_broken;
    const char* message;
  } rules[] = {
      {works && options.mode != run_mode::parse, "a kafka:// input is for `redoflow parse`"},
      {works && options.files.size() + options.statements.size() > 1,
       "a kafka:// input must be the only one"},
      {works && brokers != choices.input->brokers,
       "a kafka:// input needs -o kafka:// with the same HOST:PORT, to commit its offsets with its records"},
      {works && !job.state.empty(), "a kafka:// input needs no --state; its group keeps the position"},
      {works && (!job.dictionaries.empty() || selects),
       "a kafka:// input comes selected and with its dictionary; give --dictionary, and the options that "
       "choose tables and commits, to `redoflow replay --format raw`"},
      {publishes && options.mode == run_mode::parse && options.formatting.format == output_format::raw,
       "a raw topic holds committed rows, so only `redoflow replay` can publish one"},
      {!works && choices.idle_limit, "--stop-when-idle needs a kafka:// input"},
      {!publishes &&
           (!choices.property_file.empty() || !choices.properties.empty() || choices.partitions > 0),
       "the --kafka options need -o kafka://HOST:PORT/PREFIX"},
  };
  for (const auto& rule : rules) {
    if (rule.is_broken) throw usage_error(rule.message);
  }
}

runner find_worker(const run_job& job, kafka_choices& choices) {
  const std::vector<std::string>& files = job.options.files;
  const auto input = std::find_if(files.begin(), files.end(), address::is_one);
  if (input != files.end()) choices.input = address::of(*input);
  check_job(job, choices);
  check_names_differ("--kafka-property", choices.properties);
  if (!choices.input) return nullptr;
  run_options without_topic = job.options;
  without_topic.files = {"-"};
  check_options(without_topic);
  return [](const run_options& options, const run_targets& targets) {
    return dynamic_cast<kafka::worker&>(targets.records).run(options, targets);
  };
}

}  // namespace

void add_kafka_options(CLI::App& command, run_job& job) {
  const auto choices = std::make_shared<kafka_choices>();
  option_group group(command, "Kafka (-o kafka://HOST:PORT/PREFIX)");
  group.once("--kafka-properties", "FILE", "librdkafka's properties, one NAME=VALUE a line",
             [choices, &job](const std::string& path) {
               choices->property_file = path;
               job.option_files.push_back(path);
             });
  group.repeated("--kafka-property", "NAME=VALUE", choices->properties, "One more; repeatable");
  group.number("--kafka-partitions", choices->partitions, 1, 10'000,
               "Of new topics (the broker's default; 16 for raw rows)");
  if (job.options.mode == run_mode::parse) {
    group.duration("--stop-when-idle", choices->idle_limit,
                   "End a worker that has had no rows to read for this long");
  }
  job.openers.emplace_back(
      [choices](const destination_context& context) { return open_topics(*choices, context); });
  job.find_runner = [choices](const run_job& whole) { return find_worker(whole, *choices); };
}

}  // namespace redoflow::cli
