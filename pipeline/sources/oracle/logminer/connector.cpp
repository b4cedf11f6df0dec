// The LogMiner connector: turns the options of listing.hpp into settings.

#include <unistd.h>

#include <chrono>

#include "grammar/scan/characters.hpp"
#include "pipeline/clients/odbc/connection.hpp"
#include "pipeline/sources/oracle/logminer/logminer_source.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"

namespace redoflow::capture {
namespace {

std::string read_password(const option_values& given) {
  if (given.text("--password-file").empty()) {
    const char* found = std::getenv("REDOFLOW_ORACLE_PASSWORD");  // NOLINT(concurrency-mt-unsafe)
    return found != nullptr ? found : "";
  }
  // The name is not shown, since it may be the password itself.
  if (access(given.text("--password-file").c_str(), R_OK) != 0) {
    throw usage_error("--password-file: cannot open the file: " + system_reason() +
                      ". Cure: name a file whose first line is the password.");
  }
  const std::string& contents = given.file_contents("--password-file");
  std::string line = contents.substr(0, contents.find('\n'));
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

// Nothing that is given here is repeated in a message, since it may be a password in the wrong place.
void check_holds_no_password(const login& as) {
  constexpr std::string_view cure =
      " Cure: give the password in REDOFLOW_ORACLE_PASSWORD or with --password-file.";
  if (as.database.find('@') != std::string::npos || as.user.find('/') != std::string::npos)
    throw usage_error("--oracle takes only the address, and --user only the name." + std::string(cure));
  for (const std::string_view option : as.options) {
    const std::size_t equals = option.find('=');
    const std::string_view keyword = scan::trim(option.substr(0, equals));
    if (equals == std::string_view::npos || keyword.find(';') != std::string_view::npos)
      throw usage_error("--odbc-option: expected KEYWORD=VALUE");
    if (scan::equal_any_case(keyword, "PWD") || scan::equal_any_case(keyword, "Password"))
      throw usage_error("--odbc-option would show the password to other users." + std::string(cure));
  }
}

login login_of(const option_values& given) {
  login as = {given.text("--oracle"), given.text("--user"), "", given.text("--odbc-driver"),
              given.all("--odbc-option")};
  as.call_timeout = given.duration("--call-timeout").value_or(as.call_timeout);
  if (as.database.empty()) throw usage_error("name the database with --oracle HOST:PORT/SERVICE");
  check_holds_no_password(as);
  as.password = read_password(given);
  if (as.user.empty() != as.password.empty()) {
    throw usage_error(as.user.empty()
                          ? "there is a password, but no --user"
                          : "--user needs a password, in REDOFLOW_ORACLE_PASSWORD or --password-file");
  }
  return as;
}

settings settings_of(const job& asked) {
  const option_values& given = asked.connecting;
  const selection_options& selecting = asked.options.selecting;
  settings chosen = {login_of(given), selecting.pdbs.empty() ? "" : selecting.pdbs.front(),
                     given.has("--snapshot")};
  chosen.look_back = given.duration("--look-back").value_or(chosen.look_back);
  chosen.starts_anew = given.has("--resnapshot");
  chosen.uses_redo_dictionary = given.text("--logminer-dictionary") == "redo";
  chosen.is_committed_only = given.has("--committed-only");
  chosen.window_scns = given.number("--session-window");
  chosen.fetch_rows = given.number("--fetch-size").value_or(chosen.fetch_rows);
  chosen.poll_interval = given.duration("--poll-interval").value_or(chosen.poll_interval);
  if (given.has("--rotate") && asked.options.formatting.format == output_format::raw)
    chosen.copies_folder = asked.output;

  if (selecting.pdbs.size() > 1)
    throw usage_error("--pdb: one run serves one PDB; start another for the next");
  if (selecting.from_scn.has_value() + !selecting.from_time.empty() + chosen.takes_snapshots > 1)
    throw usage_error("give only one of --from-scn, --from-time and --snapshot");
  if (chosen.poll_interval > std::chrono::hours(1)) throw usage_error("--poll-interval: the most is 1h");
  return chosen;
}

std::vector<figure> describe_position(std::string_view token) {
  const position at = position::from_bytes(token);
  return {{"restart_scn", "Durable; the logs from this SCN on must be kept", at.restart_scn()},
          {"checkpoint_scn", "Durable; commits below this SCN are in the output", at.next_scn}};
}

}  // namespace

REDOFLOW_CONNECTOR = {
    .check =
        [](const job& asked) {
          settings_of(asked);
          prepare_odbc();
        },
    .open_source =
        [](const source_context& context) { return open_logminer(settings_of(context.asked), context); },
    .examine = [](const job& asked,
                  const printer& print) { return check_database(settings_of(asked), asked.options, print); },
    .describe_token = describe_position};

}  // namespace redoflow::capture
