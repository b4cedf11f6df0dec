// Keeps a journal and a merged replica of each table in a database.
//
//   packed events -> repeat_filter -> catalog, journal_rows -> delivery_builder ==thread==> committer
//                                                                      replica_writer: reshape, journal,
//                                                                      merge
//
// The database sees nothing of a source transaction before its commit, and takes the position along with the
// rows. Memory holds two deliveries; the rest of a larger transaction waits on disk.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/model/byte_output.hpp"
#include "pipeline/sinks/database/committer.hpp"
#include "pipeline/sinks/database/fingerprint_log.hpp"
#include "pipeline/sinks/database/journal_rows.hpp"
#include "pipeline/sinks/in_process/reader.hpp"

namespace redoflow::database {

// Takes packed entries, with their SQL and transaction markers.
class database_sink final : public sink {
 public:
  // `last_mark` is from the last checkpoint, if there is one. Throws usage_error, and std::runtime_error.
  database_sink(std::unique_ptr<dialect> sql, replica_options options, const output_mark& last_mark);

  void write(std::string_view entries) override;
  void pause() override;
  std::optional<output_mark> sync() override;

  // Commits the whole transactions, and the status. Throws as the others do.
  void finish(const std::string& status, const std::string& error);
  // When that has thrown.
  void give_up(const std::string& error);

  // After either, what the replica holds.
  const replica_position& position() const { return position_; }
  std::int64_t repeats() const { return repeats_; }
  std::int64_t missing_rows() const { return missing_rows_; }

 private:
  using clock = std::chrono::steady_clock;

  void take(const change_event& change);
  void take(const ddl_event& ddl);
  std::optional<journal_head> admit(const redo_position& at, std::int64_t seq, std::string_view op,
                                    std::string_view row_id, std::string_view sql);
  void record_prints();
  void end_transaction();
  void send();

  std::unique_ptr<dialect> sql_;
  replica_options options_;
  committer committer_;
  const replica_state found_;
  delivery_builder steps_;
  catalog tables_;
  journal_rows journal_;
  repeat_filter filter_;
  packed::reader events_;

  replica_position position_;  // After the last whole transaction.
  std::int64_t last_change_;
  bool is_inside_transaction_ = false;
  std::int64_t repeats_ = 0;
  std::int64_t missing_rows_ = 0;
  clock::time_point sent_at_ = clock::now();
  std::string row_;
};

}  // namespace redoflow::database
