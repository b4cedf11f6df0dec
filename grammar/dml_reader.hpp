// Splits one insert, update, delete or select of LogMiner's into its table and its column values.
//
// A reader learns from what it reads, so keep one for each thread. Once warm it does not allocate. It reads
// nothing outside the text that it is given. A result is valid until the next read.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "grammar/item.hpp"
#include "grammar/scan/kernel.hpp"
#include "grammar/table_memory.hpp"

namespace redoflow::grammar {

// A locator names the row and the column that LOB or XML rows will write. That column is its one assignment.
enum class verb : std::uint8_t { insert, update, remove, lock, locator };

struct dml_statement {
  verb action = verb::insert;
  const table_memory* table = nullptr;  // After an error: null, or the table as far as it was read.
  scan::padded_text text;
  std::span<item> assigned;  // An insert's values or an update's set list.
  std::span<item> where;
  std::string_view row_id;
  bool lists_no_columns = false;  // An XMLType table's insert, whose one value is given to SYS_NC_ROWINFO$.

  std::string_view text_of(const item& value) const { return {text.at(value.offset), value.size}; }
};

inline constexpr std::size_t statement_bytes_max = (std::size_t{1} << 31) - 1;  // Offsets have 32 bits.

enum class limit : std::uint8_t { none, statement_bytes, columns, nesting };

struct syntax_error {
  std::size_t offset = 0;
  std::string_view expected;  // A constant; never part of the statement.
  std::uint16_t column = 0;   // The column being read or last read, or 0.
  limit exceeded = limit::none;
};

struct reader_settings {
  const scan::kernel* kernel = &scan::best_kernel();
  bool fast_rules = true;
  // These may be lowered, but not raised.
  std::size_t statement_bytes = statement_bytes_max;
  std::size_t columns = columns_max;
  std::size_t nesting = nesting_max;
};

class dml_state;

class dml_reader {
 public:
  explicit dml_reader(reader_settings settings = {});
  ~dml_reader();

  // Tables of the same name in different scopes are remembered apart.
  [[nodiscard]] std::optional<syntax_error> read(std::string_view sql, std::string_view scope = {});

  const dml_statement& result() const { return result_; }
  const reader_memory& memory() const { return memory_; }

 private:
  reader_settings settings_;
  reader_memory memory_;
  dml_statement result_;
  std::unique_ptr<dml_state> state_;
};

// The table of a DML statement, without reading the rest.
std::optional<qualified_name> peek_table(std::string_view sql);

}  // namespace redoflow::grammar
