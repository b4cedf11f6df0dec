// Finds a job's source and sink among the connectors. The command line and the libraries both go through it.
#pragma once

#include <memory>
#include <vector>

#include "pipeline/model/connector.hpp"

namespace redoflow {

// In the order of the help.
const std::vector<connector_listing>& source_listings();
const std::vector<connector_listing>& sink_listings();

// Each of these throws usage_error, and loads a module where it must.
const connector& source_connector(const job& asked);
const connector& sink_connector(const job& asked);

bool reads_files(const job& asked);
bool writes_files(const job& asked);

// Refuses options that cannot be used, before any file is made or any server is reached.
void check_job(const job& asked);

// The job must outlive the source. Throws std::runtime_error and stop_signal::stopped too.
std::unique_ptr<source> open_source(const job& asked, const stop_signal& interrupt);

}  // namespace redoflow
