// Writes rows of V$LOGMNR_CONTENTS as SQL*Plus's CSV markup or as JSON Lines, cutting long text as LogMiner
// does.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace redoflow::workload {

enum class dump_format { csv, jsonl };

// Empty text is NULL.
struct dump_row {
  std::uint64_t scn = 0;
  std::uint64_t time_seconds = 0;
  std::string_view xid;
  int operation_code = 0;
  std::string_view schema;
  std::string_view table;
  std::string_view row_id;
  std::string_view user;
  bool is_undo = false;
  std::string_view sql;
};

class row_writer {
 public:
  row_writer(dump_format format, std::ostream& out);

  // Both throw std::runtime_error when the stream fails.
  void write(const dump_row& row);
  void flush();

  std::uint64_t rows() const { return rows_; }
  std::uint64_t bytes() const { return flushed_bytes_ + buffer_.size(); }

 private:
  void write_piece(const dump_row& row, std::string_view sql, bool continues);
  void add_number(std::string_view name, std::uint64_t number);
  void add_text(std::string_view name, std::string_view text);
  void add_name(std::string_view name);

  dump_format format_;
  std::ostream& out_;
  std::string buffer_;
  std::string time_;
  std::uint64_t rows_ = 0;
  std::uint64_t flushed_bytes_ = 0;
};

}  // namespace redoflow::workload
