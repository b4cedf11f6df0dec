#include "pipeline/model/connector.hpp"

#include <fstream>
#include <sstream>

#include "pipeline/base/file_system.hpp"

namespace redoflow {

const std::string& option_values::file_contents(std::string_view name) const {
  if (const auto known = contents_.find(name); known != contents_.end()) return known->second;
  check_readable(text(name));
  std::ostringstream bytes;
  bytes << std::ifstream(text(name)).rdbuf();
  return contents_.emplace(name, bytes.str()).first->second;
}

}  // namespace redoflow
