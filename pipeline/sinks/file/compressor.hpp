// Compresses an output as a series of frames, which gzip calls members.
//
// Readers of both formats take frames that follow each other as one stream. So a file can be appended to, and
// it is whole when it is cut back to the end of any frame.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "pipeline/base/file_system.hpp"

namespace redoflow {

enum class compression { none, gzip, zstd };

// By the name's ending, .gz or .zst, in any letter case.
compression compression_named_by(std::string_view name);

// This base class is for compression::none. Each call throws storage_error, and whatever the output throws.
class compressor {
 public:
  using output = std::function<void(std::string_view)>;

  static std::unique_ptr<compressor> make(compression kind, output out);
  explicit compressor(output out) : out_(std::move(out)) {}
  virtual ~compressor() = default;

  // Makes end_frame() write a frame even if nothing is added. An empty compressed file needs one.
  void begin_frame() { is_inside_frame_ = true; }
  void add(std::string_view bytes) {
    if (bytes.empty()) return;
    begin_frame();
    compress(bytes);
  }
  void end_frame() {
    if (std::exchange(is_inside_frame_, false)) finish_frame();
  }

 protected:
  virtual void compress(std::string_view bytes) { out_(bytes); }
  virtual void finish_frame() {}

  output out_;

 private:
  bool is_inside_frame_ = false;
};

// Whether the file's first bytes are those of this kind.
bool starts_as(compression kind, stored_file& file);
// Reads all of the file.
bool holds_whole_frames(compression kind, stored_file& file);

}  // namespace redoflow
