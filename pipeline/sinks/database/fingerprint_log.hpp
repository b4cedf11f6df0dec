// Tells what the replica has had before from what is new, and takes nothing for a repeat on trust.
//
// Each change leaves a fingerprint in redoflow_transactions. A change of a commit that is not after the last
// is a repeat if its print is there. Otherwise it is new if it can still come in order, as when the last
// transaction was cut between two dumps, and else it is refused.
//
// Any number of transactions may share a commit SCN, as those of a snapshot do. So it lists where their
// prints are, and holds only a page of the prints themselves.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/model/row.hpp"
#include "pipeline/sinks/database/records.hpp"

namespace redoflow::database {

class repeat_filter {
 public:
  // Must see every transaction that has ended so far.
  using query = std::function<std::string(const std::string& sql)>;

  repeat_filter(std::optional<std::int64_t> last_commit_scn, query select)
      : last_scn_(last_commit_scn), select_(std::move(select)) {}

  void begin_transaction(std::int64_t commit_scn, xid id);
  // Nothing for a repeat, and otherwise the change's place in its transaction. Throws `refusal`.
  std::optional<std::int64_t> take(std::int64_t scn, std::int64_t seq, std::string_view row_id,
                                   std::string_view sql);

  // The changes that were taken since, as a row of redoflow_transactions.
  std::size_t unrecorded() const { return prints_.size() / print_digits; }
  void record(std::int64_t last_change, std::string& out);

  std::int64_t commit_scn() const { return commit_scn_; }
  const std::string& xid_text() const { return xid_; }

 private:
  static constexpr std::size_t print_digits = 16;

  // A commit SCN, and an XID or the last_change of a row.
  using place = std::pair<std::int64_t, std::uint64_t>;

  // Of a transaction: the last_change of its first row and of its last.
  struct row_range {
    std::int64_t first;
    std::int64_t last;
  };

  // A row of redoflow_transactions, or all those of a transaction.
  struct known_changes {
    std::string xid;
    std::vector<std::uint64_t> prints;
    std::int64_t last_seq = -1;
    std::int64_t last_scn = 0;
  };

  std::string select_rows(std::string_view columns, place from, std::size_t limit) const;
  void list_row(std::int64_t commit_scn, std::string_view xid_text, std::int64_t last_change);
  void read_window();
  void read_page(place from);
  void read_known(row_range rows);
  bool use_up(std::uint64_t print);

  std::optional<std::int64_t> last_scn_;
  query select_;

  // By XID, all known transactions that commit in a range.
  std::map<place, row_range> window_;
  std::optional<std::pair<std::int64_t, std::int64_t>> window_range_;
  std::map<place, known_changes> page_;  // Rows that follow each other.

  // The open transaction.
  std::int64_t commit_scn_ = 0;
  std::string xid_;
  std::optional<known_changes> known_;  // With sorted prints.
  std::vector<bool> is_used_;
  bool is_first_ = true;
  bool goes_on_ = false;  // Its numbers go on from the known part's, so none of it is a repeat.
  bool has_new_ = false;
  std::int64_t last_seq_ = -1;
  std::int64_t last_change_scn_ = 0;
  std::string prints_;
};

}  // namespace redoflow::database
