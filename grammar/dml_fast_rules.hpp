// The rules that make the grammar fast without changing what it accepts.
//
// Each only skips ahead over text that the declarative rules would match in the same way. With an input whose
// `fast` is false they step aside, which leaves the plain grammar that tests and benchmarks compare against.
#pragma once

#include <tao/pegtl.hpp>

#include "grammar/lexical.hpp"
#include "grammar/scan/prediction.hpp"

namespace redoflow::grammar::dml {

template <bool Fast>
struct dml_input : lexical::text_input {
  static constexpr bool fast = Fast;
  explicit dml_input(std::string_view sql) : lexical::text_input(sql.data(), sql.size(), "") {}
};

// Gives PEGTL's long signature to a rule that only has `static bool skip(Input&, State&)`.
template <typename Rule>
struct stateful_leaf {
  using rule_t = Rule;
  using subs_t = tao::pegtl::empty_list;

  template <tao::pegtl::apply_mode, tao::pegtl::rewind_mode, template <typename...> class Action,
            template <typename...> class Control, typename Input, typename State>
  static bool match(Input& in, State& state) {
    return Rule::skip(in, state);
  }
};

template <typename Input>
bool advance(Input& in, std::size_t bytes) {
  in.bump(bytes);
  return bytes > 0;
}

// plus<not_one<'\''>>, a vector at a time.
struct text_run : stateful_leaf<text_run> {
  template <typename Input, typename State>
  static bool skip(Input& in, State& state) {
    if constexpr (Input::fast) {
      return advance(in, state.bytes_before_quote(in.current()));
    } else {
      return tao::pegtl::parse<tao::pegtl::plus<tao::pegtl::not_one<'\''>>>(in);
    }
  }
};

// The table of the last statement.
struct last_table : stateful_leaf<last_table> {
  template <typename Input, typename State>
  static bool skip(Input& in, State& state) {
    if constexpr (Input::fast) return advance(in, state.match_last_table(in.current()));
    return false;
  }
};

// The column list of this table's last insert, matched with one memcmp.
struct remembered_names : stateful_leaf<remembered_names> {
  template <typename Input, typename State>
  static bool skip(Input& in, State& state) {
    if constexpr (Input::fast) return advance(in, state.match_remembered_names(in.current()));
    return false;
  }
};

// One or more items, with the joints between them, that are spelled as they were last time.
template <scan::list_kind Kind>
struct predicted : stateful_leaf<predicted<Kind>> {
  template <typename Input, typename State>
  static bool skip(Input& in, State& state) {
    if constexpr (Input::fast) return advance(in, state.template match_predicted<Kind>(in.current()));
    return false;
  }
};

// Consumes nothing; tells the state which list begins.
template <scan::list_kind Kind>
struct list_start : stateful_leaf<list_start<Kind>> {
  template <typename Input, typename State>
  static bool skip(Input& /*in*/, State& state) {
    state.begin_list(Kind);
    return true;
  }
};

}  // namespace redoflow::grammar::dml
