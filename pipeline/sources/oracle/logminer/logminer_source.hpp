// A running Oracle as the pipeline's source.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "pipeline/model/live_progress.hpp"
#include "pipeline/model/options.hpp"
#include "pipeline/model/source.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"

namespace redoflow::capture {

// The capture thread calls both.
struct source_listeners {
  std::function<void(const std::string&)> warn;
  std::function<void(const progress&)> report;
};

// `stored_position` is the state's, or empty. The settings and the options must outlive the source.
std::unique_ptr<block_source> open_logminer(const settings& chosen, const run_options& options,
                                            const std::string& stored_position, source_listeners listeners,
                                            const stop_signal& stop);

}  // namespace redoflow::capture
