// Reads the zone of an old TIMESTAMP WITH TIME ZONE from its statement.
//
// A typed value has only an offset. Oracle stores the region, and date arithmetic goes by its rules, so a
// value that had a region must come back with it.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "grammar/dml_reader.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow::undo {

class spelled_zones {
 public:
  // "US/Pacific PDT" for the column's value in the where clause; empty when that has an offset. Throws
  // inexact_value when the statement does not tell.
  std::string region_of(std::string_view sql, const column& described);

 private:
  std::string region_in(std::string_view time);
  bool is_region(const std::string& word);

  grammar::dml_reader reader_;
  std::map<std::string, bool> is_region_by_word_;
};

}  // namespace redoflow::undo
