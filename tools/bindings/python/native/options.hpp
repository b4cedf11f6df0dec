#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "redoflow/pipeline.hpp"

namespace redoflow::python {

// Takes what redoflow._options.checked() gives, and reads the dictionaries.
stream_options read_options(const nanobind::dict& given, std::vector<std::string>& warnings);

}  // namespace redoflow::python
