// Typed values as Oracle SQL that means the same in any session, and that SQL*Plus passes on untouched.
//
// A literal is printable ASCII with no '&', in short lines of which none ends inside quotes. It depends on no
// NLS setting, nor on the client's character set.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/dml_reader.hpp"
#include "redoflow/dictionary.hpp"
#include "redoflow/record.hpp"

namespace redoflow::undo {

// For a value that no literal would restore exactly.
struct inexact_value {
  std::string_view cause;
};

// `region` takes the place of a zoned timestamp's offset. Throws inexact_value.
std::string literal_of(const field& value, const column& described, std::string_view region = {});

// "+05:30", for a zoned timestamp.
std::string offset_of(const field& value);

// A LOB of any length, as expressions of its type that are to be appended to each other. Throws
// inexact_value.
std::vector<std::string> lob_pieces(const field& value, const column& described);

// SQL joins strings only up to 4000 bytes, and PL/SQL up to 32767. So a long literal must be given to a
// variable of this type first. Empty for any other.
std::string_view variable_type_for(const field& value, const column& described);

// Reads the zone of an old TIMESTAMP WITH TIME ZONE from its statement, since a typed value has only an
// offset. Oracle stores the region and calculates by its rules, so a literal must restore the region too.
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
