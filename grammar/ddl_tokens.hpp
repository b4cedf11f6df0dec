// The tokens of DDL. Each one takes the blanks and comments after it, so the rules above never mention them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <tao/pegtl.hpp>

#include "grammar/script_text.hpp"

namespace redoflow::grammar::ddl {
using namespace tao::pegtl;

// A string literal as a template argument.
template <std::size_t Size>
struct spelling {
  constexpr spelling(const char (&text)[Size]) { std::copy_n(text, Size, bytes); }
  constexpr std::string_view view() const { return {bytes, Size - 1}; }
  char bytes[Size]{};
};

// A hand-written rule. `Rule::length(text)` says how many bytes match; 0 is failure.
template <typename Rule>
struct leaf {
  using rule_t = Rule;
  using subs_t = empty_list;
  template <typename Input>
  static bool match(Input& in) {
    const std::size_t length = Rule::length({in.current(), in.size()});
    in.bump(length);
    return length > 0;
  }
};

template <spelling Upper>
struct letters : leaf<letters<Upper>> {
  static std::size_t length(std::string_view text) {
    return script::starts_with_upper(text, Upper.view()) ? Upper.view().size() : 0;
  }
};

struct name_bytes : leaf<name_bytes> {
  static std::size_t length(std::string_view text) {
    return std::find_if_not(text.begin(), text.end(), script::is_name_byte) - text.begin();
  }
};

struct q_body : leaf<q_body> {
  static std::size_t length(std::string_view text) {
    const std::size_t length = script::q_quote_length(text);
    return length == std::string_view::npos ? 0 : length;
  }
};

// clang-format off
struct line_comment  : seq<two<'-'>, until<eolf>> {};
struct block_comment : seq<string<'/', '*'>, until<string<'*', '/'>>> {};
// SQL*Plus repeats a column's heading on every page, also in the middle of a statement.
struct page_heading  : seq<one<'\n'>, letters<"DBMS_METADATA.GET_">, until<eol>, at<two<'-'>>> {};
struct gap           : star<sor<page_heading, space, one<'\0'>, line_comment, block_comment>> {};

template <char... Any> struct symbol : seq<one<Any...>, gap> {};
struct open          : symbol<'('> {};
struct close         : symbol<')'> {};
struct comma         : symbol<','> {};
struct dot           : symbol<'.'> {};

struct q_open        : seq<opt<one<'n', 'N'>>, one<'q', 'Q'>, one<'\''>> {};
struct q_text        : seq<q_open, q_body, gap> {};                   // q'[it's]'
struct text          : seq<one<'\''>, until<one<'\''>>, gap> {};      // 'it''s' is two of these
struct quoted_name   : seq<one<'"'>, plus<not_one<'"'>>, one<'"'>, gap> {};
struct bare_word     : seq<not_at<q_open>, name_bytes, gap> {};       // also a number's digits
struct name          : sor<quoted_name, seq<not_at<digit>, bare_word>> {};
struct punctuation   : seq<not_at<sor<name_bytes, string<'/', '*'>>>, not_one<'(', ')', ',', ';', '\'', '"'>, gap> {};
struct atom          : sor<q_text, text, quoted_name, bare_word, punctuation> {};

template <spelling Upper>    struct word     : seq<letters<Upper>, not_at<name_bytes>, gap> {};
template <spelling... Upper> struct words    : seq<word<Upper>...> {};
template <spelling... Upper> struct any_word : sor<word<Upper>...> {};
// clang-format on

using input = memory_input<tracking_mode::lazy, eol::lf_crlf, const char*>;

// Consumes `Rule` if it matches, and otherwise nothing.
template <typename Rule>
bool takes(input& in) {
  return parse<Rule, nothing, normal, apply_mode::nothing, rewind_mode::required>(in);
}

// Balanced parentheses, whatever they hold. It counts instead of recursing, so depth costs no stack.
struct group : leaf<group> {
  static std::size_t length(std::string_view rest) {
    input in(rest.data(), rest.size(), "");
    if (!takes<open>(in)) return 0;
    for (std::size_t depth = 1; depth > 0;) {
      if (takes<open>(in)) {
        ++depth;
      } else if (takes<close>(in)) {
        --depth;
      } else if (!takes<sor<atom, comma>>(in)) {
        return 0;
      }
    }
    return in.current() - rest.data();
  }
};

}  // namespace redoflow::grammar::ddl
