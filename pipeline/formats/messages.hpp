// A format's output as separate keyed messages, for a sink such as a broker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "pipeline/base/byte_buffer.hpp"

namespace redoflow {

struct extent {
  std::size_t offset = 0;
  std::size_t size = 0;

  std::string_view in(const byte_buffer& bytes) const { return bytes.view().substr(offset, size); }
};

// The line that stands in `out` from `start` on, without its line feed.
inline extent last_line(const byte_buffer& out, std::size_t start) { return {start, out.size() - start - 1}; }

enum class message_role : std::uint8_t {
  event,      // A schema, DDL, or a marker, which has no table.
  change,     // Its row exists afterwards, under its key.
  removal,    // A delete.
  tombstone,  // Has no value. Says that no row has its key any more.
};

struct message {
  message_role role = message_role::event;
  extent value;  // In the buffer that the format wrote to. The others are in message_list::texts.
  extent schema;
  extent table;
  extent key;        // Empty when the table has none, or the change lacks a part of it.
  extent other_key;  // Where an update changes the key: the old one, or in a removal the new one.
};

struct message_list {
  std::vector<message> items;  // In the order in which to send them.
  byte_buffer texts;

  extent keep(std::string_view text) {
    texts.append(text);
    return {texts.size() - text.size(), text.size()};
  }
  void add(message_role role, extent value, std::string_view schema, std::string_view table,
           std::string_view key = {}, std::string_view other_key = {}) {
    items.push_back({role, value, keep(schema), keep(table), keep(key), keep(other_key)});
  }
  void clear() {
    items.clear();
    texts.clear();
  }
};

}  // namespace redoflow
