// Gathers rows by table, and keeps those of whole source transactions apart from the open one's.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/base/file_system.hpp"
#include "pipeline/sinks/database/records.hpp"

namespace redoflow::database {

struct step {
  enum class action { reshape, journal, record_transactions, trace, trace_warning };

  action what;
  shared_table table;  // For `reshape`, its new shape.
  std::string bytes;   // Rows, or a message.
  // Where the rows are in the spool instead.
  std::uint64_t spooled_at = 0;
  std::size_t spooled_size = 0;

  bool has_rows() const { return what == action::journal || what == action::record_transactions; }
};

// What one transaction of the database is to do. It holds whole source transactions only, and all of them, so
// it can be tried again.
struct delivery {
  std::vector<step> steps;
  std::unique_ptr<stored_file> spool;
  std::optional<replica_position> position;
  std::string status;  // Empty: as it was.
  std::string error;
  bool must_merge = false;  // Whatever the interval.
};

class delivery_builder {
 public:
  // An empty `spool_folder` is the system's temporary one.
  delivery_builder(std::string spool_folder, std::size_t step_bytes)
      : spool_folder_(std::move(spool_folder)), step_bytes_(step_bytes) {}

  // These add to the open transaction. Rows without a table are those of redoflow_transactions.
  void add_row(const shared_table& table, std::string_view row, std::string_view rest_of_row = {});
  void reshape(const shared_table& table);
  void trace(std::string message, bool is_warning);

  void end_transaction(const replica_position& position);

  std::size_t bytes_held() const { return bytes_held_; }
  bool has_whole_transactions() const { return whole_.position.has_value(); }
  delivery take_whole_transactions();
  // Takes the large buffers of steps that are done, since fresh memory costs more than to fill it.
  void reuse(std::vector<step> done);
  // Moves the open transaction's rows to disk. There must be no whole one.
  void spool();

 private:
  struct table_rows {
    shared_table table;
    std::string bytes;
    std::size_t whole_size = 0;
    std::size_t last_size = 0;  // Of its last step, if that was recent.
  };

  static step step_of(const table_rows& rows, std::string bytes);
  void seal_whole(table_rows& rows);
  void seal(table_rows& rows);

  std::string spool_folder_;
  std::size_t step_bytes_;
  std::map<std::int64_t, table_rows> rows_;
  std::vector<table_rows*> touched_;  // By the open transaction.
  std::vector<step> spare_;
  delivery whole_;
  delivery open_;
  std::size_t bytes_held_ = 0;
};

}  // namespace redoflow::database
