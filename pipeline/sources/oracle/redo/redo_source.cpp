#include "pipeline/sources/oracle/redo/redo_source.hpp"

#include <algorithm>

#include "pipeline/sources/oracle/redo/fold_groups.hpp"
#include "pipeline/sources/oracle/redo/operation_parts.hpp"
#include "pipeline/sources/oracle/redo/row_identity.hpp"

namespace redoflow {
namespace {

parser_options with_projection(parser_options parsing, const selection& wanted) {
  if (wanted.projects()) {
    parsing.keep_column = [&wanted](const table_name& table, std::string_view column) {
      wanted.note_column(table, column);  // The parser asks once for each column, not for each row.
      return wanted.has_column(table, column);
    };
  }
  return parsing;
}

ddl_context context_of(const row& ddl) {
  return {ddl.text(row_text::pdb),
          ddl.text(row_text::schema),
          ddl.text(row_text::table),
          ddl.object_id == 0 ? std::nullopt : std::optional(ddl.object_id),
          false,
          ddl.text(row_text::user)};
}

class redo_rules final : public log_rules {
  undo_match find_undone(held_rows& rows, const row& undo, bool has_closing_rows) override {
    return redoflow::find_undone(rows, undo, has_closing_rows);
  }
  bool may_be_undo(held_rows& rows, const row& unmarked) override {
    return redoflow::may_be_undo(rows, unmarked, reader_);
  }

  void begin_group(const row& first) override { group_.start(first); }
  bool extend_group(const row& next) override { return group_.extend(next); }
  bool may_precede_large_value(const row& change) const override { return may_empty_a_lob(change); }
  bool opens_large_value(const row& part) const override { return redoflow::opens_large_value(part); }

  bool alters_a_value(const row& update) const override {
    const row_identity parsed(update);
    return std::any_of(parsed.assigned().begin(), parsed.assigned().end(), [](const auto& each) {
      return each.second.old_value && each.second.old_value != each.second.value;
    });
  }
  bool starts_statement(const row& change) const override {
    return grammar::peek_table(change.sql()).has_value();
  }

  side_effects side_effects_of(const row& ddl) const override {
    return find_side_effects(ddl.sql(), context_of(ddl));
  }
  ddl_outcome follow_ddl(dictionary& tables, const row& ddl) const override {
    return apply_ddl(tables, ddl.sql(), context_of(ddl));
  }

  grammar::dml_reader reader_;
  fold_group group_;
};

}  // namespace

std::unique_ptr<log_rules> redo_source::make_rules() const { return std::make_unique<redo_rules>(); }

redo_decoder::redo_decoder(const decoding_options& options, const selection& wanted)
    : parsing_(with_projection(options.parsing, wanted)), parser_(parsing_, {}, options.scanning, true) {}

std::optional<parse_failure> redo_decoder::decode(const row& source, bool is_committed, record& change,
                                                  std::string_view& row_id) {
  std::optional<parse_failure> failure = parser_.parse(source.sql(), change, source.text(row_text::pdb));
  const auto is_usable = [&](std::string_view id) {
    return !id.empty() && (!is_committed || !is_placeholder(id));
  };
  row_id = is_usable(change.row_id) ? change.row_id : is_usable(source.row_id()) ? source.row_id() : "";
  return failure;
}

}  // namespace redoflow
