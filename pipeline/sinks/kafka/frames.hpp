// What the parallel stage hands to a Kafka sink in place of lines. Frames never leave the process.
//
// A change is its messages and then its position, so a `schema` message that the writer puts before it shares
// its fate. A transaction is its changes and then an end.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "pipeline/base/byte_buffer.hpp"
#include "pipeline/model/row.hpp"

namespace redoflow::kafka {

enum class frame_kind : char { message, key_move, position, transaction_end };

enum class routing : std::uint8_t {
  by_key,
  every_partition,
  lacks_key,  // Though its table has one.
};

struct outgoing {
  routing route = routing::by_key;
  std::string_view topic;
  std::string_view key;    // Empty: null.
  std::string_view value;  // Likewise.
  std::string_view header_name;
  std::string_view header_value;

  std::size_t size() const { return key.size() + value.size() + header_name.size() + header_value.size(); }
};

enum class key_step : std::uint8_t {
  arrives,     // Before the record of an update that gives its row a new key.
  leaves,      // Before the tombstone of its old key.
  is_deleted,  // Before a tombstone that follows a delete record.
};

struct key_move {
  key_step step = key_step::arrives;
  xid transaction = 0;    // 0 when not known.
  std::uint64_t row = 0;  // A checksum of the ROWID, or 0.
};

struct change_position {
  std::uint64_t commit_scn = 0;  // 0 when not known.
  xid transaction = 0;
  std::uint64_t scn = 0;
  std::uint64_t print = 0;  // A checksum of its redo.
  std::uint32_t seq = 0;
  std::uint32_t emitted_rows = 1;  // As the ledger counted them.
};

class frame_writer {
 public:
  explicit frame_writer(byte_buffer& out) : out_(out) {}

  void message(const outgoing& next) {
    put(frame_kind::message);
    put(next.route);
    for (const std::string_view text :
         {next.topic, next.key, next.value, next.header_name, next.header_value}) {
      put(text.size());
      out_.append(text);
    }
  }
  void move(const key_move& next) {
    put(frame_kind::key_move);
    put(next);
  }
  void position(const change_position& place) {
    put(frame_kind::position);
    put(place);
  }
  void transaction_end() { put(frame_kind::transaction_end); }

 private:
  template <typename Plain>
  void put(const Plain& value) {
    out_.append({reinterpret_cast<const char*>(&value), sizeof value});
  }

  byte_buffer& out_;
};

// After kind(), call the function that it names, if there is one.
class frame_reader {
 public:
  explicit frame_reader(std::string_view frames) : rest_(frames) {}

  bool at_end() const { return rest_.empty(); }
  const char* place() const { return rest_.data(); }

  frame_kind kind() { return take<frame_kind>(); }
  outgoing message() { return {take<routing>(), text(), text(), text(), text(), text()}; }
  key_move move() { return take<key_move>(); }
  change_position position() { return take<change_position>(); }

 private:
  template <typename Plain>
  Plain take() {
    Plain value;
    std::memcpy(&value, rest_.data(), sizeof value);
    rest_.remove_prefix(sizeof value);
    return value;
  }
  std::string_view text() {
    const auto size = take<std::size_t>();
    const std::string_view found(rest_.data(), size);
    rest_.remove_prefix(size);
    return found;
  }

  std::string_view rest_;
};

}  // namespace redoflow::kafka
