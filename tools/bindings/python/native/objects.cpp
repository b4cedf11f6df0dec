#include "tools/bindings/python/native/objects.hpp"

#include <nanobind/stl/optional.h>

namespace redoflow::python {
namespace {

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

nb::object text_object(std::string_view text, const char* errors = nullptr) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), errors));
}

nb::object known_text(std::string_view text) { return text.empty() ? nb::none() : text_object(text); }

nb::object xid_object(const std::optional<std::uint64_t>& id) {
  if (!id) return nb::none();
  const auto digits = xid_digits(*id);
  return text_object({digits.data(), digits.size()});
}

}  // namespace

nb::object message_object(std::string_view text) { return text_object(text, "backslashreplace"); }

object_maker::object_maker() {
  const nb::module_ events = nb::module_::import_("redoflow._events");
  const nb::module_ values = nb::module_::import_("redoflow._values");
  change_ = events.attr("Change");
  ddl_ = events.attr("Ddl");
  schema_ = events.attr("Schema");
  marker_ = events.attr("Marker");
  table_ = events.attr("Table");
  column_ = events.attr("Column");
  timestamp_ = values.attr("Timestamp");
  interval_ = values.attr("Interval");
  decimal_ = nb::module_::import_("decimal").attr("Decimal");
  for (std::size_t i = 0; i < operations_.size(); ++i) operations_[i] = text_object(operation_names[i]);
}

nb::object object_maker::make(const stream_event& event) {
  if (const auto* change = std::get_if<change_event>(&event)) return make_change(*change);
  if (const auto* begin = std::get_if<begin_event>(&event)) return make_marker("begin", begin->at);
  if (const auto* commit = std::get_if<commit_event>(&event)) return make_marker("commit", commit->at);
  if (const auto* ddl = std::get_if<ddl_event>(&event)) return make_ddl(*ddl);
  if (const auto* schema = std::get_if<schema_event>(&event))
    return schema_(make_table(schema->name, schema->definition.get()));
  if (const auto* warning = std::get_if<warning_event>(&event)) return message_object(warning->text);
  const std::string_view lines = std::get<rejects_event>(event).lines;
  return nb::bytes(lines.data(), lines.size());
}

nb::object object_maker::make_table(const table_name& name, const table* definition) const {
  nb::list columns;
  nb::list key;
  if (definition != nullptr) {
    for (const column& each : definition->columns) {
      columns.append(column_(text_object(each.name), known_text(each.type_name), each.precision, each.scale,
                             each.nullable));
    }
    for (const std::string& part : definition->key) key.append(text_object(part));
  }
  return table_(known_text(name.schema), text_object(name.name), nb::tuple(columns), nb::tuple(key),
                known_text(name.pdb));
}

const object_maker::table_names& object_maker::names_of(const relation& source) {
  if (source.slot >= tables_.size()) tables_.resize(source.slot + 1);
  table_names& names = tables_[source.slot];
  if (names.serial != source.serial) {
    names = {source.serial, known_text(source.name.pdb), known_text(source.name.schema),
             text_object(source.name.name)};
  }
  while (names.columns.size() < source.columns.size())
    names.columns.push_back(text_object(source.columns[names.columns.size()].name));
  return names;
}

nb::object object_maker::make_change(const change_event& change) {
  const record& row = change.row;
  const table_names& names = names_of(*row.table);
  const nb::dict before = make_image(row, row.before, names);
  nb::object after;
  nb::list changed;
  if (row.op == operation::update) {
    // The columns that did not change are converted once for both images.
    after = checked(PyDict_Copy(before.ptr()));
    for (const std::uint16_t index : row.changed) {
      const field& value = row.after[index];
      const nb::object& name = names.columns[value.column];
      changed.append(name);
      if (value.kind == value_kind::unavailable) {
        after.attr("pop")(name, nb::none());
      } else {
        after[name] = make_value(row, value);
      }
    }
  } else {
    after = make_image(row, row.after, names);
  }
  nb::list unavailable;
  if (row.has_unavailable) {
    for (const field& value : newest_image(row)) {
      if (value.kind == value_kind::unavailable) unavailable.append(names.columns[value.column]);
    }
  }
  const redo_position& at = change.at;
  return change_(operations_[operation_of(change)], names.schema, names.table, before, after,
                 nb::tuple(changed), nb::tuple(unavailable), known_text(row.row_id), at.scn, at.commit_scn,
                 xid_object(at.xid), change.seq, make_time(at.time), known_text(at.user), names.pdb,
                 change.rollback, row.repaired, known_text(change.sql));
}

nb::dict object_maker::make_image(const record& row, std::span<const field> fields,
                                  const table_names& names) const {
  nb::dict image;
  for (const field& value : fields) {
    if (value.kind == value_kind::unavailable) continue;
    if (PyDict_SetItem(image.ptr(), names.columns[value.column].ptr(), make_value(row, value).ptr()) != 0)
      throw nb::python_error();
  }
  return image;
}

nb::object object_maker::make_value(const record& row, const field& value) const {
  switch (value.kind) {
    case value_kind::null:
    case value_kind::unavailable: return nb::none();
    case value_kind::decimal: return decimal_(text_object(value.text()));
    case value_kind::non_finite:
      if (row.column_of(value).type == column_type::number) return decimal_(text_object(value.text()));
      [[fallthrough]];
    case value_kind::binary_float: return nb::float_(value.as_double());
    case value_kind::boolean: return nb::bool_(value.text() == "true");
    case value_kind::bytes: {
      const std::vector<std::byte> bytes = value.as_bytes();
      return nb::bytes(bytes.data(), bytes.size());
    }
    case value_kind::date:
    case value_kind::timestamp:
    case value_kind::zoned_timestamp: return timestamp_(text_object(value.text()));
    case value_kind::year_month_interval:
    case value_kind::day_second_interval: return interval_(text_object(value.text()));
    case value_kind::text: break;
  }
  return text_object(value.text());
}

nb::object object_maker::make_time(std::string_view text) {
  if (text != last_time_text_) {
    last_time_ = text.empty() ? nb::none() : timestamp_(text_object(text));
    last_time_text_ = text;
  }
  return last_time_;
}

nb::object object_maker::make_ddl(const ddl_event& ddl) {
  const redo_position& at = ddl.at;
  return ddl_(text_object(ddl.kind), known_text(ddl.name.schema), known_text(ddl.name.name),
              text_object(ddl.sql), ddl.definition ? make_table(ddl.name, ddl.definition.get()) : nb::none(),
              known_text(ddl.old_table), ddl.rows_affected, ddl.followed, at.scn, at.commit_scn,
              xid_object(at.xid), make_time(at.time), known_text(at.user), known_text(ddl.name.pdb));
}

nb::object object_maker::make_marker(const char* op, const redo_position& at) {
  return marker_(op, xid_object(at.xid), at.commit_scn, make_time(at.time));
}

}  // namespace redoflow::python
