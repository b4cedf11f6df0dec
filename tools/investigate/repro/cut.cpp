#include "tools/investigate/repro/cut.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>
#include <mutex>
#include <utility>

#include "parser/values/cursor.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/formats/framing_format.hpp"
#include "pipeline/sources/oracle/dump/dump_source.hpp"

namespace redoflow::repro {
namespace {

class silent_format : public framing_format {
 public:
  void write_change(const origin&, const record&, std::string_view, byte_buffer&) override {}
  void write_ddl(const origin&, const ddl_outcome&, const table*, byte_buffer&) override {}
  void write_schema(const table_name&, const table&, byte_buffer&) override {}
  void write_marker(std::string_view, const commit_facts&, byte_buffer&) override {}
  void write_raw_run(std::span<const origin>, const batch&, byte_buffer&) override {}
  void write_transaction_end(byte_buffer&) override {}
};

class no_output final : public sink {
  void write(std::string_view) override {}
};

// Reads back what describe_row() and describe_failure() write.
replay_failure read_failure(const std::string& message, const std::vector<std::string>& files) {
  replay_failure found = {message};
  const std::size_t cause = message.rfind(": ", message.rfind(". Cure: "));
  const std::size_t offset = message.rfind("byte offset ", cause);
  found.cause = message.substr(std::min({cause, offset, message.size()}));
  for (std::size_t i = 0; i < files.size() && found.line == 0; ++i) {
    if (!message.starts_with(files[i] + ":")) continue;
    cursor in{std::string_view(message).substr(files[i].size() + 1)};
    const std::string_view line = in.take_while(scan::is_digit);
    std::from_chars(line.begin(), line.end(), found.line);
    found.file = i;
    in.take(": ");
    if (in.take("SCN ")) in.take_while([](char c) { return scan::is_digit(c) || c == ',' || c == ' '; });
    if (xid id = 0;
        in.take("XID ") && std::from_chars(in.rest.begin(), in.rest.end(), id, 16).ec == std::errc())
      found.transaction = id;
  }
  return found;
}

// LogMiner may leave an XID's sequence unresolved, and then only its segment and slot tell.
bool is_unresolved(xid id) { return (id & 0xFFFFFFFF) == 0xFFFFFFFF; }

// What the parallel stage shares.
struct row_search {
  std::optional<xid> target;
  std::mutex lock;
  std::map<std::uint64_t, dictionary> tables_by_version;

  bool may_be_own(const row& source) const {
    if (!target || !source.has_xid) return !target && !source.has_xid;
    return source.transaction == *target || (source.transaction >> 32 == *target >> 32 &&
                                             (is_unresolved(source.transaction) || is_unresolved(*target)));
  }
};

std::string_view bytes_of(const row& source) {
  return {reinterpret_cast<const char*>(&source), source.size_bytes()};
}

// Writes a row as it lies in memory, after the version of its dictionary. Both keep the next row aligned.
class row_picker final : public silent_format {
 public:
  explicit row_picker(row_search& search) : search_(search) {}

  void write_raw_run(std::span<const origin> run, const batch& work, byte_buffer& out) override {
    for (const origin& each : run) {
      if (!search_.may_be_own(each.source)) continue;
      if (std::exchange(version_, work.tables_version) != work.tables_version) {
        const std::lock_guard held(search_.lock);
        search_.tables_by_version.try_emplace(work.tables_version, work.tables);
      }
      out.append({reinterpret_cast<const char*>(&work.tables_version), sizeof work.tables_version});
      out.append(bytes_of(each.source));
    }
  }

 private:
  row_search& search_;
  std::optional<std::uint64_t> version_;
};

class row_keeper final : public sink {
 public:
  row_keeper(const run_options& options, const replay_failure* failing, std::optional<spool>& rows)
      : folder_(options.spill_folder), failing_(failing), rows_(rows) {
    start_again();
  }

  void write(std::string_view bytes) override {
    bool is_done = false;
    while (!bytes.empty() && !is_done) {
      const auto version = *reinterpret_cast<const std::uint64_t*>(bytes.data());
      const row& next = *reinterpret_cast<const row*>(bytes.data() + sizeof version);
      bytes.remove_prefix(sizeof version + next.size_bytes());
      is_done = take(next, version);
    }
    rows_->write(kept_.view());
    kept_.clear();
    if (is_done) throw closed{};
  }

  cut::facts found;
  std::uint64_t tables_version = 0;

 private:
  void start_again() {
    rows_.emplace(folder_);
    kept_.clear();
    found = {};
    has_ddl_ = false;
  }

  // True when no later row is needed.
  bool take(const row& next, std::uint64_t version) {
    constexpr std::uint64_t rows_after_failure = 1000;  // Where no XID says what belongs to it.
    const bool is_failing = failing_ != nullptr && next.file == failing_->file && next.line == failing_->line;
    if (found.rows == 0 && is_unresolved(next.transaction) && !is_failing) return false;
    if (is_failing) {
      found.failing_row = found.rows;
      found.fails_at_undo = next.is_undo;
      found.failing_row_id = next.row_id();
      found.fails_at_value_part = is_value_part(next.kind);
    }
    ++found.rows;
    kept_.append(bytes_of(next));
    if (!has_ddl_) tables_version = version;
    has_ddl_ = has_ddl_ || next.kind == row_kind::ddl;

    const bool ends = next.kind == row_kind::commit || next.kind == row_kind::rollback;
    found.has_end = found.has_end || ends || next.has_commit_scn;
    if (failing_ != nullptr && !found.failing_row) {
      if (ends || (!next.has_xid && has_ddl_)) start_again();  // The failing one comes later.
      return false;
    }
    return ends || (!next.has_xid && found.rows > found.failing_row.value_or(0) + rows_after_failure);
  }

  std::string folder_;
  const replay_failure* failing_;
  std::optional<spool>& rows_;
  byte_buffer kept_;
  bool has_ddl_ = false;
};

}  // namespace

std::optional<replay_failure> find_failure(run_options options, const progress_report& progress) {
  options.formatting.make_own = [](const selection&) { return std::make_unique<silent_format>(); };
  no_output nothing;
  const run_result result = run(options, {.records = nothing, .progress = progress});
  if (!result.failure) return std::nullopt;
  return read_failure(*result.failure, input_names(options));
}

// `parse` with raw output passes on every row, in input order and unparsed, and still follows DDL.
cut::cut(run_options options, std::optional<xid> target, const replay_failure* failing,
         const progress_report& progress) {
  row_search search = {target};
  options.mode = run_mode::parse;
  options.allow_gaps = true;
  options.formatting.format = output_format::raw;
  options.formatting.make_own = [&](const selection&) { return std::make_unique<row_picker>(search); };
  selection_options& selecting = options.selecting;
  selecting.from_scn = selecting.to_scn = std::nullopt;
  selecting.from_time = selecting.to_time = "";

  row_keeper keeper(options, failing, rows_);
  const run_result result = run(options, {.records = keeper, .progress = progress});
  found_ = keeper.found;
  if (failing != nullptr && !found_.failing_row) {
    throw run_failure(failing->message +
                      " No case was made, since this fault is in the file's form and not in a transaction.");
  }
  if (failing == nullptr && result.failure) throw run_failure(*result.failure);
  if (found_.rows == 0) {
    throw run_failure(
        fmt::format("XID {:016X}: the input has no row of it. Cure: check the XID and the selection.",
                    target.value_or(0)));
  }
  tables_ = search.tables_by_version.at(keeper.tables_version);
}

void cut::for_each_row(const std::function<void(const row&, std::uint64_t)>& visit) {
  byte_buffer room;
  std::uint64_t index = 0;
  for (std::size_t piece = 0; rows_ && piece < rows_->size(); ++piece) {
    for (std::string_view bytes = rows_->read(piece, room); !bytes.empty();) {
      const row& next = *reinterpret_cast<const row*>(bytes.data());
      bytes.remove_prefix(next.size_bytes());
      visit(next, index++);
    }
  }
}

}  // namespace redoflow::repro
