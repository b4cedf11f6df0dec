// A target's history of deliveries: each change leaves its fingerprint in a row of `applied::place`.
//
// Any number of transactions may share a commit, as those of a snapshot do. So this lists where their
// fingerprints are, and holds only a page of the fingerprints themselves.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/sinks/common/repeat_filter.hpp"
#include "pipeline/sinks/common/tables/delivery.hpp"

namespace redoflow::tabular {

class fingerprint_log final : public delivery_history {
 public:
  // A commit, and an XID or the last_change of a row.
  using place = std::pair<std::int64_t, std::uint64_t>;
  // As table_target::read_transactions(). Must see every transaction that has ended so far.
  using query = std::function<std::string(place from, std::size_t limit, std::size_t width)>;

  fingerprint_log(std::optional<std::int64_t> last_commit, query select)
      : last_commit_(last_commit), select_(std::move(select)) {}

  std::uint64_t last_commit() const override { return last_commit_.value_or(0); }
  delivered_transaction find(const position& first) override;
  [[noreturn]] void refuse(const position& at, conflict why) const override;

  // For a new change of the transaction that find() was last asked about. Gives its place in the transaction.
  std::int64_t add(const position& at, std::uint64_t fingerprint);
  std::int64_t next_seq(const position& at) const { return std::max<std::int64_t>(at.seq, last_seq_ + 1); }
  // record() writes the changes that were added since its last call, as one row.
  std::size_t unrecorded() const { return fingerprints_.size() / hex_digits; }
  void record(std::int64_t last_change, std::string_view commit_time, std::string& out);

  std::int64_t commit() const { return commit_; }

 private:
  static constexpr std::size_t hex_digits = 16;

  // Of a transaction: the last_change of its first row and of its last.
  struct row_range {
    std::int64_t first;
    std::int64_t last;
  };

  // One row.
  struct known_changes {
    std::string xid;
    std::vector<std::uint64_t> fingerprints;
    std::int64_t last_seq = -1;
    std::int64_t last_scn = 0;
  };

  void list_row(std::int64_t commit_scn, std::string_view xid_text, std::int64_t last_change);
  void read_window();
  void read_page(place from);
  delivered_transaction read_known(row_range rows);

  std::optional<std::int64_t> last_commit_;
  query select_;

  // By XID, all known transactions that commit in a range.
  std::map<place, row_range> window_;
  std::optional<std::pair<std::int64_t, std::int64_t>> window_range_;
  std::map<place, known_changes> page_;  // Rows that follow each other.

  // The open transaction.
  std::int64_t commit_ = 0;
  std::string xid_;
  std::int64_t last_seq_ = -1;
  std::int64_t last_change_ = 0;
  std::string fingerprints_;
};

}  // namespace redoflow::tabular
