// Reads StreamSets' SDC records that hold an unparsed `sql` field, as if they were rows of a dump.
#pragma once

#include <memory>
#include <string_view>

#include "pipeline/sources/oracle/redo/layout.hpp"

namespace redoflow {

// The byte before a stream's first record.
inline constexpr char sdc_stream_mark = '\xa1';

class sdc_row_reader {
 public:
  sdc_row_reader();
  ~sdc_row_reader();

  // Both throw input_error. `record` needs slack, and `out.line` is already set. The statement goes to
  // `long_text`, and the other cells are valid until the next call.
  void read(std::string_view record, cells& out, char* long_text);
  // For a header that comes back in a raw row.
  void check_header(std::string_view header, std::uint64_t line);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace redoflow
