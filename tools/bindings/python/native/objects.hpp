// Makes the package's Python objects from the pipeline's events.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "redoflow/pipeline.hpp"
#include "tools/bindings/python/arrow/batch_builder.hpp"
#include "tools/bindings/python/record_words.hpp"

namespace redoflow::python {

namespace nb = nanobind;

// For a message, which may hold a file's name in any bytes.
nb::object message_object(std::string_view text);

class object_maker {
 public:
  object_maker();

  // A warning is a str, and rejected rows are bytes.
  nb::object make(const stream_event& event);
  nb::object make_table(const table_name& name, const table* definition) const;

 private:
  struct table_names {
    std::uint64_t serial = 0;
    nb::object pdb;
    nb::object schema;
    nb::object table;
    std::vector<nb::object> columns;
  };

  const table_names& names_of(const relation& source);
  nb::object make_change(const change_event& change);
  nb::object make_ddl(const ddl_event& ddl);
  nb::object make_marker(const char* op, const redo_position& at);
  nb::dict make_image(const record& row, std::span<const field> fields, const table_names& names) const;
  nb::object make_value(const record& row, const field& value) const;
  nb::object make_time(std::string_view text);

  nb::object change_, ddl_, schema_, marker_, table_, column_, timestamp_, interval_, decimal_;  // Classes.
  std::array<nb::object, operation_names.size()> operations_;
  std::vector<table_names> tables_;  // By relation::slot.
  // Many changes in a row have the same second.
  std::string last_time_text_;
  nb::object last_time_ = nb::none();
};

// Arrow's PyCapsule interface: https://arrow.apache.org/docs/format/CDataInterface/PyCapsuleInterface.html
nb::capsule schema_capsule(const columnar::batch& source);
nb::capsule array_capsule(const columnar::batch& source);

// `layout()` gives a batch with the stream's type, and `take()` the next one or None. The stream's reader
// calls them when it wants, from any thread, and gets their exceptions as errors.
nb::capsule stream_capsule(nb::callable layout, nb::callable take);

}  // namespace redoflow::python
