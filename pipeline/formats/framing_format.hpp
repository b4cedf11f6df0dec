// A format whose sink must know more than the records: which raw rows belong together, and where a
// transaction ends. The encoder tells this to any `format_options::make_own` that gives one.
#pragma once

#include <span>

#include "pipeline/formats/record_format.hpp"

namespace redoflow {

class framing_format : public record_format {
 public:
  // Under --format raw: one row, or several that may fold. `work` has their dictionary, and a DDL's outcome.
  virtual void write_raw_run(std::span<const origin> run, const batch& work, byte_buffer& out) = 0;
  // Also for a transaction that had nothing to write. Never for one that failed.
  virtual void write_transaction_end(byte_buffer& out) = 0;
};

}  // namespace redoflow
