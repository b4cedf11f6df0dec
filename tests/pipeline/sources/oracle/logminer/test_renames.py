"""The online catalog gives old redo today's names, so a capture that is behind must restore them."""

import pytest
from captures import CONTENTS, both_modes, insert
from replicas import Sqlite
from stand_in.faults import Disconnect


def named_ids(capture):
    return [(change["table"], change["after"]["ID"]) for change in capture.changes]


@both_modes
@pytest.mark.parametrize("window", [[], ["--session-window", "4"]], ids=["one window", "many"])
def test_rows_from_before_a_rename_or_a_drop_keep_their_name(oracle, capture, mode, window):
    capture.options = [*mode, *window, "--table", "S.T%"]
    away, within, dropped, by_index = (oracle.create_table("S", f"T{each}", ID="NUMBER") for each in range(1, 5))
    by_index.index_id = 99_000
    capture.catch_up()
    brief = oracle.create_table("S", "T5", ID="NUMBER")
    for number, table in enumerate([away, within, dropped, by_index, brief], 1):
        insert(oracle, table, number)
    oracle.rename_table(away, "OTHER")
    oracle.rename_table(within, "T1")
    insert(oracle, away, 0)
    insert(oracle, within, 6)
    oracle.rename_table(within, "T9")
    for table in (dropped, by_index, brief):
        oracle.drop_table(table, purges=False)
    oracle.rename_table(away, "T3")
    insert(oracle, away, 7)
    oracle.on(CONTENTS, Disconnect(), skip=1)
    capture.catch_up()
    assert named_ids(capture) == [("T1", 1), ("T2", 2), ("T3", 3), ("T4", 4), ("T5", 5), ("T1", 6), ("T3", 7)]


def test_only_the_name_is_restored_and_no_value_that_looks_like_it(oracle, capture):
    capture.options = ["--table", "S.T"]
    table = oracle.create_table("S", "T", ID="NUMBER", NOTE="VARCHAR2(4000)", BODY="CLOB")
    capture.catch_up()
    row = {"ID": 1, "NOTE": '"S"."X" ' * 499, "BODY": '"S"."X" ' * 600}
    with oracle.begin() as transaction:
        transaction.insert(table, **row)
    oracle.rename_table(table, "X")
    capture.catch_up()
    assert ([(each["table"], each["after"]) for each in capture.changes], capture.errors) == ([("T", row)], "")


def test_more_tables_than_the_query_has_ranges_for(oracle, capture):
    capture.options = ["--table", "S.T%"]
    tables = [oracle.create_table("S", f"T{each}", ID="NUMBER") for each in range(260)]
    capture.catch_up()
    for number in (0, 130, 259):
        insert(oracle, tables[number], number)
        oracle.drop_table(tables[number], purges=False)
    capture.catch_up()
    assert named_ids(capture) == [("T0", 0), ("T130", 130), ("T259", 259)]
    assert 0 < max(each.count("BETWEEN") for each in capture.statements) <= 250


def test_a_table_that_was_not_followed_gets_a_warning(oracle, table, capture):
    capture.options = ["--table", "S.NEW"]
    capture.catch_up()
    oracle.rename_table(table, "NEW")
    insert(oracle, table, 1)
    oracle.rename_table(table, "LAST")
    capture.catch_up()
    assert named_ids(capture) == [("NEW", "1")]
    assert "S.T was renamed at SCN" in capture.errors
    assert "typed by their spelling" in capture.errors


@both_modes
def test_a_table_that_takes_the_place_of_another_gets_its_own_snapshot(oracle, table, capture, mode):
    capture.output, capture.options = Sqlite.target, [*mode, "--snapshot", "--table", "S.T"]
    new = oracle.create_table("S", "NEW", ID="NUMBER(9)", KG="NUMBER(9)")
    insert(oracle, table, 1)
    insert(oracle, new, 2)
    capture.catch_up()
    capture.catch_up()
    insert(oracle, new, 3)
    oracle.rename_table(table, "OLD")
    oracle.rename_table(new, "T")
    insert(oracle, new, 4)
    capture.launch()
    capture.wait(lambda: any("AS OF SCN" in each for each in capture.statements), ticks=True)
    insert(oracle, new, 5)
    capture.finish()
    assert Sqlite().table("S.T", '"ID"') == list(new.rows.values())


def test_a_rename_that_no_ddl_shows_is_noticed(oracle, table, capture):
    capture.start("--table", "S.T")
    with oracle.lock:
        insert(oracle, table, 1)
        oracle.rename_table(table, "INTERIM", shows_ddl=False)
    capture.wait(lambda: "no DDL shows" in capture.errors, ticks=True)
    insert(oracle, table, 2)
    capture.finish()
    assert named_ids(capture) == [("T", 1)]
