#include "pipeline/sinks/database/history_records.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "pipeline/model/conversions.hpp"
#include "pipeline/sinks/database/journal_reader.hpp"

namespace redoflow::database {

history_records::view history_records::view_when(
    const std::function<bool(const alteration&)>& has_happened) const {
  view columns;
  for (const column_shape& each : table_.columns)
    columns.push_back({json_name(each.source_name), !each.is_dropped});
  for (std::size_t i = table_.alterations.size(); i-- > 0;) {
    const alteration* each = &table_.alterations[i];
    if (has_happened(*each)) continue;
    if (each->what == alteration::kind::renamed) columns[each->column].name = json_name(each->value);
    if (each->what == alteration::kind::made_finer) columns[each->column].is_date = true;
    if (each->what == alteration::kind::dropped || each->adds_column())
      columns[each->column].exists = !each->adds_column();
  }
  return columns;
}

void history_records::look_at(std::int64_t before_scn, std::int64_t after_scn) {
  before_ = view_when([&](const alteration& each) { return each.commit_scn <= before_scn; });
  after_ = view_when([&](const alteration& each) { return each.commit_scn <= after_scn; });
  scn_ = after_scn;
}

void history_records::begin(std::string_view op) {
  const bool is_ddl = op == "truncate" || op == "drop";
  json_.string(is_ddl ? R"({"op":"ddl","kind":)" : R"({"op":)", op);
  json_.known_string(R"(,"pdb":)", table_.source.pdb);
  json_.known_string(R"(,"schema":)", table_.source.schema);
  json_.known_string(R"(,"table":)", table_.source.name);
}

void history_records::write_image(std::string_view key, const view& columns, row values) {
  constexpr std::size_t fraction_size = 10;
  json_.raw(key);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const cell value = values[slot_of(i)];
    if (!columns[i].exists || value.is_absent() || value.is_unknown()) continue;
    json_.raw(columns[i].name);
    json_.raw(":");
    std::string_view text = value.bytes();
    if (columns[i].is_date && text.ends_with(".000000000")) text.remove_suffix(fraction_size);
    value.kind() == cell_kind::text ? json_.string(text) : json_.raw(value.is_null() ? "null" : text);
    json_.raw(",");
  }
  json_.close('}');
}

void history_records::write_names(std::string_view key, const std::function<bool(std::size_t)>& holds) {
  json_.raw(key);
  for (std::size_t i = 0; i < after_.size(); ++i) {
    if (!after_[i].exists || !holds(i)) continue;
    json_.raw(after_[i].name);
    json_.raw(",");
  }
  json_.close(']');
}

void history_records::write_row(std::string_view op, row before, row after) {
  const row described = after.empty() ? before : after;
  begin(op);
  if (op == "snapshot") json_.number(R"(,"scn":)", scn_);
  json_.number(R"(,"commit_scn":)", scn_);
  json_.known_string(R"(,"row_id":)", described[row_id_slot].bytes());
  if (!before.empty()) write_image(R"(,"before":{)", before_, before);
  if (!after.empty()) write_image(R"(,"after":{)", after_, after);
  if (op == "update")
    write_names(R"(,"changed":[)", [&](std::size_t i) {
      return before[slot_of(i)].with_head() != after[slot_of(i)].with_head();
    });
  for (std::size_t i = 0; i < after_.size(); ++i) {
    if (!after_[i].exists || !described[slot_of(i)].is_unknown()) continue;
    write_names(R"(,"unavailable":[)",
                [&](std::size_t each) { return described[slot_of(each)].is_unknown(); });
    break;
  }
  end();
}

// The columns that an update sets have their old values in `_old`, or in an older journal only those of the
// key.
std::vector<cell> history_records::old_image(row change) {
  const std::string_view logged = change[journal::logged].bytes();
  const nlohmann::json old = nlohmann::json::parse(change[journal::old].bytes(), nullptr, false);
  old_cells_.clear();
  put_cell(old_cells_, cell_kind::null);
  for (std::size_t i = 0; i < table_.columns.size(); ++i) {
    const auto given = old.find(std::to_string(i + 1));
    const auto in_key = std::ranges::find(table_.key, i);
    const cell old_key =
        in_key == table_.key.end()
            ? cell()
            : change[journal::values + table_.columns.size() + (in_key - table_.key.begin())];
    if (i < logged.size() && logged[i] == journal::seen) {
      old_cells_ += change[journal::values + i].with_head();
    } else if (given == old.end()) {
      old_cells_ += (old_key.is_null() ? cell(cell_kind::absent) : old_key).with_head();
    } else if (given->is_string()) {
      std::string text;
      std::string room;
      put_cell(text, cell_kind::text, given->get_ref<const std::string&>());
      put_for_records(sql_.read(table_.columns[i].form, cell(text.data()), room), old_cells_);
    } else {
      put_cell(old_cells_, cell_kind::null);
    }
  }
  return cell_rows(1, old_cells_).cells;
}

void history_records::write_change(row change) {
  if (const std::int64_t number = change[journal::change].integer(); number >= viewed_until_) {
    after_ = view_when([&](const alteration& each) { return each.change <= number; });
    for (column_view& each : after_) each.exists = true;
    viewed_until_ = INT64_MAX;
    for (const alteration& each : table_.alterations) {
      if (each.change > number) viewed_until_ = std::min(viewed_until_, each.change);
    }
  }
  const std::string_view op = change[journal::op].bytes();
  const row values = change.subspan(journal::row_id);
  const bool has_values = op != "truncate" && op != "drop";
  begin(op);
  json_.number(R"(,"scn":)", change[journal::scn].integer());
  json_.number(R"(,"commit_scn":)", change[journal::commit_scn].integer());
  json_.string(R"(,"xid":)", change[journal::xid].bytes());
  if (has_values) json_.number(R"(,"seq":)", change[journal::seq].integer());
  json_.known_string(R"(,"row_id":)", change[journal::row_id].bytes());
  json_.known_string(R"(,"time":)", change[journal::time].bytes());
  json_.known_string(R"(,"user":)", change[journal::user].bytes());
  if (op == "update") write_image(R"(,"before":{)", after_, old_image(change));
  if (has_values) write_image(op == "delete" ? R"(,"before":{)" : R"(,"after":{)", after_, values);
  const std::string_view logged = change[journal::logged].bytes();
  const auto has = [&](std::size_t i, std::string_view letters) {
    return i < logged.size() && letters.find(logged[i]) != std::string_view::npos;
  };
  if (op == "update") write_names(R"(,"changed":[)", [&](std::size_t i) { return has(i, "su"); });
  if (logged.find(journal::unavailable) != std::string_view::npos)
    write_names(R"(,"unavailable":[)", [&](std::size_t i) { return has(i, "u"); });
  end();
}

void history_records::end() {
  json_.raw("}\n");
  if (text_.size() > 256 << 10) flush();
}

void history_records::flush() {
  out_.write(text_.view());
  text_.clear();
}

}  // namespace redoflow::database
