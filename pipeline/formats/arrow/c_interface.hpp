// Arrow's C data and stream interfaces, whose structures are a frozen ABI that each producer declares itself:
// https://arrow.apache.org/docs/format/CDataInterface.html
#pragma once

#include <cstdint>
#include <memory>

#include "pipeline/formats/arrow/array.hpp"

namespace redoflow::columnar {

struct c_schema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  c_schema** children;
  c_schema* dictionary;
  void (*release)(c_schema*);
  void* private_data;
};

struct c_array {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  c_array** children;
  c_array* dictionary;
  void (*release)(c_array*);
  void* private_data;
};

struct c_stream {
  int (*get_schema)(c_stream*, c_schema* out);
  int (*get_next)(c_stream*, c_array* out);
  const char* (*get_last_error)(c_stream*);
  void (*release)(c_stream*);
  void* private_data;
};

// A schema is a copy, and an array shares the buffers. Any thread may release either, and any child alone.
c_schema export_schema(const array& source);
c_array export_array(std::shared_ptr<const array> source);

}  // namespace redoflow::columnar
