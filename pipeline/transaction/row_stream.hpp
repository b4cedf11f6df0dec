// Makes one stream of whole rows from decoded blocks: joins the CSF pieces that a cut has parted, numbers the
// lines, and checks what can only be said of a whole file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/block.hpp"
#include "pipeline/report.hpp"
#include "pipeline/row_builder.hpp"
#include "pipeline/run.hpp"

namespace redoflow {

// What the serial stage has to say beside its rows. It travels with the next batch.
struct serial_notes {
  counts counted;
  std::vector<warning> warnings;
};

// Ends the run after the records so far. The message is complete.
struct run_failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class row_stream {
 public:
  row_stream(const run_options& options, const selection& wanted, const std::vector<std::string>& files,
             serial_notes& notes)
      : options_(options), wanted_(wanted), files_(files), notes_(notes), builder_(wanted) {}

  // All three throw run_failure.
  void begin_block(block& work);
  // Null while the row's last piece is still to come.
  row* whole_row(block& work, std::size_t index);
  void end_block(const block& work);

 private:
  row* join(block& work, const row& piece);
  void end_file(const block& work);
  [[noreturn]] void fail(std::uint32_t file, std::uint64_t line, const std::string& message) const;

  const run_options& options_;
  const selection& wanted_;
  const std::vector<std::string>& files_;
  serial_notes& notes_;
  row_builder builder_;
  byte_buffer unfinished_;

  // Of the current file.
  std::uint64_t lines_ = 0;
  column_set columns_ = 0;
  bool is_dump_ = false;
  bool needs_text_ = false;
};

}  // namespace redoflow
