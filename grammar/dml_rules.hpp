// LogMiner's DML. Actions and messages are in dml_reader.cpp, the fast rules in dml_fast_rules.hpp.
#pragma once

#include "grammar/dml_fast_rules.hpp"
#include "grammar/item.hpp"
#include "grammar/lexical.hpp"

namespace redoflow::grammar::dml {
using namespace lexical;

// A value with this spelling.
template <spelling Form, typename... Parts>
struct spelled : spaced<Parts...> {
  static constexpr spelling form = Form;
};

// clang-format off

// 'the pilot''s log'
struct doubled_quote : two<'\''> {};
struct closing_quote : one<'\''> {};
struct quoted        : seq<one<'\''>, star<sor<text_run, doubled_quote>>, must<closing_quote>> {};
struct payload       : quoted {};
struct mask          : quoted {};

struct open  : one<'('> {};
struct close : one<')'> {};
struct comma : one<','> {};

// 'a' || UNISTR('\00F8') || 'b'
struct unistr_call : seq<word<"UNISTR">, blanks, open, blanks, must<payload>, blanks, must<close>> {};
struct text_part   : sor<spelled<spelling::quoted, payload>, spelled<spelling::unistr, unistr_call>> {};
struct further_part : seq<blanks, two<'|'>, blanks, must<text_part>> {};
struct text        : seq<text_part, star<further_part>> {};

// -4821.75, 6.25E+000, -~. Whether the digits make a number is for the typing to say.
struct sign        : one<'-', '+'> {};
struct numeral     : seq<plus<sor<digit, one<'.'>>>, opt<one<'E', 'e'>, opt<sign>, plus<digit>>> {};
struct not_finite  : sor<one<'~'>, word<"Nan">, word<"Inf">, word<"Infinity">> {};
struct bare_number : spelled<spelling::bare_number, seq<opt<sign>, sor<numeral, not_finite>>> {};

// TO_DATE('2031-07-09', 'YYYY-MM-DD'), HEXTORAW('0a1b')
template <spelling Form, letters Name>
struct call        : spelled<Form, word<Name>, open, must<payload>, must<close>> {};
template <spelling Form, letters Name>
struct masked_call : spelled<Form, word<Name>, open, must<payload>, opt<comma, gap, must<mask>>, must<close>> {};
struct function    : sor<masked_call<spelling::date, "TO_DATE">,
                         masked_call<spelling::timestamp, "TO_TIMESTAMP">,
                         masked_call<spelling::zoned_timestamp, "TO_TIMESTAMP_TZ">,
                         call<spelling::hex, "HEXTORAW">,
                         call<spelling::year_month_interval, "TO_YMINTERVAL">,
                         call<spelling::day_second_interval, "TO_DSINTERVAL">,
                         spelled<spelling::empty_clob, word<"EMPTY_CLOB">, open, must<close>>,
                         spelled<spelling::empty_blob, word<"EMPTY_BLOB">, open, must<close>>,
                         call<spelling::hex, "RAWTOHEX">> {};  // The object id in an XMLType table's where clause.

// TIMESTAMP ' 2031-07-09 18:05:42', INTERVAL '+04-07' YEAR(2) TO MONTH
struct width       : opt<gap, spaced<open, plus<digit>, close>> {};
struct year_month  : spelled<spelling::year_month_interval, word<"YEAR">, width, word<"TO">, word<"MONTH">> {};
struct day_second  : spelled<spelling::day_second_interval, word<"DAY">, width, word<"TO">, seq<word<"SECOND">, width>> {};
struct units       : sor<year_month, day_second> {};
struct literal     : sor<spelled<spelling::timestamp_literal, word<"TIMESTAMP">, payload>,
                         spelled<spelling::date_literal, word<"DATE">, payload>,
                         spaced<word<"INTERVAL">, payload, must<units>>,
                         spelled<spelling::boolean, sor<word<"TRUE">, word<"FALSE">>>> {};

// Unsupported Type, :1, "MDSYS"."SDO_POINT_TYPE"(4,9,NULL)
struct arguments;
struct nested      : seq<open, arguments> {};
struct arguments   : seq<star<sor<quoted, quoted_name, nested, not_one<')', '"'>>>, must<close>> {};
struct constructor : seq<list<sor<quoted_name, bare_name>, one<'.'>>, blanks, nested> {};
struct bind        : seq<one<':'>, sor<plus<digit>, bare_name, quoted_name>> {};
struct unsupported : seq<word<"Unsupported">, opt<blanks, word<"Type">>> {};
struct withheld    : spelled<spelling::withheld, sor<unsupported, bind, word<"LM_EMPTY_STRING">, constructor>> {};

struct null        : spelled<spelling::null, word<"NULL">> {};
struct xml         : spaced<word<"XMLType">, open, sor<text, null, spelled<spelling::withheld, bind>>, must<close>> {};
struct value       : sor<text, null, bare_number, function, literal, xml, withheld> {};

// a."KG" = '3.5', "KG" IS NULL
struct alias_prefix : opt<bare_name, one<'.'>> {};
struct column_path  : list<quoted_name, one<'.'>> {};
struct column       : column_path {};
struct is_null      : spaced<word<"IS">, must<null>> {};
struct comparison   : sor<spaced<one<'='>, must<value>>, is_null> {};
struct assignment   : seq<alias_prefix, column, gap, must<comparison>> {};
struct row_id       : quoted {};
struct row_id_term  : seq<alias_prefix, spaced<word<"ROWID">, one<'='>, must<row_id>>> {};
struct term         : sor<row_id_term, assignment> {};

// Each list lets a fast rule take as many items as it can, and the declarative rule the next one.
template <scan::list_kind Kind, typename Item, typename Joint>
struct items : seq<list_start<Kind>, list<seq<gap, sor<predicted<Kind>, must<Item>>>, seq<gap, Joint>>> {};

struct listed_column : column_path {};
struct names_end     : close {};
struct names         : seq<open, items<scan::list_kind::names, listed_column, comma>, gap, must<names_end>> {};
struct column_list   : sor<remembered_names, names> {};
struct values_end    : close {};
struct value_list    : seq<open, items<scan::list_kind::values, value, comma>, gap, must<values_end>> {};
struct assignments   : items<scan::list_kind::assignments, assignment, comma> {};
struct where         : opt<word<"where">, items<scan::list_kind::terms, term, word<"and">>> {};

// "PORT"."CRATE" a
struct table_name : seq<quoted_name, opt<one<'.'>, quoted_name>> {};
struct table      : sor<last_table, table_name> {};

struct alias   : opt<not_at<sor<word<"set">, word<"where">, word<"for">>>, bare_name> {};
struct into    : word<"into"> {};
struct values  : word<"values"> {};
struct set     : word<"set"> {};
struct from    : word<"from"> {};

// The insert of an XMLType table has no column list: values (XMLType('<a/>'))
struct at_document : at<open, gap, sor<word<"XMLType">, word<"EMPTY_CLOB">, word<"EMPTY_BLOB">>> {};
struct document    : seq<at_document, value_list> {};

// PRINT_PRETTY_SQL writes an insert as assignments.
struct new_row : sor<spaced<column_list, must<values>, must<value_list>>, spaced<values, sor<document, assignments>>> {};
struct insert  : spaced<word<"insert">, must<into>, must<table>, must<new_row>> {};
struct update  : spaced<word<"update">, must<table>, alias, must<set>, assignments, where> {};
struct remove  : spaced<word<"delete">, must<from>, must<table>, alias, where> {};

// A row lock selects *. The head of a LOB or XML sequence selects the column that later rows write.
struct source     : spaced<must<from>, must<table>, alias, where> {};
struct for_update : spaced<word<"for">, word<"update">> {};
struct lock       : spaced<word<"select">, one<'*'>, source, must<for_update>> {};
struct located    : column_path {};
struct locator    : spaced<word<"select">, located, opt<into, gap, bare_name>, source, opt<for_update>> {};

struct change    : sor<insert, update, remove, lock, locator> {};
struct ending    : spaced<opt<one<';'>>, eof> {};
struct statement : seq<gap, must<change>, gap, must<ending>> {};

// Only as far as the table's name.
struct head : spaced<success, sor<spaced<word<"insert">, into>, word<"update">, spaced<word<"delete">, from>,
                                  spaced<word<"select">, sor<one<'*'>, column_path>, opt<into, gap, bare_name>, from>>> {};

// clang-format on
}  // namespace redoflow::grammar::dml
