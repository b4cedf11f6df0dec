// Reads --dictionary: an export of ALL_TAB_COLS in any dump format, or a script of DDL.
#pragma once

#include <string>
#include <vector>

#include "pipeline/sources/oracle/dump/byte_stream.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow {

// Adds the file's tables, and gives warnings. Throws usage_error when the file cannot be opened, and
// std::runtime_error when it is refused. A caller that gives no `unpack` reads no archives, and needs no
// libarchive.
std::vector<std::string> load_dictionary(const std::string& path, const std::string& encoding,
                                         dictionary& tables, archive_opener unpack = open_archive);

}  // namespace redoflow
