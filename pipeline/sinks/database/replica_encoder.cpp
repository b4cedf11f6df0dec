#include "pipeline/sinks/database/replica_encoder.hpp"

#include <algorithm>

#include "pipeline/base/file_system.hpp"

namespace redoflow::database {
namespace {

class replica_encoder final : public encoder_of<replica_chunk> {
 public:
  replica_encoder(const dialect& sql, const shared_plans& plans, const selection& wanted,
                  const format_options& options)
      : plans_(plans), copier_(wanted, options), rows_(sql) {}

  void begin(chunk& output, const batch_tables& tables) override {
    encoder_of::begin(output, tables);
    copier_.begin(*out_);
  }

  void add_change(const origin& from, const record& change, std::string_view row_id) override {
    const typed_chunk::item& item = copier_.add_change(from, change, row_id);
    replica_chunk::entry& entry = add_entry(from, row_id);
    if (item.table == out_->plans.size()) out_->plans.push_back(plans_.find(*out_->tables[item.table].table));
    const row_plan* plan = out_->plans[item.table].get();
    if (plan == nullptr || item.has_undefined || !places_all(*plan, item.change.row.before) ||
        !places_all(*plan, item.change.row.after))
      return;
    entry.row_start = out_->rows.size();
    try {
      if (!rows_.add_change(item.change, *plan, out_->rows) && rows_.warnings().empty()) entry.plan = plan;
    } catch (const refusal&) {
      return;  // The serial stage meets it again, unless the change is a repeat.
    }
    entry.row_size = out_->rows.size() - entry.row_start;
  }

  bool add_ddl(const origin& from, const ddl_outcome& ddl, const table* after) override {
    copier_.add_ddl(from, ddl, after);
    add_entry(from, {}).at.seq = 0;
    return true;
  }

 private:
  static bool places_all(const row_plan& plan, std::span<const field> image) {
    return std::none_of(image.begin(), image.end(),
                        [&](const field& value) { return plan.places[value.column] == row_plan::unplaced; });
  }

  // The fingerprint is of the SQL, so it is the same whatever the dictionary.
  replica_chunk::entry& add_entry(const origin& from, std::string_view row_id) {
    out_->entries.push_back(
        {from.place(), checksum_of(from.statement(), checksum_of(row_id, from.source.scn))});
    return out_->entries.back();
  }

  const shared_plans& plans_;
  typed_copier copier_;
  journal_rows rows_;
};

}  // namespace

void shared_plans::put(const std::shared_ptr<const row_plan>& plan) {
  const table_name& name = plan->source->name;
  const std::lock_guard lock(mutex_);
  if (plan->source->definition) plans_[{name.pdb, name.schema, name.name}] = plan;
}

std::shared_ptr<const row_plan> shared_plans::find(const decoded_table& table) const {
  const std::lock_guard lock(mutex_);
  const auto found = plans_.find(
      std::tie(table.name.pdb, table.owner.empty() ? table.name.schema : table.owner, table.name.name));
  const bool fits = found != plans_.end() && table.definition &&
                    found->second->source->definition->revision == table.definition->revision;
  return fits ? found->second : nullptr;
}

std::unique_ptr<batch_encoder> make_replica_encoder(const dialect& sql, const shared_plans& plans,
                                                    const selection& wanted, const format_options& options) {
  return std::make_unique<replica_encoder>(sql, plans, wanted, options);
}

}  // namespace redoflow::database
