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

struct string_sink : sink {
  std::string text;
  void write(std::string_view lines) override { text += lines; }
};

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
  string_sink records;
  string_sink rejects;
  finished_run done;
  done.result =
      run(options, {records, &rejects, [&](const std::string& text) { done.warnings.push_back(text); }});
  done.records = std::move(records.text);
  done.rejects = std::move(rejects.text);
  return done;
}

inline finished_run run_on(std::string_view input, run_options options = {}) {
  return run_on_several({input}, std::move(options));
}

}  // namespace redoflow::testing
