#include "pipeline/sources/oracle/logminer/snapshot_reader.hpp"

#include <fmt/format.h>

#include "pipeline/model/row.hpp"

namespace redoflow::capture {
namespace {

constexpr std::uint64_t transaction_rows_max = 10'000;
constexpr std::uint64_t transaction_bytes_max = 8 << 20;

class made_up_transaction {
 public:
  made_up_transaction(std::uint64_t number, const joining_table& table, const std::string& pdb,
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

  void add(std::string_view code, std::string_view sql, std::string_view row_id) {
    dump_row change = row_;
    change[dump_column::operation_code] = code;
    change[dump_column::seg_owner] = table_.schema;
    change[dump_column::table_name] = table_.name;
    change[dump_column::row_id] = row_id;
    change[dump_column::sql_redo] = sql;
    out_.add(change);
  }

  void commit() { add_control("7", "commit;"); }

 private:
  void add_control(std::string_view code, std::string_view sql) {
    dump_row control = row_;
    control[dump_column::operation_code] = code;
    control[dump_column::sql_redo] = sql;
    out_.add(control);
  }

  const joining_table& table_;
  row_spool& out_;
  std::string scn_;
  std::string slot_;
  std::string sequence_;
  dump_row row_;
};

}  // namespace

snapshot_reader::snapshot_reader(server& from, const settings& chosen, const selection& wanted,
                                 const joining_table& table)
    : pdb_(from.pdb()) {
  const std::vector<source_table> found = read_catalog(from.tables(), table.schema, table.name);
  if (found.empty() || found.front().shape() != table.shape) throw table_changed();
  query_.emplace(from.tables(), found.front(), table, wanted, chosen.fetch_rows);
}

std::uint64_t snapshot_reader::read_some(joining_table& table, row_spool& out) {
  static const std::string code = std::to_string(snapshot_code);
  constexpr std::size_t physical_row_id_size = 18;
  made_up_transaction transaction(table.last_transaction + 1, table, pdb_, out);
  std::uint64_t rows = 0;
  if (table.needs_truncate) {
    transaction.add(
        "5", fmt::format("truncate table {}.{};", quoted_name(table.schema), quoted_name(table.name)), "");
    table.needs_truncate = false;
  } else {
    std::string last_row_id = table.last_row_id;
    bool has_more = true;
    for (; rows < transaction_rows_max && out.bytes() < transaction_bytes_max && (has_more = query_->next());
         ++rows) {
      last_row_id = query_->row_id();
      query_->write_insert(sql_);
      transaction.add(code, sql_, last_row_id.size() == physical_row_id_size ? last_row_id : "");
    }
    table.last_row_id = last_row_id;
    if (!has_more) table.at = joining_table::stage::joined;
  }
  transaction.commit();
  ++table.last_transaction;
  return rows;
}

}  // namespace redoflow::capture
