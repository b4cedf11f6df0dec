#include "bench/workload/row_writer.hpp"

#include <fmt/format.h>

#include <ostream>
#include <stdexcept>

#include "bench/workload/json_text.hpp"
#include "bench/workload/values.hpp"

namespace redoflow::workload {
namespace {

constexpr std::size_t piece_bytes_max = 4000;
constexpr std::size_t buffer_bytes = 1 << 18;

}  // namespace

row_writer::row_writer(dump_format format, std::ostream& out) : format_(format), out_(out) {
  if (format_ == dump_format::csv) {
    buffer_ = R"("SCN","TIMESTAMP","XID","OPERATION_CODE","SEG_OWNER","TABLE_NAME","ROW_ID","USERNAME",)"
              R"("CSF","ROLLBACK","SQL_REDO")"
              "\n";
  }
}

void row_writer::write(const dump_row& row) {
  time_.clear();
  append_time(row.time_seconds, time_);
  if (format_ == dump_format::jsonl) time_[10] = 'T';

  std::string_view rest = row.sql;
  while (rest.size() > piece_bytes_max) {
    const std::size_t cut = character_start(rest, piece_bytes_max);
    write_piece(row, rest.substr(0, cut), true);
    rest.remove_prefix(cut);
  }
  write_piece(row, rest, false);
  if (buffer_.size() >= buffer_bytes) flush();
}

void row_writer::flush() {
  if (!out_.write(buffer_.data(), buffer_.size()).flush()) throw std::runtime_error("cannot write the dump");
  flushed_bytes_ += buffer_.size();
  buffer_.clear();
}

void row_writer::write_piece(const dump_row& row, std::string_view sql, bool continues) {
  if (format_ == dump_format::jsonl) buffer_ += '{';
  add_number("SCN", row.scn);
  add_text("TIMESTAMP", time_);
  add_text("XID", row.xid);
  add_number("OPERATION_CODE", row.operation_code);
  add_text("SEG_OWNER", row.schema);
  add_text("TABLE_NAME", row.table);
  add_text("ROW_ID", row.row_id);
  add_text("USERNAME", row.user);
  add_number("CSF", continues ? 1 : 0);
  add_number("ROLLBACK", row.is_undo ? 1 : 0);
  add_text("SQL_REDO", sql);
  buffer_.pop_back();  // The last comma.
  buffer_ += format_ == dump_format::jsonl ? "}\n" : "\n";
  ++rows_;
}

void row_writer::add_number(std::string_view name, std::uint64_t number) {
  add_name(name);
  const fmt::format_int digits(number);
  buffer_.append(digits.data(), digits.size()) += ',';
}

void row_writer::add_text(std::string_view name, std::string_view text) {
  add_name(name);
  if (text.empty()) {
    if (format_ == dump_format::jsonl) buffer_ += "null";
  } else if (format_ == dump_format::jsonl) {
    append_json_string(text, buffer_);
  } else {
    buffer_ += '"';
    append_doubling(text, '"', buffer_);
    buffer_ += '"';
  }
  buffer_ += ',';
}

void row_writer::add_name(std::string_view name) {
  if (format_ == dump_format::jsonl) buffer_.append("\"").append(name).append("\":");
}

}  // namespace redoflow::workload
