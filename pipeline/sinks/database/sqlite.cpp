// SQLite. Columns have no affinity, so it never converts a value, and a statement runs once for each row.
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/file_system.hpp"
#include "pipeline/formats/record_format.hpp"
#include "pipeline/model/conversions.hpp"
#include "pipeline/sinks/database/dialect.hpp"

namespace redoflow::database {
namespace {

int bind(sqlite3_stmt* statement, int place, cell value) {
  const std::string_view bytes = value.bytes();
  switch (value.kind()) {
    case cell_kind::null: break;
    case cell_kind::text:
      return sqlite3_bind_text64(statement, place, bytes.data(), bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
    case cell_kind::integer: return sqlite3_bind_int64(statement, place, value.integer());
    case cell_kind::real: return sqlite3_bind_double(statement, place, to_number<double>(bytes).value_or(0));
    case cell_kind::blob:
      return sqlite3_bind_blob64(statement, place, bytes.data(), bytes.size(), SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, place);
}

void read_row(sqlite3_stmt* statement, std::string& out) {
  for (int i = 0; i < sqlite3_column_count(statement); ++i) {
    switch (const int type = sqlite3_column_type(statement, i)) {
      case SQLITE_NULL: put_cell(out, cell_kind::null); break;
      case SQLITE_INTEGER: put_cell(out, sqlite3_column_int64(statement, i)); break;
      case SQLITE_FLOAT:
        put_cell(out, cell_kind::real, fmt::to_string(sqlite3_column_double(statement, i)));
        break;
      default: {
        const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, i));
        put_cell(out, type == SQLITE_TEXT ? cell_kind::text : cell_kind::blob,
                 {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement, i))});
      }
    }
  }
}

// The SQL function redoflow_plain, of a number that is held as text.
void give_plain_number(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  const auto size = static_cast<std::uint32_t>(sqlite3_value_bytes(arguments[0]));
  try {
    std::string room;
    const std::string_view plain = as_key_part({text, size, 0, value_kind::decimal}, {}, room).text();
    if (const auto integer = to_number<std::int64_t>(plain)) return sqlite3_result_int64(call, *integer);
    sqlite3_result_text64(call, plain.data(), plain.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } catch (const std::exception&) {
    sqlite3_result_error(call, "a column of numbers holds something else", -1);
  }
}

class sqlite_connection final : public connection {
 public:
  explicit sqlite_connection(const std::string& path) : path_(path) {
    // Counting its memory takes a lock for each allocation. Only the first call has an effect.
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(
        path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    if (status != SQLITE_OK)
      throw usage_error(fmt::format("cannot open {}: {}", path, sqlite3_errstr(status)));
    sqlite3_busy_timeout(opened, 2000);
    // A quoted name of no column must not pass for a string.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    check(sqlite3_create_function(opened, "redoflow_plain", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr,
                                  give_plain_number, nullptr, nullptr));
    for (const char* setting : {"page_size = 8192", "journal_mode = WAL", "synchronous = FULL",
                                "cache_size = -24000", "journal_size_limit = 67108864"}) {
      execute(fmt::format("PRAGMA {}", setting));
    }
    lock_ = real_files().lock(path + "-lock");
    if (!lock_) {
      throw passing_error(fmt::format(
          "{} is in use by another redoflow. Cure: wait for it, or choose another output.", path));
    }
  }

  void begin() override { execute("BEGIN IMMEDIATE"); }

  std::int64_t run(const std::string& sql, const cell_rows& input, std::string* selected) final {
    if (input.width != 0 && input.empty()) return 0;
    return run_for_each(sql, input.cells, input.width, selected);
  }

  void append(const std::string& target, const cell_rows& rows) override {
    // Several rows in a statement share its cursors. That pays once it runs a few times.
    const std::size_t places_max = sqlite3_limit(database_.get(), SQLITE_LIMIT_VARIABLE_NUMBER, -1);
    const std::size_t several =
        std::clamp<std::size_t>(std::min(rows.size() / 16, places_max / rows.width), 1, 16);
    const std::string placeholders = fmt::format("({})", fmt::join(std::vector<char>(rows.width, '?'), ","));
    std::span<const cell> rest = rows.cells;
    for (const std::size_t count : {several, std::size_t{1}}) {
      const std::size_t width = count * rows.width;
      const std::span<const cell> cells = rest.first(rest.size() / width * width);
      if (cells.empty()) return;
      // OR FAIL spares it a journal for the statement; a failure rolls everything back anyway.
      run_for_each(fmt::format("INSERT OR FAIL INTO {} VALUES {}", target,
                               fmt::join(std::vector<std::string_view>(count, placeholders), ",")),
                   cells, width, nullptr);
      rest = rest.subspan(cells.size());
    }
  }

 private:
  // Once for each `width` of the cells, or just once if there are none.
  std::int64_t run_for_each(const std::string& sql, std::span<const cell> cells, std::size_t width,
                            std::string* selected) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(prepared, sqlite3_finalize);
    const int places = sqlite3_bind_parameter_count(prepared);
    std::int64_t changed = 0;
    do {
      for (int i = 0; i < places; ++i) check(bind(prepared, i + 1, cells[i]));
      while (sqlite3_step(prepared) == SQLITE_ROW) {
        if (selected != nullptr) read_row(prepared, *selected);
      }
      check(sqlite3_reset(prepared));
      changed += sqlite3_changes(database_.get());
      cells = cells.subspan(width);
    } while (!cells.empty());
    return changed;
  }

  void check(int status) const {
    if (status == SQLITE_OK) return;
    const std::string message = fmt::format("{}: {}.", path_, sqlite3_errmsg(database_.get()));
    if (status == SQLITE_BUSY) throw passing_error(message + " Cure: end the other program's transaction.");
    if (sqlite3_extended_errcode(database_.get()) == SQLITE_CONSTRAINT_UNIQUE) throw key_conflict(message);
    throw database_error(message + (status == SQLITE_NOTADB ? " Cure: name a database, or a new file."
                                    : status == SQLITE_FULL || status == SQLITE_IOERR
                                        ? " Cure: make room on its disk, and run again."
                                        : " Cure: remove the cause in the database, and run again."));
  }

  std::string path_;
  std::unique_ptr<stored_file> lock_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

class sqlite final : public dialect {
 public:
  explicit sqlite(std::string path) : path_(std::move(path)) {}

  std::unique_ptr<connection> connect() const override { return std::make_unique<sqlite_connection>(path_); }

  std::size_t name_bytes_max() const override { return std::numeric_limits<int>::max(); }

  std::string index_query(std::string_view /*index_name*/) const override { return {}; }

  std::string type_of(const column_form& form) const override {
    return form.kind == storage::integer ? "INTEGER" : "";
  }

  std::string widening(const std::string& table, const std::string& name, const column_form& from,
                       const column_form& to) const override {
    if (from.kind != storage::date || to.kind != storage::timestamp) return {};
    return fmt::format("UPDATE {0} SET {1} = {1} || '.000000000'", table, name);
  }

  std::string respelling(const std::string& table, const std::string& name,
                         const column_form& form) const override {
    if (form.kind == storage::any)
      return fmt::format("UPDATE {0} SET {1} = CAST({1} AS TEXT) WHERE typeof({1}) = 'integer'", table, name);
    if (form.kind != storage::number) return {};
    return fmt::format(
        "UPDATE {0} SET {1} = redoflow_plain({1}) WHERE typeof({1}) = 'text' AND {1} GLOB '*[0-9]'", table,
        name);
  }

  fit put(const column_form& /*form*/, const field& value, std::string& out) const override {
    const std::string_view text = value.text();
    if (value.kind == value_kind::bytes) {
      const std::vector<std::byte> bytes = value.as_bytes();
      put_cell(out, cell_kind::blob, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    } else if (value.kind == value_kind::boolean) {
      put_cell(out, std::int64_t{text == "true"});
    } else if (value.kind == value_kind::decimal && to_number<std::int64_t>(text)) {
      put_cell(out, cell_kind::integer, text);
    } else if (value.kind == value_kind::binary_float && to_number<double>(text)) {
      put_cell(out, cell_kind::real, text);
    } else {
      put_cell(out, cell_kind::text, text);
    }
    return fit::exact;
  }

  std::string input_cell(std::size_t index, const column_form& /*form*/) const override {
    return fmt::format("?{}", index + 1);
  }
  std::string input_clause(std::string_view /*keyword*/, std::size_t /*width*/) const override { return {}; }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<dialect> sqlite_dialect(const std::string& path) {
  if (path.empty()) throw usage_error("-o sqlite: needs a file, as in sqlite:replica.db");
  // One name for each file, and none that SQLite reads as a URI or as ":memory:".
  std::error_code error;
  const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  if (error) throw usage_error(fmt::format("cannot open {}: {}", path, error.message()));
  return std::make_unique<sqlite>(resolved);
}

}  // namespace redoflow::database
