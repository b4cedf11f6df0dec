// All that capture needs of a client library. Values travel as text alone, since Oracle's ODBC driver has no
// 64-bit integers.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace redoflow::capture {

struct oracle_error : std::runtime_error {
  // Causes nest, so the codes are also sought in the text.
  oracle_error(const std::string& text, std::string state, int native_code);

  std::string sql_state;
  std::vector<int> codes;  // The ORA numbers, outermost first.
};

struct statement {
  std::string sql;
  std::vector<std::string> binds;  // For its question marks.
};

// The most bytes that each column can have. A longer value is an error.
using column_widths = std::vector<std::size_t>;
inline constexpr std::size_t any_width = 0;  // Rows then come one by one.

class cursor {
 public:
  virtual ~cursor() = default;

  // The next block's rows; 0 at the end. Throws oracle_error.
  virtual std::size_t fetch() = 0;
  // Empty for NULL. Valid until the next fetch.
  virtual std::string_view cell(std::size_t row, std::size_t column) const = 0;
};

class connection {
 public:
  virtual ~connection() = default;

  // One cursor may live at a time. Throws oracle_error.
  virtual std::unique_ptr<cursor> execute(const statement& what, const column_widths& widths,
                                          std::size_t block_rows) = 0;
  // What is running then fails. On a driver's own connection, another thread may call this.
  virtual void cancel() = 0;
};

}  // namespace redoflow::capture
