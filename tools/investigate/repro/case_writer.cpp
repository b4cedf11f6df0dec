#include "tools/investigate/repro/case_writer.hpp"

#include <algorithm>

#include "grammar/scan/characters.hpp"
#include "parser/table_plan.hpp"
#include "pipeline/formats/record_format.hpp"

namespace redoflow::repro {

case_writer::case_writer(const run_options& options, const dictionary& tables, masking masks,
                         byte_output& dump)
    : kernel_(*options.scanning.kernel),
      tables_(tables),
      masks_(masks),
      dump_(dump),
      made_up_(options.parsing, masks == masking::values_and_names),
      sql_(options.parsing, made_up_) {}

void case_writer::add(const row& source) {
  const table* definition = use_table_of(source);
  json_text json(lines_, kernel_);
  write_raw_row({masks_ == masking::nothing ? source : masked(source, definition), nullptr, 0}, {}, json);
  if (lines_.size() < (256 << 10)) return;
  dump_.write(lines_.view());
  lines_.clear();
}

// In masked SQL, only the table's names and the row's own names count as names.
void case_writer::declare_names(const table& definition) {
  for (const std::string& name :
       {definition.name.pdb, definition.name.schema, definition.name.name, definition.key_constraint})
    made_up_.name(name);
  for (const column& each : definition.columns) made_up_.name(each.name);
}

const table* case_writer::use_table(table_name name) {
  const std::optional<std::uint64_t> object_id = object_id_in(name.name);
  const table* found = find_definition(tables_, name).get();
  if (found == nullptr) return nullptr;
  if (!used_.contains(found)) declare_names(*found);
  std::set<std::uint64_t>& object_ids = used_[found];
  if (object_id) object_ids.insert(*object_id);
  return found;
}

// Where the statement and the row name different tables, the parser uses the statement's.
const table* case_writer::use_table_of(const row& source) {
  const std::string pdb(source.text(row_text::pdb));
  const std::string_view schema = source.text(row_text::schema);
  const std::string_view name = source.text(row_text::table);
  if (source.kind == row_kind::ddl) {
    dictionary afterwards = tables_;
    const ddl_outcome ddl = apply_ddl(afterwards, source.sql(), {pdb, schema, name});
    return use_table({pdb, ddl.table.schema, ddl.old_table.empty() ? ddl.table.name : ddl.old_table});
  }
  const auto stated = is_change(source.kind) ? grammar::peek_table(source.sql()) : std::nullopt;
  return use_table(
      {pdb, std::string(stated ? stated->schema : schema), std::string(stated ? stated->name : name)});
}

// Only the columns that bear on a replay are taken over. The others, such as INFO, may hold anything.
const row& case_writer::masked(const row& source, const table* definition) {
  std::array<std::string, row_text_count> kept;
  const auto text = [&](row_text which) -> std::string& { return kept[static_cast<std::size_t>(which)]; };
  for (const row_text which : {row_text::schema, row_text::table, row_text::pdb})
    text(which) = made_up_.name(source.text(which));
  for (const row_text which : {row_text::time, row_text::commit_time})
    text(which) = source.text(which).empty() ? "" : "2000-01-01T00:00:00";
  text(row_text::row_id) = made_up_.row_id(source.row_id());
  const std::string_view user = source.text(row_text::user);
  text(row_text::user) = user == "UNKNOWN" ? std::string(user) : made_up_.text(user);
  if (masks_ == masking::values && user != "UNKNOWN") {
    users_.emplace(user);
    schemas_.emplace(source.text(row_text::schema));
  }
  const std::string_view status = source.text(row_text::status);
  if (status.size() <= 4 && std::all_of(status.begin(), status.end(), scan::is_digit))
    text(row_text::status) = status;

  row_texts texts;
  std::copy(kept.begin(), kept.end(), texts.views.begin());
  const std::string sql = sql_.mask(source, definition);
  row_.clear();
  sql.copy(builder_.sql_room(row_, sql.size()), sql.size());
  builder_.add_piece(row_, source, texts);
  builder_.seal(row_);
  return *reinterpret_cast<const row*>(row_.data());
}

std::string case_writer::user_in_sight() const {
  const auto is_schema = [&](const std::string& user) { return !user.empty() && schemas_.contains(user); };
  const auto found = std::find_if(users_.begin(), users_.end(), is_schema);
  return found == users_.end() ? "" : *found;
}

std::string case_writer::finish() {
  dump_.write(lines_.view());
  lines_.clear();
  json_text json(lines_, kernel_);
  for (const std::shared_ptr<const table>& each : tables_.definitions()) {
    if (const auto used = used_.find(each.get()); used != used_.end())
      write_definition(*each, used->second, json);
  }
  return std::string(lines_.view());
}

// With no COLUMN_ID the columns keep their order, and no stored position is derived from it.
void case_writer::write_definition(const table& definition, const std::set<std::uint64_t>& object_ids,
                                   json_text& json) {
  const auto write_column = [&](const column& each, std::uint64_t object_id) {
    json.string(R"({"TABLE_NAME":)", made_up_.name(definition.name.name));
    json.known_string(R"(,"OWNER":)", made_up_.name(definition.name.schema));
    json.known_string(R"(,"CON_NAME":)", made_up_.name(definition.name.pdb));
    json.string(R"(,"COLUMN_NAME":)", made_up_.name(each.name));
    json.string(R"(,"DATA_TYPE":)", each.type_name.empty()              ? "UNKNOWN"
                                    : each.type == column_type::unknown ? made_up_.name(each.type_name)
                                                                        : each.type_name);
    if (each.precision) json.number(R"(,"DATA_PRECISION":)", *each.precision);
    if (each.scale) json.number(R"(,"DATA_SCALE":)", *each.scale);
    if (each.is_short_string) json.raw(R"(,"DATA_LENGTH":4000)");
    if (each.nullable) json.string(R"(,"NULLABLE":)", *each.nullable ? "Y" : "N");
    if (each.is_virtual) json.raw(R"(,"VIRTUAL_COLUMN":"YES")");
    if (definition.positions_trusted && each.stored_position > 0)
      json.number(R"(,"SEGMENT_COLUMN_ID":)", each.stored_position);
    const auto in_key = std::find(definition.key.begin(), definition.key.end(), each.name);
    if (in_key != definition.key.end())
      json.number(R"(,"KEY_POSITION":)", in_key - definition.key.begin() + 1);
    if (in_key != definition.key.end())
      json.known_string(R"(,"KEY_NAME":)", made_up_.name(definition.key_constraint));
    if (object_id != 0) json.number(R"(,"OBJECT_ID":)", object_id);
    json.raw("}\n");
  };
  for (const column& each : definition.columns) write_column(each, 0);
  for (const std::uint64_t id : object_ids) {
    if (!definition.columns.empty()) write_column(definition.columns.front(), id);
  }
}

}  // namespace redoflow::repro
