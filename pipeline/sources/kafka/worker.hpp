// `redoflow parse kafka://...`: parses its share of a raw topic and publishes the records.
//
// Each round is one Kafka transaction, with the records and the group's offsets. The broker refuses it from a
// worker that has lost its partitions, so each change comes out once. All rows of a table's topic come
// through one partition, which keeps their order.
#pragma once

#include <chrono>
#include <exception>
#include <optional>
#include <string>

#include "pipeline/model/options.hpp"
#include "pipeline/sinks/kafka/producer.hpp"
#include "pipeline/sinks/kafka/shared_keys.hpp"

namespace redoflow::kafka {

class worker final : public sink {
 public:
  // Makes `options` give the frames that write() takes.
  worker(settings chosen, std::string input_prefix, std::optional<std::chrono::milliseconds> idle_limit,
         run_options& options);

  // Until an interrupt, a failure or the idle limit. `targets.records` is this. Throws usage_error.
  run_result run(const run_options& options, const run_targets& targets);

  void write(std::string_view frames) override;

 private:
  void await_topic(const std::string& name, const stop_signal& interrupt);
  void take_part(const run_options& options, const run_targets& targets, run_result& committed);

  const settings settings_;
  const std::string input_prefix_;
  const std::optional<std::chrono::milliseconds> idle_limit_;
  shared_keys keys_{settings_};
  bool has_connected_ = false;
  std::optional<producer> producer_;
  std::exception_ptr send_failure_;  // The writer keeps only its text.
};

}  // namespace redoflow::kafka
