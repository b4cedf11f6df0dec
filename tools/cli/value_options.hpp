// The options that say how a dump spells its values.
#pragma once

#include "redoflow/parser.hpp"
#include "tools/cli/option_group.hpp"

namespace redoflow::cli {

void add_value_options(option_group& input, parser_options& parsing);

}  // namespace redoflow::cli
