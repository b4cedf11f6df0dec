// Where a capture stands. The state keeps it beside the open transactions' rows, so mining goes on where it
// stopped, however old they are. The order in each `fields` is the stored format.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/model/block.hpp"
#include "pipeline/sources/oracle/logminer/server.hpp"

namespace redoflow::capture {

// The last redo record that has been taken of one redo thread. Under COMMITTED_DATA_ONLY it names a whole
// transaction that has been taken instead.
struct taken_record {
  std::string of;      // THREAD#, or the XID.
  std::string record;  // RS_ID, or empty.
};

// A table's object ids, and the name that the table had at the position's SCN.
struct named_objects {
  std::string schema;
  std::string name;
  std::vector<std::uint64_t> ids;
  bool has_one_id = false;       // Otherwise it may have more than are known, as of new partitions.
  std::uint64_t known_from = 0;  // DDL up to here is in the name already.
  std::uint64_t renamed_by = 0;  // LogMiner has given another name, so DDL is due before this SCN.
};

// A table whose changes are not yet, or only just, part of the stream.
struct joining_table {
  enum class stage : std::uint8_t {
    waiting,  // For the transactions that began before its redo was mined.
    reading,
    joined,
  };

  std::string schema;
  std::string name;
  stage at = stage::waiting;
  std::uint64_t mined_from = 0;
  bool needs_rows = false;
  bool needs_truncate = false;  // The output may hold rows of it from before.

  // Set when the wait ends: where the table joins, and how far its snapshot has been read.
  std::uint64_t scn = 0;
  std::string time;
  std::uint64_t fingerprint = 0;
  std::string last_row_id;
  std::uint64_t last_transaction = 0;  // The number in its snapshot's last XID.
};

struct position {
  std::uint64_t dictionary_scn = 0;  // Where the dictionary begins, if it is read from the redo.
  incarnation of;
  bool is_committed_only = false;
  std::vector<std::string> tables;  // The selection so far, to tell which tables are new in the next.
  std::vector<std::string> excluded_tables;

  std::uint64_t start_scn = 0;         // Commits up to here lie before the start.
  std::uint64_t next_scn = 0;          // All redo below it has been mined.
  std::vector<taken_record> edge;      // What has been taken at `next_scn` itself.
  std::uint64_t watermark = 0;         // Low watermark: no open transaction began earlier.
  std::vector<taken_record> furthest;  // The last record that has been taken of each thread, at any SCN.

  std::vector<named_objects> objects;
  std::vector<joining_table> joining;
  std::uint64_t snapshots = 0;  // How many have been begun.

  // Throws run_failure.
  static position from_bytes(std::string_view bytes);
  std::string to_bytes() const;

  std::shared_ptr<const start_positions> starts() const;
  std::uint64_t first_change_scn() const;  // The first whose changes the next window reads.
  std::uint64_t restart_scn() const;       // The first whose logs it needs.
};

}  // namespace redoflow::capture
