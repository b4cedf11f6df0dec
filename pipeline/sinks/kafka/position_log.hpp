// The position topic: a receipt for every source transaction, committed together with its messages.
//
// A last SCN alone could not tell a repeat from an older change that the topics never had. Receipts can. The
// newest are kept in memory, and older ones are found by bisecting the topic, so a start reads little of it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/clients/rdkafka/topic_reader.hpp"
#include "pipeline/sinks/kafka/producer.hpp"

namespace redoflow::kafka {

// For a transaction's changes, or for one piece of them where it was cut between inputs.
struct receipt {
  std::uint64_t commit_scn = 0;
  xid transaction = 0;
  std::uint64_t changes = 0;
  std::uint64_t digest = 0;  // Of all their prints, in order.
  std::uint64_t first_print = 0;
  std::uint64_t last_print = 0;
  std::uint64_t last_scn = 0;
  std::uint32_t last_seq = 0;

  void add(const change_position& change);
  bool operator==(const receipt&) const = default;
};

// Every call throws run_failure.
class position_log {
 public:
  // The producer has fenced off all others, so the topic stands still.
  position_log(const settings& chosen, producer& output, const std::string& topic_name);

  const std::string& name() const { return reader_.name(); }
  std::uint64_t highest_scn() const { return recent_.highest(); }
  const receipt* newest() const { return recent_.entries.empty() ? nullptr : &recent_.entries.back().kept; }
  // Whether a receipt for this SCN would be near the end, where find() looks for one that came late.
  bool is_recent(std::uint64_t commit_scn) const { return commit_scn > recent_.highest_before; }
  // Oldest first.
  std::vector<receipt> find(std::uint64_t commit_scn, xid transaction);

  void add(const receipt& made);
  // Call before each commit.
  void flush();

 private:
  // Adjacent receipts. Commits may come slightly out of order, so each has the highest SCN up to it.
  struct stretch {
    struct entry {
      receipt kept;
      std::uint64_t highest;
    };
    std::uint64_t highest_before = 0;
    std::deque<entry> entries;

    std::uint64_t highest() const { return entries.empty() ? highest_before : entries.back().highest; }
    void add(const receipt& next, std::size_t size_max);
    std::vector<receipt> find(std::uint64_t commit_scn, xid transaction) const;
  };
  // One message.
  struct page {
    std::uint64_t highest_before = 0;
    std::vector<receipt> receipts;
  };

  std::optional<page> next_page();
  bool read_into(stretch& receipts, std::size_t size_max);
  void seek_before(std::uint64_t commit_scn);

  producer& producer_;
  topic_reader reader_;
  stretch recent_;
  stretch older_;  // Ends where the reader stands.
  page unsent_;
};

}  // namespace redoflow::kafka
