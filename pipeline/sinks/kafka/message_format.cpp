#include "pipeline/sinks/kafka/message_format.hpp"

#include <algorithm>
#include <unordered_map>

#include "parser/lob/held_change.hpp"
#include "parser/table_plan.hpp"
#include "pipeline/base/file_system.hpp"
#include "pipeline/clients/rdkafka/topic_names.hpp"
#include "pipeline/formats/framing_format.hpp"
#include "pipeline/formats/json/raw_format.hpp"
#include "pipeline/sinks/kafka/frames.hpp"

namespace redoflow::kafka {
namespace {

change_position position_of(const origin& from) {
  const row& source = from.source;
  const std::uint64_t print = checksum_of(source.row_id(), checksum_of(source.sql(), source.scn));
  // A DDL that no row commits stands at its own SCN.
  return {from.commit_scn().value_or(source.scn), from.transaction_id().value_or(0), source.scn, print,
          from.seq};
}

// The piece of a large value may name no table.
const row& naming_row(std::span<const origin> run) {
  const auto found = std::find_if(
      run.begin(), run.end(), [](const origin& each) { return !each.source.text(row_text::table).empty(); });
  return (found == run.end() ? run.front() : *found).source;
}

// The parser goes by the statement, where the row says otherwise.
void read_table_name(const row& source, table_name& name) {
  const auto stated = is_change(source.kind) ? grammar::peek_table(source.sql()) : std::nullopt;
  name.pdb = source.text(row_text::pdb);
  name.schema = stated ? stated->schema : source.text(row_text::schema);
  name.name = stated ? stated->name : source.text(row_text::table);
}

std::optional<key_step> step_of(const message& one, const message_list& of_change) {
  if (one.role == message_role::tombstone)
    return of_change.items.front().role == message_role::removal ? key_step::is_deleted : key_step::leaves;
  if (one.role == message_role::change && one.key.size != 0 && one.other_key.size != 0)
    return key_step::arrives;
  return std::nullopt;
}

class message_format final : public framing_format {
 public:
  message_format(const format_options& options, std::unique_ptr<record_format> inner,
                 const scan::kernel& kernel, const std::string& prefix, note_shelf* notes)
      : is_debezium_(options.format == output_format::debezium),
        has_markers_(options.transaction_markers),
        inner_(std::move(inner)),
        kernel_(kernel),
        prefix_(prefix),
        events_topic_(events_topic(prefix)),
        raw_topic_(raw_topic(prefix)),
        notes_(notes) {
    inner_->list_messages_in(&listed_);
  }

  void write_change(const origin& from, const record& change, std::string_view row_id,
                    byte_buffer& out) override {
    inner_->write_change(from, change, row_id, fresh_values());
    const table_name& name = change.table->name;
    const std::string& topic = topic_for(name.pdb, schema_of(from, change), name.name);
    const bool is_keyed = change.table->definition && !change.table->definition->key.empty();
    for (const message& each : listed_.items) {
      outgoing next = {is_keyed && each.key.size == 0 ? routing::lacks_key : routing::by_key, topic,
                       each.key.in(listed_.texts), each.value.in(values_)};
      if (is_debezium_ && each.other_key.size != 0) {
        next.header_name = each.role == message_role::removal ? "__debezium.newkey" : "__debezium.oldkey";
        next.header_value = each.other_key.in(listed_.texts);
      }
      if (const std::optional<key_step> step = step_of(each, listed_)) {
        frame_writer(out).move(
            {*step, from.transaction_id().value_or(0), is_real_row_id(row_id) ? checksum_of(row_id) : 0});
      }
      frame_writer(out).message(next);
    }
    frame_writer(out).position(position_of(from));
  }

  bool has_record_for(ddl_kind kind) const override { return inner_->has_record_for(kind); }

  void write_ddl(const origin& from, const ddl_outcome& ddl, const table* after, byte_buffer& out) override {
    inner_->write_ddl(from, ddl, after, fresh_values());
    frame_events(topic_for(from.source.text(row_text::pdb), ddl.table.schema, ddl.table.name),
                 routing::every_partition, out);
    frame_writer(out).position(position_of(from));
  }

  void write_start(const dictionary& tables, byte_buffer& out) override {
    inner_->write_start(tables, fresh_values());
    frame_events(events_topic_, routing::by_key, out);
  }

  void write_schema(const table_name& name, const table& definition, byte_buffer& out) override {
    inner_->write_schema(name, definition, fresh_values());
    frame_events(topic_for(name.pdb, name.schema, name.name), routing::every_partition, out);
  }

  // The writer puts a `commit` marker after all that the encoder wrote, so the end has to wait for it.
  void write_marker(std::string_view op, const commit_facts& commit, byte_buffer& out) override {
    inner_->write_marker(op, commit, fresh_values());
    frame_events(events_topic_, routing::by_key, out);
    if (op == "commit") frame_writer(out).transaction_end();
  }
  void write_transaction_end(byte_buffer& out) override {
    if (!has_markers_) frame_writer(out).transaction_end();
  }

  // The key is the topic that the records will go to, so all of that topic's rows share a partition.
  void write_raw_run(std::span<const origin> run, const batch& work, byte_buffer& out) override {
    const row& named = naming_row(run);
    header_ = named.kind == row_kind::ddl ? note_ddl(named, work) : note_table(named, work.tables);
    header_ += more_rows_mark;
    change_position place = position_of(run.front());
    place.emitted_rows = 0;
    for (const origin& each : run) {
      json_text json(fresh_values(), kernel_);
      write_raw_row(each, {}, json, true);
      if (&each == &run.back()) header_.pop_back();
      frame_writer(out).message(
          {routing::by_key, raw_topic_, topic_, last_line(values_, 0).in(values_), note_header, header_});
      if (each.source.kind < row_kind::internal) ++place.emitted_rows;
    }
    frame_writer(out).position(place);
  }

 private:
  struct noted_table {
    table_note note;
    std::string id;
  };

  byte_buffer& fresh_values() {
    listed_.clear();
    values_.clear();
    return values_;
  }

  const std::string& topic_for(std::string_view pdb, std::string_view schema, std::string_view table) {
    table_name& last = last_table_;
    if (last_topic_.empty() || last.name != table || last.schema != schema || last.pdb != pdb) {
      last.pdb = pdb;
      last.schema = schema;
      last.name = table;
      name_table_topic(prefix_, pdb, schema, table, last_topic_);
    }
    return last_topic_;
  }

  void frame_events(std::string_view topic, routing route, byte_buffer& out) const {
    for (const message& each : listed_.items)
      frame_writer(out).message({route, topic, {}, each.value.in(values_)});
  }

  // Both name the table in `topic_`, and give the note's id.
  std::string note_ddl(const row& source, const batch& work) {
    const table_name& name = work.ddl->table;
    name_table_topic({}, source.text(row_text::pdb), name.schema, name.name, topic_);
    topic_.erase(0, 1);
    return notes_->put({name, work.ddl_table, work.ddl});
  }
  const std::string& note_table(const row& source, const dictionary& tables) {
    read_table_name(source, name_);
    std::shared_ptr<const table> definition = find_definition(tables, name_);
    name_table_topic({}, name_.pdb, name_.schema.empty() ? source.text(row_text::schema) : name_.schema,
                     name_.name, topic_);
    topic_.erase(0, 1);
    noted_table& known = noted_[topic_];
    if (known.id.empty() || known.note.definition != definition || known.note.name != name_) {
      known.note = {name_, std::move(definition)};
      known.id = notes_->put(known.note);
    }
    return known.id;
  }

  bool is_debezium_;
  bool has_markers_;
  std::unique_ptr<record_format> inner_;
  const scan::kernel& kernel_;
  std::string prefix_;
  std::string events_topic_;
  std::string raw_topic_;
  note_shelf* notes_;

  message_list listed_;
  byte_buffer values_;
  table_name last_table_;
  std::string last_topic_;
  std::string topic_;
  std::string header_;
  table_name name_;
  std::unordered_map<std::string, noted_table> noted_;
};

}  // namespace

void encode_as_messages(run_options& options, const std::string& prefix, note_shelf* notes) {
  options.formatting.make_own = [plain = options.formatting, zone = options.parsing.db_time_zone,
                                 kernel = options.scanning.kernel, prefix, notes](const selection& wanted) {
    return std::make_unique<message_format>(plain, make_format(plain, zone, wanted, *kernel), *kernel, prefix,
                                            notes);
  };
}

}  // namespace redoflow::kafka
