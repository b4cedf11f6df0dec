// Arrow's PyCapsule interface: https://arrow.apache.org/docs/format/CDataInterface/PyCapsuleInterface.html
#pragma once

#include <nanobind/nanobind.h>

#include "tools/bindings/python/arrow/batch_builder.hpp"

namespace redoflow::python {

nanobind::capsule schema_capsule(const arrow::batch& source);
nanobind::capsule array_capsule(const arrow::batch& source);

// `layout()` gives a batch with the stream's type, and `take()` the next one or None. The stream's reader
// calls them when it wants, from any thread, and gets their exceptions as errors.
nanobind::capsule stream_capsule(nanobind::callable layout, nanobind::callable take);

}  // namespace redoflow::python
