// Writes a whole dump: interleaved transactions of varying size, a few of them undone in part or in full.
//
// It streams, in constant memory. Every transaction has ended by the last row.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <limits>

#include "bench/workload/row_writer.hpp"
#include "bench/workload/spec.hpp"
#include "bench/workload/statement.hpp"

namespace redoflow::workload {

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

// No change is made once either limit is reached; the rows that end the open transactions still follow.
struct dump_options {
  dump_format format = dump_format::csv;
  std::uint64_t bytes = unlimited;
  std::uint64_t changes = unlimited;
  // If set, sees every insert, update and delete in the dump's order, undo rows too.
  std::function<void(const statement&)> on_statement;
};

struct dump_summary {
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  std::uint64_t changes = 0;            // Not counting undo rows.
  std::uint64_t committed_changes = 0;  // What a replay must emit.
  std::uint64_t transactions = 0;
  std::uint64_t sql_bytes = 0;  // Of changes and undo rows.
};

// Throws std::invalid_argument for a spec that is not valid, and std::runtime_error when the stream fails.
dump_summary write_dump(const spec& workload, const dump_options& options, std::ostream& out);

}  // namespace redoflow::workload
