// The rows of `applied::place`, by which a lake knows a change that comes again. They are in Parquet files.
#pragma once

#include "pipeline/sinks/common/tables/fingerprint_log.hpp"
#include "pipeline/sinks/lake/sink/lake_context.hpp"

namespace redoflow::lake {

class transaction_files {
 public:
  explicit transaction_files(const lake_context& lake) : lake_(lake) {}

  // Writes the delivery's rows, and with them those of the last files if they are small. Updates the list.
  void add(const delivery& work, std::int64_t end_scn, std::vector<transaction_file>& files) const;
  // As table_target::read_transactions().
  std::string read(const std::vector<transaction_file>& files, fingerprint_log::place from, std::size_t limit,
                   std::size_t width);

 private:
  void read_file(const transaction_file& file, const rows_taker& take) const;

  const lake_context& lake_;
  std::string held_name_;
  std::string held_bytes_;
  cell_rows held_;
};

}  // namespace redoflow::lake
