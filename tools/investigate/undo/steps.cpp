#include "tools/investigate/undo/steps.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/base/file_system.hpp"
#include "pipeline/engine/transaction/transaction.hpp"
#include "tools/investigate/undo/reversal.hpp"

namespace redoflow::undo {
namespace {

constexpr int unlikely_century = 8000;

std::uint64_t checksum_of_table(const origin& from, std::string_view schema, std::string_view name) {
  return checksum_of(name, checksum_of(schema, checksum_of(from.source.text(row_text::pdb))));
}

std::uint64_t checksum_of_key(const record& change, std::span<const field> image, std::uint64_t sum) {
  if (!change.table->definition || change.table->definition->key.empty()) return 0;
  for (const std::string& part : change.table->definition->key) {
    const field* value = find_field(change, image, part);
    if (value == nullptr || value->kind == value_kind::unavailable) return 0;
    sum = checksum_of(has_value(*value) ? value->text() : "", sum);
  }
  return sum;
}

// The value of step::columns.
std::string columns_of(const record& change, bool is_target) {
  std::string lines;
  const auto add_if_set = [&](const field& value) {
    if (value.kind != value_kind::null) lines.append(change.column_of(value).name) += '\n';
  };
  if (!is_target) {
    if (change.op == operation::insert) std::for_each(change.after.begin(), change.after.end(), add_if_set);
    for (const std::uint16_t index : change.changed) add_if_set(change.after[index]);
  } else if (change.op == operation::insert && change.table->definition) {
    for (const column& each : change.table->definition->columns) lines.append(each.name) += '\n';
  }
  return lines;
}

class step_encoder final : public list_encoder<step> {
 public:
  step_encoder(std::set<xid> targets, const selection& wanted, const selection* asked,
               const parser_options& parsing)
      : targets_(std::move(targets)), wanted_(wanted), asked_(asked), shifted_(parsing) {}

  void add_change(const origin& from, const record& change, std::string_view row_id) override {
    if (change.op == operation::select_for_update) return;
    const std::string_view schema = schema_of(from, change);
    const std::string_view name = change.table->name.name;
    step_head head = head_of(from, schema, name);
    head.old_key = checksum_of_key(change, change.before, head.table);
    head.new_key = checksum_of_key(change, change.after, head.table);
    head.row_id = row_id.empty() ? 0 : checksum_of(row_id, ~head.table);
    head.op = change.op;
    reversal made = {.schema = std::string(schema)};
    try {
      if (head.is_target && is_asked_for(change, schema)) {
        made = reversal_of(from, change, wanted_, zones_);
        if (made.has_time) find_short_years(from.source, made, head);
        head.has_local_time = made.has_local_time;
        head.is_repaired = change.repaired;
      }
    } catch (refusal& error) {
      head.is_refused = true;
      made.block = std::move(error.message);
    }
    out_->items.push_back({head, std::string(from.source.text(row_text::pdb)), std::move(made.schema),
                           std::string(name), std::move(made.block), columns_of(change, head.is_target),
                           std::move(made.null_columns)});
  }

  bool add_ddl(const origin& from, const ddl_outcome& ddl, const table* /*after*/) override {
    const std::string& name = ddl.old_table.empty() ? ddl.table.name : ddl.old_table;
    step_head head = head_of(from, ddl.table.schema, name);
    head.is_refused = head.is_target;
    const char* const text =
        ": this is DDL, and the redo does not hold what it replaced. Cure: use FLASHBACK, or a backup.";
    out_->items.push_back({head, std::string(from.source.text(row_text::pdb)), ddl.table.schema, name, text});
    return true;
  }

 private:
  step_head head_of(const origin& from, std::string_view schema, std::string_view name) const {
    step_head head = {from.source, checksum_of_table(from, schema, name)};
    head.place.sql_size = 0;
    head.place.text_starts = {};
    head.place.seq = from.seq;
    head.place.commit_scn = from.commit_scn().value_or(0);
    head.transaction = from.transaction_id();
    head.is_target = head.transaction && targets_.contains(*head.transaction);
    if (head.is_target) {
      // The transaction has ended, so the assembling stage no longer changes it.
      const auto& whole = static_cast<const transaction&>(*from.commit);
      head.saw_start = whole.saw_start;
      head.rows_in_transaction = whole.log.row_count();
    }
    return head;
  }

  // False for what Oracle writes to its own tables on the way, which no selection has unless it says so.
  bool is_asked_for(const record& change, std::string_view schema) const {
    if (asked_ == nullptr) return true;
    const table_name& name = change.table->name;
    const bool has_table = asked_->has_table(schema, name.name);
    if (!has_table && !usual_.has_table(schema, name.name)) return false;
    const auto is_hidden = [&](const field& value) {
      return !asked_->has_column(name, change.column_of(value).name);
    };
    const auto is_hidden_at = [&](std::uint16_t index) { return is_hidden(change.after[index]); };
    const bool hides_column = change.op == operation::remove
                                  ? std::any_of(change.before.begin(), change.before.end(), is_hidden)
                                  : std::any_of(change.changed.begin(), change.changed.end(), is_hidden_at);
    if (has_table && asked_->has_operation(change.op) && !hides_column) return true;
    throw refusal{
        ": the selection hides this change, or a part of it. Cure: select all of the transaction, or give "
        "--partial to undo only what is selected."};
  }

  // Parses the statement again with a far-off pivot: only a year of two digits moves with the pivot.
  void find_short_years(const row& source, const reversal& made, step_head& head) {
    if (shifted_.parse(source.sql(), shifted_record_)) return;
    const record& change = shifted_record_;
    const auto is_shifted = [](const field& value) {
      return is_time(value) && value.as_timestamp().year / 100 == unlikely_century / 100;
    };
    head.has_short_year = std::any_of(change.before.begin(), change.before.end(), is_shifted) ||
                          std::any_of(change.after.begin(), change.after.end(), is_shifted);
    head.restores_short_year =
        std::any_of(made.restored_times.begin(), made.restored_times.end(), [&](const std::string& name) {
          const field* old = find_field(change, change.before, name);
          return old != nullptr && is_shifted(*old);
        });
  }

  std::set<xid> targets_;
  const selection& wanted_;
  const selection* asked_;
  const selection usual_{selection_options{}};
  parser shifted_;
  record shifted_record_;
  spelled_zones zones_;
};

}  // namespace

std::unique_ptr<batch_encoder> make_step_encoder(const std::set<xid>& targets, const selection& wanted,
                                                 const selection* asked, parser_options parsing) {
  parsing.year_pivot = unlikely_century;  // For find_short_years().
  return std::make_unique<step_encoder>(targets, wanted, asked, parsing);
}

}  // namespace redoflow::undo
