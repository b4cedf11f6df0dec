// A run's texts and files, as one stream of blocks.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/model/options.hpp"
#include "pipeline/model/source.hpp"

namespace redoflow {

// For messages, by block::file.
std::vector<std::string> input_names(const run_options& options);

class file_source final : public block_source {
 public:
  // `earlier` is what a state has read, and null without one.
  file_source(const run_options& options, const std::vector<input_progress>* earlier, const stop_signal& stop)
      : options_(options), earlier_(earlier), stop_(stop) {}

  void next(block& work) override;

  // Where this gives a stream for a place in `run_options::files`, it is read instead of that file.
  std::function<std::shared_ptr<byte_stream>(std::size_t)> find_copy;

 private:
  void open();

  const run_options& options_;
  const std::vector<input_progress>* earlier_;
  const stop_signal& stop_;
  std::size_t index_ = 0;
  std::optional<block_reader> reader_;
  std::set<std::string> opened_files_;
  bool has_paused_ = true;
};

}  // namespace redoflow
