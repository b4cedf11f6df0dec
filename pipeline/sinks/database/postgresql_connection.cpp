// A connection to PostgreSQL, through libpq.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <libpq-fe.h>

#include <algorithm>
#include <map>
#include <utility>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/sinks/database/dialect.hpp"
#include "pipeline/sinks/database/postgresql_copy.hpp"

namespace redoflow::database {
namespace {

using result = std::unique_ptr<PGresult, decltype(&PQclear)>;

// Values must read back as they were written, a commit must be durable, and a merge must go by the key's
// index, whatever the server's defaults and statistics.
constexpr const char* session_settings = R"(
  SET datestyle = ISO; SET intervalstyle = iso_8601; SET timezone = UTC; SET extra_float_digits = 3;
  SET bytea_output = hex; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
  SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10)";

// It waits a little, since the session of a process that was killed takes a moment to end.
constexpr const char* take_lock = R"(
  SET lock_timeout = 2000; SELECT pg_advisory_lock(hashtext('redoflow'), hashtext(current_schema()));
  RESET lock_timeout)";

std::string first_line(const char* message) {
  const std::string_view text = message != nullptr ? message : "";
  return std::string(text.substr(0, text.find('\n')));
}

void put_word(std::string& out, std::uint32_t word) {
  word = htonl(word);
  out.append(reinterpret_cast<const char*>(&word), sizeof word);
}

// In binary form, which needs no escapes.
std::vector<std::string> arrays_of(const cell_rows& rows) {
  std::vector<std::string> arrays(rows.width);
  for (std::string& array : arrays) {
    // Dimensions, whether there may be NULLs, type, length and first index.
    for (const std::uint32_t word : {1U, 1U, type_id::text, static_cast<std::uint32_t>(rows.size()), 1U})
      put_word(array, word);
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < rows.width; ++i) {
      const cell value = rows[row][i];
      put_word(arrays[i], value.is_null() ? ~0U : value.bytes().size());
      arrays[i].append(value.bytes());
    }
  }
  return arrays;
}

class postgresql_connection final : public connection {
 public:
  explicit postgresql_connection(const std::string& url) {
    // The URL overrides what stands before it.
    const char* names[] = {"fallback_application_name",
                           "connect_timeout",
                           "keepalives_idle",
                           "keepalives_interval",
                           "dbname",
                           "client_encoding",
                           nullptr};
    const char* values[] = {"redoflow", "10", "30", "10", url.c_str(), "UTF8", nullptr};
    server_.reset(PQconnectdbParams(names, values, 1));
    if (PQstatus(server_.get()) != CONNECTION_OK) {
      throw passing_error(fmt::format("PostgreSQL: {}. Cure: check the URL, and that the server runs.",
                                      first_line(PQerrorMessage(server_.get()))));
    }
    if (PQserverVersion(server_.get()) < 140000)
      throw database_error("this PostgreSQL is too old to hold every NUMBER. Cure: use version 14 or later.");
    PQsetNoticeProcessor(
        server_.get(), [](void*, const char*) {}, nullptr);
    checked(PQexec(server_.get(), session_settings));
    // So that a killed process's statement ends soon. Not every system can do that, so it may fail.
    PQclear(PQexec(server_.get(), "SET client_connection_check_interval = 500"));
    PGresult* locking = PQexec(server_.get(), take_lock);
    if (state_of(locking) == "55P03") {
      PQclear(locking);
      throw passing_error(
          "this PostgreSQL schema is in use by another redoflow. "
          "Cure: wait for it, or choose another output.");
    }
    checked(locking);
  }

  void begin() override { execute("BEGIN"); }

  std::int64_t run(const std::string& sql, const cell_rows& input, std::string* selected) override {
    if (input.width != 0 && input.empty()) return 0;
    const std::vector<std::string> arrays = arrays_of(input);
    std::vector<const char*> values;
    std::vector<int> sizes;
    for (const std::string& array : arrays) {
      values.push_back(array.data());
      sizes.push_back(static_cast<int>(array.size()));
    }
    const std::vector<Oid> types(input.width, type_id::text_array);
    const std::vector<int> binary(input.width, 1);
    wait_for_append();
    const result answer = checked(PQexecParams(server_.get(), sql.c_str(), static_cast<int>(input.width),
                                               types.data(), values.data(), sizes.data(), binary.data(), 0));
    if (sql.starts_with("ALTER") || sql.starts_with("DROP")) types_by_target_.clear();
    for (int row = 0; selected != nullptr && row < PQntuples(answer.get()); ++row) {
      for (int i = 0; i < PQnfields(answer.get()); ++i) {
        put_cell(*selected, PQgetisnull(answer.get(), row, i) != 0 ? cell_kind::null : cell_kind::text,
                 PQgetvalue(answer.get(), row, i));
      }
    }
    return std::atoll(PQcmdTuples(answer.get()));
  }

  void append(const std::string& target, const cell_rows& rows) override {
    if (rows.empty()) return;
    const std::vector<std::uint32_t>& types = types_of(target, rows.width);
    std::size_t row = 0;
    copy(target, true, [&](std::string& out) {
      if (row == rows.size() || !put_binary_row(rows[row], types, out)) return false;
      ++row;
      return true;
    });
    copy(target, false, [&](std::string& out) {
      if (row == rows.size()) return false;
      put_text_row(rows[row++], out);
      return true;
    });
  }

  void wait_for_append() override {
    if (!std::exchange(is_copying_, false)) return;
    result reply(PQgetResult(server_.get()), PQclear);
    while (PGresult* more = PQgetResult(server_.get())) PQclear(more);
    checked(reply.release());
  }

 private:
  // As the server has them, since it cannot tell a binary value of one type from one of another.
  const std::vector<std::uint32_t>& types_of(const std::string& target, std::size_t width) {
    std::vector<std::uint32_t>& types = types_by_target_[target];
    if (!types.empty()) return types;
    std::string sql = fmt::format("INSERT INTO {} VALUES ($1", target);
    for (std::size_t i = 2; i <= width; ++i) sql += fmt::format(", ${}", i);
    wait_for_append();
    checked(PQprepare(server_.get(), "", (sql + ")").c_str(), 0, nullptr));
    const result described = checked(PQdescribePrepared(server_.get(), ""));
    for (int i = 0; i < PQnparams(described.get()); ++i) types.push_back(PQparamtype(described.get(), i));
    return types;
  }

  // Sends rows for as long as `put_row` adds one. The first are made while the server plans the COPY.
  template <typename PutRow>
  void copy(const std::string& target, bool is_binary, PutRow put_row) {
    constexpr std::size_t piece_bytes = 32 << 10;
    std::string piece(is_binary ? binary_copy_start : "");
    if (!put_row(piece)) return;
    wait_for_append();
    const std::string sql = fmt::format("COPY {} FROM STDIN{}", target, is_binary ? " (FORMAT binary)" : "");
    if (PQsendQuery(server_.get(), sql.c_str()) != 1) checked(nullptr);
    for (bool has_more = true, is_first = true; has_more; piece.clear()) {
      while (has_more && piece.size() < piece_bytes) has_more = put_row(piece);
      if (!has_more && is_binary) piece += binary_copy_end;
      if (std::exchange(is_first, false)) checked(PQgetResult(server_.get()));
      if (PQputCopyData(server_.get(), piece.data(), static_cast<int>(piece.size())) != 1) checked(nullptr);
    }
    if (PQputCopyEnd(server_.get(), nullptr) != 1) checked(nullptr);
    is_copying_ = true;
  }

  static std::string state_of(const PGresult* answer) {
    return first_line(PQresultErrorField(answer, PG_DIAG_SQLSTATE));
  }

  result checked(PGresult* given) const {
    result answer(given, PQclear);
    const ExecStatusType status = PQresultStatus(given);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN) return answer;
    const std::string state = state_of(given);
    if (state.empty()) throw passing_error("PostgreSQL: " + first_line(PQerrorMessage(server_.get())) + ".");
    const auto is_of = [&](auto... classes) { return (state.starts_with(classes) || ...); };
    // The words about bad data, and those of a trigger, may quote a value.
    const std::string reason = is_of("22", "P0")
                                   ? "a value was refused; the server's log says why"
                                   : first_line(PQresultErrorField(given, PG_DIAG_MESSAGE_PRIMARY));
    const std::string message = fmt::format("PostgreSQL: {} (SQLSTATE {}).", reason, state);
    // Connection, deadlock, lock timeout, shutdown, and a primary that has become a standby.
    if (PQstatus(server_.get()) != CONNECTION_OK || is_of("08", "40", "55P03", "57P", "25006"))
      throw passing_error(message);
    if (is_of("23505")) throw key_conflict(message);
    // A row, a key or a list of columns is past a limit.
    if (is_of("54000", "54011"))
      throw database_error(message +
                           " Cure: leave columns out with --exclude-columns, or keep this table in SQLite.");
    throw database_error(message + " Cure: remove the cause in the database, and run again.");
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> server_{nullptr, PQfinish};
  std::map<std::string, std::vector<std::uint32_t>> types_by_target_;
  bool is_copying_ = false;
};

// After a wrong separator, a password lands in a part that libpq's and the server's messages quote.
bool may_show_password(const PQconninfoOption* options) {
  for (; options->keyword != nullptr; ++options) {
    const std::string_view name = options->keyword;
    if (options->val == nullptr || name.ends_with("password")) continue;
    std::string value = options->val;
    std::transform(value.begin(), value.end(), value.begin(), scan::to_upper);
    if (value.find("PASSWORD=") != std::string::npos) return true;
    if (name == "port" && value.find_first_not_of("0123456789,") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

void check_postgresql_url(const std::string& url) {
  // With a bare '@' or '/' in it, part of a password would pass for a host or a port, which messages name.
  const std::size_t at = url.rfind('@');
  const bool is_ambiguous = at != std::string::npos && url.find_first_of("@/?", url.find("://") + 3) != at;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (is_ambiguous || !options || may_show_password(options.get())) {
    throw usage_error(
        "-o: the PostgreSQL URL cannot be read. Cure: write postgresql://USER@HOST:PORT/DATABASE, with "
        "%40 for @, %2F for /, %3F for ? and %25 for % inside its parts.");
  }
}

std::unique_ptr<connection> connect_to_postgresql(const std::string& url) {
  return std::make_unique<postgresql_connection>(url);
}

}  // namespace redoflow::database
