// Spells identifiers as Oracle's dictionary does.
#pragma once

#include <string>
#include <string_view>

namespace redoflow::grammar::ddl {

// The identifier that `text` starts with: unquoted, or else in upper case. Case is folded for the Latin,
// Greek and Cyrillic alphabets, and never by the host's locale.
std::string dictionary_spelling(std::string_view text);

}  // namespace redoflow::grammar::ddl
