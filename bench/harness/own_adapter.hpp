// redoflow's end of the adapter protocol. It joins a comparison as any other parser does.
#pragma once

#include <iosfwd>
#include <string>

namespace redoflow::harness {

// Answers requests until they end. The dump level runs `executable`, which is redoflow.
void serve_adapter(const std::string& executable, std::istream& requests, std::ostream& replies);

}  // namespace redoflow::harness
