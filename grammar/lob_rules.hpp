// The PL/SQL in which LogMiner writes large values. Actions are in lob_reader.cpp.
#pragma once

#include "grammar/lexical.hpp"

namespace redoflow::grammar::lob {
using namespace lexical;

// clang-format off
struct open      : one<'('> {};
struct close     : one<')'> {};
struct comma     : one<','> {};
struct semicolon : one<';'> {};
struct becomes   : string<':', '='> {};
struct quoted    : seq<one<'\''>, star<sor<not_one<'\''>, two<'\''>>>, one<'\''>> {};

// DECLARE loc_c CLOB; buf_c VARCHAR2(6180); BEGIN
struct declarations : seq<word<"DECLARE">, until<word<"BEGIN">, sor<bare_name, any>>> {};

// select "BODY" into loc_c from "PORT"."WAYBILL" where "WB_NO" = '5' for update
struct locator     : sor<word<"loc_c">, word<"loc_nc">, word<"loc_b">> {};
struct select_rest : star<sor<quoted, quoted_name, not_one<';', '\'', '"'>>> {};
struct select      : spaced<word<"select">, list<quoted_name, one<'.'>>, word<"into">, locator, select_rest> {};

// buf_c := 'ship''s copy', buf_b := HEXTORAW('00ff10'), e_len := 40
struct text_part   : sor<quoted, seq<word<"UNISTR">, blanks, open, blanks, quoted, blanks, close>> {};
struct text_buffer : list<text_part, seq<blanks, two<'|'>, blanks>> {};
struct hex_buffer  : star<xdigit> {};
struct hex_call    : spaced<word<"HEXTORAW">, open, seq<one<'\''>, hex_buffer, one<'\''>>, close> {};
struct amount      : rep_min_max<1, 19, digit> {};
struct offset      : rep_min_max<1, 19, digit> {};
struct assignment  : spaced<bare_name, becomes, sor<text_buffer, hex_call, amount>> {};

template <letters Name, typename... Arguments>
struct call  : spaced<seq<word<"dbms_lob">, one<'.'>, word<Name>>, open, locator, spaced<comma, Arguments>..., close> {};
struct write : call<"write", amount, offset, bare_name> {};
struct trim  : call<"trim", amount> {};
struct erase : call<"erase", sor<amount, bare_name>, offset> {};

struct step  : spaced<sor<select, write, trim, erase, assignment, word<"END">>, sor<semicolon, eof>, success> {};
struct block : seq<gap, opt<declarations>, gap, star<step>> {};

// XML DOC BEGIN:  select ...        XML_REDO := '<k>9</k>'\n amount: 8
struct xml_begin : seq<blanks, opt<spaced<word<"XML">, word<"DOC">, word<"BEGIN">, one<':'>>>> {};
struct xml_redo  : seq<blanks, word<"XML_REDO">, blanks, becomes, blanks> {};
struct hex_start : seq<word<"HEXTORAW">, open, one<'\''>> {};

// ... Stmt := 'update ...';        buf_c := 'the pilot's log'; DBMS_LOB.WriteAppend(...);
struct extended_begin : until<seq<word<"Stmt">, blanks, becomes, blanks>, sor<bare_name, any>> {};
struct extended_write : seq<blanks, bare_name, blanks, becomes, blanks> {};
// clang-format on

}  // namespace redoflow::grammar::lob
