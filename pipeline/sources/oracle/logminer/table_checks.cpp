#include "pipeline/sources/oracle/logminer/table_checks.hpp"

#include <set>

#include "pipeline/sources/oracle/logminer/catalog.hpp"
#include "pipeline/sources/oracle/logminer/table_patterns.hpp"

namespace redoflow::capture {
namespace {

bool is_too_long_to_mine(std::string_view name) {
  return std::count_if(name.begin(), name.end(), [](char c) { return (c & 0xC0) != 0x80; }) > 30;
}

class table_checker {
 public:
  table_checker(session& from, const settings& chosen, const selection_options& wanted,
                const database_facts& facts, findings& found)
      : from_(from), chosen_(chosen), wanted_(wanted), facts_(facts), found_(found) {
    log_groups_ = list("LOG_GROUP_TYPE", "DBA_LOG_GROUPS");
    logging_ = list("LOGGING", "DBA_TABLES");
    const auto now = rows_if_granted(from_, {"SELECT CURRENT_SCN FROM V$DATABASE"}, 1);
    if (now) scn_ = now->at(0)[0];
  }

  void check(const table& described) {
    const std::string name = quoted_name(described.name.schema) + "." + quoted_name(described.name.name);
    check_logging(described, name);
    check_columns(described, name);
    if (!scn_.empty() && !can_read_past(name)) {
      found_.add(chosen_.takes_snapshots ? verdict::problem : verdict::warning,
                 fmt::format("{} cannot be read for a snapshot", name),
                 fix("GRANT SELECT, FLASHBACK ON {} TO {}", name, facts_.user));
    }
  }

 private:
  using table_facts = std::optional<std::set<text_row>>;

  template <typename... Parts>
  sql_fix fix(fmt::format_string<const Parts&...> form, const Parts&... parts) const {
    return {chosen_.pdb, {fmt::format(form, parts...)}};
  }

  table_facts list(std::string_view column, std::string_view view) {
    statement query = {fmt::format("SELECT OWNER, TABLE_NAME, {} FROM {} WHERE ", column, view)};
    add_table_condition(wanted_, "OWNER", "TABLE_NAME", query);
    const auto rows = rows_if_granted(from_, query, 3);
    return rows ? table_facts(std::in_place, rows->begin(), rows->end()) : std::nullopt;
  }

  void check_logging(const table& described, const std::string& name) {
    const auto has = [&](const table_facts& listed, const char* value) {
      return listed && listed->contains({described.name.schema, described.name.name, value});
    };
    if (log_groups_ && !facts_.logs_all_columns && !has(log_groups_, "ALL COLUMN LOGGING")) {
      const bool logs_key = facts_.logs_keys || has(log_groups_, "PRIMARY KEY LOGGING");
      found_.add(logs_key ? verdict::warning : verdict::problem,
                 fmt::format("updates of {} will {}", name,
                             logs_key ? "lack the columns that do not change" : "not even hold its key"),
                 fix("ALTER TABLE {} ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS", name));
    }
    if (!facts_.forces_logging && has(logging_, "NO")) {
      found_.add(verdict::warning,
                 fmt::format("{} is NOLOGGING, so direct loads into it will be missed", name),
                 fix("ALTER TABLE {} LOGGING", name));
    }
    if (described.key.empty()) {
      found_.add(verdict::warning, fmt::format("{0} has no primary key, so only its ROWID names a row. Cure: "
                                               "ALTER TABLE {0} ADD PRIMARY KEY (columns)",
                                               name));
    }
  }

  void check_columns(const table& described, const std::string& name) {
    if (is_too_long_to_mine(described.name.name)) {
      found_.add(verdict::problem,
                 fmt::format("LogMiner does not support {0}, whose name has over 30 characters. Cure: "
                             "--exclude-table, or ALTER TABLE {0} RENAME TO a shorter name",
                             name));
    }
    for (const column& each : described.columns) {
      if (each.is_virtual || each.unused) continue;
      if (is_too_long_to_mine(each.name)) {
        found_.add(
            verdict::problem,
            fmt::format("LogMiner does not support {0}, since a column's name has over 30 characters. "
                        "Cure: --exclude-table, or ALTER TABLE {0} RENAME COLUMN {1} TO a shorter name",
                        name, quoted_name(each.name)));
      }
      if (each.type == column_type::unknown || each.type == column_type::json) {
        found_.add(verdict::warning,
                   fmt::format("{}.{} has the type {}, so its values may be unavailable, or LogMiner may not "
                               "support the table. Cure: --exclude-columns, or --exclude-table",
                               name, quoted_name(each.name), each.type_name));
      }
    }
  }

  bool can_read_past(const std::string& name) {
    constexpr int just_altered = 1466;
    try {
      return rows_if_granted(from_,
                             {"SELECT 1 FROM " + name + " AS OF SCN TO_NUMBER(?) t WHERE 1 = 0", {scn_}}, 1)
          .has_value();
    } catch (const oracle_error& error) {
      if (has_code(error, just_altered)) return true;
      throw;
    }
  }

  session& from_;
  const settings& chosen_;
  const selection_options& wanted_;
  const database_facts& facts_;
  findings& found_;
  table_facts log_groups_;
  table_facts logging_;
  std::string scn_;
};

}  // namespace

void check_tables(session& from, const settings& chosen, const selection_options& wanted,
                  const database_facts& facts, findings& found) {
  const std::vector<source_table> tables = read_catalog(from, wanted);
  if (tables.empty()) return found.add(verdict::warning, "no table matches the selection yet");
  found.add(verdict::ok,
            fmt::format("{} table{} selected", tables.size(), tables.size() == 1 ? " is" : "s are"));
  table_checker checker(from, chosen, wanted, facts, found);
  for (const source_table& each : tables) checker.check(each.definition);
}

}  // namespace redoflow::capture
