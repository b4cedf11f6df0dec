// A running Oracle as a source.
#pragma once

#include <memory>

#include "pipeline/model/connector.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"

namespace redoflow::capture {

// Logs in, to learn how the database spells its values. Throws run_failure and stop_signal::stopped.
std::unique_ptr<source> open_logminer(settings chosen, const source_context& context);

}  // namespace redoflow::capture
