// The module's entry points: a running Oracle as a source, and the test of whether it can be one.
#pragma once

#include <memory>

#include "pipeline/model/connector.hpp"
#include "pipeline/model/options.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"

namespace redoflow::capture {

// Logs in, to learn how the database spells its values. Throws run_failure and stop_signal::stopped.
std::unique_ptr<source> open_logminer(settings chosen, const source_context& context);

using printer = std::function<void(std::string_view)>;

// `redoflow check`. True when capture can run. Throws run_failure.
bool check_database(const settings& chosen, const run_options& options, const printer& print);

}  // namespace redoflow::capture
