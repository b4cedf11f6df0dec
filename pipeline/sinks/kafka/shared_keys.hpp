// Keeps a tombstone off a key that is in use, or else warns of it.
//
// Oracle checks a key only at a statement's end, so in `set id = id + 1` a row may land on a key whose own
// row has yet to leave. ROWIDs tell that from one row that moves twice. A tombstone can then be left out, but
// not a record that says "deleted".
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>

#include "pipeline/base/file_system.hpp"
#include "pipeline/clients/rdkafka/settings.hpp"
#include "pipeline/sinks/kafka/message_encoder.hpp"

namespace redoflow::kafka {

class shared_keys {
 public:
  explicit shared_keys(const settings& chosen) : settings_(chosen) {}

  // For each message that has a key_move.
  bool may_send(const key_move& move, const outgoing& message) {
    if (move.step != key_step::arrives && arrivals_.empty()) return true;
    const std::uint64_t place = checksum_of(message.key, checksum_of(message.topic));
    if (move.step == key_step::arrives) {
      if (arrivals_.size() >= arrivals_max) make_room(move, message.topic);
      arrivals_[place] = move;
      return true;
    }

    const auto found = arrivals_.extract(place);
    if (!found || found.mapped().transaction != move.transaction) return true;
    const std::uint64_t arrived = found.mapped().row;
    if (arrived == 0 || move.row == 0 || move.transaction == 0) {
      warn(
          message.topic,
          "a row moved onto a key that was then left, and with no ROW_ID or XID it may be another that left");
    } else if (arrived != move.row && move.step == key_step::is_deleted) {
      warn(message.topic, "a row moved onto a key that another then left with a delete record");
    } else {
      return arrived == move.row;
    }
    return true;
  }

  void forget() { arrivals_.clear(); }

 private:
  static constexpr std::size_t arrivals_max = 200'000;

  void make_room(const key_move& next, std::string_view topic) {
    std::erase_if(arrivals_, [&](const auto& each) { return each.second.transaction != next.transaction; });
    if (arrivals_.size() < arrivals_max / 2) return;
    arrivals_.clear();
    warn(topic, "a transaction changes too many keys to see whether a row moves onto another's");
  }

  void warn(std::string_view topic, std::string_view cause) {
    if (!warned_topics_.emplace(topic).second) return;
    settings_.log.warn(fmt::format(
        "Kafka: {} may have a tombstone on a key that is in use: {}. No record is missing, but compaction or "
        "a sink that goes by key would lose that row. Cure: update such rows once more in the source.",
        topic, cause));
  }

  const settings& settings_;
  std::unordered_map<std::uint64_t, key_move> arrivals_;  // By a checksum of topic and key.
  std::set<std::string, std::less<>> warned_topics_;
};

}  // namespace redoflow::kafka
