// The packed stream's bytes, which never leave the process that wrote them.
//
//   schema        name, definition
//   table         table_head, name, SEG_OWNER    gives a slot its meaning
//   column        slot, column                   the slot's next column after those of its definition
//   change        change_head, position, row id, SQL, changed indexes, `before`, the new values of `after`
//   ddl           ddl_head, position, name, old table, SQL, definition
//   begin, commit position
//
// Threads write batches in any order, so each batch names the tables and undefined columns that it uses. A
// definition is sent only once, by the serial stage. A text is its size and its bytes; nothing is aligned.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "parser/ddl/ddl.hpp"
#include "pipeline/base/byte_buffer.hpp"
#include "redoflow/pipeline.hpp"

namespace redoflow::packed {

enum class entry : std::uint8_t { schema, table, column, change, ddl, begin, commit };

// A column's number has 16 bits. Those of a larger definition's rest are given as they are met.
inline constexpr std::size_t defined_max = 16384;

struct table_head {
  std::uint32_t slot;
  std::optional<std::uint64_t> revision;  // Of the definition, if there is one.
};

struct change_head {
  std::uint32_t slot;
  std::optional<std::uint32_t> seq;
  std::uint32_t before_count;
  std::uint32_t after_count;
  std::uint32_t changed_count;
  operation op;
  bool rollback;
  bool snapshot;
  bool repaired;
  bool lost_time_of_day;
};

// Its text follows.
struct field_head {
  std::uint32_t size;
  std::uint16_t column;
  value_kind kind;
};

struct ddl_head {
  ddl_kind kind;
  bool rows_affected;
  bool followed;
  bool has_definition;
};

// The one list of each structure's parts, for both directions.
template <typename Stream, typename Whole>
void transfer(Stream& parts, Whole& it) {
  using type = std::remove_const_t<Whole>;
  if constexpr (std::is_same_v<type, redo_position>) {
    parts(it.scn, it.commit_scn, it.xid, it.time, it.user);
  } else if constexpr (std::is_same_v<type, table_name>) {
    parts(it.pdb, it.schema, it.name);
  } else if constexpr (std::is_same_v<type, column>) {
    parts(it.name, it.type_name, it.type, it.precision, it.scale, it.nullable, it.stored_position,
          it.is_virtual, it.unused, it.not_null_by_key, it.not_null_constraint);
  } else if constexpr (std::is_same_v<type, table>) {
    parts(it.name, it.columns, it.key, it.key_constraint, it.object_ids, it.positions_trusted, it.revision,
          it.disabled_key);
  } else {
    static_assert(std::is_trivially_copyable_v<type>);
    parts.bytes(&it, sizeof it);
  }
}

class packer {
 public:
  explicit packer(byte_buffer& out) : out_(out) {}

  template <typename... Parts>
  void operator()(const Parts&... parts) {
    (put(parts), ...);
  }

  void bytes(const void* from, std::size_t size) { out_.append({static_cast<const char*>(from), size}); }

 private:
  template <typename Whole>
  void put(const Whole& whole) {
    transfer(*this, whole);
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const Item& each : items) put(each);
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(std::string_view text) {
    put(static_cast<std::uint32_t>(text.size()));
    out_.append(text);
  }

  byte_buffer& out_;
};

class unpacker {
 public:
  explicit unpacker(std::string_view bytes = {}) : rest_(bytes) {}

  template <typename... Parts>
  void operator()(Parts&... parts) {
    (get(parts), ...);
  }

  template <typename Whole>
  Whole take() {
    Whole whole = {};
    get(whole);
    return whole;
  }

  const char* skip(std::size_t size) {
    const char* start = rest_.data();
    rest_.remove_prefix(size);
    return start;
  }
  void bytes(void* to, std::size_t size) { std::memcpy(to, skip(size), size); }
  bool empty() const { return rest_.empty(); }

 private:
  template <typename Whole>
  void get(Whole& whole) {
    transfer(*this, whole);
  }
  template <typename Item>
  void get(std::vector<Item>& items) {
    items.resize(take<std::size_t>());
    for (Item& each : items) get(each);
  }
  void get(std::string& text) { text = take<std::string_view>(); }
  void get(std::string_view& text) {
    const auto size = take<std::uint32_t>();
    text = {skip(size), size};
  }

  std::string_view rest_;
};

}  // namespace redoflow::packed
