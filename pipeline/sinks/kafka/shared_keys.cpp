#include "pipeline/sinks/kafka/shared_keys.hpp"

#include <fmt/format.h>

#include "pipeline/base/file_system.hpp"

namespace redoflow::kafka {

constexpr std::size_t arrivals_max = 200'000;

bool shared_keys::may_send(const key_move& move, const outgoing& message) {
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
    warn(message.topic,
         "a row moved onto a key that was then left, and with no ROW_ID or XID it may be another that left");
  } else if (arrived != move.row && move.step == key_step::is_deleted) {
    warn(message.topic, "a row moved onto a key that another then left with a delete record");
  } else {
    return arrived == move.row;
  }
  return true;
}

void shared_keys::make_room(const key_move& next, std::string_view topic) {
  std::erase_if(arrivals_, [&](const auto& each) { return each.second.transaction != next.transaction; });
  if (arrivals_.size() < arrivals_max / 2) return;
  arrivals_.clear();
  warn(topic, "a transaction changes too many keys to see whether a row moves onto another's");
}

void shared_keys::warn(std::string_view topic, std::string_view cause) {
  if (!warned_topics_.emplace(topic).second) return;
  settings_.log.warn(fmt::format(
      "Kafka: {} may have a tombstone on a key that is in use: {}. No record is missing, but compaction or a "
      "sink that goes by key would lose that row. Cure: update such rows once more in the source.",
      topic, cause));
}

}  // namespace redoflow::kafka
