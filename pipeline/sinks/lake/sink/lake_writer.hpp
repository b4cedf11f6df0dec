// Carries out deliveries:
//
//   1. All new files are written, where no reader finds them.
//   2. One record commits them, with the position.
//   3. Each table commits its files, with its own position.
//
// After a crash in the last step, the next run publishes the journals from the record and merges from those.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "pipeline/sinks/common/tables/table_target.hpp"
#include "pipeline/sinks/lake/sink/rows_keeper.hpp"
#include "pipeline/sinks/lake/sink/transaction_files.hpp"

namespace redoflow::lake {

// After any failure but cannot_follow, open the lake again.
class lake_writer {
 public:
  // `run` is random. With `is_again`, this run has opened the lake before.
  lake_writer(const lake_options& options, std::int64_t run, bool is_again);

  const lake_state& state() const { return state_; }
  // A run numbers its deliveries, so that one which it has recorded is not carried out twice.
  void write(const delivery& work, std::int64_t number, const write_plan& plan);
  std::string read_transactions(fingerprint_log::place from, std::size_t limit, std::size_t width) {
    return transactions_->read(state_.transactions, from, limit, width);
  }

 private:
  struct keepers {
    std::unique_ptr<journal_keeper> journal;
    std::optional<rows_keeper> rows;
  };
  struct table_work {
    table_steps changes;
    bool must_merge = false;
    bool merges = false;
    keepers* kept = nullptr;
    table_record* record = nullptr;
    std::int64_t missing_rows = 0;
  };
  using work_list = std::map<std::int64_t, table_work>;

  void open_records();
  iceberg_version records_table();
  void check_settings() const;
  void take_lock(const std::string& folder);
  void recover();
  void reshape(table_record& record, const shared_table& table, table_work& work) const;
  work_list plan_work(const delivery& work, const write_plan& plan, lake_state& next);
  void prepare(work_list& tables, const delivery& work, const write_plan& plan, lake_state& next);
  keepers& keepers_of(std::int64_t id);
  void run_all(const std::vector<std::function<void()>>& tasks) const;
  void for_each(work_list& tables, const std::function<void(table_work&)>& task) const;

  const lake_options& options_;
  std::vector<std::unique_ptr<stored_file>> locks_;
  std::unique_ptr<iceberg_catalog> catalog_;
  std::optional<record_folder> records_;
  lake_state state_;
  std::optional<file_namer> names_;
  std::optional<lake_context> lake_;
  std::optional<transaction_files> transactions_;
  std::string index_folder_;
  std::map<std::int64_t, keepers> keepers_;
};

}  // namespace redoflow::lake
