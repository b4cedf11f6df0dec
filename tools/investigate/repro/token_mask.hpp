// Walks SQL a token at a time, and gives each its stand-in unless it is structure.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include "tools/investigate/repro/stand_ins.hpp"

namespace redoflow::repro {

struct text_to_mask {
  std::string_view sql;
  std::size_t sure_bytes;  // Quotes and keywords before this are what they seem.
  bool is_ddl;
  const table* definition;  // Gives values their types. May be null.
};

// `seen_names` learns the names of the sure part. In the rest only those, and the definition's, count as
// names.
std::string mask_tokens(const text_to_mask& given, stand_ins& made_up,
                        std::set<std::string, std::less<>>& seen_names);

}  // namespace redoflow::repro
