#include "grammar/dml_reader.hpp"

#include "grammar/dml_rules.hpp"
#include "grammar/dml_state.hpp"

namespace redoflow::grammar {
namespace dml {
namespace {

// What each rule under must<> wants.
template <typename Rule>
constexpr const char* wanted = nullptr;
// clang-format off
template <> constexpr auto wanted<change>        = "insert, update, delete or select ... for update";
template <> constexpr auto wanted<into>          = "'into'";
template <> constexpr auto wanted<from>          = "'from'";
template <> constexpr auto wanted<set>           = "'set'";
template <> constexpr auto wanted<values>        = "'values'";
template <> constexpr auto wanted<for_update>    = "'and' or 'for update'";
template <> constexpr auto wanted<table>         = "a table name in double quotes";
template <> constexpr auto wanted<new_row>       = "a column list or 'values'";
template <> constexpr auto wanted<listed_column> = "a column name in double quotes";
template <> constexpr auto wanted<assignment>    = "a column name in double quotes";
template <> constexpr auto wanted<term>          = "a column name in double quotes, or ROWID";
template <> constexpr auto wanted<names_end>     = "',' or ')'";
template <> constexpr auto wanted<values_end>    = "',' or ')'";
template <> constexpr auto wanted<value_list>    = "'('";
template <> constexpr auto wanted<comparison>    = "'=' or IS NULL";
template <> constexpr auto wanted<value>         = "a value";
template <> constexpr auto wanted<null>          = "NULL";
template <> constexpr auto wanted<payload>       = "a quoted text";
template <> constexpr auto wanted<text_part>     = "a quoted text or UNISTR";
template <> constexpr auto wanted<mask>          = "a quoted mask";
template <> constexpr auto wanted<row_id>        = "a quoted ROWID";
template <> constexpr auto wanted<units>         = "YEAR TO MONTH or DAY TO SECOND";
template <> constexpr auto wanted<closing_quote> = "a closing quote";
template <> constexpr auto wanted<close>         = "')'";
template <> constexpr auto wanted<ending>        = "the next item or the end of the statement";
// clang-format on

template <typename Rule>
struct control : normal<Rule> {
  template <typename Input>
  static void start(const Input& in, dml_state& state) {
    if constexpr (std::is_same_v<Rule, value> || std::is_same_v<Rule, is_null>) state.begin_value();
    if constexpr (std::is_same_v<Rule, arguments>) state.enter_brackets(in.current());
  }

  template <typename Input>
  [[noreturn]] static void raise(const Input& in, dml_state& state) {
    static_assert(wanted<Rule> != nullptr);
    state.fail(in.current(), wanted<Rule>);
  }
};

// Actions that pass the matched text, or nothing, to a member of the state.
template <auto Member>
struct pass_text {
  template <typename Input>
  static void apply(const Input& in, dml_state& state) {
    (state.*Member)(in.string_view());
  }
};
template <auto Member, auto... Arguments>
struct tell {
  static void apply0(dml_state& state) { (state.*Member)(Arguments...); }
};

template <typename Rule>
struct action : nothing<Rule> {};
// clang-format off
template <> struct action<table_name>    : pass_text<&dml_state::set_table> {};
template <> struct action<listed_column> : pass_text<&dml_state::add_name> {};
template <> struct action<names>         : pass_text<&dml_state::end_names> {};
template <> struct action<column>        : pass_text<&dml_state::name_column> {};
template <> struct action<located>       : pass_text<&dml_state::set_located> {};
template <> struct action<row_id>        : pass_text<&dml_state::set_row_id> {};
template <> struct action<payload>       : pass_text<&dml_state::set_payload> {};
template <> struct action<mask>          : pass_text<&dml_state::set_mask> {};
template <> struct action<text>          : pass_text<&dml_state::end_text> {};
template <> struct action<is_null>       : pass_text<&dml_state::add_value> {};
template <> struct action<doubled_quote> : tell<&dml_state::saw_doubled_quote> {};
template <> struct action<further_part>  : tell<&dml_state::saw_further_part> {};
template <> struct action<arguments>     : tell<&dml_state::leave_brackets> {};
template <> struct action<at_document>   : tell<&dml_state::list_document_column> {};
template <> struct action<insert>        : tell<&dml_state::end_statement, verb::insert> {};
template <> struct action<update>        : tell<&dml_state::end_statement, verb::update> {};
template <> struct action<remove>        : tell<&dml_state::end_statement, verb::remove> {};
template <> struct action<lock>          : tell<&dml_state::end_statement, verb::lock> {};
template <> struct action<locator>       : tell<&dml_state::end_locator> {};
// clang-format on

template <typename Rule>
concept has_spelling = std::is_same_v<decltype(Rule::form), const spelling>;

template <has_spelling Rule>
struct action<Rule> {
  template <typename Input>
  static void apply(const Input& in, dml_state& state) {
    state.set_spelling(Rule::form, in.string_view());
  }
};

template <>
struct action<value> {
  template <typename Input>
  static void apply(const Input& in, dml_state& state) {
    state.add_value(in.string_view());
    state.learn_value(in.string_view());
  }
};

template <>
struct action<values_end> {
  template <typename Input>
  static void apply(const Input& in, dml_state& state) {
    state.end_values(in.begin());
  }
};

template <bool Fast>
void read_dml(std::string_view sql, dml_state& state) {
  dml_input<Fast> in(sql);
  parse<statement, action, control>(in, state);
}

}  // namespace
}  // namespace dml

dml_reader::dml_reader(reader_settings settings)
    : settings_(settings), state_(std::make_unique<dml_state>(settings, memory_, result_)) {}

dml_reader::~dml_reader() = default;

std::optional<syntax_error> dml_reader::read(std::string_view sql, std::string_view scope) {
  memory_.trim();
  state_->begin_statement(sql, scope);
  if (sql.size() > settings_.statement_bytes)
    return syntax_error{settings_.statement_bytes, "a shorter statement", 0, limit::statement_bytes};
  try {
    settings_.fast_rules ? dml::read_dml<true>(sql, *state_) : dml::read_dml<false>(sql, *state_);
    return std::nullopt;
  } catch (const syntax_error& error) {
    return error;
  }
}

std::optional<qualified_name> peek_table(std::string_view sql) {
  dml::dml_input<false> in(sql);
  if (!dml::parse<dml::seq<dml::head, dml::gap>>(in)) return std::nullopt;
  const char* const name = in.current();
  if (!dml::parse<dml::table_name>(in)) return std::nullopt;
  return split_table_name({name, static_cast<std::size_t>(in.current() - name)});
}

}  // namespace redoflow::grammar
