// Keeps a tombstone off a key that is in use, or else warns of it.
//
// Oracle checks a key only at a statement's end, so in `set id = id + 1` a row may land on a key whose own
// row has yet to leave. ROWIDs tell that from one row that moves twice. A tombstone can then be left out, but
// not a record that says "deleted".
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>

#include "pipeline/clients/rdkafka/settings.hpp"
#include "pipeline/sinks/kafka/message_encoder.hpp"

namespace redoflow::kafka {

class shared_keys {
 public:
  explicit shared_keys(const settings& chosen) : settings_(chosen) {}

  // For each message that has a key_move.
  bool may_send(const key_move& move, const outgoing& message);
  void forget() { arrivals_.clear(); }

 private:
  void make_room(const key_move& next, std::string_view topic);
  void warn(std::string_view topic, std::string_view cause);

  const settings& settings_;
  std::unordered_map<std::uint64_t, key_move> arrivals_;  // By a checksum of topic and key.
  std::set<std::string, std::less<>> warned_topics_;
};

}  // namespace redoflow::kafka
