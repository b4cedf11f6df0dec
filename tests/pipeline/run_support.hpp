// Runs the pipeline in this process, on a text in a temporary file.
#pragma once

#include <unistd.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/engine/run.hpp"
#include "pipeline/sinks/file/line_sink.hpp"
#include "pipeline/sources/oracle/dump/dump_source.hpp"

namespace redoflow::testing {

class temporary_file {
 public:
  explicit temporary_file(std::string_view content = {}) {
    close(mkstemp(path_.data()));
    std::ofstream(path_, std::ios::binary) << content;
  }
  temporary_file(const temporary_file&) = delete;
  temporary_file& operator=(const temporary_file&) = delete;
  ~temporary_file() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "redoflow-test-XXXXXX";
};

struct string_output : byte_output {
  std::string text;
  void write(std::string_view lines) override { text += lines; }
};

inline run_options reading(const std::string& path, std::optional<dictionary> tables) {
  run_options options;
  options.files = {path};
  options.tables = std::move(tables);
  return options;
}

// The output must outlive the sink.
inline std::shared_ptr<byte_output> borrowed(byte_output& output) {
  return {std::shared_ptr<void>(), &output};
}

// `complete` sets the other targets.
inline run_result run_to_lines(const run_options& options, byte_output& out,
                               const std::function<void(run_targets&)>& complete) {
  dump_source input(options);
  line_sink records(borrowed(out), options, options.parsing.db_time_zone);
  run_targets targets = {records};
  complete(targets);
  return run(options, input, targets);
}

struct finished_run {
  run_result result;
  std::string records;
  std::string rejects;
  std::vector<std::string> warnings;
};

inline finished_run run_on_several(const std::vector<std::string_view>& inputs, run_options options) {
  std::deque<temporary_file> files;
  options.files.clear();
  for (const std::string_view input : inputs) options.files.push_back(files.emplace_back(input).path());
  string_output records;
  string_output rejects;
  finished_run done;
  line_sink rejected(borrowed(rejects), options);
  done.result = run_to_lines(options, records, [&](run_targets& targets) {
    targets.rejects = &rejected;
    targets.log = {[&](log_level, std::string_view text) { done.warnings.emplace_back(text); }};
  });
  done.records = std::move(records.text);
  done.rejects = std::move(rejects.text);
  return done;
}

inline finished_run run_on(std::string_view input, run_options options = {}) {
  return run_on_several({input}, std::move(options));
}

}  // namespace redoflow::testing
