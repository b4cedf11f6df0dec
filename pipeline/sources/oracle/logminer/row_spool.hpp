// Holds rows until it is certain that they are whole, and then hands them on as blocks of a CSV dump. Past
// its share of the memory limit they wait in a file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "pipeline/base/spill_file.hpp"
#include "pipeline/model/options.hpp"
#include "pipeline/sources/oracle/dump/block_reader.hpp"
#include "pipeline/sources/oracle/redo/dump_columns.hpp"

namespace redoflow::capture {

class dump_row {
 public:
  static constexpr std::size_t size = static_cast<std::size_t>(dump_column::thread) + 1;

  std::string_view& operator[](dump_column which) { return cells_[static_cast<std::size_t>(which)]; }
  std::string_view operator[](dump_column which) const { return cells_[static_cast<std::size_t>(which)]; }

 private:
  std::array<std::string_view, size> cells_;
};

// All calls throw storage_error.
class row_spool {
 public:
  explicit row_spool(const run_options& options);

  void add(const dump_row& row);
  std::uint64_t bytes() const { return bytes_; }
  bool empty() const { return parked_.empty() && open_.size() == 0; }
  void clear();

  // The first rows, or none.
  void take(text_block& into);

 private:
  struct parked_block {
    std::string text;  // Or else in the file:
    std::optional<spill_file::piece> piece;
  };

  void park();

  const run_options& options_;
  std::shared_ptr<const file_layout> layout_;
  byte_buffer open_;
  std::deque<parked_block> parked_;
  spill_file file_;
  std::uint64_t bytes_ = 0;  // Since it was last empty.
};

}  // namespace redoflow::capture
