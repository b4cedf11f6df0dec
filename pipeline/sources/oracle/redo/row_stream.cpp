#include "pipeline/sources/oracle/redo/row_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "grammar/dml_reader.hpp"
#include "pipeline/model/row_observer.hpp"
#include "pipeline/sources/oracle/redo/dump_columns.hpp"

namespace redoflow {

void row_stream::fail(std::uint32_t file, std::uint64_t line, const std::string& message) const {
  throw run_failure(place_in_file(files_[file], line) + ": " + message);
}

void row_stream::begin_block(block& work) {
  if (std::exchange(is_between_files_, work.text.ends_file)) {
    lines_ = columns_ = 0;
    needs_text_ = false;
  }
  lines_ += work.text.lines_before;
  columns_ |= work.columns_seen;
  notes_.counted.add(work.spent);
  if (work.row_offsets.empty()) return;
  is_dump_ = work.text.layout->form != syntax::statements;
  if (!is_dump_ && options_.mode == run_mode::replay) {
    fail(work.file, 0,
         "this is statement text, which has no transactions. Cure: use `redoflow parse`, or give a dump.");
  }
  // JSON may leave a null out, so only a header shows at once that the column is missing.
  if (wanted_.names_pdbs() && work.text.layout->form == syntax::csv &&
      (columns_ & bit_of(dump_column::src_con_name)) == 0) {
    fail(work.file, 0, "--pdb needs the column SRC_CON_NAME. Cure: export it too.");
  }
}

row* row_stream::whole_row(block& work, std::size_t index) {
  row* next = &work.row_at(work.row_offsets[index]);
  next->line += lines_;
  notes_.counted[counter::read] += next->pieces;
  if (next->continues || builder_.is_open())
    next =
        join(work, *next, index == 0 && !work.first_null_mark.empty() ? work.first_null_mark : next->sql());
  if (next == nullptr) return nullptr;
  notes_.counted[counter::continuation] += next->pieces - 1;
  if (awaited_) [[unlikely]]
    check_awaited(*next);
  needs_text_ = needs_text_ || next->kind <= row_kind::internal;
  if (!next->is_utf8) {
    throw run_failure(describe_row(files_[next->file], *next) +
                      ": the text is not UTF-8. Cure: name the file's character set with --encoding, such as "
                      "--encoding CP1252.");
  }
  return next;
}

// The input before has ended on CSF=1. This one goes on with that statement, or overlaps and has all of it.
void row_stream::meet_other_input(const row& first, bool was_read) {
  follows_other_input_ = false;
  const row& cut = builder_.header();
  const std::string_view so_far = unfinished_.view().substr(sizeof(row));
  const auto starts_like = [&](std::string_view text) {
    return first.sql().starts_with(text) || (first.continues && text.starts_with(first.sql()));
  };
  const bool goes_on = first.transaction == cut.transaction && first.code == cut.code &&
                       (!first.has_scn || first.scn == cut.scn) && !starts_like(so_far) &&
                       !grammar::peek_table(first.sql()) && (first.sql_size == 0 || !was_read);
  if (goes_on) {
    if (first.pieces == 1 && !first.continues) return;  // The input before cannot have the last piece.
    // The start of a value's piece looks like its middle, and half a row cannot be looked up.
    bool may_repeat =
        first.continues && (first.kind == row_kind::xml_piece || first.kind == row_kind::extended_piece);
    const std::string_view piece = first.sql().substr(0, first.first_piece_size);
    for (std::size_t at = 0; !piece.empty() && (at = so_far.find(piece, at + 1)) != std::string_view::npos;)
      may_repeat = may_repeat || starts_like(so_far.substr(at));
    if (!may_repeat) return;
    fail(first.file, lines_ + first.line,
         "this input starts inside a statement, with a piece that the input before it may have too. Cure: "
         "start it at that statement's first piece, or earlier.");
  }
  awaited_ = {cut.transaction, std::string(so_far), describe_row(files_[cut.file], cut)};
  notes_.counted[counter::filtered] += cut.pieces;
  notes_.counted[counter::rows_repeated] += cut.pieces;
  builder_.abandon();
  unfinished_.clear();
}

void row_stream::check_awaited(const row& next) {
  if (next.transaction != awaited_->transaction) return;
  if (next.kind == row_kind::commit) refuse_as_lost();
  if (next.sql().starts_with(awaited_->sql_start)) awaited_.reset();
}

void row_stream::refuse_as_lost() const {
  throw run_failure(
      awaited_->place +
      ": the input ends on a row with CSF=1, and the next one has neither the rest of its statement "
      "nor all of it. Cure: export the rest too.");
}

void row_stream::add_piece(const row& piece, std::string_view sql) {
  row header = piece;
  header.sql_size = sql.copy(builder_.sql_room(unfinished_, sql.size()), sql.size());
  builder_.add_piece(unfinished_, header, row_texts(piece));
}

row* row_stream::join(block& work, const row& piece, std::string_view sql) {
  try {
    add_piece(piece, sql);
    if (piece.continues) return nullptr;
    builder_.seal(unfinished_);
  } catch (const input_error& error) {
    fail(piece.file, piece.line, error.what());
  }
  std::swap(unfinished_, work.joined_row);
  unfinished_.clear();
  return reinterpret_cast<row*>(work.joined_row.data());
}

void row_stream::end_block(const block& work) {
  if (const std::optional<input_error>& error = work.text.failure) {
    fail(work.file, error->line_in_text == 0 ? 0 : lines_ + error->line_in_text, error->what());
  }
  lines_ += work.lines;
  if (awaits_rest(work)) {
    return notes_.warnings.push_back(
        {"growing",
         files_[work.file] +
             ": the file ends in what may be half a row, which is left for the next run. If the file is "
             "complete, end its last row with a line end (a statement with ';'), or name it again before "
             "the next file; if it was cut short, copy it again."});
  }
  if (work.text.ends_file) end_file(work);
  if (work.ends_input && !work.is_interrupted && awaited_ && !builder_.is_open()) refuse_as_lost();
  if (work.ends_input && !work.is_interrupted && builder_.is_open()) {
    throw run_failure(
        describe_row(files_[builder_.header().file], builder_.header()) +
        ": the input ends on a row with CSF=1, so its statement is cut short. Cure: export the rest too.");
  }
}

void row_stream::end_file(const block& work) {
  const column_set columns = columns_;
  if (!needs_text_ || !is_dump_) return;
  if ((columns & dump_columns.essential) == 0) {
    fail(work.file, 0, fmt::format("no row has SQL_REDO. Cure: {}.", dump_columns.cure));
  }
  if (wanted_.names_pdbs() && (columns & bit_of(dump_column::src_con_name)) == 0) {
    fail(work.file, 0, "--pdb selected nothing away, since no row has SRC_CON_NAME. Cure: export it too.");
  }
  if (options_.observer != nullptr) options_.observer->file_ended(work.file, columns);
  const bool lacks_csf = (columns & bit_of(dump_column::csf)) == 0;
  const bool lacks_rollback = (columns & bit_of(dump_column::rollback)) == 0;
  if (!lacks_csf && !lacks_rollback) return;
  ++notes_.counted[counter::dumps_without_csf_or_rollback];
  notes_.warnings.push_back(
      {"columns",
       fmt::format("{}: the dump has no {} column, so {} would stop a replay. Cure: {}.", files_[work.file],
                   !lacks_rollback ? "CSF"
                   : lacks_csf     ? "CSF and no ROLLBACK"
                                   : "ROLLBACK",
                   lacks_rollback ? "a savepoint rollback" : "a statement of over 4000 bytes",
                   dump_columns.cure)});
}

bool row_stream::awaits_rest(const block& work) const {
  return work.text.is_unfinished || (work.text.ends_file && work.text.may_grow && builder_.is_open());
}

void row_stream::describe_file(input_progress& progress) const {
  progress.lines = lines_;
  progress.columns = columns_;
  progress.has_changes = needs_text_ && is_dump_;
}

void row_stream::resume_file(const input_progress& progress) {
  is_between_files_ = false;
  lines_ = progress.lines;
  columns_ = progress.columns;
  needs_text_ = is_dump_ = progress.has_changes;
}

const row* row_stream::unfinished_row(byte_buffer& room) const {
  if (!builder_.is_open()) return nullptr;
  room.append(unfinished_.view());
  const std::size_t offset = row_builder(builder_).seal(room);
  return reinterpret_cast<const row*>(room.data() + offset);
}

void row_stream::resume_row(const row& piece) {
  notes_.counted[counter::read] += piece.pieces;
  notes_.counted[counter::rows_carried] += piece.pieces;
  add_piece(piece, piece.sql());
}

}  // namespace redoflow
