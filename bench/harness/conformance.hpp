// Scores a parser on the statements of the conformance cases, which the build embeds.
//
// Only what a parser of single statements can be asked is taken: `parse` cases with no option but a
// dictionary, whose rows are all inserts, updates and deletes, or whose one statement is malformed.
#pragma once

#include <span>
#include <string_view>

#include "bench/harness/adapter.hpp"
#include "bench/harness/files.hpp"
#include "bench/harness/results.hpp"

namespace redoflow::harness {

// The text of fixtures/cases/core.json and dialect.json.
std::span<const std::string_view> embedded_case_files();

// `work` is parse or typed. Throws child_failure when the adapter fails.
conformance_score score_conformance(adapter& candidate, level work, const scratch_folder& folder);

}  // namespace redoflow::harness
