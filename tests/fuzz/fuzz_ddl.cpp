// Fuzzes the splitting of a script into statements, the DDL grammar, and what DDL does to a dictionary.
#include <algorithm>
#include <set>
#include <string>

#include "grammar/ddl.hpp"
#include "grammar/script_text.hpp"
#include "grammar/statement_split.hpp"
#include "parser/ddl/ddl.hpp"
#include "parser/ddl/side_effects.hpp"
#include "tests/fuzz/support.hpp"

namespace redoflow::fuzz {
namespace {

// As a reader does that gets `piece` bytes at a time.
std::vector<std::string> split(std::string_view script, std::size_t piece) {
  std::vector<std::string> found;
  std::size_t done = 0;
  for (std::size_t arrived = piece;; arrived += piece) {
    const bool at_end = arrived > script.size();
    const exact_text copy(script.substr(done, arrived - done));
    for (std::string_view text = copy.view(); const auto next = grammar::first_statement(text, at_end);) {
      require(next->begin < next->end && next->end <= next->next && next->next <= text.size(),
              "a statement is a part of its text", text);
      found.emplace_back(text.substr(next->begin, next->end - next->begin))
          .append(next->unclosed ? "\n--" : "");
      text.remove_prefix(next->next);
      done += next->next;
    }
    if (at_end) return found;
  }
}

std::string describe(const grammar::ddl::statement& read) {
  std::string text = fmt::format("{} {}.{} {} {}", static_cast<int>(read.what), read.table.schema,
                                 read.table.name, read.new_name, read.unreadable);
  for (const grammar::ddl::clause& each : read.clauses) {
    text += fmt::format("\n{} {} {} {} {}", static_cast<int>(each.kind), fmt::join(each.columns, ","),
                        each.new_name, each.constraint, each.type ? each.type->name.name : "");
  }
  return text;
}

void check_spelling(std::string_view sql) {
  std::string respelled = "/* ( */ " + std::string(sql);
  // Case counts in a quoted name, and in the delimiter of q'x...x'.
  if (sql.find_first_of("\"'") == std::string_view::npos)
    std::transform(respelled.begin(), respelled.end(), respelled.begin(), grammar::script::to_upper);
  require_same(describe(grammar::ddl::read_statement(respelled)), describe(grammar::ddl::read_statement(sql)),
               "a comment and the letter case change nothing");
}

void check_table(const table& defined, std::string_view sql) {
  std::set<std::string_view> names;
  std::set<int> positions;
  for (const column& each : defined.columns) {
    require(each.name.starts_with("SYS_C") || names.insert(each.name).second, "columns differ in name", sql);
    require(each.stored_position >= 0 && each.stored_position <= std::ssize(defined.columns) &&
                (each.stored_position == 0 || positions.insert(each.stored_position).second),
            "stored positions count the columns", sql);
    require(!each.is_virtual || each.stored_position == 0, "a virtual column is not stored", sql);
    const bool is_key = std::count(defined.key.begin(), defined.key.end(), each.name) > 0;
    require(!is_key || each.name.starts_with("SYS_C") || each.nullable == false, "a key column is not null",
            sql);
  }
  require(defined.key.empty() || defined.disabled_key.empty(), "a key is enabled or disabled", sql);
  for (const auto* key : {&defined.key, &defined.disabled_key}) {
    for (const std::string& name : *key)
      require(name.starts_with("SYS_C") || names.contains(name), "a key consists of columns", sql);
  }
}

void follow(dictionary& tables, std::string_view sql, const ddl_context& context) {
  const dictionary snapshot = tables;
  const table_name sample = {"", "S", "T"};
  const std::shared_ptr<const table> earlier = snapshot.find(sample);
  const table copy = earlier ? *earlier : table{};
  const ddl_outcome outcome = apply_ddl(tables, sql, context);
  require(snapshot.find(sample) == earlier && (!earlier || *earlier == copy), "a snapshot stays as it was",
          sql);
  if (outcome.kind == ddl_kind::other || outcome.kind == ddl_kind::truncate) {
    const std::vector<table_name> affected = find_side_effects(sql, context).tables;
    const bool drops_owner = std::any_of(affected.begin(), affected.end(), [&](const table_name& each) {
      return each.schema == sample.schema && each.name.empty();
    });
    const std::shared_ptr<const table> found = tables.find(sample);
    const bool is_of_index = outcome.kind == ddl_kind::other && outcome.table.name == sample.name && found &&
                             earlier && found->columns == earlier->columns && found->key == earlier->key;
    return require(found == earlier || is_of_index || (drops_owner && !found),
                   "other statements change no table, unless they drop its owner or are of its index", sql);
  }

  const std::shared_ptr<const table> now = tables.find(outcome.table);
  if (outcome.kind == ddl_kind::drop) require(!now, "a dropped table is gone", sql);
  if (outcome.kind == ddl_kind::create && outcome.not_followed.empty())
    require(now != nullptr, "a created table is known", sql);
  if (outcome.kind == ddl_kind::alter && now && !outcome.not_followed.empty())
    require(!now->positions_trusted, "positions are not trusted after DDL that was not followed", sql);
  if (now) check_table(*now, sql);
}

}  // namespace

void check_input(std::string_view input) {
  static const dictionary start = [] {
    dictionary made;
    apply_ddl(made, "create table s.t (a number constraint k primary key, b date not null, c clob, d as (1))",
              {});
    return made;
  }();
  const std::vector<std::string> statements = split(input, input.size() + 1);
  const std::size_t piece = 1 + input.size() / (2 + std::hash<std::string_view>{}(input) % 15);
  require(split(input, piece) == statements, "statements do not depend on how their text arrives");

  dictionary tables = start;
  const ddl_context context = {.pdb = input.size() % 3 == 0 ? "P" : "",
                               .owner = input.size() % 2 == 0 ? "S" : ""};
  for (const std::string& statement : statements) {
    const exact_text sql(statement);
    check_spelling(sql.view());
    follow(tables, sql.view(), context);
  }
  // A dump's row is not split first.
  follow(tables, input, context);
  make_column("C", input);
}

}  // namespace redoflow::fuzz

REDOFLOW_FUZZ_TARGET
