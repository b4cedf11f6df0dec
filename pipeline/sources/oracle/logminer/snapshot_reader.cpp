#include "pipeline/sources/oracle/logminer/snapshot_reader.hpp"

#include <fmt/format.h>

#include "pipeline/model/row.hpp"

namespace redoflow::capture {
namespace {

constexpr std::uint64_t transaction_rows_max = 10'000;
constexpr std::uint64_t transaction_bytes_max = 8 << 20;

class snapshot_transaction {
 public:
  snapshot_transaction(std::uint64_t number, const joining_table& table, const std::string& pdb,
                       row_spool& out)
      : table_(table),
        out_(out),
        scn_(std::to_string(table.scn)),
        slot_(std::to_string(number >> 31)),
        sequence_(std::to_string(number & 0x7FFFFFFF)) {
    row_[dump_column::scn] = scn_;
    row_[dump_column::timestamp] = table.time;
    row_[dump_column::xidusn] = "65535";  // Oracle has no such undo segment.
    row_[dump_column::xidslt] = slot_;
    row_[dump_column::xidsqn] = sequence_;
    row_[dump_column::src_con_name] = pdb;
    row_[dump_column::rollback] = row_[dump_column::csf] = "0";
    add_control("6", "set transaction read write;");
  }

  void add(std::string_view code, std::string_view payload, std::string_view row_id,
           std::size_t insert_size = 0) {
    fetched_row change = row_;
    change[dump_column::operation_code] = code;
    change[dump_column::seg_owner] = table_.schema;
    change[dump_column::table_name] = table_.name;
    change[dump_column::row_id] = row_id;
    weigh(change, insert_size);
    change[dump_column::sql_redo] = payload;
    out_.add(change, insert_size != 0);
  }

  std::uint64_t weight() const { return weight_; }
  void commit() { add_control("7", "commit;"); }

 private:
  void add_control(std::string_view code, std::string_view sql) {
    fetched_row control = row_;
    control[dump_column::operation_code] = code;
    control[dump_column::sql_redo] = sql;
    weigh(control, 0);
    out_.add(control);
  }

  // The weight decides where a transaction ends, so it must stay the same from release to release. It is the
  // size of the rows in a CSV dump of 22 columns.
  void weigh(const fetched_row& row, std::size_t insert_size) {
    weight_ += 22 + (insert_size == 0 ? 0 : insert_size + 2);
    for (const std::string_view cell : row.values)
      weight_ += cell.empty() ? 0 : cell.size() + 2 + std::count(cell.begin(), cell.end(), '"');
  }

  const joining_table& table_;
  row_spool& out_;
  std::string scn_;
  std::string slot_;
  std::string sequence_;
  fetched_row row_;
  std::uint64_t weight_ = 0;
};

}  // namespace

snapshot_reader::snapshot_reader(server& from, const settings& chosen, const selection& wanted,
                                 const joining_table& table, snapshot_layouts& layouts)
    : pdb_(from.pdb()) {
  const std::vector<source_table> found = read_catalog(from.tables(), table.schema, table.name);
  if (found.empty() || found.front().shape() != table.shape) throw table_changed();
  query_.emplace(from.tables(), found.front(), table, wanted, chosen.fetch_rows, layouts);
}

std::uint64_t snapshot_reader::read_some(joining_table& table, row_spool& out) {
  static const std::string code = std::to_string(snapshot_code);
  constexpr std::size_t physical_row_id_size = 18;
  snapshot_transaction transaction(table.last_transaction + 1, table, pdb_, out);
  std::uint64_t rows = 0;
  if (table.needs_truncate) {
    transaction.add(
        "5", fmt::format("truncate table {}.{};", quoted_name(table.schema), quoted_name(table.name)), "");
    table.needs_truncate = false;
  } else {
    std::string last_row_id = table.last_row_id;
    bool has_more = true;
    for (; rows < transaction_rows_max && transaction.weight() < transaction_bytes_max &&
           (has_more = query_->next());
         ++rows) {
      last_row_id = query_->row_id();
      const std::size_t insert_size = query_->write_payload(payload_);
      transaction.add(code, payload_, last_row_id.size() == physical_row_id_size ? last_row_id : "",
                      insert_size);
    }
    table.last_row_id = last_row_id;
    if (!has_more) table.at = joining_table::stage::joined;
  }
  transaction.commit();
  ++table.last_transaction;
  return rows;
}

}  // namespace redoflow::capture
