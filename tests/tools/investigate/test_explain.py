"""`redoflow explain`: the fates of rows, which must be the ledger's, and the history of one row."""

import json
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from cases import CASES, content_of
from large_values import HISTORIES, UNDO_INSERT, locate, new_row, put
from support import (
    ORDERS,
    PLACEHOLDER,
    PROGRAM,
    ROW_1,
    ROW_2,
    XID_A,
    XID_B,
    commit,
    insert,
    json_lines,
    read_json,
    redoflow,
    row,
    start,
    write,
)

# Options of replay that explain lacks, and how many words each takes up.
WRITING_OPTIONS = {"--attributes": 1, "--include-sql": 1, "--no-events": 1, "--transaction-markers": 1}
WRITING_OPTIONS |= {"--decimals": 2, "--on-error": 2, "--rejects": 2, "--state": 2, "--unsupported": 2}
REPLAY_CASES = [each for each in CASES if each.values[0]["args"][0] == "replay"]
TABLE = "create table S.T (N number primary key, A varchar2(9), C clob, D date);"


def fates(*rows, options=(), exit=0):
    listed = redoflow("explain", "--json", *options, stdin=json_lines(*rows), exit=exit).records[0]["listed"]
    return [": ".join(each[key] for key in ("fate", "reason") if key in each) for each in listed]


def check_against_the_ledger(arguments, stdin=""):
    """Gives the report. Both its listed rows and its totals, and those of inspect, must match replay's."""
    going_on = ["--on-error", "skip", "--allow-gaps", "--stats", "stats.json"]
    replayed = subprocess.run([PROGRAM, "replay", *going_on, *arguments], input=stdin.encode(), capture_output=True)
    if not Path("stats.json").exists():
        return redoflow("explain", *arguments, stdin=stdin, exit=replayed.returncode)
    ledger = read_json(Path("stats.json").read_text())["rows"]
    code = int(replayed.returncode == 1 and b"no COMMIT or ROLLBACK" not in replayed.stderr)
    assert redoflow("inspect", "--json", *arguments, stdin=stdin, exit=code).records[0]["rows"] == ledger

    (report,) = redoflow("explain", "--json", "--limit", 100_000, *arguments, stdin=stdin, exit=code).records
    summed = Counter(each["fate"] for each in report["listed"])
    summed["continuation"] = sum(each.get("continuations", 0) for each in report["listed"])
    summed["read"] = summed.total()
    assert summed == Counter(report["rows"])
    if code == 1:  # The pieces of a refused row are read, but never become a row.
        refused = ledger["read"] - summed["read"]
        assert 0 <= refused <= 2
        summed.update(read=refused, open=refused)
    else:
        assert not any("reading stopped" in each.get("reason", "") for each in report["listed"])
    assert summed == Counter(ledger)
    return report


@pytest.mark.parametrize("case", REPLAY_CASES)
def test_fates_sum_to_the_ledger_of_a_conformance_case(case):
    for name, spec in case.get("files", {}).items():
        write(name, content_of(spec))
    arguments = case["args"][1:]
    for option, words in WRITING_OPTIONS.items():
        if option in arguments:
            del arguments[arguments.index(option) : arguments.index(option) + words]
    check_against_the_ledger(arguments, case.get("stdin", ""))


@pytest.mark.parametrize("name", HISTORIES)
def test_fates_sum_to_the_ledger_of_large_values(name):
    check_against_the_ledger([write("redo.jsonl", json_lines(start(), *HISTORIES[name][0], commit()))])


@pytest.mark.parametrize("options", [[], ["--operations", "update", "--exclude-table", ".*[1-4]"]])
def test_fates_sum_to_the_ledger_of_a_generated_dump(options):
    redoflow("generate", "--workload", "mixed", "--changes", 1500, "-o", "redo.csv", "--dictionary", "columns.csv")
    report = check_against_the_ledger(["redo.csv", "--dictionary", "columns.csv", *options])
    assert report["rows"]["emitted"] > 0 < report["rows"]["continuation"]


@pytest.mark.parametrize("options", [["--threads", "1"], ["--threads", "4", "--memory-limit", "64K"]])
def test_each_row_of_a_random_history_has_the_fate_that_a_model_gives(options):
    chance, rows, expected, live = random.Random(7), [], {}, {}
    for line in range(1, 12_001):
        xid = f"{chance.randrange(12):08X}00000001"
        roll = chance.random()
        if xid not in live:
            rows.append(start(xid))
            live[xid], expected[line] = [], "control"
        elif roll < 0.002:
            rows.append(commit(xid) if roll < 0.001 else row(36, "rollback;", xid))
            end = "emitted" if roll < 0.001 else f"rolled_back: with its transaction, by line {line}"
            expected |= dict.fromkeys(live.pop(xid), end) | {line: "control"}
        elif roll < 0.2 and live[xid]:
            undone = live[xid].pop(chance.randrange(len(live[xid])))
            rows.append(row(2, 'delete from "S"."T";', xid, ROW_ID=f"{undone:018}", ROLLBACK=1))
            expected |= {undone: f"rolled_back: undone by line {line}", line: f"rolled_back: undoes line {undone}"}
        else:
            rows.append(insert(line, xid, ROW_ID=f"{line:018}"))
            live[xid].append(line)
            expected[line] = "open: its transaction does not end in the input"
    assert fates(*rows, options=[*options, "--limit", 12_000]) == [expected[line] for line in sorted(expected)]
    check_against_the_ledger(options, json_lines(*rows))
    assert (read_json(Path("stats.json").read_text())["bytes"]["spilled"] > 0) == ("64K" in options)


STRAY = {**UNDO_INSERT, "ROW_ID": ROW_2}
REASONS = {
    "table": ([insert(1), commit()], ["--table", "S.U"], "filtered: its table or container is not selected"),
    "operation": ([insert(1), commit()], ["--operations", "delete"], "filtered: its operation is not selected"),
    "range": ([insert(1), commit()], ["--to-scn", "101"], "filtered: it commits outside the range"),
    "no text": ([row(1, None), commit()], [], "filtered: it has no SQL_REDO"),
    "other DDL": ([row(5, "grant select on T to U;"), commit()], [], "filtered: this DDL is not about a table"),
    "temporary": ([row(1, "/* No SQL_REDO for temporary tables */")], [], "filtered: a temporary table"),
    "gap": ([row(34, None)], [], "control: redo is missing here"),
    "undo alone": ([STRAY], [], "rolled_back: finds nothing to undo"),
    "no commits": ([insert(1)], [], "open: its transaction does not end in the input"),
    "assumed": ([insert(1)], ["--assume-committed"], "emitted"),
}


@pytest.mark.parametrize("name", REASONS)
def test_the_reason_of_a_fate(name):
    rows, options, expected = REASONS[name]
    assert fates(*rows, options=options)[0].startswith(expected)


def test_a_stray_undo_row_is_an_error_only_where_its_transaction_s_start_was_seen():
    rows = [insert(1, ROW_ID=ROW_1), STRAY, commit()]
    assert fates(*rows)[1] == "rolled_back: undoes a change from before the input"
    assert fates(start(), *rows)[2] == "rejected"


def test_the_rows_of_a_large_value_share_a_fate():
    rows = [new_row(), locate(), put("ab")]
    assert fates(*rows, commit())[:3] == ["emitted", *["merged: part of the change at line 1"] * 2]
    assert fates(*rows, UNDO_INSERT)[:4] == [*["rolled_back: undone by line 4"] * 3, "rolled_back: undoes line 1"]


def test_a_bad_row_is_explained_without_its_values():
    bad = row(1, """insert into "S"."T"("N") values ('secret' 'x');""")
    text = redoflow("explain", stdin=json_lines(bad, insert(2), commit())).output.decode()
    assert "Rejected: standard input:1: SCN 101" in text
    assert "3 rows: 1 emitted, 1 control, 1 rejected." in text
    assert "secret" not in text


def test_rows_that_share_a_line_keep_their_own_fates():
    rows = [insert(1, ROW_ID=ROW_1, CHANGE_SEQ=0), insert(2, ROW_ID=ROW_2, CHANGE_SEQ=0), UNDO_INSERT, commit()]
    listed = redoflow("explain", "--json", stdin=json.dumps(rows)).records[0]["listed"]
    assert [each["fate"] for each in listed] == ["rolled_back", "emitted", "rolled_back", "control"]


def test_refused_input_leaves_the_fates_so_far():
    outcome = redoflow("explain", stdin=json_lines(insert(1), commit(), insert(2, XID_B)) + "{", exit=1)
    assert b"open: reading stopped before its fate was known" in outcome.output
    assert b"1 emitted" in outcome.output


@pytest.mark.parametrize(
    ("choice", "lines"),
    [
        (["--xid", XID_B.lower()], [4, 5, 7]),
        (["--xid", "7.4.2249"], [4, 5, 7]),
        (["--scn", 880410], [11]),
        (["--scn", 880404, "--xid", XID_A], []),
    ],
)
def test_choosing_rows(choice, lines):
    outcome = redoflow("explain", ORDERS / "redo.csv", "--json", *choice)
    assert [each["line"] for each in outcome.records[0]["listed"]] == lines
    assert ("no row fits, of 14 read" in outcome.errors) == (not lines)


def test_an_unresolved_xid_belongs_to_the_transaction_that_is_open_in_its_slot():
    unresolved, later = XID_A[:8] + "FFFFFFFF", XID_A[:8] + "35120000"
    undo = {**UNDO_INSERT, "XID": unresolved}
    rows = [insert(1, ROW_ID=ROW_1), undo, commit(), insert(2, later, ROW_ID=ROW_1), undo, commit(later)]
    assert fates(*rows, options=["--xid", XID_A])[1:] == ["rolled_back: undoes line 1", "control"]
    assert fates(*rows, options=["--xid", later])[1:] == ["rolled_back: undoes line 4", "control"]


def test_rows_past_the_limit_are_counted_and_files_are_named():
    write("a.jsonl", json_lines(insert(1, ROW_ID=ROW_1), *map(insert, range(5))))
    write("b.jsonl", json_lines({**UNDO_INSERT, "SCN": 107}, commit(SCN=108)))
    text = redoflow("explain", "a.jsonl", "b.jsonl", "--xid", XID_A, "--limit", 1).output.decode()
    assert "undone by b.jsonl:1\n" in text
    assert "committed at SCN 108 (b.jsonl:2).\n8 rows: 5 emitted, 1 control, 2 rolled back.\nOnly the first 1 " in text


def update(assignments, where, row_id=ROW_1, xid=XID_A):
    return row(3, f"""update "S"."T" set {assignments} where {where};""", xid, ROW_ID=row_id)


def history(query, *rows, options=(), exit=0):
    arguments = ["--row", query, "--json", "--dictionary", write("t.sql", TABLE), *options]
    outcome = redoflow("explain", *arguments, stdin=json_lines(*rows), exit=exit)
    outcome.lines = [record["scn"] - 100 for record in outcome.records]
    return outcome


def test_a_history_is_in_commit_order_and_holds_only_what_was_committed():
    rows = [
        insert(21, ROW_ID=ROW_1),
        update("\"A\" = 'b'", "\"N\" = '21'", xid=XID_B),
        insert(210, ROW_ID=ROW_2),
        insert(21, table="T2"),
        commit(XID_B),
        commit(),
        update("\"A\" = 'c'", "\"N\" = '21'"),
        row(36, "rollback;"),
        update("\"A\" = 'd'", "\"N\" = '21'"),
    ]
    assert history("s.t:n=21", *rows).lines == [2, 1]


def test_a_change_without_the_key_is_tied_by_rowid_while_the_row_is_there():
    keyless = update("\"A\" = 'b'", '"A" IS NULL')
    rekeyed = update("\"N\" = '22'", "\"N\" = '21'")
    rows = [insert(21, ROW_ID=ROW_1), keyless, {**keyless, "ROW_ID": ROW_2}]
    outcome = history("S.T:N=21", *rows, commit())
    assert (outcome.lines, "incomplete" in outcome.errors) == ([1, 2], False)
    outcome = history("S.T:N=21", *rows, rekeyed, keyless, commit(), exit=3)
    assert (outcome.lines, "incomplete: 1 change " in outcome.errors) == ([1, 2, 4], True)
    assert history("S.T:N=22", *rows, rekeyed, keyless, commit(), exit=3).lines == [4, 5]
    assert history(f"S.T:ROWID={ROW_2}", *rows, commit()).lines == [3]
    emptied = [*rows, commit(), row(5, "truncate table T;"), keyless, commit()]
    assert history("S.T:N=21", *emptied, exit=3).lines == [1, 2, 5]


@pytest.mark.parametrize(
    ("terms", "fits"),
    [
        ("N=1.5", True),
        ("N=15e-1", True),
        ("N=15", False),
        ("N=one", False),
        ("A='a,''b'", True),
        ("A='A,''B'", False),
        ("D=2031-07-09", True),
        ("D=2031-07-09 00:00:01", False),
        ("C=null, N=1.50", True),
        ("C='NULL'", False),
        ("C=NULL,N=2", False),
    ],
)
def test_values_are_compared_by_their_type(terms, fits):
    values = "'1.50','a,''b  ',NULL,TO_DATE('2031-07-09 00:00:00', 'YYYY-MM-DD HH24:MI:SS')"
    inserted = row(1, f"""insert into "S"."T"("N","A","C","D") values ({values});""")
    outcome = history(f"S.T:{terms}", inserted, commit())
    assert (outcome.lines, "no committed change" in outcome.errors) == ([1] if fits else [], not fits)


@pytest.mark.parametrize(
    ("wanted", "fits"),
    [
        ("2031-07-09T18:05:40+05:30", True),
        ("2031-07-09 18:05:40.2 +05:30", False),
        ("2031-07-09 18:05:40.0 +05:30", True),
        ("2031-07-09T18:05:40-05:30", False),
        ("2031-07-09T18:05:40", False),
        ("2031-07-09T12:35:40", True),
        ("2031-07-09T12:35:40Z", True),
        ("2031-07-10T01:35:40+13:00", True),
        ("2031-07-09T18:05:4+05:30", False),
    ],
)
def test_a_time_with_a_zone_needs_no_fraction_but_whole_parts(wanted, fits):
    sql = """insert into "S"."T"("Z") values (TO_TIMESTAMP_TZ('2031-07-09 18:05:40.0 +05:30'));"""
    found = redoflow("explain", "--json", "--row", f"S.T:Z={wanted}", stdin=json_lines(row(1, sql), commit()))
    assert len(found.records) == fits


def test_a_rowid_ties_changes_only_within_its_container():
    first = [{**insert(1), "ROW_ID": ROW_1}, commit()]
    clone = [update("\"A\" = 'clone'", '"A" IS NULL'), row(5, "truncate table T;"), commit()]
    later = [update("\"A\" = 'own'", '"A" IS NULL'), commit()]
    parts = (("P1", first), ("P2", clone), ("P1", later))
    dump = json_lines(*({**each, "SRC_CON_NAME": pdb} for pdb, rows in parts for each in rows))
    found = redoflow("explain", "--json", "--row", "S.T:N=1", stdin=dump, exit=3).records
    assert [each["after"] for each in found if each["op"] == "update"] == [{"A": "own"}]


def test_a_table_s_name_is_no_pattern():
    assert history("S._:N=1", insert(1), insert(1, table="_"), commit()).lines == [2]


def test_a_history_says_what_it_may_lack():
    outcome = history("S.T:N=1", insert(1), insert("x"), insert(1), commit(), options=["--limit", 1], exit=3)
    assert outcome.lines == [1]
    assert "--limit" in outcome.errors
    assert "1 row of that table could not be read" in outcome.errors


def test_a_gap_makes_a_history_incomplete():
    assert "the redo has a gap" in history("S.T:N=1", insert(1), row(34, "", None), commit(), exit=3).errors


def test_a_history_obeys_table():
    assert history("S.T:N=1", insert(1), commit(), options=["--table", "S.%"]).lines == [1]
    assert "--table" in history("S.T:N=1", insert(1), commit(), options=["--table", "S.U"], exit=2).errors


def test_every_xid_is_explained():
    dump = json_lines(insert(1), insert(2, XID_B), insert(3, "0100010001000000"), commit(), commit(XID_B))
    (report,) = redoflow("explain", "--json", "--xid", XID_A, "--xid", XID_B, stdin=dump).records
    assert [each["line"] for each in report["listed"]] == [1, 2, 4, 5]


def test_old_and_new_values():
    rows = [
        new_row(row_id=PLACEHOLDER),
        locate(),
        put("é" * 150),
        update('"A" = \'NULL\', "D" = NULL', "\"N\" = '1' and \"A\" = 'it''s'"),
        row(2, """delete from "S"."T" where "N" = '1' and "A" = Unsupported Type;"""),
        commit(),
    ]
    text = redoflow("explain", "--row", "S.T:N=1", stdin=json_lines(*rows)).output.decode()
    assert [line.strip() for line in text.splitlines() if line.startswith(" ")] == [
        "N  '1'",
        f"C  '{'é' * 100}'... (300 bytes)",
        "A  'it''s' -> 'NULL'",
        "D  (not logged) -> NULL",
        "N  '1'",
        "A  (unavailable)",
    ]


@pytest.mark.parametrize("command", [["inspect"], ["explain"], ["explain", "--row", "S.T\x1b:N=1"]])
def test_nothing_from_a_dump_acts_on_a_terminal(command):
    bad = "\x1b[2J\u009b\u202e"
    sql = f"""insert into "S"."T\x1b"("N","{bad}") values ('1','{bad}');"""
    changed = row(1, sql, table="T\x1b", USERNAME=bad, ROW_ID=bad)
    rows = [changed, {**changed, "SQL_REDO": sql[:-3]}, row(5, f'truncate table "T\x1b" /* {bad} */', table="T\x1b")]
    files = [write("\x1b.jsonl", json_lines(*rows, commit())), write("empty", "")]
    outcome = redoflow(*command, *files, exit=3 if "--row" in command else 0)
    assert "\\x1B[2J" in outcome.output.decode()
    assert not set("\x1b\u009b\u202e") & set(outcome.output.decode() + outcome.errors)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--xid", "0A00"], "16 hex digits"),
        (["--xid", "1.70000.3"], "65535"),
        (["--row", "S.T"], "a colon"),
        (["--row", "S.T:"], "COLUMN=VALUE"),
        (["--row", "S.T:N="], "a value"),
        (["--row", "S.T:N='1"], "closing quote"),
        (["--row", "S.T:N='1'2"], "a comma"),
        (["--row", "S.T:N=1", "--scn", "1"], "does not go with"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_bad_usage(options, said):
    assert said in redoflow("explain", *options, exit=2).errors
