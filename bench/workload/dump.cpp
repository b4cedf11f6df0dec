#include "bench/workload/dump.hpp"

#include <fmt/format.h>

#include <array>

#include "bench/workload/database.hpp"

namespace redoflow::workload {
namespace {

constexpr std::uint64_t first_scn = 4'200'000'000'000;
constexpr std::uint64_t first_second = 1'941'386'742;  // 2031-07-09 18:05:42
constexpr std::uint64_t scns_per_second = 2000;
constexpr std::string_view users[] = {"APP", "BATCH", "WEB_SHOP", "OPERATOR"};
enum control_code { start_code = 6, commit_code = 7, rollback_code = 36 };

struct session {
  std::string xid;  // Empty between transactions.
  std::string_view user;
  std::uint32_t changes_left = 0;
  transaction work;
};

class history {
 public:
  history(const spec& workload, const dump_options& options, std::ostream& out)
      : options_(options),
        database_(workload),
        random_(workload.seed ^ 0x64756d70),
        rows_(options.format, out) {}

  dump_summary write() {
    while (rows_.bytes() < options_.bytes && summary_.changes < options_.changes) {
      advance(random_.below(sessions_.size()));
    }
    for (session& each : sessions_) {
      if (!each.xid.empty()) commit(each);
    }
    rows_.flush();
    summary_.bytes = rows_.bytes();
    summary_.rows = rows_.rows();
    return summary_;
  }

 private:
  void advance(std::size_t index) {
    session& current = sessions_[index];
    if (current.xid.empty()) start(current, index);
    if (current.changes_left > 0) {
      --current.changes_left;
      ++summary_.changes;
      write_change(current, database_.change(current.work));
      if (random_.one_in(200)) undo(current, random_.between(1, 3));  // Back to a savepoint.
    } else if (random_.one_in(50)) {
      undo(current, current.work.live_changes());
      end(current, rollback_code, "rollback;");
    } else {
      commit(current);
    }
  }

  // Each session has an undo segment of its own, so no two open transactions share a slot.
  void start(session& current, std::size_t index) {
    const std::uint32_t sequence = 5000 + summary_.transactions++ % 0x7fff0000;
    const std::uint32_t slot = random_.below(34);
    current.xid = fmt::format("{:02X}00{:02X}00{:02X}{:02X}{:02X}{:02X}", index + 1, slot, sequence & 255,
                              (sequence >> 8) & 255, (sequence >> 16) & 255, sequence >> 24);
    current.user = random_.pick(users);
    const std::uint32_t size_class = random_.below(100);
    current.changes_left = random_.between(1, size_class < 70 ? 5 : size_class < 97 ? 40 : 400);
    write_row(current, {.operation_code = start_code, .sql = "set transaction read write;"});
  }

  void undo(session& current, std::size_t count) {
    for (; count > 0 && current.work.live_changes() > 0; --count) {
      write_change(current, database_.undo(current.work));
    }
  }

  void commit(session& current) {
    summary_.committed_changes += current.work.live_changes();
    end(current, commit_code, "commit;");
  }

  void end(session& current, control_code code, std::string_view sql) {
    ++scn_;
    write_row(current, {.operation_code = code, .sql = sql});
    ++scn_;
    database_.end(current.work);
    current.xid.clear();
  }

  void write_change(const session& current, const statement& change) {
    summary_.sql_bytes += change.sql.size();
    write_row(current, {.operation_code = static_cast<int>(change.op),
                        .schema = change.target->schema,
                        .table = change.target->name,
                        .row_id = change.row_id,
                        .is_undo = change.is_undo,
                        .sql = change.sql});
    if (options_.on_statement) options_.on_statement(change);
  }

  void write_row(const session& current, dump_row row) {
    scn_ += random_.below(3);  // Rows often share an SCN.
    row.scn = scn_;
    row.time_seconds = first_second + (scn_ - first_scn) / scns_per_second;
    row.xid = current.xid;
    row.user = current.user;
    rows_.write(row);
  }

  const dump_options& options_;
  database database_;
  random_source random_;
  row_writer rows_;
  std::array<session, 8> sessions_;
  std::uint64_t scn_ = first_scn;
  dump_summary summary_;
};

}  // namespace

dump_summary write_dump(const spec& workload, const dump_options& options, std::ostream& out) {
  return history(workload, options, out).write();
}

}  // namespace redoflow::workload
