// The grammar of table DDL: what changes columns and keys is spelled out, and the rest is stepped over.
//
// Actions fire as rules match and are not taken back, so alternatives differ in their first words or are
// chosen by lookahead. A clause that fails halfway ends the reading; nothing is read twice over.
#pragma once

#include "grammar/ddl_tokens.hpp"

namespace redoflow::grammar::ddl {
// clang-format off

struct step                 : sor<atom, group> {};
struct rest                 : star<any> {};
struct statement_end        : sor<one<';'>, eof> {};
struct unreadable           : success {};
struct qualified            : seq<name, opt<dot, name>> {};

// Data types

template <spelling... Upper> struct type_words : words<Upper...> {};
struct integer              : seq<opt<one<'-', '+'>>, rep_min_max<1, 9, digit>, gap> {};
struct first_size           : integer {};
struct second_size          : integer {};
struct in_characters        : word<"CHAR"> {};
struct numeric_sizes        : seq<open, sor<first_size, symbol<'*'>>, opt<sor<seq<comma, second_size>, word<"BYTE">, in_characters>>, close> {};
struct sizes                : if_then_else<at<numeric_sizes>, numeric_sizes, group> {};  // (9,-2), (20 CHAR)
struct time_zone            : sor<type_words<"WITH", "TIME", "ZONE">, type_words<"WITH", "LOCAL", "TIME", "ZONE">> {};
struct timestamp_type       : seq<type_words<"TIMESTAMP">, opt<sizes>, opt<time_zone>> {};
struct year_interval        : seq<type_words<"INTERVAL", "YEAR">, opt<sizes>, type_words<"TO", "MONTH">> {};
struct day_interval         : seq<type_words<"INTERVAL", "DAY">, opt<sizes>, type_words<"TO", "SECOND">, opt<open, second_size, close>> {};
struct character_words      : sor<type_words<"CHARACTER">, type_words<"CHAR">, type_words<"NCHAR">> {};
struct character_type       : seq<opt<type_words<"NATIONAL">>, character_words, opt<type_words<"VARYING">>, opt<sizes>> {};
struct two_word_type        : sor<type_words<"LONG", "RAW">, type_words<"LONG", "VARCHAR">, type_words<"DOUBLE", "PRECISION">> {};
struct domain_type          : seq<word<"DOMAIN">, qualified> {};
struct type_name            : qualified {};                                              // NUMBER, "SYS"."XMLTYPE"
struct named_type           : seq<not_at<word<"INTERVAL">>, opt<word<"REF">, at<name>>, type_name, opt<sizes>> {};
struct type_start           : success {};
struct any_type             : seq<type_start, sor<timestamp_type, year_interval, day_interval, character_type, two_word_type, domain_type, named_type>> {};
struct lone_type            : seq<gap, any_type, eof> {};

// Constraints, in line with a column or on their own

struct list_start           : open {};
struct listed_column        : name {};
struct column_list          : seq<list_start, list<listed_column, comma>, close> {};
struct parent_table         : qualified {};
struct parent_column        : name {};
struct parent               : seq<word<"REFERENCES">, parent_table, opt<open, list<parent_column, comma>, close>> {};

struct not_null             : words<"NOT", "NULL"> {};
struct null                 : word<"NULL"> {};
struct primary_key_words    : words<"PRIMARY", "KEY"> {};
struct primary_key          : seq<primary_key_words, sor<column_list, not_at<open>>> {};
struct foreign_key_words    : sor<words<"FOREIGN", "KEY">, at<word<"REFERENCES">>> {};
struct foreign_key          : seq<foreign_key_words, opt<column_list>, parent> {};
struct unique_word          : word<"UNIQUE"> {};
struct unique_key           : seq<unique_word, opt<at<column_list>, column_list>> {};
struct other_constraint     : sor<word<"CHECK">, words<"SCOPE", "IS">, words<"WITH", "ROWID">> {};
struct constraint_word      : any_word<"CONSTRAINT", "CONSTRAINTS"> {};
struct constraint_label     : name {};
struct body_start           : sor<not_null, null, primary_key_words, foreign_key_words, unique_word, other_constraint> {};
struct constraint_start     : sor<constraint_word, body_start> {};
struct constraint_body      : sor<not_null, null, primary_key, foreign_key, unique_key, other_constraint> {};

struct enable               : word<"ENABLE"> {};
struct disable              : word<"DISABLE"> {};
struct unproven             : any_word<"NOVALIDATE", "DEFERRABLE", "DEFERRED"> {};
struct validation           : sor<word<"VALIDATE">, unproven> {};
// In "ADD c DATE NOT NULL DISABLE ALL TRIGGERS" the DISABLE is not the constraint's.
struct switched_elsewhere   : sor<any_word<"ROW", "ALL", "TABLE">, seq<constraint_word, name, not_at<body_start>>> {};
struct own_switch           : seq<not_at<bare_word, opt<validation>, switched_elsewhere>, sor<enable, disable>> {};
struct constraint_state     : sor<own_switch, validation, words<"NOT", "DEFERRABLE">> {};

// Columns

struct never_null           : sor<words<"DEFAULT", "ON", "NULL">, words<"AS", "IDENTITY">> {};
struct stored_expression    : seq<word<"AS">, group, any_word<"MATERIALIZED", "STORED">> {};
struct virtual_expression   : seq<word<"AS">, at<open>, group> {};
// A NULL that is a value, as in DEFAULT NULL or ON DELETE SET NULL, says nothing about the column.
struct before_operand       : sor<any_word<"DEFAULT", "SET", "WHEN", "THEN", "ELSE">, symbol<'|', '+', '-', '*', '/', '='>> {};
struct null_operand         : seq<sor<before_operand, seq<word<"IS">, opt<word<"NOT">>>>, word<"NULL">> {};
struct look_alike           : sor<null_operand, words<"STORE", "AS">, words<"DROP", "IDENTITY">> {};
struct column_verb          : sor<any_word<"ADD", "MODIFY", "DROP", "RENAME">, words<"SET", "UNUSED">> {};
// XML that is stored in a column for each of its elements.
struct shredded_xml         : sor<word<"XMLSCHEMA">, words<"OBJECT", "RELATIONAL">> {};
struct option_stop          : sor<column_verb, constraint_start, enable, disable> {};
// A default that is the same for every row and in every session: one literal, which no operator follows.
struct exponent             : seq<one<'e', 'E'>, opt<one<'-', '+'>>, plus<digit>> {};
struct numeral              : seq<opt<one<'-', '+'>, star<space>>, plus<sor<digit, one<'.'>>>, opt<exponent>, opt<one<'d', 'D', 'f', 'F'>>, not_at<name_bytes>, gap> {};
struct literal_function     : any_word<"TO_DATE", "TO_TIMESTAMP", "TO_TIMESTAMP_TZ", "TO_YMINTERVAL", "TO_DSINTERVAL",
                                       "HEXTORAW", "UNISTR", "EMPTY_CLOB", "EMPTY_BLOB"> {};
struct literal_call         : seq<literal_function, open, opt<list<plus<text>, comma>>, close> {};
struct typed_text           : seq<opt<any_word<"DATE", "TIMESTAMP", "N">>, plus<text>> {};
struct span_unit            : seq<any_word<"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND">, opt<group>> {};
struct span_text            : seq<word<"INTERVAL">, text, span_unit, opt<word<"TO">, span_unit>> {};
struct literal              : sor<numeral, q_text, span_text, typed_text, literal_call, any_word<"NULL", "TRUE", "FALSE">> {};
struct default_words        : seq<word<"DEFAULT">, opt<words<"ON", "NULL">, opt<words<"FOR", "INSERT">, sor<word<"ONLY">, words<"AND", "UPDATE">>>>> {};
struct constant             : literal {};
struct constant_default     : seq<default_words, sor<seq<open, constant, close>, constant>, not_at<sor<punctuation, word<"AT">>>> {};
struct at_default           : at<word<"DEFAULT">> {};
struct at_invisible         : at<word<"INVISIBLE">> {};
struct option_body          : sor<never_null, stored_expression, virtual_expression, look_alike, shredded_xml, seq<not_at<option_stop>, step>> {};
struct option               : seq<opt<sor<at_default, at_invisible>>, option_body> {};
struct constraint           : seq<opt<constraint_word, constraint_label>, constraint_body, star<sor<constraint_state, option>>> {};
struct properties           : star<sor<constraint, option>> {};

struct option_word          : any_word<"DEFAULT", "GENERATED", "AS", "VISIBLE", "INVISIBLE", "COLLATE", "SORT", "NOT", "LOB",
                                       "ENCRYPT", "DECRYPT", "REKEY", "ANNOTATIONS", "RESERVABLE", "EVALUATE", "UNUSABLE"> {};
struct column_type          : any_type {};
struct type_if_any          : sor<at<sor<option_word, option_stop>>, not_at<name>, column_type> {};
struct column_name          : seq<not_at<sor<column_verb, word<"COLUMN">>>, name> {};
struct added_column         : column_name {};
struct modified_column      : column_name {};

// The items of CREATE TABLE (...), ADD (...) and MODIFY (...)

struct out_of_line_body     : sor<primary_key_words, words<"FOREIGN", "KEY">, seq<any_word<"UNIQUE", "CHECK">, open>> {};
struct out_of_line_start    : at<opt<constraint_word, name>, out_of_line_body> {};
struct hidden_period        : seq<words<"PERIOD", "FOR">, name, not_at<open>> {};
struct other_item_start     : sor<words<"SUPPLEMENTAL", "LOG">, words<"PERIOD", "FOR">, words<"SCOPE", "FOR">, seq<word<"REF">, at<open>>> {};
struct other_item           : seq<sor<hidden_period, other_item_start>, star<not_at<column_verb>, step>> {};
struct added_item           : sor<seq<out_of_line_start, properties>, other_item, seq<added_column, type_if_any, properties>> {};
struct modified_item        : seq<modified_column, type_if_any, properties> {};
struct item_end             : at<one<',', ')'>> {};
struct bare_item_end        : not_at<sor<one<',', '(', ')'>, constraint_start>> {};
template <typename Item> struct item_list : seq<open, list<seq<Item, item_end>, comma>, close> {};
template <typename Item> struct items     : if_then_else<at<open>, item_list<Item>, seq<Item, bare_item_end>> {};

// Clauses of ALTER TABLE

struct new_name             : name {};
struct constraint_name      : name {};
struct which_constraint     : sor<words<"PRIMARY", "KEY">, seq<constraint_word, constraint_name>> {};
struct at_constraint        : at<sor<primary_key_words, constraint_word>> {};
struct columns              : sor<column_list, seq<word<"COLUMN">, listed_column, not_at<comma>>> {};

// PARTITION, OVERFLOW and their like are not reserved: with a type after them they name a column.
struct common_type          : any_word<"NUMBER", "INTEGER", "INT", "SMALLINT", "DECIMAL", "NUMERIC", "FLOAT", "BINARY_FLOAT",
                                       "BINARY_DOUBLE", "VARCHAR2", "VARCHAR", "NVARCHAR2", "CHAR", "NCHAR", "DATE", "TIMESTAMP",
                                       "INTERVAL", "RAW", "LONG", "CLOB", "NCLOB", "BLOB", "BOOLEAN"> {};
struct no_column            : not_at<sor<common_type, any_word<"NOT", "NULL", "DEFAULT">>> {};
struct partition_word       : any_word<"PARTITION", "PARTITIONS", "SUBPARTITION", "SUBPARTITIONS"> {};
struct storage_word         : any_word<"OVERFLOW", "CLUSTERING", "VARRAY", "NONPARTITIONED"> {};
struct storage_words        : sor<words<"NESTED", "TABLE">, words<"OPAQUE", "TYPE">, words<"MAPPING", "TABLE">, seq<word<"LOB">, at<open>>> {};
struct storage_subject      : sor<seq<storage_word, no_column>, storage_words, seq<word<"UNIQUE">, at<open>>> {};
struct substitutability     : seq<word<"COLUMN">, name, opt<word<"NOT">>, word<"SUBSTITUTABLE">> {};

// A partition clause stands alone, so the ADD VALUES or DROP STORAGE after it is never about columns.
struct rows_leave           : seq<any_word<"TRUNCATE", "DROP", "EXCHANGE">, partition_word> {};
struct rows_filtered        : words<"INCLUDING", "ROWS", "WHERE"> {};
struct partition_subject    : sor<seq<partition_word, no_column>, words<"DEFAULT", "ATTRIBUTES">> {};
struct partition_change     : seq<any_word<"ADD", "MODIFY", "RENAME">, partition_subject> {};
struct partition_clause     : seq<sor<rows_leave, partition_change>, star<sor<rows_filtered, step, comma>>> {};

struct add_other            : seq<word<"ADD">, sor<seq<at<word<"SUPPLEMENTAL">>, other_item_start>, seq<not_at<word<"UNIQUE">>, storage_subject>>> {};
struct add_clause           : seq<word<"ADD">, items<added_item>> {};
struct modify_other         : seq<word<"MODIFY">, sor<storage_subject, substitutability, words<"TO", "PARTITIONED">>> {};
struct modify_constraint_start : seq<word<"MODIFY">, at_constraint, not_at<bare_word, common_type>> {};
struct modify_constraint    : seq<modify_constraint_start, which_constraint, star<sor<constraint_state, seq<not_at<option_stop>, step>>>> {};
struct modify_clause        : seq<word<"MODIFY">, items<modified_item>> {};
struct switch_start         : at<sor<enable, disable>, opt<validation>, at_constraint> {};
struct switch_constraint    : seq<switch_start, sor<enable, disable>, opt<validation>, which_constraint> {};

struct drop_constraint_start : seq<word<"DROP">, at_constraint> {};
struct drop_constraint      : seq<drop_constraint_start, which_constraint> {};
struct unique_end_start     : seq<sor<word<"DROP">, seq<word<"DISABLE">, opt<any_word<"VALIDATE", "NOVALIDATE">>>, word<"MODIFY">>, word<"UNIQUE">, at<column_list>> {};
struct unique_end           : seq<unique_end_start, column_list> {};
struct drop_columns_start   : seq<word<"DROP">, at<sor<open, word<"COLUMN">>>> {};
struct drop_period          : seq<word<"DROP">, sor<words<"PERIOD", "FOR">, seq<at<open, words<"PERIOD", "FOR">>, group>>> {};
struct drop_unused          : words<"DROP", "UNUSED", "COLUMNS"> {};
struct drop_other           : seq<word<"DROP">, any_word<"UNIQUE", "INDEX", "SUPPLEMENTAL", "CLUSTERING", "STORAGE", "ALL", "COLUMNS">> {};
struct set_unused_start     : words<"SET", "UNUSED"> {};
struct removal              : seq<sor<drop_columns_start, set_unused_start>, columns> {};

struct rename_column_start  : words<"RENAME", "COLUMN"> {};
struct rename_column        : seq<rename_column_start, listed_column, word<"TO">, new_name> {};
struct rename_constraint_start : words<"RENAME", "CONSTRAINT"> {};
struct rename_constraint    : seq<rename_constraint_start, constraint_name, word<"TO">, new_name> {};
struct new_table_name       : qualified {};
struct rename_table         : seq<words<"RENAME", "TO">, new_table_name> {};

struct row_archival         : words<"ROW", "ARCHIVAL"> {};
struct other_phrase         : sor<words<"ILM", "ADD">, words<"NO", "DROP">, words<"RENAME", "LOB">, add_other, modify_other, drop_other> {};
struct other_token          : seq<not_at<column_verb>, sor<step, comma>> {};
struct constraint_clause    : sor<modify_constraint, switch_constraint, drop_constraint, rename_constraint> {};
struct column_clause        : sor<add_clause, modify_clause, drop_period, drop_unused, removal, rename_column, row_archival, shredded_xml> {};
struct alter_clause         : sor<partition_clause, unique_end, other_phrase, constraint_clause, column_clause, rename_table, rows_filtered, other_token> {};

// What follows the items of CREATE TABLE

struct query                : seq<word<"AS">, star<open>, any_word<"SELECT", "WITH">> {};
struct derived_columns      : sor<query, word<"OF">, words<"FOR", "EXCHANGE">> {};
struct index_organized      : words<"ORGANIZATION", "INDEX"> {};
struct clustered            : word<"CLUSTER"> {};
struct from_query           : seq<query, rest> {};
struct table_property       : sor<from_query, index_organized, clustered, row_archival, shredded_xml, switch_constraint, step, comma> {};
struct sharing              : seq<word<"SHARING">, symbol<'='>, plus<bare_word, not_at<query>>> {};
struct listed_table         : seq<opt<sharing>, item_list<added_item>, star<table_property>, statement_end> {};
struct xml_table            : seq<word<"OF">, opt<name, dot>, sor<word<"XMLTYPE">, seq<string<'"', 'X', 'M', 'L', 'T', 'Y', 'P', 'E', '"'>>>, rest> {};
struct derived_table        : seq<until<derived_columns, step>, rest> {};

// Statements

struct table                : qualified {};
struct if_exists            : words<"IF", "EXISTS"> {};
struct if_not_exists        : words<"IF", "NOT", "EXISTS"> {};
struct ledger_variant       : any_word<"IMMUTABLE", "BLOCKCHAIN"> {};  // Oracle appends hidden columns to these.
struct table_variant        : sor<any_word<"GLOBAL", "PRIVATE", "TEMPORARY", "SHARDED", "DUPLICATED", "JSON", "COLLECTION">, ledger_variant> {};
struct bin_name             : name {};
struct purge                : word<"PURGE"> {};

struct create_start         : seq<word<"CREATE">, star<table_variant>, word<"TABLE">> {};
struct create_body          : seq<opt<if_not_exists>, table, sor<listed_table, xml_table, derived_table>> {};
struct alter_start          : words<"ALTER", "TABLE"> {};
struct alter_body           : seq<opt<if_exists>, table, plus<alter_clause>, statement_end> {};
struct drop_start           : words<"DROP", "TABLE"> {};
struct drop_body            : seq<opt<if_exists>, table, star<sor<seq<word<"AS">, bin_name>, purge, step>>> {};
struct truncate_start       : words<"TRUNCATE", "TABLE"> {};
struct rename_start         : word<"RENAME"> {};
struct rename_body          : seq<table, word<"TO">, new_table_name> {};
struct flashback_start      : seq<words<"FLASHBACK", "TABLE">, at<qualified, words<"TO", "BEFORE", "DROP">>> {};
struct flashback_body       : seq<table, words<"TO", "BEFORE", "DROP">, if_then_else<at<word<"RENAME">>, rename_table, success>> {};

template <typename Start, typename Body> struct form : seq<Start, sor<Body, unreadable>> {};
struct table_statement      : seq<gap, sor<form<create_start, create_body>,
                                           form<alter_start, alter_body>,
                                           form<drop_start, drop_body>,
                                           form<truncate_start, table>,
                                           form<rename_start, rename_body>,
                                           form<flashback_start, flashback_body>>> {};

// clang-format on
}  // namespace redoflow::grammar::ddl
