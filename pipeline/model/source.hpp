// Where a run's blocks come from. The capture thread alone calls it.
#pragma once

#include "pipeline/model/block.hpp"

namespace redoflow {

class block_source {
 public:
  virtual ~block_source() = default;

  // Sets the block's text, its file, and whichever of its flags hold. Call until a block ends the input.
  // Throws stop_signal::stopped.
  virtual void next(block& work) = 0;
};

}  // namespace redoflow
