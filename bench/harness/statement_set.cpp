#include "bench/harness/statement_set.hpp"

#include "bench/harness/interruption.hpp"
#include "bench/workload/dump.hpp"

namespace redoflow::harness {
namespace {

json true_value(const workload::value& item, bool typed) {
  if (item.kind == workload::value_kind::null) return {};
  if (!typed) return item.plain;
  return item.kind == workload::value_kind::number ? json(json::type::number, item.typed) : json(item.typed);
}

// Both lists are in the table's order. The set list is laid over the where clause.
json true_image(const workload::table& target, const std::vector<workload::value>& where,
                const std::vector<workload::value>& set, bool typed) {
  json image = json::object();
  for (auto old = where.begin(), fresh = set.begin(); old != where.end() || fresh != set.end();) {
    const bool is_set = fresh != set.end() && (old == where.end() || fresh->column <= old->column);
    const workload::value& item = is_set ? *fresh++ : *old;
    if (old != where.end() && old->column == item.column) ++old;
    image.add(target.columns[item.column].name, true_value(item, typed));
  }
  return image;
}

json true_answer(const workload::statement& change, bool typed) {
  using enum workload::operation;
  json answer = json::object();
  answer.add("op", change.op == insert ? "insert" : change.op == update ? "update" : "delete");
  if (change.op != insert) answer.add("before", true_image(*change.target, change.old_values, {}, typed));
  if (change.op != remove) {
    answer.add("after", true_image(*change.target, change.old_values, change.new_values, typed));
  }
  return answer;
}

}  // namespace

statement_set::statement_set(const scratch_folder& folder, const std::string& prefix)
    : statements_path(folder.file(prefix + "-statements.jsonl")),
      dump_path(folder.file(prefix + "-dump.jsonl")),
      dictionary_path(folder.file(prefix + "-dictionary.jsonl")),
      plain_path(folder.file("plain.jsonl")),
      typed_path(folder.file("typed.jsonl")) {}

double statement_set::bytes_in(std::size_t first, std::size_t count, std::uint64_t done) const {
  const std::uint64_t end = first + done % count;
  const std::uint64_t rounds = done / count + end / count;
  return static_cast<double>(rounds) * offsets[count] + offsets[end % count] - offsets[first];
}

set_writer::set_writer(statement_set& set)
    : set_(set),
      statements_(set.statements_path),
      dictionary_(set.dictionary_path),
      plain_(set.plain_path),
      typed_(set.typed_path) {
  set_.offsets = {0};
}

void set_writer::add_column(std::string_view schema, std::string_view table, std::string_view name,
                            std::string_view data_type, std::optional<int> precision,
                            std::optional<int> scale) {
  dictionary_.write(json::object()
                        .add("OWNER", schema)
                        .add("TABLE_NAME", table)
                        .add("COLUMN_NAME", name)
                        .add("DATA_TYPE", data_type)
                        .add("DATA_PRECISION", precision ? json(*precision) : json())
                        .add("DATA_SCALE", scale ? json(*scale) : json()));
}

void set_writer::add_statement(std::string_view schema, std::string_view table, std::string_view sql,
                               const json& plain, const json& typed) {
  stop_if_interrupted();
  statements_.write(json::object().add("SEG_OWNER", schema).add("TABLE_NAME", table).add("SQL_REDO", sql));
  plain_.write(plain);
  typed_.write(typed);
  set_.offsets.push_back(set_.offsets.back() + sql.size());
}

void set_writer::close() {
  for (lines_writer* file : {&statements_, &dictionary_, &plain_, &typed_}) file->close();
}

void generate_set(const workload::spec& spec, std::uint64_t dump_bytes, statement_set& set) {
  set_writer writer(set);
  for (const workload::table& owner : workload::make_tables(spec)) {
    for (const workload::column& each : owner.columns) {
      writer.add_column(owner.schema, owner.name, each.name, each.data_type, each.precision, each.scale);
    }
  }
  const auto keep = [&](const workload::statement& change) {
    writer.add_statement(change.target->schema, change.target->name, change.sql, true_answer(change, false),
                         true_answer(change, true));
  };
  lines_writer dump(set.dump_path);
  workload::write_dump(spec,
                       {.format = workload::dump_format::jsonl, .bytes = dump_bytes, .on_statement = keep},
                       dump.stream());
  dump.close();
  writer.close();
}

}  // namespace redoflow::harness
