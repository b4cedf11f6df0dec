// Runs a comparison: introductions, conformance, and for each workload the check, the warm-up and the
// samples.
//
// Only one adapter works at a time. Their samples take turns on one CPU, so a machine whose speed drifts
// treats them alike. An adapter's failure is part of the results; it does not stop the run.
#pragma once

#include <functional>
#include <string>

#include "bench/harness/plan.hpp"
#include "bench/harness/results.hpp"

namespace redoflow::harness {

// Throws std::runtime_error when it is interrupted, or cannot make its files or read the user's dump.
results run_comparison(const plan& settings, const std::function<void(const std::string&)>& progress);

}  // namespace redoflow::harness
