#pragma once

#include <string_view>

namespace redoflow {

class sink {
 public:
  // Thrown when the reader of a pipe has gone.
  struct closed {};

  virtual ~sink() = default;

  // Takes whole lines, and does not hold them back. Throws std::runtime_error when they cannot be written.
  virtual void write(std::string_view lines) = 0;
};

}  // namespace redoflow
