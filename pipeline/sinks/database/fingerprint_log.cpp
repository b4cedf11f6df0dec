#include "pipeline/sinks/database/fingerprint_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/base/file_system.hpp"

namespace redoflow::database {
namespace {

void append_hex(std::uint64_t number, std::string& out) {
  char digits[16];
  out.append(digits, write_xid(number, digits));
}

std::uint64_t read_hex(std::string_view digits) {
  std::uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, 16);
  return number;
}

}  // namespace

void repeat_filter::begin_transaction(std::int64_t commit_scn, xid id) {
  commit_scn_ = commit_scn;
  xid_.clear();
  append_hex(id, xid_);
  known_.reset();
  is_first_ = true;
  has_new_ = false;
  last_seq_ = -1;
  last_change_scn_ = 0;
  if (commit_scn > last_scn_) return;

  if (!window_range_ || commit_scn < window_range_->first || commit_scn > window_range_->second)
    read_window();
  const auto found = window_.find({commit_scn, read_hex(xid_)});
  if (found == window_.end()) return;
  read_known(found->second);
  is_used_.assign(known_->prints.size(), false);
  last_seq_ = known_->last_seq;
}

std::string repeat_filter::select_rows(std::string_view columns, place from, std::size_t limit) const {
  return select_(
      fmt::format("SELECT {} FROM {} WHERE (commit_scn, last_change) >= ({}, {}) ORDER BY commit_scn, "
                  "last_change LIMIT {}",
                  columns, applied::table, from.first, from.second, limit));
}

void repeat_filter::list_row(std::int64_t commit_scn, std::string_view xid_text, std::int64_t last_change) {
  const auto listed = window_.try_emplace({commit_scn, read_hex(xid_text)}, row_range{last_change, 0}).first;
  listed->second.last = last_change;
}

void repeat_filter::read_window() {
  constexpr std::size_t limit = 4096;
  window_.clear();
  for (place next = {commit_scn_, 0};;) {
    const std::string bytes = select_rows("commit_scn, last_change, xid", next, limit);
    const cell_rows rows(applied::xid + 1, bytes);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::int64_t last_change = rows[i][applied::last_change].integer();
      next = {rows[i][applied::commit_scn].integer(), last_change + 1};
      list_row(next.first, rows[i][applied::xid].bytes(), last_change);
    }
    if (rows.size() == limit && next.first == commit_scn_) continue;
    // After a full list, there may be more of its last SCN.
    window_range_ = {commit_scn_, rows.size() == limit ? next.first - 1 : INT64_MAX};
    return;
  }
}

void repeat_filter::read_page(place from) {
  page_.clear();
  const std::string bytes = select_rows("*", from, 128);
  const cell_rows rows(applied::width, bytes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span<const cell> row = rows[i];
    known_changes& known = page_[{row[applied::commit_scn].integer(), row[applied::last_change].integer()}];
    known = {
        row[applied::xid].text(), {}, row[applied::last_seq].integer(), row[applied::last_scn].integer()};
    for (std::string_view rest = row[applied::prints].bytes(); rest.size() >= print_digits;
         rest.remove_prefix(print_digits)) {
      known.prints.push_back(read_hex(rest.substr(0, print_digits)));
    }
  }
}

void repeat_filter::read_known(row_range rows) {
  known_changes& all = known_.emplace(known_changes{xid_});
  const place last = {commit_scn_, rows.last};
  for (place next = {commit_scn_, rows.first}; next <= last; ++next.second) {
    if (page_.empty() || next < page_.begin()->first || next > page_.rbegin()->first) read_page(next);
    const auto row = page_.lower_bound(next);
    if (row == page_.end() || row->first > last) break;
    next = row->first;
    const known_changes& part = row->second;
    if (part.xid != xid_) continue;
    all.prints.insert(all.prints.end(), part.prints.begin(), part.prints.end());
    all.last_seq = part.last_seq;
    all.last_scn = std::max(all.last_scn, part.last_scn);
  }
  std::sort(all.prints.begin(), all.prints.end());
}

// Equal changes have equal prints, and each print stands for one.
bool repeat_filter::use_up(std::uint64_t print) {
  const std::vector<std::uint64_t>& prints = known_->prints;
  const auto [first, end] = std::equal_range(prints.begin(), prints.end(), print);
  const auto uses_end = is_used_.begin() + (end - prints.begin());
  const auto unused = std::partition_point(is_used_.begin() + (first - prints.begin()), uses_end,
                                           [](bool is_used) { return is_used; });
  if (unused == uses_end) return false;
  *unused = true;
  return true;
}

std::optional<std::int64_t> repeat_filter::take(std::int64_t scn, std::int64_t seq, std::string_view row_id,
                                                std::string_view sql) {
  const std::uint64_t print = checksum_of(sql, checksum_of(row_id, scn));
  if (std::exchange(is_first_, false)) goes_on_ = seq > last_seq_;
  const bool is_repeat = known_ && !goes_on_ && use_up(print);
  if (is_repeat && !has_new_) return std::nullopt;
  if (is_repeat || commit_scn_ < last_scn_ || (known_ && !has_new_ && scn < known_->last_scn)) {
    throw refusal(fmt::format(
        "the replica is at commit SCN {}, and has never had {} change, which would now be out of order. "
        "Cure: give dumps in their order and with the same selection, pass over it with --from-scn, or "
        "start a new replica.",
        *last_scn_, is_repeat ? "this transaction's earlier" : "this"));
  }
  has_new_ = true;
  if (commit_scn_ > last_scn_) {
    last_scn_ = commit_scn_;
    window_.clear();
    window_range_ = {commit_scn_, INT64_MAX};
  }
  append_hex(print, prints_);
  last_change_scn_ = std::max(last_change_scn_, scn);
  return last_seq_ = std::max(seq, last_seq_ + 1);
}

void repeat_filter::record(std::int64_t last_change, std::string& out) {
  put_cells(out, commit_scn_, last_change, xid_, last_seq_, last_change_scn_, prints_);
  prints_.clear();
  list_row(commit_scn_, xid_, last_change);
}

}  // namespace redoflow::database
