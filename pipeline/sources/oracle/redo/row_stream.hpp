// Makes one stream of whole rows from decoded blocks: joins the CSF pieces that a cut has parted, numbers the
// lines, and checks what can only be said of a whole file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/model/block.hpp"
#include "pipeline/model/ledger.hpp"
#include "pipeline/model/options.hpp"
#include "pipeline/sources/oracle/redo/row_builder.hpp"

namespace redoflow {

// What the serial stage has to say beside its rows. It travels with the next batch.
struct serial_notes {
  counts counted;
  std::vector<warning> warnings;
};

class row_stream {
 public:
  row_stream(const run_options& options, const selection& wanted, const std::vector<std::string>& files,
             serial_notes& notes)
      : options_(options),
        wanted_(wanted),
        files_(files),
        notes_(notes),
        builder_(wanted, options.parsing.limits.statement_bytes) {}

  // All three throw run_failure.
  void begin_block(block& work);
  // Null while the row's last piece is still to come.
  row* whole_row(block& work, std::size_t index);
  void end_block(const block& work);

  // The next row is another input's first, so it need not continue an unfinished one.
  void begin_other_input() { follows_other_input_ = builder_.is_open(); }
  bool follows_other_input() const { return follows_other_input_; }
  // Takes that row, before whole_row(), and whether an earlier input had it. Throws run_failure.
  void meet_other_input(const row& first, bool was_read);
  // Whether a statement that one input left unfinished has yet to come in the next.
  bool awaits_statement() const { return awaited_.has_value(); }

  // For a state.
  // Whether the block ends a growing file in the middle of a row or a statement.
  bool awaits_rest(const block& work) const;
  bool has_pieces_of_another(const std::string& file) const {
    return builder_.is_open() && files_[builder_.header().file] != file;
  }
  void describe_file(input_progress& progress) const;
  void resume_file(const input_progress& progress);
  // The pieces so far as one, in `room`; or null.
  const row* unfinished_row(byte_buffer& room) const;
  void resume_row(const row& piece);

 private:
  void add_piece(const row& piece, std::string_view sql);
  row* join(block& work, const row& piece, std::string_view sql);
  void check_awaited(const row& next);
  [[noreturn]] void refuse_as_lost() const;
  void end_file(const block& work);
  [[noreturn]] void fail(std::uint32_t file, std::uint64_t line, const std::string& message) const;

  const run_options& options_;
  const selection& wanted_;
  const std::vector<std::string>& files_;
  serial_notes& notes_;
  row_builder builder_;
  byte_buffer unfinished_;
  bool follows_other_input_ = false;
  // A row that one input left unfinished, and that the next must have whole.
  struct awaited_row {
    xid transaction;
    std::string sql_start;
    std::string place;
  };
  std::optional<awaited_row> awaited_;

  // Of the current file.
  std::uint64_t lines_ = 0;
  column_set columns_ = 0;
  bool is_between_files_ = true;
  bool is_dump_ = false;
  bool needs_text_ = false;
};

}  // namespace redoflow
