"""What is mined: filters, containers, dictionaries and windows."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from captures import CONTENTS, START, both_modes, insert
from stand_in.faults import Disconnect


@both_modes
def test_the_servers_filter_lets_commits_undo_and_large_values_through(oracle, capture, mode):
    wanted, other = (oracle.create_table("S", name, ID="NUMBER", BODY="CLOB") for name in ("WANTED", "OTHER"))
    capture.start("--table", "s.want%", "--stats", "stats.json", *mode)
    with oracle.begin() as transaction:
        for each in range(200):
            transaction.insert(other, ID=each, BODY="x")
        row = transaction.insert(wanted, ID=1, BODY="short")
        savepoint = transaction.savepoint()
        transaction.update(wanted, row, BODY="undone " * 500)
        transaction.insert(wanted, ID=2, BODY="undone")
        transaction.roll_back_to(savepoint)
        transaction.insert(wanted, ID=3, BODY="long " * 500)
    rolled_back = oracle.begin()
    rolled_back.insert(wanted, ID=4)
    rolled_back.roll_back()
    capture.finish()
    assert [each["after"] for each in capture.changes] == [{"ID": 1, "BODY": "short"}, {"ID": 3, "BODY": "long " * 500}]
    assert capture.stats["rows"]["read"] < 50
    assert (capture.stats["rows"]["open"], capture.errors) == (0, "")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("X' OR '1'='1", ["--table", "S.X' OR '1'='1"]),
        ("A?{CALL B}; --", ["--table", "S.A?{CALL B}; --"]),
        ("100%_\\.", ["--table", r"S.100\%\_\\\."]),
        ("straße ÿ", ["--table", "s.Straße _"]),
        ("t", ["--table", "S.t", "--case-sensitive"]),
    ],
)
def test_hostile_names_and_patterns_stay_data(oracle, table, capture, name, options):
    column = "it's ?, {a} --"
    odd = oracle.create_table("S", name, ID="NUMBER", **{column: "VARCHAR2(9)"})
    for first in (1, 3):
        insert(oracle, table, first)
        with oracle.begin() as transaction:
            transaction.insert(odd, ID=first + 1, **{column: "'); --"})
        capture.start("--snapshot", *options)
        capture.finish()
    found = [(change["table"], change["after"]) for change in capture.changes]
    assert found == [(name, {"ID": each, column: "'); --"}) for each in (2, 4)]


@both_modes
@pytest.mark.database(pdbs=["SALES", "STOCK"])
def test_only_the_named_pdb_is_captured(oracle, capture, mode):
    sales = oracle.create_table("S", "T", pdb="SALES", ID="VARCHAR2(9)")
    stock = oracle.create_table("S", "T", pdb="STOCK", ID="NUMBER")
    insert(oracle, sales, "a")
    insert(oracle, stock, 1)
    capture.start("--pdb", "stock", "--snapshot", *mode)
    insert(oracle, sales, "b")
    oracle.add_column(sales, "KG", "NUMBER")
    oracle.proxy.drop_connections()
    insert(oracle, stock, 2)
    capture.finish()
    assert [(each["pdb"], each["after"]) for each in capture.changes] == [("STOCK", {"ID": 1}), ("STOCK", {"ID": 2})]
    assert [record["op"] for record in capture.records] == ["schema", "snapshot", "insert"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        pytest.param([], "name the PDB", marks=pytest.mark.database(pdbs=["SALES"])),
        pytest.param(["--pdb", "X'; --"], "check --pdb", marks=pytest.mark.database(pdbs=["SALES"])),
        pytest.param(["--pdb", "SALES"], "has no PDBs", marks=pytest.mark.database(version=11)),
    ],
)
def test_a_pdb_that_does_not_fit_is_refused(oracle, capture, options, words):
    capture.run(*options, exit=1)
    assert words in capture.errors


@both_modes
@pytest.mark.parametrize("dictionary", ["online", "redo"])
def test_redo_from_before_ddl_is_read_with_the_columns_of_its_time(oracle, capture, mode, dictionary):
    capture.options = [*mode, "--logminer-dictionary", dictionary, "--table", "S.%", "--include-sql"]
    table = oracle.create_table("S", "T", ID="NUMBER", NOTE="VARCHAR2(9)", DAY="DATE")
    gone = oracle.create_table("S", "GONE", ID="NUMBER")
    oracle.build_dictionary()
    oracle.reuse_online_logs()
    capture.catch_up()
    rows = [{"ID": Decimal("-4821.75"), "NOTE": "Kö", "DAY": "2031-07-09T18:05:42"}, {"ID": 300, "DAY": None}]
    with oracle.begin() as transaction:
        transaction.insert(table, **rows[0])
    oracle.drop_column(table, "NOTE")
    insert(oracle, table, 300)
    oracle.add_column(table, "KG", "NUMBER")
    insert(oracle, gone, 7)
    oracle.drop_table(gone)
    insert(oracle, oracle.create_table("S", "NEW", ID="NUMBER"), 8)
    capture.catch_up()
    assert [change["after"] for change in capture.changes] == [*rows, {"ID": 7}, {"ID": 8}]
    assert [change["table"] for change in capture.changes] == ["T", "T", "GONE", "NEW"]
    assert ('"COL 1"' in capture.changes[0]["sql"]) == (dictionary == "online")


def test_the_redo_dictionary_must_have_been_built(oracle, table, capture):
    capture.run("--logminer-dictionary", "redo", exit=1)
    assert "DBMS_LOGMNR_D.BUILD" in capture.errors


@pytest.mark.parametrize(("mode", "windows"), [([], 15), (["--committed-only"], 5)])
def test_small_windows_give_the_same(oracle, table, capture, mode, windows):
    capture.options = [*mode, "--session-window", "1"]
    capture.catch_up()
    for first in range(0, 30, 3):
        insert(oracle, table, first, first + 1, first + 2)
    capture.catch_up()
    assert capture.ids == list(range(30))
    assert sum(START in each for each in capture.statements) >= windows


@both_modes
def test_the_session_window_holds_after_a_stretch_with_no_rows(oracle, table, capture, mode):
    capture.options = [*mode, "--session-window", "20"]
    capture.catch_up()
    oracle.scn += 10_000
    commits = [insert(oracle, table, each) for each in range(30)]
    capture.catch_up()
    assert capture.ids == list(range(30))
    # A window was taken if the next one begins further on.
    windows = [re.search(r"SCN <= '(\d+)' AND \(?\w+ >= '(\d+)'", each) for each in capture.statements]
    taken = {int(found[2]): int(found[1]) for found in windows if found}
    assert max(sum(first <= scn <= last for scn in commits) for first, last in taken.items()) in (7, 8)


@pytest.mark.parametrize("fault", ["link", "log"], ids=["dropped in mid-fetch", "overwritten log"])
def test_a_window_that_is_larger_than_its_share_of_memory(oracle, table, capture, fault):
    def fail():
        # The file has no name, and no transaction has been taken that could have made it.
        links = Path(f"/proc/{capture.process.pid}/fd").iterdir()
        spilled.extend(each.stat().st_size for each in links if "/spill/" in str(each.readlink()))
        if fault == "link":
            raise Disconnect
        oracle.reuse_online_logs()

    spilled = []
    Path("spill").mkdir()
    capture.options = ["--memory-limit", "1M", "--fetch-size", "100", "--spill-dir", "spill"]
    capture.catch_up()
    notes = [f"{each:04}'\"" * 600 for each in range(800)]  # Each takes two pieces.
    for each, note in enumerate(notes):
        with oracle.begin() as transaction:
            transaction.insert(table, ID=each, NOTE=note)
    trap = oracle.on(CONTENTS, fail, fetch=25)
    capture.catch_up()
    assert ([change["after"]["NOTE"] for change in capture.changes], trap.sprung) == (notes, 1)
    assert sum(spilled) > 1 << 20


def test_a_row_that_is_refused_stops_the_run_after_the_commits_before_it(oracle, table, capture):
    capture.catch_up()
    for each, note in enumerate(["short", "long" * 500, "short"]):
        with oracle.begin() as transaction:
            transaction.insert(table, ID=each, NOTE=note)
    capture.catch_up("--max-statement-size", "1K", exit=1)
    assert capture.ids == [0]
    assert "--max-statement-size" in capture.errors
    capture.catch_up()
    assert capture.ids == [0, 1, 2]


def test_each_message_of_a_capture_has_its_time_and_level(oracle, table, capture):
    capture.start()
    oracle.on(CONTENTS, Disconnect())
    insert(oracle, table, 1)
    capture.finish()
    stamp, rest = capture.errors.splitlines()[0].split(" ", 1)
    assert abs(datetime.now(UTC) - datetime.fromisoformat(stamp)) < timedelta(minutes=5)
    assert rest.startswith("redoflow: warning: ")
