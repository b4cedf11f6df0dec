// Masks a row's SQL, whether it parses or not. The result has the same length, so offsets stay true.
//
// Nothing is kept unless it is known to be structure. Quotes are believed only as far as the grammar got:
// past that a value cannot be told from a name or a keyword, so nearly every word is masked. The grammar of
// DDL steps over what it does not know, so there a name is kept only if the dictionary or the row has it too.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include "pipeline/model/row.hpp"
#include "tools/investigate/repro/stand_ins.hpp"

namespace redoflow::repro {

struct text_to_mask {
  std::string_view sql;
  std::size_t sure_bytes;  // Quotes and keywords before this are what they seem.
  bool is_ddl;
  const table* definition;  // Gives values their types. May be null.
};

// Replaces each token that is not SQL's own by its stand-in. Names within `sure_bytes` are added to
// `seen_names`. After that point, a word counts as a name only if `seen_names` or the definition has it.
std::string mask_tokens(const text_to_mask& given, stand_ins& made_up,
                        std::set<std::string, std::less<>>& seen_names);

class sql_mask {
 public:
  sql_mask(const parser_options& parsing, stand_ins& made_up);

  // `definition` is that of the row's table, or null.
  std::string mask(const row& source, const table* definition);

 private:
  std::size_t sure_bytes(std::string_view statement);
  std::string mask_text(std::string_view sql, std::size_t sure, bool is_ddl = false);
  std::string mask_lob_block(std::string_view sql);
  std::string mask_piece(const row& source);
  std::string mask_extended_begin(std::string_view sql);

  stand_ins& made_up_;
  parser reader_;
  record read_;
  const table* definition_ = nullptr;
  std::set<std::string, std::less<>> seen_names_;
};

}  // namespace redoflow::repro
