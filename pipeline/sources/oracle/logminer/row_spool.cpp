#include "pipeline/sources/oracle/logminer/row_spool.hpp"

#include <utility>

namespace redoflow::capture {
namespace {

constexpr auto spooled_columns = [] {
  using enum dump_column;
  return std::array{scn,      commit_scn, timestamp,    commit_timestamp,
                    xidusn,   xidslt,     xidsqn,       operation_code,
                    rollback, csf,        seg_owner,    table_name,
                    row_id,   username,   src_con_name, data_obj,
                    info,     status,     rs_id,        ssn,
                    thread,   sql_redo};
}();

std::shared_ptr<const file_layout> spool_layout() {
  file_layout layout;
  for (const dump_column each : spooled_columns) {
    layout.header.append(layout.header.empty() ? "" : ",").append(name_of(each));
    layout.column_of_field.push_back(static_cast<int>(each));
  }
  layout.bare_header = layout.header;
  return std::make_shared<const file_layout>(std::move(layout));
}

char* write_field(std::string_view text, char* out) {
  if (text.empty()) return out;
  *out++ = '"';
  for (const char c : text) {
    *out = c;
    out[1] = '"';
    out += c == '"' ? 2 : 1;
  }
  *out++ = '"';
  return out;
}

}  // namespace

row_spool::row_spool(const run_options& options)
    : options_(options), layout_(spool_layout()), file_(real_files(), options.spill_folder, 256 << 10) {}

void row_spool::add(const dump_row& row) {
  const std::size_t start = open_.size();
  for (const dump_column each : spooled_columns) {
    char* const end = write_field(row[each], open_.room(2 * row[each].size() + 3));
    *end = each == spooled_columns.back() ? '\n' : ',';
    open_.keep(end + 1);
  }
  bytes_ += open_.size() - start;
  if (open_.size() >= options_.block_bytes) park();
}

void row_spool::park() {
  if (bytes_ <= options_.memory_limit / 8) {
    parked_.push_back({std::string(open_.view())});
  } else {
    parked_.push_back({{}, file_.put(open_.view())});
  }
  open_.clear();
}

void row_spool::clear() {
  open_.clear();
  for (const parked_block& each : parked_) {
    if (each.piece) file_.release(*each.piece);
  }
  parked_.clear();
  bytes_ = 0;
}

void row_spool::take(text_block& into) {
  into.clear();
  if (empty()) return;
  into.layout = layout_;
  if (parked_.empty()) {
    std::swap(into.bytes, open_);
  } else {
    const parked_block& first = parked_.front();
    into.bytes.append(first.text);
    if (first.piece) {
      char* const start = into.bytes.room(first.piece->size);
      file_.get(*first.piece, start);
      into.bytes.keep(start + first.piece->size);
      file_.release(*first.piece);
    }
    parked_.pop_front();
  }
  if (empty()) clear();
}

}  // namespace redoflow::capture
