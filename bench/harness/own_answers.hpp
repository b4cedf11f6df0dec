// redoflow's results in the form of the adapter protocol's answers. None of this is timed.
#pragma once

#include <string>
#include <string_view>

#include "bench/harness/json.hpp"
#include "grammar/dml_reader.hpp"
#include "redoflow/parser.hpp"

namespace redoflow::harness {

// Both give {"error":...} for a statement that is refused, or is no insert, update or delete.
json plain_answer(grammar::dml_reader& reader, std::string_view sql);
json typed_answer(parser& typer, std::string_view sql);

// From the file that set_writer::add_column fills.
dictionary read_dictionary(const std::string& path);

}  // namespace redoflow::harness
