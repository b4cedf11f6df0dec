// Wraps the chosen format, so that the parallel stage gives addressed messages as frames, not lines.
#pragma once

#include <memory>
#include <string>

#include "pipeline/clients/rdkafka/table_version.hpp"
#include "pipeline/model/options.hpp"

namespace redoflow::kafka {

// Call once the other options are final. `notes` takes those of raw rows, and may be null for other formats.
void encode_as_messages(run_options& options, const std::string& prefix, note_shelf* notes);

}  // namespace redoflow::kafka
