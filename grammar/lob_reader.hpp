// Reads the rows that carry a large value: LOB blocks, XML pieces and pieces of 32k strings.
//
// Texts are given as they are spelled. The statement that names the row is left for dml_reader.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "grammar/dml_reader.hpp"

namespace redoflow::grammar {

struct lob_step {
  enum class kind { locate, write, trim, erase };

  kind action = kind::locate;
  bool binary = false;    // The locator is a BLOB's.
  std::string_view text;  // For locate, the select. For write, the buffer: hex digits, or quoted parts.
  bool hex = false;
  std::uint64_t amount = 0;  // For trim, the new length.
  std::uint64_t offset = 0;  // From 1.
};

// A whole block, or one row of a block that is split over several. Appends to `steps`.
std::optional<syntax_error> read_lob_block(std::string_view sql, std::vector<lob_step>& steps);

// The statement in a row that begins an XML document.
std::string_view xml_begin_statement(std::string_view sql);

struct value_piece {
  enum class kind { text, hex, null };

  kind form = kind::text;
  std::string_view text;  // Its quotes are not doubled.
};

// One `XML_REDO := ...` row of a binary XML document.
std::optional<value_piece> read_xml_piece(std::string_view sql);

// The update in a row that begins a 32k string, still in its quotes.
std::optional<std::string_view> read_extended_begin(std::string_view sql);

// The text that a 32k row appends. Its quotes are not doubled.
std::optional<value_piece> read_extended_piece(std::string_view sql);

}  // namespace redoflow::grammar
