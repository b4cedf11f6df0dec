// The results of a comparison, for people.
#pragma once

#include <string>

#include "bench/harness/results.hpp"

namespace redoflow::harness {

std::string text_report(const results& run);

// An SVG document: a row of panels for each workload, a panel for each level, a bar for each parser.
std::string svg_chart(const results& run);

}  // namespace redoflow::harness
