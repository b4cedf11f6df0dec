#include "pipeline/sources/oracle/dump/cell_reader.hpp"

#include <algorithm>

namespace redoflow {

void skip_messages(block_position& at, line_kind first, const file_layout& layout) {
  if (first == line_kind::error) refuse_export_error(at.rest, at.lines + 1);
  const std::string_view line = at.rest.substr(0, at.rest.find(layout.line_end));
  if (first == line_kind::header || (first == line_kind::known_message && !is_prompt(line))) {
    at.rest.remove_prefix(std::min(at.rest.size(), line.size() + 1));
    ++at.lines;
    return;
  }
  const message_lines messages(at.rest, layout, text_end::final);
  if (messages.next == line_kind::error)
    refuse_export_error(at.rest.substr(messages.size), at.lines + messages.count + 1);
  if (messages.first_prose) refuse_prose(at.lines + messages.first_prose->lines_before + 1);
  if (messages.first_guess && messages.next != line_kind::header)
    refuse_line_between_rows(at.lines + messages.first_guess->lines_before + 1);
  at.rest.remove_prefix(messages.size);
  at.lines += messages.count;
}

void cell_reader::begin(const text_block& block) {
  block_ = &block;
  spans_ = block.rows;
  at_.rest = {};
  at_.lines = block.lines;
  if (!block.layout) return;
  at_.rest = block.load(loaded_);
  at_.scratch.clear();
  at_.scratch.room(at_.rest.size());
}

bool cell_reader::next(cells& out, char* long_text) {
  if (!block_->layout) return false;
  switch (block_->layout->form) {
    case syntax::csv: return read_csv_row(at_, *block_->layout, kernel_, out, long_text);
    case syntax::json_lines: return next_json_line(out, long_text);
    default: return next_span(out, long_text);
  }
}

bool cell_reader::next_json_line(cells& out, char* long_text) {
  while (!at_.rest.empty()) {
    const std::string_view from_line = at_.rest;
    const std::string_view whole_line = from_line.substr(0, from_line.find('\n'));
    at_.rest.remove_prefix(std::min(from_line.size(), whole_line.size() + 1));
    out.line = ++at_.lines;
    std::string_view line = bare_line(whole_line);
    if (block_->layout->holds_sdc_records) {
      // Streams may have been joined, each with its magic byte.
      while (line.starts_with(sdc_magic_byte)) line.remove_prefix(1);
      if (line.empty()) continue;
      sdc_.read(line, out, long_text);
      return true;
    }
    if (!line.starts_with('{')) line.remove_prefix(prompts_size(line));
    if (line.starts_with('{')) {
      json_.read(line, out, long_text, at_.scratch.data());
      return true;
    }
    const line_kind kind = kind_of_line(whole_line, *block_->layout);
    if (kind == line_kind::data) refuse_line_outside_json(out.line);
    at_.rest = from_line;
    --at_.lines;
    skip_messages(at_, kind, *block_->layout);
  }
  return false;
}

bool cell_reader::next_span(cells& out, char* long_text) {
  if (spans_.empty()) return false;
  const std::string_view text = block_->bytes.view().substr(spans_.front().offset, spans_.front().size);
  out.line = spans_.front().line;
  span_ends_in_crlf_ = spans_.front().ends_in_crlf;
  at_.rest = block_->bytes.view().substr(spans_.front().offset + text.size());
  spans_ = spans_.subspan(1);
  if (block_->layout->form == syntax::json_document) {
    json_.read(text, out, long_text, at_.scratch.data());
  } else {
    out.values[0] = {long_text, text.copy(long_text, text.size())};
    out.present = 1;
  }
  return true;
}

}  // namespace redoflow
