// Where a change stands in its source's log, in terms that fit any source.
#pragma once

#include <cstdint>

namespace redoflow {

// The numbers that order things rise along the log: Oracle's SCN, PostgreSQL's LSN, or a binlog's file and
// offset.
struct position {
  std::uint64_t commit = 0;       // Orders the transactions. Several may share one. 0 when not known.
  std::uint64_t transaction = 0;  // Tells those apart.
  std::uint64_t change = 0;       // Where the change itself was logged.
  std::uint32_t seq = 0;          // Rises within the transaction.
};

}  // namespace redoflow
