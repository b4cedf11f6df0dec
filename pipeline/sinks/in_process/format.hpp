// Records for a destination in this process: written in the parallel stage, and read by packed::reader.
#pragma once

#include "pipeline/model/format_options.hpp"

namespace redoflow::packed {

// Makes a run write packed entries. Call it last, since it reads `unavailable` and `include_sql`. It turns
// `events` on, because changes refer to their schemas. Markers come only with `transaction_markers`.
void choose_format(format_options& options);

}  // namespace redoflow::packed
