// Compresses an output as a series of frames, which gzip calls members.
//
// Readers of both formats take frames that follow each other as one stream. So a file can be appended to, and
// it is whole when it is cut back to the end of any frame.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "pipeline/base/file_system.hpp"

namespace redoflow {

enum class compression { none, gzip, zstd };

// By the name's ending, .gz or .zst, in any letter case.
compression compression_named_by(std::string_view name);

// Each call throws storage_error, and whatever the output throws.
class compressor {
 public:
  using output = std::function<void(std::string_view)>;

  // With compression::none, bytes pass through.
  static std::unique_ptr<compressor> make(compression kind, output out);
  virtual ~compressor() = default;

  virtual void add(std::string_view bytes) = 0;
  // With nothing added since the last one, the frame is an empty one.
  virtual void end_frame() = 0;
};

// Whether the file's first bytes are those of this kind.
bool starts_as(compression kind, stored_file& file);
// Reads all of the file.
bool holds_whole_frames(compression kind, stored_file& file);

}  // namespace redoflow
