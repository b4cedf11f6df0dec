#include "pipeline/sources/oracle/dump/row_decoder.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "parser/values/calendar.hpp"
#include "parser/values/value_error.hpp"
#include "parser/values/value_reader.hpp"
#include "pipeline/sources/oracle/dump/line_ends.hpp"
#include "pipeline/sources/oracle/redo/cell_values.hpp"
#include "pipeline/sources/oracle/redo/row_kinds.hpp"
#include "pipeline/sources/oracle/redo/xid_text.hpp"

namespace redoflow {
namespace {

constexpr std::size_t piece_bytes = 4000;
constexpr std::uint64_t any_number = std::numeric_limits<std::uint64_t>::max();

// As Kafka Connect writes a time: milliseconds since 1970, which have 13 digits from 2001 to 2286.
std::optional<std::time_t> read_epoch_seconds(std::string_view text) {
  if (text.size() != 13 || !std::all_of(text.begin(), text.end(), scan::is_digit)) return std::nullopt;
  return read_whole_number(text).value_or(0) / 1000;
}

// A spreadsheet makes 06.12.2417 of what it takes for a date, and 1.234.567 of a number.
bool may_be_spreadsheets_work(std::string_view dotted) {
  const std::string_view slot = dotted.substr(dotted.find('.') + 1);
  const std::string_view sequence = slot.substr(slot.find('.') + 1);
  const auto is_padded = [](std::string_view part) {
    return part.size() > 1 && part[0] == '0' && part[1] != '.';
  };
  return is_padded(dotted) || is_padded(slot) || is_padded(sequence) ||
         (dotted.find('.') <= 3 && slot.find('.') == 3 && sequence.size() == 3);
}

std::optional<xid> read_xid_cell(std::string_view text) {
  if (const std::optional<xid> id = read_hex_xid(text)) return id;
  if (const std::optional<xid> id = read_dotted_xid(text))
    return may_be_spreadsheets_work(text) ? std::nullopt : id;
  return read_base64_xid(text);
}

}  // namespace

row_decoder::row_decoder(const selection& wanted, const parser_options& parsing, const scan::kernel& kernel)
    : reader_(dump_columns, kernel),
      builder_(wanted, parsing.limits.statement_bytes),
      session_(parsing.year_pivot, parsing.date_language),
      date_mask_(compile_mask_option(parsing.date_format)) {}

void row_decoder::decode(block& work) {
  work.row_bytes.clear();
  work.joined_row.clear();
  work.row_offsets.clear();
  work.columns_seen = 0;
  work.first_null_mark = cells_.null_mark = {};
  try {
    read_rows(work);
    if (builder_.is_open()) work.row_offsets.push_back(builder_.seal(work.row_bytes));
  } catch (const input_error& error) {
    builder_.abandon();
    work.text.failure = error;
  }
  work.lines = reader_.lines();
}

void row_decoder::read_rows(block& work) {
  reader_.begin(work.text);
  work.spent[counter::input_bytes] = reader_.bytes_left();
  row_texts texts;
  const bool minds_crlf = work.text.layout && work.text.layout->crlf_in_values != crlf_meaning::crlf;
  const bool doubts_crlf = minds_crlf && work.text.layout->crlf_in_values == crlf_meaning::unknown;
  for (char* sql = nullptr;
       reader_.next(cells_, sql = builder_.sql_room(work.row_bytes, reader_.bytes_left()));) {
    work.columns_seen |= cells_.present;
    row piece = read_piece();
    piece.file = work.file;
    if ((cells_.present & bit_of(dump_column::sql_redo)) == 0) {
      piece.sql_size = cells_[dump_column::sql].copy(sql, std::string_view::npos);
    }
    if (minds_crlf || !cells_.null_mark.empty()) mend_text(work, piece, sql);
    if (piece.sql_size == piece_bytes) check_is_whole(work, piece, {sql, piece.sql_size});
    piece.first_piece_size = std::min<std::size_t>(piece.sql_size, piece_bytes);
    if (!builder_.is_open()) read_first_piece(piece, texts);
    builder_.add_piece(work.row_bytes, piece, texts);
    if (doubts_crlf) check_line_ends(work, piece, {sql, piece.sql_size});
    if (!piece.continues) work.row_offsets.push_back(builder_.seal(work.row_bytes));
  }
}

void row_decoder::check_is_whole(const block& work, const row& piece, std::string_view sql) const {
  if (!cells_[dump_column::csf].empty() || work.text.layout->form == syntax::statements ||
      sql.ends_with(';') || piece.code == code_of_kind(row_kind::xml_piece))
    return;
  throw input_error(
      "SQL_REDO has 4000 bytes, which is where LogMiner cuts a statement, and the dump does not say whether "
      "the "
      "next row continues it. Cure: export the column CSF too.",
      piece.line);
}

// Undoes what an exporting tool's conventions have done to the SQL.
void row_decoder::mend_text(block& work, row& piece, char* sql) {
  const file_layout& layout = *work.text.layout;
  if (const std::string_view mark = cells_.null_mark; !mark.empty()) {
    if (piece.continues || builder_.is_open() || piece.code == code_of_kind(row_kind::xml_piece)) {
      piece.sql_size = mark.copy(sql, mark.size());
    } else if (work.row_offsets.empty()) {
      work.first_null_mark = mark;
    }
  } else if (layout.crlf_in_values == crlf_meaning::lf) {
    piece.sql_size = turn_crlf_into_lf(sql, piece.sql_size);
  }
}

// For the piece that the builder has just taken.
void row_decoder::check_line_ends(const block& work, const row& piece, std::string_view sql) {
  const bool ends_in_crlf = work.text.layout->form == syntax::csv || reader_.span_ends_in_crlf();
  if (!ends_in_crlf || !may_have_converted_value(sql)) return;
  // A block's first row may continue a statement, and then its text says nothing about its kind or table.
  const bool may_be_rest = work.row_offsets.empty() && !cells_[dump_column::csf].empty();
  if (builder_.may_hold_selected_values(work.row_bytes, !may_be_rest))
    throw input_error(std::string(converted_value_refusal), piece.line);
}

row row_decoder::read_piece() const {
  row piece;
  piece.line = cells_.line;
  piece.sql_size = cells_[dump_column::sql_redo].size();
  piece.continues = flag_in(dump_column::csf);
  read_xid(piece);
  const std::optional<std::uint64_t> code =
      number_in(dump_column::operation_code, std::numeric_limits<std::int16_t>::max());
  piece.code = code ? static_cast<std::int16_t>(*code) : unknown_code;
  // The manual gives corrupt blocks a name but no code.
  const std::string_view name = cells_[dump_column::operation];
  if (!name.empty() && (!code || name.starts_with("CORRUPT"))) piece.code = code_of_operation(name);
  return piece;
}

void row_decoder::read_first_piece(row& piece, row_texts& texts) {
  const std::optional<std::uint64_t> scn = number_in(dump_column::scn, any_number);
  piece.has_scn = scn.has_value();
  piece.scn = scn.value_or(0);
  piece.commit_scn = number_in(dump_column::commit_scn, any_number).value_or(0);
  piece.has_commit_scn = piece.commit_scn != 0;
  piece.object_id = number_in(dump_column::data_obj, any_number).value_or(0);
  piece.is_undo = flag_in(dump_column::rollback);
  piece.lacks_rollback = cells_[dump_column::rollback].empty();
  if (const auto seq = number_in(dump_column::change_seq, std::numeric_limits<std::uint32_t>::max())) {
    piece.has_seq = true;
    piece.seq = *seq;
  }

  texts[row_text::schema] = cells_[dump_column::seg_owner];
  texts[row_text::table] = cells_[dump_column::table_name];
  texts[row_text::row_id] = scan::trim(cells_[dump_column::row_id]);
  texts[row_text::user] = cells_[dump_column::username];
  texts[row_text::pdb] = cells_[dump_column::src_con_name];
  texts[row_text::time] = read_time(dump_column::timestamp, time_);
  texts[row_text::commit_time] = read_time(dump_column::commit_timestamp, commit_time_);
  texts[row_text::info] = cells_[dump_column::info];
  texts[row_text::status] = cells_[dump_column::status];
  texts[row_text::rs_id] = cells_[dump_column::rs_id];
  texts[row_text::ssn] = cells_[dump_column::ssn];
  texts[row_text::thread] = cells_[dump_column::thread];
  texts[row_text::sequence] = cells_[dump_column::sequence];
  const std::string_view header = texts[row_text::sdc_header] = cells_[dump_column::sdc_header];
  if (!header.empty()) reader_.check_sdc_header(header, cells_.line);
}

void row_decoder::read_xid(row& piece) const {
  if (!cells_[dump_column::xidsqn].empty()) {
    const auto segment = number_in(dump_column::xidusn, 0xFFFF);
    const auto slot = number_in(dump_column::xidslt, 0xFFFF);
    const auto sequence = number_in(dump_column::xidsqn, 0xFFFFFFFF);
    piece.has_xid = segment && slot && sequence;
    if (piece.has_xid) {
      piece.transaction = pack_xid(*segment, *slot, *sequence);
      return;
    }
  }
  const std::string_view hex = cells_[dump_column::xid_hex];
  const std::string_view text = scan::trim(hex.empty() ? cells_[dump_column::raw_xid] : hex);
  if (text.empty()) return;
  const std::optional<xid> id = read_xid_cell(text);
  if (!id) {
    refuse(dump_column::raw_xid, "16 hex digits or USN.SLOT.SQN",
           "export RAWTOHEX(XID), or XIDUSN, XIDSLT and XIDSQN, and do not save the file from a spreadsheet");
  }
  piece.has_xid = true;
  piece.transaction = *id;
}

std::string_view row_decoder::read_time(dump_column column, remembered_time& last) const {
  const std::string_view text = cells_[column];
  if (text == last.given) return last.iso;
  if (scan::trim(text).empty()) return {};
  if (const std::optional<std::time_t> seconds = read_epoch_seconds(text)) {
    last = {std::string(text), fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(*seconds))};
    return last.iso;
  }
  constexpr std::string_view cure = "give its form with --date-format, such as 'DD/MM/YYYY HH24:MI:SS'";
  try {
    // Raw rows are always ISO 8601, whatever the mask of the dump that they came from.
    const bool is_iso = text.size() >= 19 && text[4] == '-' && text[10] == 'T';
    const moment found =
        date_mask_ && !is_iso ? date_mask_->read(text, session_) : sniff_moment(text, session_, cure);
    char iso[40];
    last.iso.assign(iso, write_timestamp(found.time, value_kind::date, iso));
  } catch (const value_error& error) {
    refuse(column, error.expected, error.cure.ends_with("--date-language") ? error.cure : cure);
  }
  last.given = text;
  return last.iso;
}

// Most cells are absent or a few plain digits, which is worth telling without a call.
[[gnu::always_inline]] inline std::optional<std::uint64_t> row_decoder::number_in(dump_column column,
                                                                                  std::uint64_t most) const {
  const std::string_view text = cells_[column];
  if (text.empty()) return std::nullopt;
  std::uint64_t number = 0;
  bool is_plain = text.size() <= 19;
  for (const char c : text) {
    is_plain &= scan::is_digit(c);
    number = number * 10 + (c - '0');
  }
  return is_plain && number <= most ? number : odd_number_in(column, most);
}

std::optional<std::uint64_t> row_decoder::odd_number_in(dump_column column, std::uint64_t most) const {
  const std::string_view text = cells_[column];
  const std::optional<std::uint64_t> number = read_whole_number(text);
  if (number && *number <= most) return number;
  if (scan::trim(text).empty()) return std::nullopt;
  if (scan::is_digit(text.back()) && text.find_first_of("Ee") != std::string_view::npos) {
    refuse(column, "all digits, not an exponent form that has lost some,",
           "`set numwidth 20` in SQL*Plus, and do not save the file from a spreadsheet");
  }
  refuse(column, "a whole number");
}

bool row_decoder::flag_in(dump_column column) const {
  const std::string_view text = cells_[column];
  if (text.empty() || text == "0") return false;
  const std::optional<bool> flag = read_flag(text);
  if (!flag && !scan::trim(text).empty()) refuse(column, "0 or 1");
  return flag.value_or(false);
}

void row_decoder::refuse(dump_column column, std::string_view expected, std::string_view cure) const {
  throw input_error(fmt::format("expected {} in {}. Cure: {}.", expected, name_of(column), cure),
                    cells_.line);
}

}  // namespace redoflow
