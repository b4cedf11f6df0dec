#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace redoflow {

// Where an output file ended at a checkpoint. Empty for an output that cannot be cut back.
struct output_mark {
  std::string path;
  std::uint64_t bytes = 0;
  std::uint64_t tail_checksum = 0;
};

// Each call throws std::runtime_error when the output cannot be written.
class sink {
 public:
  // Thrown when the reader of a pipe has gone.
  struct closed {};

  virtual ~sink() = default;

  // Takes whole lines.
  virtual void write(std::string_view lines) = 0;
  // The input has gone quiet, so nothing may be held back any longer. Comes between transactions.
  virtual void pause() {}
  // Makes all that was written durable, for a checkpoint. Comes between transactions. Gives nothing when the
  // output's reader has yet to take it.
  virtual std::optional<output_mark> sync() { return output_mark{}; }
};

}  // namespace redoflow
