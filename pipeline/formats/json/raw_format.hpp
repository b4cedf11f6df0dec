// Unparsed rows as JSON Lines, under LogMiner's column names, for `parse` and `replay` to read back.
#pragma once

#include <string_view>

#include "pipeline/formats/json_text.hpp"
#include "pipeline/model/origin.hpp"

namespace redoflow {

// With an `error`, the row is a reject. Such a row, and one that `travels_alone`, names its own `seq`.
void write_raw_row(const origin& from, std::string_view error, json_text& json, bool travels_alone = false);

// A row carries its COMMIT_SCN where that is known. Where it is not, this writes the COMMIT row instead.
void write_raw_commit(const commit_facts* commit, json_text& json);

}  // namespace redoflow
