#include "grammar/split/plsql.hpp"

#include <vector>

#include "grammar/split/openings.hpp"

namespace redoflow::grammar::split {
namespace {

// The constructs that wait for an END. IF and LOOP are not among them, since their END names them.
class nesting {
 public:
  bool is_open() const { return !scopes_.empty(); }
  bool was_open() const { return was_open_; }

  void see(const token& previous, const token& now, const lexer& ahead) {
    if (now.is("(")) ++parentheses_;
    if (now.is(")")) --parentheses_;
    if (now.is(";")) {
      in_header_ = false;
      parentheses_ = 0;
    }
    if (now.kind != token_kind::word || previous.is_any({".", ":", "END"})) return;

    if (now.is("DECLARE")) {
      open(scope::declarations);
    } else if (now.is("TRIGGER") && previous.is("COMPOUND")) {
      open(scope::compound_trigger);
    } else if (now.is_any({"PROCEDURE", "FUNCTION", "PACKAGE"}) || (now.is("BODY") && previous.is("TYPE"))) {
      in_header_ = !is_in(scope::statements) && !is_in(scope::choice) && !is_trigger_header();
    } else if (now.is_any({"IS", "AS"}) && in_header_ && parentheses_ == 0) {
      in_header_ = false;
      if (!is_call_specification(ahead)) open(scope::declarations);
    } else if (now.is("TRIGGER")) {
      is_trigger_ = true;
    } else if (now.is("BEGIN")) {
      if (is_in(scope::declarations)) scopes_.pop_back();
      open(scope::statements);
    } else if (now.is("CASE")) {
      scopes_.push_back(scope::choice);
    } else if (now.is("END") && closes(previous, ahead)) {
      scopes_.pop_back();
    }
  }

 private:
  enum class scope : char { declarations, statements, choice, compound_trigger };

  bool is_in(scope wanted) const { return is_open() && scopes_.back() == wanted; }
  bool is_trigger_header() const { return is_trigger_ && !is_open(); }

  void open(scope opened) {
    scopes_.push_back(opened);
    was_open_ = true;
  }

  // A subprogram written in another language has no body and no END.
  static bool is_call_specification(lexer ahead) {
    const token word = ahead.next();
    if (word.is("LANGUAGE")) return ahead.next().is_any({"JAVA", "C"});
    if (word.is("MLE")) return ahead.next().is_any({"MODULE", "LANGUAGE"});
    return word.is("EXTERNAL") && ahead.next().is_any({"NAME", "LIBRARY", "LANGUAGE", ";"});
  }

  // END is not reserved in SQL, so a block's END counts only where a statement could start.
  bool closes(const token& previous, const lexer& ahead) const {
    if (!is_open() || ahead.peek().is_any({"IF", "LOOP"})) {
      return is_in(scope::choice) && !previous.is(";");  // FOR i IN 1 .. CASE ... END LOOP
    }
    if (is_in(scope::choice)) return true;
    return previous.is_any({";", "BEGIN", "$END"}) ||
           (is_in(scope::declarations) && previous.is_any({"IS", "AS"}));
  }

  std::vector<scope> scopes_;
  int parentheses_ = 0;
  bool in_header_ = false;
  bool is_trigger_ = false;
  bool was_open_ = false;
};

bool opens_any_statement(const token& first, const lexer& ahead) {
  return opens_change(first, ahead) || opens_row_lock(first, ahead) || opens_definition(first, ahead) ||
         opens_control(first, ahead) || opens_row_without_sql(first, ahead);
}

bool belongs_to_lob_block(const token& first, const lexer& ahead) {
  if (first.is("SELECT")) return !opens_row_lock(first, ahead);
  return first.is_any({"BUF_C", "BUF_B", "BUF_NC", "E_LEN", "DBMS_LOB", "STMT", "EXECUTE", "END"});
}

// LogMiner spreads a LOB's block over several rows and may never write its END, so the block also ends at the
// first statement that LogMiner does not put into one.
statement_extent lob_block_extent(const token& first, lexer rest, bool quotes_are_raw) {
  bool begun = false;
  for (token previous = first;;) {
    const token now = rest.next();
    const bool opens_body = !begun && now.is("BEGIN");
    const bool is_foreign =
        begun && previous.is(";")
            ? !belongs_to_lob_block(now, rest)
            : now.starts_line && !opens_body && !previous.is("FOR") && opens_any_statement(now, rest);
    if (is_foreign || now.kind == token_kind::end || now.kind == token_kind::slash_line) {
      return {first.begin, previous.end(), previous.end()};
    }
    begun = begun || opens_body;
    if (now.kind == token_kind::unclosed || (now.is(";") && previous.is("END"))) {
      return {first.begin, now.end(), now.end(), now.kind == token_kind::unclosed};
    }
    // The pieces of a 32k string do not double their quotes.
    if (quotes_are_raw && now.is(":") && previous.is_any({"BUF_C", "BUF_NC"})) {
      constexpr std::size_t piece_bytes_max = 256 << 10;
      quotes_are_raw = rest.skip_to("DBMS_LOB.WriteAppend(", piece_bytes_max);
    }
    previous = now;
  }
}

}  // namespace

bool opens_plsql(const token& first, lexer ahead) {
  if (first.is_any({"DECLARE", "BEGIN"})) return true;
  if (first.is("<")) return ahead.next().is("<");
  if (!first.is("CREATE")) return false;
  token kind = ahead.next();
  while (kind.is_any({"OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE"})) kind = ahead.next();
  return kind.is_any({"TRIGGER", "PROCEDURE", "FUNCTION", "PACKAGE"}) ||
         (kind.is("TYPE") && ahead.next().is("BODY"));
}

statement_extent plsql_extent(const token& first, lexer rest) {
  if (first.is("DECLARE")) {
    const token variable = rest.peek();
    if (variable.is_any({"LOC_C", "LOC_B", "LOC_NC", "TEMPLOB"})) {
      return lob_block_extent(first, rest, variable.is("TEMPLOB"));
    }
  }
  nesting scopes;
  scopes.see({}, first, rest);
  for (token previous = first;;) {
    const token now = rest.next();
    const statement_extent before{first.begin, previous.end(), previous.end(), scopes.is_open()};
    if (now.kind == token_kind::end) return before;
    if (now.kind == token_kind::slash_line) return {first.begin, previous.end(), now.end()};
    if (now.kind == token_kind::unclosed) return {first.begin, now.end(), now.end(), true};
    if (now.is(";") && !scopes.is_open()) return {first.begin, now.end(), now.end()};
    if (now.starts_line) {
      // DDL cannot stand in a body, but it can name a trigger's event. DML can stand in a body only.
      const bool ends = scopes.is_open() ? previous.is(";") && opens_definition(now, rest)
                        : scopes.was_open()
                            ? opens_any_statement(now, rest) || interrupts_with_tool_command(now, rest)
                            : opens_change(now, rest) || (now.is("CREATE") && rest.peek().is("TABLE"));
      if (ends) return before;
    }
    scopes.see(previous, now, rest);
    previous = now;
  }
}

}  // namespace redoflow::grammar::split
