// The last, serial stage: writes batches in order, and adds what must come once and in its place, namely
// `schema` lines, transaction markers and warnings. It saves each checkpoint once its output is durable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "pipeline/engine/batch.hpp"
#include "pipeline/engine/checkpoint/checkpoint.hpp"
#include "pipeline/formats/record_format.hpp"
#include "pipeline/model/options.hpp"

namespace redoflow {

class writer {
 public:
  writer(const run_options& options, const selection& wanted, const run_targets& targets, run_result& result);

  // Before any batch. Throws std::runtime_error.
  void begin();
  // False when the run is over; the result then says why.
  bool write(batch& work);
  void show(const warning& next);

 private:
  void save(pending_checkpoint made, bool is_needed, bool is_last);
  std::string_view with_events(const batch& work);
  bool is_news(const table_use& use);

  const run_options& options_;
  const run_targets& targets_;
  run_result& result_;
  std::unique_ptr<record_format> format_;
  byte_buffer spliced_;

  std::map<std::tuple<std::string, std::string, std::string>, std::uint64_t> announced_revisions_;
  bool is_inside_transaction_ = false;
  bool has_begun_ = false;
  std::uint64_t rejected_to_report_ = 0;
  std::shared_ptr<stored_file> unsynced_journal_;
  std::set<std::string> shown_keys_;
  std::map<std::string, std::size_t> shown_by_topic_;
};

}  // namespace redoflow
