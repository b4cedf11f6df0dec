"""Folding LOB, XML and 32k rows, and undo across placeholder ROWIDs."""

import pytest
from large_values import (
    HISTORIES,
    NAMING_ROW,
    UNDO_INSERT,
    locate,
    new_row,
    put,
    unnamed,
    update,
)
from support import PLACEHOLDER, ROW_1, ROW_2, commit, redoflow, replay, row, start, write


@pytest.mark.parametrize("name", HISTORIES)
def test_history(name):
    rows, want = HISTORIES[name]
    outcome = replay(start(), *rows, commit())
    assert [(record["op"], record["after"]["C"]) for record in outcome.changes] == want


def test_a_folded_change_has_its_first_scn_and_the_real_row_id():
    rows = [new_row(), locate(row_id=PLACEHOLDER), put("ab", row_id=PLACEHOLDER), NAMING_ROW, new_row(2), commit()]
    outcome = replay(*rows)
    assert [(record["scn"], record.get("row_id")) for record in outcome.records] == [(101, ROW_1), (105, None)]
    assert outcome.ledger == {"emitted": 2, "merged": 2, "control": 2}


def test_rows_are_told_apart_by_a_key_that_is_projected_away():
    rows = [new_row(), update("\"C\" = 'other'", 2, ROW_2), commit()]
    assert replay(*rows, options=["--columns", "S.T=C"]).afters == [{"C": ""}, {"C": "other"}]


def test_operations_are_filtered_after_folding():
    outcome = replay(new_row(), update("\"C\" = 'a'"), commit(), options=["--operations", "update"])
    assert (outcome.records, outcome.ledger) == ([], {"filtered": 2, "control": 1})


def test_pieces_follow_a_locator_that_is_filtered():
    rows = [new_row(), locate(), put("ab"), locate(table="U"), put("X", table=None), commit()]
    assert replay(*rows, options=["--table", "S.T"]).afters == [{"N": "1", "C": "ab"}]


def test_a_change_with_a_bad_piece_is_rejected_whole():
    rows = [new_row(), locate(), put("ab"), row(10, "buf_c := 'cut", ROW_ID=ROW_1), put("e", 5), new_row(2), commit()]
    assert replay(*rows, exit=1).records == []
    outcome = replay(*rows, options=["--on-error", "skip"], exit=3)
    assert (outcome.afters, outcome.ledger["rejected"]) == ([{"N": "2", "C": ""}], 5)


@pytest.mark.parametrize("rest", [[update("\"C\" = 'a'")], [locate(), put("a")]])
def test_an_insert_that_cannot_be_read_takes_its_lob_rows_along(rest):
    rows = [new_row(value="EMPTY_CLOB(),"), *rest, new_row(2), commit()]
    outcome = replay(*rows, options=["--on-error", "skip"], exit=3)
    assert (outcome.afters, outcome.ledger["rejected"]) == ([{"N": "2", "C": ""}], 1 + len(rest))


def test_writes_that_two_inserts_could_own_are_an_error():
    outcome = replay(*unnamed(new_row(), put("whose"), new_row(2)), commit(), exit=1)
    assert (outcome.records, "INTERNAL" in outcome.errors) == ([], True)


@pytest.mark.parametrize("bad", [row(9, "DECLARE BEGIN selec", ROW_ID=PLACEHOLDER), *unnamed(put("orphan"))])
@pytest.mark.parametrize("whole", [[update("\"C\" = 'a'")], [new_row(), update("\"C\" = 'a'")]])
def test_a_bad_lob_row_spares_a_change_that_is_whole_without_it(whole, bad):
    outcome = replay(*whole, bad, commit(), options=["--on-error", "skip"], exit=3)
    assert (outcome.afters, outcome.ledger["rejected"]) == ([{"N": "1", "C": "a"}], 1)


def test_the_two_inserts_of_an_xmltype_table_are_one_row():
    first = row(1, 'insert into "S"."T" values (EMPTY_CLOB());', ROW_ID=PLACEHOLDER)
    second = row(1, """insert into "S"."T" values (XMLType('<a/>'));""", ROW_ID=ROW_1)
    assert replay(first, second, first, second, commit()).afters == [{"SYS_NC_ROWINFO$": "<a/>"}] * 2
    assert replay(start(), first, second, UNDO_INSERT, commit()).records == []
    assert replay(first, commit()).records[0]["unavailable"] == ["SYS_NC_ROWINFO$"]


def test_an_undo_of_another_row_does_not_take_a_named_insert():
    stray = {**UNDO_INSERT, "ROW_ID": ROW_2}
    assert replay(new_row(), NAMING_ROW, stray, commit()).afters == [{"N": "1", "C": ""}]


def test_a_filtered_tables_pieces_reach_no_other_table():
    nameless = {**locate(table="U"), "TABLE_NAME": None, "SEG_OWNER": None}
    rows = [nameless, put("secret", table=None), new_row(), commit()]
    assert replay(*rows, options=["--table", "S.T"]).afters == [{"N": "1", "C": ""}]


def test_raw_rows_are_filtered_by_the_operation_that_they_fold_into():
    rows = [new_row(), update("\"C\" = 'a'"), locate(), put("b", 2), commit()]
    raw = replay(*rows, options=["--format", "raw", "--operations", "insert"]).output
    assert redoflow("replay", stdin=raw).afters == [{"N": "1", "C": "ab"}]
    assert replay(*rows, options=["--format", "raw", "--operations", "update"]).output == b""


def test_xml_without_its_end_row_is_not_known_to_be_whole():
    begin = row(68, """update "S"."T" a set a."C" = XMLType(:1)  where a."N" = '1';""")
    assert replay(begin, row(70, "<a>"), commit()).records[0]["unavailable"] == ["C"]


def test_a_write_that_belongs_to_nothing_is_an_error():
    assert "a locator" in replay(put("ab"), commit(), exit=1).errors


def test_the_marker_of_a_32k_string_is_no_value_when_bare():
    (record,) = redoflow("parse", "-e", 'update "T" set "C" = LM_EMPTY_STRING;').records
    assert (record["after"], record["unavailable"]) == ({}, ["C"])


def test_a_small_xml_update_fills_the_insert_that_left_it_out():
    dictionary = write("t.sql", "create table s.t (n number, c xmltype);")
    rows = [row(1, """insert into "S"."T"("N") values ('1');""", ROW_ID=ROW_1), update("\"C\" = XMLType('<a/>')")]
    assert replay(*rows, commit(), options=["--dictionary", dictionary]).afters == [{"N": 1, "C": "<a/>"}]
