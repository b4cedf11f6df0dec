#include "pipeline/sources/oracle/redo/redo_sequencer.hpp"

#include "grammar/dml_reader.hpp"
#include "pipeline/model/stored_forms.hpp"

namespace redoflow {

redo_sequencer::redo_sequencer(const source_start& start, const selection& wanted,
                               std::size_t statement_bytes_max, std::vector<std::string>& files,
                               stage_report& report)
    : files_(files), report_(report), builder_(wanted, statement_bytes_max) {
  if (start.saved == nullptr || start.saved->unfinished_row.empty()) return;
  archive_reader archive(start.saved->unfinished_row);
  byte_buffer room;
  row& piece = read_stored_row(archive, room);
  archive_reader::require(piece.continues);
  piece.file = files.size();
  files.push_back(start.saved->unfinished_row_file);
  report_.counted[counter::read] += piece.pieces;
  report_.counted[counter::rows_carried] += piece.pieces;
  add_piece(piece, piece.sql());
}

void redo_sequencer::save(resume_point& point) const {
  if (!builder_.is_open()) return;
  byte_buffer room;
  room.append(unfinished_.view());
  const std::size_t offset = row_builder(builder_).seal(room);
  archive_writer archive(point.unfinished_row);
  write_stored_row(archive, *reinterpret_cast<const row*>(room.data() + offset));
  point.unfinished_row_file = files_[builder_.header().file];
}

bool redo_sequencer::take(block& work, row_intake& engine) {
  take_rows(static_cast<redo_block&>(work), engine);
  check_nothing_is_unfinished(work);
  return !work.row_offsets.empty();
}

void redo_sequencer::take_rows(redo_block& work, row_intake& engine) {
  if (follows_other_input_ && !work.row_offsets.empty()) {
    const row& first = work.row_at(work.row_offsets.front());
    meet_other_input(first, engine.has_just_read(first));
  }
  for (std::size_t i = 0; i < work.row_offsets.size(); ++i) {
    // The rows were written by another core, or have left this one's cache.
    // The serial stages read each one's header, the start of its SQL, and the texts at its end.
    if (i + 8 < work.row_offsets.size()) {
      const char* const boundary = work.row_bytes.data() + work.row_offsets[i + 8];
      for (const int offset : {-96, -32, 0, 64, 116}) __builtin_prefetch(boundary + offset);
    }
    if (row* next = whole_row(work, i)) engine.accept(*next);
  }
  if (work.error)
    fail(work.file, work.error->line_in_text == 0 ? 0 : lines_ + work.error->line_in_text,
         work.error->what());
  lines_ += work.lines;
}

void redo_sequencer::check_nothing_is_unfinished(const block& work) const {
  if (!work.ends_input || work.is_interrupted) return;
  if (const row* cut = unfinished_row())
    throw failure_at(
        files_[cut->file], *cut,
        "the input ends on a row with CSF=1, so its statement is cut short. Cure: export the rest too.");
  if (awaited_) throw awaited_->if_lost;
}

void redo_sequencer::fail(std::uint32_t file, std::uint64_t line, const std::string& message) const {
  throw run_failure(place_in_file(files_[file], line) + ": " + message, row_fault{file, line, {}, message});
}

// Null while the row's last piece is still to come.
row* redo_sequencer::whole_row(redo_block& work, std::size_t index) {
  row* next = &work.row_at(work.row_offsets[index]);
  next->line += lines_;
  report_.counted[counter::read] += next->pieces;
  if (next->continues || builder_.is_open())
    next =
        join(work, *next, index == 0 && !work.first_null_text.empty() ? work.first_null_text : next->sql());
  if (next == nullptr) return nullptr;
  report_.counted[counter::continuation] += next->pieces - 1;
  if (awaited_) [[unlikely]]
    check_awaited(*next);
  needs_text_ = needs_text_ || next->kind <= row_kind::internal;
  if (!next->is_utf8) {
    throw failure_at(files_[next->file], *next,
                     "the text is not UTF-8. Cure: name the file's character set with --encoding, such as "
                     "--encoding CP1252.");
  }
  return next;
}

// The previous input ended on CSF=1. The new input must either continue that statement or repeat all of it.
void redo_sequencer::meet_other_input(const row& first, bool was_read) {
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
  awaited_ = {cut.transaction, std::string(so_far),
              failure_at(files_[cut.file], cut,
                         "the input ends on a row with CSF=1, and the next one has neither the rest of its "
                         "statement nor all of it. Cure: export the rest too.")};
  report_.counted[counter::filtered] += cut.pieces;
  report_.counted[counter::rows_repeated] += cut.pieces;
  builder_.abandon();
  unfinished_.clear();
}

void redo_sequencer::check_awaited(const row& next) {
  if (next.transaction != awaited_->transaction) return;
  if (next.kind == row_kind::commit) throw awaited_->if_lost;
  if (next.sql().starts_with(awaited_->sql_start)) awaited_.reset();
}

void redo_sequencer::add_piece(const row& piece, std::string_view sql) {
  row header = piece;
  header.sql_size = sql.copy(builder_.sql_room(unfinished_, sql.size()), sql.size());
  builder_.add_piece(unfinished_, header, row_texts(piece));
}

row* redo_sequencer::join(block& work, const row& piece, std::string_view sql) {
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

}  // namespace redoflow
