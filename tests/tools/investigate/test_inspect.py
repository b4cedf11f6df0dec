"""`redoflow inspect`. test_explain.py holds its ledger against replay's."""

import gzip
import random
import signal
import subprocess
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from support import (
    ORDERS,
    PROGRAM,
    ROW_1,
    XID_A,
    XID_B,
    commit,
    csv_text,
    insert,
    json_lines,
    read_json,
    redoflow,
    row,
    start,
    write,
)

NOON = datetime(2031, 7, 9, 12)
TABLE = "create table S.T (N number primary key, A varchar2(9), D date, W timestamp);"
XID_C = "0300000001000000"


def at(seconds):
    return (NOON + timedelta(seconds=seconds)).isoformat()


def whole(*rows):
    """With every column that a good export has."""
    return json_lines(*({"TIMESTAMP": at(0), "ROW_ID": None, **each} for each in rows))


def inspect(dump, *options, exit=0):
    (report,) = redoflow("inspect", "--json", *options, stdin=dump, exit=exit).records
    return report


def dangers(*rows, options=("--dictionary", "t.sql")):
    write("t.sql", TABLE)
    return inspect(whole(*rows), *options)["dangers"]


def update(assignments, where, table="T"):
    return row(3, f"""update "S"."{table}" set {assignments} where {where};""", table=table)


def insert_of(column, value):
    return row(1, f"""insert into "S"."T"("N","{column}") values ('1',{value});""")


def test_a_generated_dump_has_the_tables_of_replay_and_no_danger_for_any_threads():
    redoflow("generate", "--workload", "mixed", "--changes", 3000, "-o", "redo.csv", "--dictionary", "columns.csv")
    redoflow("replay", "redo.csv", "--dictionary", "columns.csv", "-o", "/dev/null", "--stats", "stats.json")
    stats = read_json(Path("stats.json").read_text())
    report = inspect("", "redo.csv", "--dictionary", "columns.csv", "--threads", 1)
    changes = {name: dict(list(table.items())[:4]) for name, table in report["tables"].items()}
    assert {name: each for name, each in changes.items() if any(each.values())} == stats["tables"]
    assert sum(table["rolled_back"] for table in report["tables"].values()) == stats["rows"]["rolled_back"]
    assert report["transactions"].items() <= stats["transactions"].items()
    assert [each for each in report["dangers"] if each["severity"] != "note"] == []

    packed = gzip.compress(Path("redo.csv").read_bytes(), 1)
    piped = inspect(packed, "--dictionary", "columns.csv", "--threads", 4, "--memory-limit", "64K")
    assert str(piped).replace("standard input", "redo.csv") == str(report)


def test_ranges_tables_and_transactions():
    dump = whole(
        start(XID_C, USERNAME="CAROL"),
        insert(1, XID_C, table="U"),
        start(TIMESTAMP=at(10)),
        *[insert(n, XID_B, TIMESTAMP=at(20)) for n in range(3)],
        row(36, "rollback;", XID_B, TIMESTAMP=at(25)),
        insert(1, TIMESTAMP=at(30)),
        row(5, "truncate table U;", table="U", TIMESTAMP=at(30)),
        commit(TIMESTAMP=at(4000)),
    )
    report = inspect(dump)
    assert (report["scn"], report["time"]) == ({"from": 101, "to": 110}, {"from": at(0), "to": at(4000)})
    assert report["transactions"] == {"committed": 1, "rolled_back": 1, "open": 1}
    assert {name: +Counter(table) for name, table in report["tables"].items()} == {
        "S.T": {"insert": 1, "rolled_back": 3},
        "S.U": {"ddl": 1, "open": 1},
    }
    assert [(each["xid"], each["rows"], each["outcome"]) for each in report["largest"]] == [
        (XID_B, 3, "rolled_back"),
        (XID_A, 2, "committed"),
        (XID_C, 1, "open"),
    ]
    assert [(each["xid"], each["seconds"]) for each in report["longest"]] == [(XID_C, 4000), (XID_A, 3990), (XID_B, 5)]
    assert [(each["user"], each["first"]["line"]) for each in report["oldest_open"]] == [("CAROL", 1)]
    assert b" 1h 6m  committed    S.T, ...\n" in redoflow("inspect", stdin=dump).output

    narrowed = inspect(dump, "--table", "S.T", "--from-time", at(30))
    assert [(each["xid"], each["rows"]) for each in narrowed["largest"]] == [(XID_A, 1)]
    assert (narrowed["oldest_open"], narrowed["activity"]["rows"]) == ([], [1])


def test_lists_are_bounded_and_totals_are_not():
    ids = [f"{n:08X}00000001" for n in range(5000, 0, -1)]
    dump = whole(commit(), *(insert(1, each) for each in ids), insert(2, ids[77]))
    report = inspect(dump, "--top", 2, "--memory-limit", "64K")
    assert [each["xid"] for each in report["oldest_open"]] == ids[:2]
    assert [each["xid"] for each in report["largest"]] == [ids[77], ids[0]]
    assert (report["transactions"]["open"], report["tables"]["S.T"]["open"]) == (5000, 5001)
    assert inspect(dump, "--top", 0)["largest"] == []


@pytest.mark.parametrize("span", [9, 1000, 90_000, 10**8, 6 * 10**10])
def test_the_histogram_is_exact_for_any_range_and_order(span):
    chance = random.Random(span)
    seconds = [-chance.randrange(span) for _ in range(300)]
    activity = inspect(whole(*(insert(1, TIMESTAMP=at(each)) for each in seconds), commit()))["activity"]
    first = int((datetime.fromisoformat(activity["from_time"]) - NOON).total_seconds())
    expected = Counter((each - first) // activity["step_seconds"] for each in seconds)
    assert Counter(dict(enumerate(activity["rows"]))) == expected
    assert 4 <= len(activity["rows"]) <= 16


def test_without_times_the_histogram_goes_by_scn_up_to_the_greatest():
    activity = inspect(json_lines(insert(1, SCN=2**64 - 1), insert(1, SCN=0), insert(1, SCN=1)))["activity"]
    assert activity == {"from_scn": 0, "step_scns": 5 * 10**18, "rows": [2, 0, 0, 1]}


DANGERS = {
    "gap": ([row(34, None), row(34, None)], 2, "--allow-gaps"),
    "bad_rows": ([insert("secret"), insert("secret")], 2, ""),
    "out_of_order": ([commit(XID_B, SCN=900)], 1, "ORDER BY"),
    "missing_start": ([start(XID_B)], 1, "earlier SCN"),
    "no_text": ([row(1, None, table="SCRATCH")], 1, "supplemental logging"),
    "unseen_ddl": ([row(5, "alter table T drop partition P1;")], 1, "anew"),
    "ddl_not_followed": ([row(5, "alter table T drop column NO_SUCH;")], 1, "new dictionary"),
    "lost_time_of_day": ([insert_of("D", "TO_DATE('2031-07-09', 'YYYY-MM-DD')")], 1, "sql dump"),
    "lost_century": ([insert_of("W", "TO_TIMESTAMP('09-JUL-31 06.05.42.250000 PM')")], 1, "--year-pivot"),
    "key_not_logged": ([update("\"A\" = 'secret'", '"A" IS NULL'), update('"A" = NULL', "\"N\" = '1'")], 1, "PRIMARY"),
    "unavailable": ([insert_of("A", "Unsupported Type")], 1, "--exclude-columns"),
    "not_in_dictionary": ([insert(1, table="U")], None, "sql dictionary"),
    "still_open": ([insert(1, XID_B), insert(1, XID_C)], 2, "--state"),
}


@pytest.mark.parametrize("kind", DANGERS)
def test_each_danger_is_found_alone_with_its_cure_and_no_value(kind):
    rows, count, cure = DANGERS[kind]
    (found,) = dangers(*rows, insert(7), commit())
    assert (found["kind"], found.get("count")) == (kind, count)
    assert found["examples"]
    assert found["cure"].endswith(".")
    assert cure in found["cure"]
    assert "secret" not in str(found)


def test_a_sound_dump_has_no_danger():
    stored = insert_of("D", "HEXTORAW('7883070913062b')")
    spelled = insert_of("D", "TO_DATE('2031-07-09 18:05:42', 'YYYY-MM-DD HH24:MI:SS')")
    assert dangers(start(), stored, spelled, update("\"N\" = '2'", "\"N\" = '1'"), commit()) == []
    assert redoflow("inspect").output == b"standard input: 0 rows, 0 B\n\nNothing was found that endangers a replay.\n"


def test_a_number_with_the_digits_of_the_year_does_not_hide_a_lost_century():
    day = "TO_DATE('09-JUL-31 01:02:03', 'DD-MON-RR HH24:MI:SS')"
    short = row(1, f"""insert into "S"."T"("N","D") values ('2031',{day});""")
    assert [each["kind"] for each in dangers(short, commit())] == ["lost_century"]


def test_a_gap_stops_only_a_replay_that_does_not_allow_it():
    assert dangers(row(34, None))[0]["severity"] == "stops"
    assert dangers(row(34, None), options=["--allow-gaps"])[0]["severity"] == "risk"


def test_bad_rows_are_grouped_by_cure_and_only_the_first_are_shown():
    found = dangers(*[insert("x")] * 3000, row(255, "Unsupported"), commit())
    assert sorted((each["count"], len(each["examples"])) for each in found) == [(1, 1), (3000, 5)]


def test_a_dump_without_commits_is_still_described():
    report = inspect(whole(insert(1), insert(2, XID_B)))
    assert (report["complete"], report["tables"]["S.T"]["open"]) == (True, 2)
    assert [(each["kind"], "--assume-committed" in each["cure"]) for each in report["dangers"]] == [
        ("no_commits", True)
    ]
    assert inspect(whole(insert(1), insert(2, XID_B)), "--assume-committed")["tables"]["S.T"]["insert"] == 2


def test_without_a_key_only_where_clauses_that_never_name_another_column_are_a_danger():
    own, other = update("\"A\" = 'b'", "\"A\" = 'a'"), update("\"A\" = 'b'", "\"N\" = '1'")
    by_row_id = row(2, f"""delete from "S"."T" where ROWID = '{ROW_1}';""")
    for rows, kinds in (([own, other], []), ([own, own], ["key_not_logged"]), ([by_row_id], ["key_not_logged"])):
        assert [each["kind"] for each in dangers(*rows, commit(), options=[])] == [*kinds, "no_dictionary"]


def test_a_key_that_is_projected_away_is_not_missed():
    options = ["--dictionary", "t.sql", "--columns", "S.T=A"]
    assert dangers(update("\"A\" = 'b'", "\"N\" = '1'"), commit(), options=options) == []


def test_tables_that_logminer_could_not_name():
    sql = """insert into "UNKNOWN"."OBJ# 7"("COL 1") values (HEXTORAW('c10f'));"""
    rows = [row(1, sql, table="OBJ# 7", SEG_OWNER="UNKNOWN"), commit()]
    assert dangers(*rows, options=[])[0]["kind"] == "unnamed_table"
    assert dangers(*rows, options=["--table", "S.T"])[0]["kind"] == "bad_rows"
    with_ids = write("ids.csv", "OWNER,TABLE_NAME,COLUMN_NAME,DATA_TYPE,OBJECT_ID\nS,T,N,NUMBER,8\n")
    assert dangers(*rows, options=["--table", "S.T", "--dictionary", with_ids])[0]["kind"] == "unnamed_filtered"


def test_missing_columns_and_a_timestamp_without_its_time():
    rows = [[XID_A, "09-JUL-31", each["SQL_REDO"]] for each in (insert(1), commit())]
    found = inspect(csv_text([["XID", "TIMESTAMP", "SQL_REDO"], *rows]))["dangers"]
    assert [each.split()[3] for each in found[0]["examples"]] == ["ROLLBACK,", "CSF,", "ROW_ID,", "SCN,"]
    assert found[1]["kind"] == "lost_row_time"


def test_refused_input_is_described_as_far_as_it_goes():
    report = inspect(whole(insert(1), commit(), insert(2, XID_B)) + "{", exit=1)
    assert (report["complete"], report["tables"]["S.T"]["insert"]) == (False, 1)
    assert [each["xid"] for each in report["oldest_open"]] == [XID_B]
    assert (report["dangers"][0]["kind"], ":4: " in report["dangers"][0]["examples"][0]) == ("refused", True)


def test_a_signal_ends_a_pipe_with_the_report_so_far():
    with subprocess.Popen([PROGRAM, "inspect", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdin.write(whole(*[insert(1), commit()] * 5000).encode())  # More than a pipe holds, so it is reading.
        run.stdin.flush()
        run.send_signal(signal.SIGINT)
        assert read_json(run.stdout.read())["complete"] is False
        assert run.wait() == 128 + signal.SIGINT


def test_no_value_is_printed():
    for form in ([], ["--json"]):
        report = redoflow("inspect", ORDERS / "redo.csv", *form).output.decode()
        assert "SHOP.ORDERS" in report
        assert [value for value in ("Ingrid", "1001", "49.5", "Tromsø", "savepoint") if value in report] == []


def test_the_config_file_of_replay_serves():
    config = write("flow.toml", '[replay]\ntable = ["SHOP.ACCOUNTS"]\nformat = "debezium"\n')
    assert list(inspect("", ORDERS / "redo.csv", "--config", config)["tables"]) == ["SHOP.ACCOUNTS"]
