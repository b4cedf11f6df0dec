#include "pipeline/sinks/common/tables/fingerprint_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/model/row.hpp"
#include "pipeline/sinks/common/tables/table_shape.hpp"

namespace redoflow::tabular {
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

delivered_transaction fingerprint_log::find(const position& first) {
  commit_ = static_cast<std::int64_t>(first.commit);
  xid_.clear();
  append_hex(first.transaction, xid_);
  last_seq_ = -1;
  last_change_ = 0;
  if (commit_ > last_commit_) return {};
  if (!window_range_ || commit_ < window_range_->first || commit_ > window_range_->second) read_window();
  const auto found = window_.find({commit_, first.transaction});
  return found == window_.end() ? delivered_transaction{} : read_known(found->second);
}

void fingerprint_log::list_row(std::int64_t commit_scn, std::string_view xid_text, std::int64_t last_change) {
  const auto listed = window_.try_emplace({commit_scn, read_hex(xid_text)}, row_range{last_change, 0}).first;
  listed->second.last = last_change;
}

void fingerprint_log::read_window() {
  constexpr std::size_t limit = 4096;
  window_.clear();
  for (place next = {commit_, 0};;) {
    const std::string bytes = select_(next, limit, applied::xid + 1);
    const cell_rows rows(applied::xid + 1, bytes);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::int64_t last_change = rows[i][applied::last_change].integer();
      next = {rows[i][applied::commit_scn].integer(), last_change + 1};
      list_row(next.first, rows[i][applied::xid].bytes(), last_change);
    }
    if (rows.size() == limit && next.first == commit_) continue;
    // After a full list, there may be more of its last SCN.
    window_range_ = {commit_, rows.size() == limit ? next.first - 1 : INT64_MAX};
    return;
  }
}

void fingerprint_log::read_page(place from) {
  page_.clear();
  const std::string bytes = select_(from, 128, applied::width);
  const cell_rows rows(applied::width, bytes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span<const cell> row = rows[i];
    known_changes& known = page_[{row[applied::commit_scn].integer(), row[applied::last_change].integer()}];
    known = {
        row[applied::xid].text(), {}, row[applied::last_seq].integer(), row[applied::last_scn].integer()};
    for (std::string_view rest = row[applied::fingerprints].bytes(); rest.size() >= hex_digits;
         rest.remove_prefix(hex_digits)) {
      known.fingerprints.push_back(read_hex(rest.substr(0, hex_digits)));
    }
  }
}

delivered_transaction fingerprint_log::read_known(row_range rows) {
  delivered_transaction all = {{delivered_part{}}};
  const place last = {commit_, rows.last};
  for (place next = {commit_, rows.first}; next <= last; ++next.second) {
    if (page_.empty() || next < page_.begin()->first || next > page_.rbegin()->first) read_page(next);
    const auto row = page_.lower_bound(next);
    if (row == page_.end() || row->first > last) break;
    next = row->first;
    const known_changes& part = row->second;
    if (part.xid != xid_) continue;
    all.fingerprints.insert(all.fingerprints.end(), part.fingerprints.begin(), part.fingerprints.end());
    all.parts[0].last_seq = last_seq_ = part.last_seq;
    all.parts[0].last_change = std::max<std::uint64_t>(all.parts[0].last_change, part.last_scn);
  }
  std::sort(all.fingerprints.begin(), all.fingerprints.end());
  return all;
}

void fingerprint_log::refuse(const position& /*at*/, conflict why) const {
  throw refusal(fmt::format(
      "the replica is at commit SCN {}, and has never had {} change, which would now be out of order. "
      "Cure: give dumps in their order and with the same selection, pass over it with --from-scn, or "
      "start a new replica.",
      last_commit(), why == conflict::earlier_change_missing ? "this transaction's earlier" : "this"));
}

std::int64_t fingerprint_log::add(const position& at, std::uint64_t fingerprint) {
  if (commit_ > last_commit_) {
    last_commit_ = commit_;
    window_.clear();
    window_range_ = {commit_, INT64_MAX};
  }
  append_hex(fingerprint, fingerprints_);
  last_change_ = std::max(last_change_, static_cast<std::int64_t>(at.change));
  return last_seq_ = next_seq(at);
}

void fingerprint_log::record(std::int64_t last_change, std::string_view commit_time, std::string& out) {
  put_cells(out, commit_, last_change, xid_, last_seq_, last_change_, fingerprints_, commit_time);
  fingerprints_.clear();
  list_row(commit_, xid_, last_change);
}

}  // namespace redoflow::tabular
