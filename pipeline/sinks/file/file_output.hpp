// Lines to standard output or to a file.
//
// A file that already has content is replaced only when the run succeeds; until then the output goes to
// NAME.partial beside it. A name that ends in .gz or .zst is compressed.
#pragma once

#include <memory>
#include <string>

#include "pipeline/base/file_system.hpp"
#include "pipeline/model/byte_output.hpp"
#include "pipeline/sinks/file/compressor.hpp"

namespace redoflow {

class file_output : public sink {
 public:
  // "-" is standard output. Throws usage_error.
  explicit file_output(const std::string& path, file_access allowed = file_access::usual);
  file_output(const file_output&) = delete;
  file_output& operator=(const file_output&) = delete;
  ~file_output() override;

  void write(std::string_view lines) override;
  // Afterwards a compressed file can be read to its end.
  void pause() override;
  std::optional<output_mark> sync() override;

  // Puts the file in its place. Throws std::runtime_error.
  void finish();

  // Where the output is when finish() is not called; empty when that is the path that was asked for.
  const std::string& partial_path() const { return partial_path_; }

 private:
  void write_out(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string path_;
  std::string partial_path_;
  int descriptor_ = -1;
  std::unique_ptr<compressor> compressor_;
  bool is_inside_frame_ = true;  // A compressed file needs a frame, even an empty one.
};

}  // namespace redoflow
