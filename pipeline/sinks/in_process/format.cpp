#include "pipeline/sinks/in_process/format.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "pipeline/formats/record_format.hpp"
#include "pipeline/sinks/in_process/entries.hpp"

namespace redoflow::packed {
namespace {

redo_position position_of(const origin& from) {
  return {from.source.has_scn ? std::optional(from.source.scn) : std::nullopt, from.commit_scn(),
          from.transaction_id(), from.source.text(row_text::time), from.user()};
}

class format final : public record_format {
 public:
  format(const selection& wanted, bool unavailable_as_text, bool include_sql)
      : wanted_(wanted), unavailable_as_text_(unavailable_as_text), include_sql_(include_sql) {}

  void write_change(const origin& from, const record& change, std::string_view row_id,
                    byte_buffer& out) override {
    if (&out != last_output_ || out.size() != last_end_) ++batch_;
    const slot_state& slot = introduce(change, from.source.text(row_text::schema), out);
    const auto count = [](auto items) { return static_cast<std::uint32_t>(items.size()); };
    packer put(out);
    put(entry::change,
        change_head{change.table->slot, from.commit != nullptr ? std::optional(from.seq) : std::nullopt,
                    count(change.before), count(change.after), count(change.changed), change.op,
                    from.source.is_undo, from.source.is_snapshot(), change.repaired, change.lost_time_of_day},
        position_of(from), row_id, include_sql_ ? from.source.sql() : std::string_view());
    put.bytes(change.changed.data(), change.changed.size_bytes());

    write_fields(change.before, slot, out);
    // An update's `after` begins as a copy of `before`, so only what differs is sent.
    const std::size_t shared = change.op == operation::update ? change.before.size() : 0;
    for (const std::uint16_t index : change.changed) {
      if (index < shared) write_fields(change.after.subspan(index, 1), slot, out);
    }
    write_fields(change.after.subspan(shared), slot, out);
    last_output_ = &out;
    last_end_ = out.size();
  }

  void write_ddl(const origin& from, const ddl_outcome& ddl, const table* after, byte_buffer& out) override {
    packer put(out);
    put(entry::ddl, ddl_head{ddl.kind, ddl.rows_affected, ddl.not_followed.empty(), after != nullptr},
        position_of(from), ddl.table, ddl.old_table, from.source.sql());
    if (after != nullptr) put(visible_part(ddl.table, *after));
  }

  void write_schema(const table_name& name, const table& definition, byte_buffer& out) override {
    packer{out}(entry::schema, name, visible_part(name, definition));
  }

  void write_marker(std::string_view op, const commit_facts& commit, byte_buffer& out) override {
    packer{out}(op == "begin" ? entry::begin : entry::commit,
                redo_position{commit.scn, commit.scn, commit.id, commit.time, commit.user});
  }

 private:
  static constexpr std::uint16_t no_place = std::numeric_limits<std::uint16_t>::max();

  // What the reader has been told of a relation.
  struct slot_state {
    std::uint64_t serial = 0;
    std::uint64_t batch = 0;
    std::string owner;
    std::vector<std::uint16_t> places;  // By the relation's column: its number in the stream.
    std::size_t defined = 0;
    std::size_t placed = 0;
  };

  table visible_part(const table_name& name, table definition) const {
    std::erase_if(definition.columns, [&](const column& each) { return !is_listed(each, name, wanted_); });
    return definition;
  }

  slot_state place_defined_columns(const relation& parsed) const {
    slot_state slot = {.serial = parsed.serial};
    if (!parsed.definition) return slot;
    const table visible = visible_part(parsed.name, *parsed.definition);
    slot.defined = std::min<std::size_t>(visible.columns.size(), defined_max);
    std::unordered_map<std::string_view, std::uint16_t> places;
    for (std::size_t i = 0; i < slot.defined; ++i) places.emplace(visible.columns[i].name, i);
    for (const column& each : parsed.columns) {
      const auto found = places.find(each.name);
      slot.places.push_back(found == places.end() ? no_place : found->second);
    }
    return slot;
  }

  // Names the change's table and columns, where this batch has not yet.
  const slot_state& introduce(const record& change, std::string_view seg_owner, byte_buffer& out) {
    const relation& parsed = *change.table;
    if (parsed.slot >= slots_.size()) slots_.resize(parsed.slot + 1);
    slot_state& slot = slots_[parsed.slot];
    if (slot.serial != parsed.serial) slot = place_defined_columns(parsed);
    const std::string_view owner = parsed.name.schema.empty() ? seg_owner : std::string_view();
    packer put(out);
    if (slot.batch != batch_ || slot.owner != owner) {
      slot.batch = batch_;
      slot.owner = owner;
      slot.placed = slot.defined;
      for (std::uint16_t& place : slot.places) place = place < slot.defined ? place : no_place;
      const auto revision = parsed.definition ? std::optional(parsed.definition->revision) : std::nullopt;
      put(entry::table, table_head{parsed.slot, revision}, parsed.name, owner);
    }
    slot.places.resize(parsed.columns.size(), no_place);
    for (const std::span<const field> image : {change.before, change.after}) {
      for (const field& value : image) {
        if (slot.places[value.column] != no_place) continue;
        slot.places[value.column] = slot.placed++;
        put(entry::column, parsed.slot, change.column_of(value));
      }
    }
    return slot;
  }

  void write_fields(std::span<const field> fields, const slot_state& slot, byte_buffer& out) const {
    constexpr std::size_t short_size = 64;
    for (const field& value : fields) {
      field_head head = {value.kind == value_kind::null ? 0 : value.size, slot.places[value.column],
                         value.kind};
      // A LOB that is known only in part has no text to keep.
      if (head.kind == value_kind::unavailable && unavailable_as_text_ && head.size != 0)
        head.kind = value_kind::text;
      char* const text = out.room(sizeof head + short_size + head.size) + sizeof head;
      std::memcpy(text - sizeof head, &head, sizeof head);
      if (value.short_and_plain) {
        std::memcpy(text, value.data, short_size);
      } else {
        std::copy_n(value.data, head.size, text);
      }
      out.keep(text + head.size);
    }
  }

  const selection& wanted_;
  bool unavailable_as_text_;
  bool include_sql_;
  std::vector<slot_state> slots_;  // By relation::slot.
  // A change that does not follow the last one directly opens another batch.
  const byte_buffer* last_output_ = nullptr;
  std::size_t last_end_ = 0;
  std::uint64_t batch_ = 0;
};

}  // namespace

void choose_format(format_options& options) {
  options.events = true;
  options.make_own = [as_text = options.unavailable == unavailable_policy::text,
                      include_sql = options.include_sql](const selection& wanted) {
    return std::make_unique<format>(wanted, as_text, include_sql);
  };
}

}  // namespace redoflow::packed
