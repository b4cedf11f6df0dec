"""`redoflow undo`: a script that is exact and safe, or none."""

import copy
import gzip
import re
import subprocess
from pathlib import Path

import pytest
from replica_model import History
from replicas import Sql, ddl, delete, insert, update
from sqlplus_model import Lob, RolledBack, reversals_of, run_script
from support import PLACEHOLDER, PROGRAM, ROW_1, ROW_2, XID_A, XID_B, commit, json_lines, redoflow, row, start, write

TABLES = """
create table s.t (k number primary key, v varchar2(32767));
create table s.u (k number primary key, v varchar2(40));
create table s.heap (k number, v varchar2(40));
create table s.doc (k number primary key, body clob, twice as (2 * k));
"""


def undo(*rows, options=(), tables=TABLES, exit=0, whole=True):
    rows = [start(), *rows, commit()] if whole else rows
    arguments = ["undo", "--xid", XID_A, "--dictionary", write("tables.sql", tables), *options]
    return redoflow(*arguments, stdin=json_lines(*rows), exit=exit)


def in_order(tables):
    return {name: sorted(rows, key=lambda each: [each[part] for part in key]) for name, (key, rows) in tables.items()}


class WatchedHistory(History):
    """Notes the state before each transaction, and those in which two rows had one key for a moment."""

    def __init__(self, seed, length):
        self.before, self.after, self.collisions = {}, {}, set()
        super().__init__(seed, length)

    def state(self):
        return copy.deepcopy({name: (each.key, list(each.rows.values())) for name, each in self.tables.items()})

    def change(self):
        if len(self.dump) not in self.before:
            self.before[len(self.dump)] = self.state()
        rows = super().change()
        self.after[len(self.dump)] = self.state()
        return rows

    def logged(self, table, values, changed):
        """A delete has every column, as Oracle's has."""
        return super().logged(table, values, changed or values)

    def set(self, name, row_id, changed):
        made, table = super().set(name, row_id, changed), self.tables[name]
        if len({table.key_of(each) for each in table.rows.values()}) < len(table.rows):
            self.collisions.add(len(self.dump))
        return made


@pytest.mark.parametrize("seed", range(4))
def test_a_transaction_and_its_undo_restore_the_earlier_state(seed):
    history = WatchedHistory(seed, 40)
    begun = {each["XID"]: start(each["XID"]) for each in history.dump}
    write("redo.jsonl", json_lines(*begun.values(), *history.dump))
    assert len(history.before) - len(history.collisions) > 20
    for place, before in history.before.items():
        collides = place in history.collisions
        arguments = ["undo", "redo.jsonl", "--xid", history.dump[place]["XID"]]
        errors = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, timeout=120).stderr
        if newer := re.search(r"table S\.(\w+), column (\w+): this later change set a new column", errors):
            assert all(newer[2] not in each for each in history.after[place][newer[1]][1])
            arguments.append("--partial")
        outcome = redoflow(*arguments, exit=int(collides))
        if collides:
            assert "moved keys past each other" in outcome.errors
            assert outcome.output == b""
        else:
            assert in_order(run_script(outcome.output, history.after[place])) == in_order(before)


HOSTILE = [
    "R&D &&x &1.",
    "a\n/\ndrop table s.t;\n\n.\n#host ls\n@script\n-- x -\n",
    "it's '' q'[x]' \"",
    "\\0041 \\ ø\\",
    "Tromsø 𝄞 \x00\x7f\r\t\u2028",
    " padded  ",
    "x" * 4000,
    "'" * 4000,
    "𝄞" * 8000,
    "ø&\n" * 8000,
]


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_text_passes_sqlplus_untouched(text):
    outcome = undo(update({"K": 1, "V": text}, {"V": "new"}), delete({"K": 2, "V": text}, USERNAME="A\n/\nhost"))
    assert outcome.output.isascii()
    assert b"host" not in outcome.output.replace(b"#host", b"")
    after = run_script(outcome.output, {"T": (["K"], [{"K": 1, "V": "new"}])})
    assert in_order(after) == {"T": [{"K": 1, "V": text}, {"K": 2, "V": text}]}


LITERALS = [
    ("number", "'-,075'", "-0.075"),
    ("number", "'1.5E+100'", "1.5E+100"),
    ("binary_float", "'6.25E+000'", "6.25f"),
    ("binary_double", "'-Inf'", "-BINARY_DOUBLE_INFINITY"),
    ("binary_float", "'Nan'", "BINARY_FLOAT_NAN"),
    ("nvarchar2(9)", r"UNISTR('a\005C\00F8')", r"UNISTR('a\005C\00F8')"),
    ("varchar2(9)", "'ø'", r"TO_CHAR(UNISTR('\00F8'))"),
    ("raw(9)", "HEXTORAW('0A1B')", "HEXTORAW('0a1b')"),
    ("boolean", "'1'", "TRUE"),
    (
        "date",
        "TO_DATE('0753-04-21 01:02:03 BC', 'YYYY-MM-DD HH24:MI:SS AD')",
        "CAST(TIMESTAMP '-0753-04-21 01:02:03' AS DATE)",
    ),
    (
        "timestamp with time zone",
        "TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25 -00:30')",
        "TIMESTAMP '2031-07-09 18:05:42.250000000 -00:30'",
    ),
    (
        "timestamp with time zone",
        "TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25 Europe/Vienna')",
        "TIMESTAMP '2031-07-09 18:05:42.250000000 Europe/Vienna'",
    ),
    (
        "timestamp with time zone",
        "TO_TIMESTAMP_TZ('02-NOV-2031 01.30.00.0 AM US/Pacific PST')",
        "TIMESTAMP '2031-11-02 01:30:00.000000000 US/Pacific PST'",
    ),
    ("interval year to month", "TO_YMINTERVAL('-00-07')", "INTERVAL '-0-7' YEAR(9) TO MONTH"),
    (
        "interval day to second",
        "TO_DSINTERVAL('-012 06:30:15.50')",
        "INTERVAL '-12 06:30:15.500000000' DAY(9) TO SECOND(9)",
    ),
]


def with_type(kind):
    return f"create table s.t (k number primary key, v {kind});"


@pytest.mark.parametrize(("kind", "spelled", "literal"), LITERALS)
def test_literals_need_no_nls_setting(kind, spelled, literal):
    outcome = undo(update({"K": 1, "V": Sql(spelled)}, {"V": None}), tables=with_type(kind))
    assert f'  set "V" = {literal}\n  where "K" = 1\n    and "V" IS NULL;\n' in outcome.output.decode()
    assert outcome.errors == ""


@pytest.mark.parametrize(
    ("kind", "spelled", "cause"),
    [
        ("date", "TO_DATE('09-JUL-31', 'DD-MON-RR')", "drops the time of day"),
        ("date", "TO_DATE('0000-01-01 00:00:00', 'YYYY-MM-DD HH24:MI:SS')", "1 BC or 0000"),
        ("timestamp with time zone", "HEXTORAW('788307090d0101000000008190')", "does not spell out the zone"),
        ("number", "'~'", "infinite NUMBER"),
        ("clob", "EMPTY_CLOB()", "does not hold its old value"),
        ("xmltype", "XMLType('<a/>')", "no exact literal"),
        ("shape", "Unsupported Type", "does not hold its old value"),
        ("long", f"'{'x' * 32768}'", "longer than a PL/SQL string"),
    ],
    ids=lambda text: text[:20],
)
def test_a_value_that_would_not_come_back_exactly_is_refused(kind, spelled, cause):
    outcome = undo(update({"K": 1, "V": Sql(spelled)}, {"V": None}), tables=with_type(kind), exit=1)
    assert "column V: " in outcome.errors
    assert cause in outcome.errors
    assert outcome.output == b""


GOOD = insert({"K": 9, "V": "secret"})
REFUSALS = {
    "the dictionary lacks this table": [insert({"K": 1}, "OTHER")],
    "no primary key": [insert({"K": 1, "V": "secret"}, "HEAP")],
    "column K: the redo does not hold this part of the key": [update({"V": "secret"}, {"V": "b"})],
    "column V: the redo does not hold its old value": [update({"K": 1}, {"V": "secret"})],
    "column V: the redo does not hold its old value. Cure: for future": [delete({"K": 1})],
    "column BODY: the redo does not hold its old value": [delete({"K": 1}, "DOC")],
    "column W: the dictionary lacks this column": [delete({"K": 1, "V": "secret", "W": 2})],
    "this is DDL": [ddl("truncate table s.u", "U")],
    "column K, byte offset": [insert({"K": "secret"})],
    "Unsupported": [row(255, "Unsupported")],
    "no SQL_REDO text may be one of its own": [row(2, "", table="SCRATCH")],
    "has no SQL_REDO text, so its values are lost": [row(2, "")],
    "expected a zone in a TIMESTAMP WITH TIME ZONE": [
        ddl("alter table s.t add z timestamp with time zone") | {"XID": XID_B},
        commit(XID_B),
        row(2, """delete from "S"."T" where "Z" = TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25');"""),
    ],
    "--exclude-table and --partial. No": [row(255, "Unsupported")],
    "the container's name is longer": [insert({"K": 1}, SRC_CON_NAME="P" * 129)],
    "a character that a script cannot hold": [ddl('alter table s.t add "A\n/" number') | {"XID": XID_B}]
    + [commit(XID_B), update({"K": 1, "A\n/": 1}, {"A\n/": 2})],
    "commits a second time": [commit(), start(), GOOD],
    "gap in the redo": [row(34, "")],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_writes_nothing(cause):
    write("old.sql", "earlier")
    for target in ["-", "new.sql", "old.sql"]:
        outcome = undo(GOOD, *REFUSALS[cause], GOOD, options=["-o", target], exit=1)
        assert cause in outcome.errors
        assert "Cure: " in outcome.errors
        assert "secret" not in outcome.errors
        assert outcome.output == b""
    assert sorted(path.name for path in Path().iterdir()) == ["old.sql", "tables.sql"]
    assert Path("old.sql").read_text() == "earlier"


@pytest.mark.parametrize("end", [[], [row(36, "rollback;")]])
def test_only_a_committed_transaction_is_undone(end):
    outcome = undo(start(), GOOD, *end, start(XID_B), commit(XID_B), whole=False, exit=1)
    assert "no committed change" in outcome.errors


def test_a_transaction_whose_start_is_missing_needs_partial():
    rows = [start(XID_B), commit(XID_B), GOOD, commit()]
    assert "its START is missing" in undo(*rows, whole=False, exit=1).errors
    assert "its START is missing" in undo(GOOD, commit(), whole=False, exit=1).errors
    assert b"-- Warning: with --partial" in undo(*rows, whole=False, options=["--partial"]).output


@pytest.mark.parametrize(
    ("options", "statements"),
    [
        (["--table", "S.T"], ["update"]),
        (["--exclude-table", "T"], ["delete"]),
        (["--operations", "insert"], ["delete"]),
        (["--exclude-columns", "S.T=V"], ["delete"]),
    ],
)
def test_a_selection_that_hides_a_part_needs_partial(options, statements):
    rows = [insert({"K": 1, "V": "a"}, "U"), update({"K": 1, "V": "a"}, {"V": "b"})]
    assert "the selection hides" in undo(*rows, options=options, exit=1).errors
    script = undo(*rows, options=[*options, "--partial"]).output.decode()
    assert [block.split()[1] for block in reversals_of(script)] == statements


def test_a_selection_that_hides_only_oracles_own_rows_is_whole():
    own = row(1, """insert into "SYS"."AUD$"("N") values ('1');""", table="AUD$", SEG_OWNER="SYS")
    assert undo(GOOD, own, options=["--table", "S.T"]).output == undo(GOOD).output


def test_lobs_are_deleted_with_their_row_and_left_out_only_on_request():
    empty = insert({"K": 1, "BODY": Sql("EMPTY_CLOB()")}, "DOC", ROW_ID=PLACEHOLDER)
    script = undo(empty, update({"K": 1}, {"BODY": "text"}, "DOC", ROW_ID=ROW_1)).output
    assert run_script(script, {"DOC": (["K"], [{"K": 1, "BODY": Lob("text")}])}) == {"DOC": (["K"], [])}
    script = undo(delete({"K": 1}, "DOC"), options=["--exclude-columns", "S.DOC=BODY", "--partial"]).output
    assert run_script(script, {"DOC": (["K"], [])}) == {"DOC": (["K"], [{"K": 1}])}


def test_undone_changes_are_not_undone_again_and_a_missing_row_rolls_back():
    undone = [insert({"K": 2, "V": "b"}, ROW_ID=ROW_2), delete({}, ROW_ID=ROW_2, ROLLBACK=1)]
    script = undo(update({"K": 1}, {"K": 5}, ROW_ID=ROW_1), *undone).output
    assert run_script(script, {"T": (["K"], [{"K": 5}])}) == {"T": (["K"], [{"K": 1}])}
    with pytest.raises(RolledBack):
        run_script(script, {"T": (["K"], [{"K": 1}])})


@pytest.mark.parametrize(
    ("later", "warning"),
    [
        (update({"K": 5, "V": "a"}, {"V": "b"}), "1 later change touched the same rows"),
        (insert({"K": 1}), "1 later change touched the same rows"),
        (update({"V": "a"}, {"V": "b"}, ROW_ID=ROW_1), "1 later change touched the same rows"),
        (ddl("alter table s.t drop column v"), "1 later change touched the same rows"),
        (insert({"K": "bad"}), "1 row of other transactions could not be read"),
        (update({"K": 6, "V": "a"}, {"V": "b"}, ROW_ID=ROW_1), None),
        (insert({"K": 5}, "U"), None),
    ],
)
def test_later_changes_to_the_same_rows_are_named(later, warning):
    other = [start(XID_B), later | {"XID": XID_B}, commit(XID_B)]
    earlier = [start(XID_B), insert({"K": 1}, XID=XID_B), commit(XID_B)]
    outcome = undo(*earlier, start(), update({"K": 1}, {"K": 5}, ROW_ID=ROW_1), commit(), *other, whole=False)
    if warning is None:
        assert outcome.errors == ""
    else:
        assert warning in outcome.errors
        assert f"-- Warning: {warning}".encode() in outcome.output
        assert "touched" not in warning or f"standard input:8: SCN 108, XID {XID_B}, table S.T" in outcome.errors


LATER = [start(XID_B), update({"K": 1, "V": "a"}, {"V": "b"}, XID=XID_B), commit(XID_B)]


@pytest.mark.parametrize("options", [["--to-scn", 103], ["--operations", "insert", "--partial"]])
def test_a_selection_that_hides_later_changes_is_pointed_out(options):
    outcome = undo(start(), insert({"K": 1, "V": "a"}), commit(), *LATER, options=options, whole=False)
    assert re.search("-- Warning: .* may hide later changes", outcome.output.decode())


def test_a_later_change_without_a_key_counts_where_the_rowid_is_not_known():
    later = update({"V": "a"}, {"V": "b"}, XID=XID_B, ROW_ID=ROW_1)
    rows = [start(), insert({"K": 1, "V": "a"}, ROW_ID=PLACEHOLDER), commit(), start(XID_B), later, commit(XID_B)]
    assert "1 later change" in undo(*rows, whole=False).errors


def test_the_script_runs_only_in_the_transactions_container():
    script = undo(insert({"K": 1}, SRC_CON_NAME="R&D'\n/")).output
    tables = {"T": (["K"], [{"K": 1}])}
    assert run_script(script, tables, container="r&d'\n/") == {"T": (["K"], [])}
    with pytest.raises(RolledBack):
        run_script(script, tables, container="TEST")


@pytest.mark.parametrize("change", [delete({"K": 1, "V": None}), update({"K": 1, "V": None}, {"V": 2})])
def test_a_null_that_stands_for_a_default_is_refused(change):
    outcome = undo(change, tables=with_type("number default 5 not null"), exit=1)
    assert "column V: the redo gives NULL for a NOT NULL column" in outcome.errors


def test_a_key_that_the_user_named_may_be_null():
    tables = "create table s.t (k number, v number); alter table s.t add primary key (k, v);"
    script = undo(update({"K": 1, "V": None}, {"K": 2}), delete({"K": None, "V": 3}), tables=tables).output
    after = run_script(script, {"T": (["K", "V"], [{"K": 2, "V": None}])})
    assert after["T"][1] == [{"K": 1, "V": None}, {"K": None, "V": 3}]


LOCAL_TIME = Sql("TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25')")
SHORT_YEAR = Sql("TO_TIMESTAMP('09-JUL-31 06.05.42.25 PM')")
GUESSES = {
    "taken to be in --db-time-zone": (delete({"K": LOCAL_TIME}), "timestamp with local time zone", []),
    "some years have two digits": (insert({"K": SHORT_YEAR}), "timestamp", []),
    "read with --repair-quotes": (delete({"K": Sql("'it's'")}), "varchar2(9)", ["--repair-quotes"]),
}


@pytest.mark.parametrize("warning", GUESSES)
def test_a_value_that_rests_on_an_option_is_pointed_out(warning):
    change, kind, options = GUESSES[warning]
    outcome = undo(change, tables=f"create table s.t (k {kind} primary key);", options=options)
    assert warning in outcome.errors
    assert re.search(f"-- Warning: .*{warning}", outcome.output.decode())


def test_a_commit_that_is_only_assumed_is_pointed_out():
    options = ["--assume-committed"]
    assert "does not show its COMMIT" in undo(start(), GOOD, options=options, whole=False).errors
    assert undo(GOOD, options=options).errors == ""


def test_an_xml_column_counts_though_the_dictionary_calls_it_virtual():
    columns = (
        "OWNER,TABLE_NAME,COLUMN_NAME,DATA_TYPE,VIRTUAL_COLUMN,KEY_POSITION\nS,T,K,NUMBER,NO,1\nS,T,V,XMLTYPE,YES,\n"
    )
    for change in [delete({"K": 1}), update({"K": 1}, {"V": Sql("XMLType('<a/>')")})]:
        assert "column V: the redo does not hold its old value" in undo(change, tables=columns, exit=1).errors


def test_a_year_of_two_digits_comes_back_only_with_a_pivot():
    rows = [update({"K": 1, "V": SHORT_YEAR}, {"V": None})]
    assert "--year-pivot" in undo(*rows, tables=with_type("timestamp"), exit=1).errors
    outcome = undo(*rows, tables=with_type("timestamp"), options=["--year-pivot", 1950])
    assert "from 1950 to 2049" in outcome.errors
    assert b"'2031-07-09 18:05:42.250000000'" in outcome.output


def test_a_transaction_larger_than_memory():
    count = 30000
    rows = [start(), *(delete({"K": number, "V": f"{number:100}"}) for number in range(count)), commit()]
    rows += [start(XID_B), insert({"K": count - 1}, XID=XID_B), commit(XID_B)]
    write("redo.gz", gzip.compress(json_lines(*rows).encode(), 1))
    arguments = ["undo", "redo.gz", "--xid", "10.27.4660", "--dictionary", write("tables.sql", TABLES)]
    outcome = redoflow(*arguments, "--memory-limit", "64K", "--threads", 3, "-o", "undo.sql")
    assert "1 later change touched the same tables" in outcome.errors
    assert Path("undo.sql").stat().st_mode & 0o777 == 0o600
    blocks = Path("undo.sql").read_text().split("  values (\n")[1:]
    assert [int(block.split(",")[0]) for block in blocks] == list(reversed(range(count)))


ROWS = "create table s.t (k number primary key, v varchar2(40), w number);"


@pytest.mark.parametrize(
    "change", [insert({"K": 1, "V": "a", "W": None}), update({"K": 1, "V": "old", "W": None}, {"V": "a"})]
)
@pytest.mark.parametrize("since", [{"V": "later"}, {"V": None}, {"V": "a "}, {"W": 5}])
def test_a_row_that_has_changed_since_fails_the_script(change, since):
    script, left = undo(change, tables=ROWS).output, {"K": 1, "V": "a", "W": None}
    assert run_script(script, {"T": (["K"], [left])})["T"][1] in ([], [left | {"V": "old"}])
    with pytest.raises(RolledBack):
        run_script(script, {"T": (["K"], [left | since])})


def test_a_column_that_an_insert_does_not_list_must_still_be_null():
    with pytest.raises(RolledBack):
        run_script(undo(insert({"K": 1}), tables=ROWS).output, {"T": (["K"], [{"K": 1, "W": 5}])})


@pytest.mark.parametrize(("kind", "spelled", "literal"), [each for each in LITERALS if "/" not in each[2]])
def test_a_value_of_each_type_is_compared(kind, spelled, literal):
    for change in [insert({"K": 1, "V": Sql(spelled)}), update({"K": 1, "V": None}, {"V": Sql(spelled)})]:
        script = undo(change, tables=with_type(kind)).output.decode()
        assert f'where "K" = 1\n    and "V" = {literal}' in script
        assert ("and TO_CHAR(\"V\", 'TZH:TZM') = '-00:30';" in script) == kind.endswith("time zone")


@pytest.mark.parametrize(
    ("kind", "content"),
    [("clob", ""), ("clob", "it's ø&\n" * 9000), ("nclob", "𝄞" * 9000), ("blob", bytes(range(256)) * 200)],
    ids=["empty", "clob", "nclob", "blob"],
)
def test_a_lob_of_any_length_is_compared(kind, content):
    spelled = Sql(f"HEXTORAW('{content.hex()}')") if kind == "blob" else content or Sql("EMPTY_CLOB()")
    script = undo(insert({"K": 1, "V": spelled}), tables=with_type(kind)).output
    assert run_script(script, {"T": (["K"], [{"K": 1, "V": Lob(content)}])}) == {"T": (["K"], [])}
    for since in [None, Lob(content + content[:1] or "x"), Lob(content[::-1] or "y")][: 2 + (kind != "nclob")]:
        with pytest.raises(RolledBack):
            run_script(script, {"T": (["K"], [{"K": 1, "V": since}])})


@pytest.mark.parametrize(
    ("kind", "spelled"), [("xmltype", "XMLType('<a/>')"), ("long", "'a'"), ("shape", "Unsupported Type")]
)
def test_a_value_that_cannot_be_compared_stops_a_delete_but_no_update_of_another_column(kind, spelled):
    tables = f"create table s.t (k number primary key, w number, v {kind});"
    added = insert({"K": 1, "W": 2, "V": Sql(spelled)})
    assert re.search("column V: .* Cure: check by hand", undo(added, tables=tables, exit=1).errors)
    assert b'"V"' not in undo(added, tables=tables, options=["--exclude-columns", "S.T=V", "--partial"]).output
    assert b'"V"' not in undo(update({"K": 1, "W": 2, "V": Sql(spelled)}, {"W": 3}), tables=tables).output


def test_a_delete_is_refused_where_a_column_that_came_later_may_hold_a_value():
    later = [ddl("alter table s.t add w number"), commit(), start(), update({"K": 9, "W": None}, {"W": 1}), commit()]
    rows = [start(), GOOD, commit(), *(each | {"XID": XID_B} for each in later)]
    assert "column W: this later change set a new column" in undo(*rows, whole=False, exit=1).errors


def test_several_transactions_are_reversed_newest_commit_first():
    first, second = update({"K": 1, "V": "a"}, {"V": "b"}, XID=XID_B), update({"K": 1, "V": "b"}, {"V": "c"})
    rows = [start(), insert({"K": 2, "V": "x"}), start(XID_B), first, commit(XID_B), second, commit()]
    outcome = undo(*rows, whole=False, options=["--xid", XID_B, "--xid", XID_A])
    assert outcome.errors == ""
    left = [{"K": 1, "V": "c"}, {"K": 2, "V": "x"}]
    assert run_script(outcome.output, {"T": (["K"], left)}) == {"T": (["K"], [{"K": 1, "V": "a"}])}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ([], f"XID {XID_B}: the input has no committed change"),
        ([insert({"K": "bad"})], "column K, byte offset"),
        ([insert({"K": 1}, SRC_CON_NAME="P2")], "different containers"),
    ],
)
def test_each_of_several_transactions_must_be_reversible(other, cause):
    first = [each | {"SRC_CON_NAME": "P1"} for each in (start(), GOOD, commit())]
    second = [each | {"XID": XID_B, "SRC_CON_NAME": "P2"} for each in (start(), *other, commit())]
    assert cause in undo(*first, *second, whole=False, options=["--xid", XID_B], exit=1).errors


TRIGGER = "insert into all_triggers values ('STAMP', 'S', '{}', '{}', '{}');"
FOREIGN_KEY = """insert into all_constraints values
    ('S', 'PK', 'T', 'ENABLED', null, null, null), ('S', 'PARENT', 'U', 'ENABLED', 'S', 'PK', '{}');"""
ADDED_DEFAULT = """insert into all_tab_cols values
    ('S', 'T', 'SYS_NC00002$', 'RAW', {}, null, 'NO'), ('S', 'T', 'V', 'VARCHAR2', 3, 5, 'NO');"""


@pytest.mark.parametrize(
    ("catalog", "said"),
    [
        (TRIGGER.format("T", "ENABLED", "UPDATE OR DELETE"), "disable trigger STAMP"),
        (TRIGGER.format("T", "ENABLED", "UPDATE"), None),
        (TRIGGER.format("T", "DISABLED", "INSERT"), None),
        (TRIGGER.format("U", "ENABLED", "INSERT"), None),
        (FOREIGN_KEY.format("CASCADE"), "disable foreign key PARENT"),
        (FOREIGN_KEY.format("SET NULL"), "disable foreign key PARENT"),
        (FOREIGN_KEY.format("NO ACTION"), None),
        (ADDED_DEFAULT.format(2), "NULL may stand for the default of V"),
        (ADDED_DEFAULT.format(4), None),
    ],
)
def test_the_script_asks_the_database_what_the_redo_does_not_show(catalog, said):
    script = undo(delete({"K": 1, "V": None}), insert({"K": 2, "V": "a"})).output
    tables = {"T": (["K"], [{"K": 2, "V": "a"}])}
    if said is None:
        assert run_script(script, tables, catalog=catalog) == {"T": (["K"], [{"K": 1, "V": None}])}
    else:
        with pytest.raises(RolledBack, match=said):
            run_script(script, tables, catalog=catalog)


def test_a_local_time_that_was_read_as_utc_needs_a_database_in_utc():
    change, tables = delete({"K": 1, "V": LOCAL_TIME}), with_type("timestamp with local time zone")
    with pytest.raises(RolledBack, match="--db-time-zone"):
        run_script(undo(change, tables=tables).output, {}, db_time_zone="+02:00")
    script = undo(change, tables=tables, options=["--db-time-zone", "+02:00"]).output
    assert (b"dbtimezone" in script, b"18:05:42.250000000 +02:00'" in script) == (False, True)


def test_bad_usage():
    assert "--xid is missing" in redoflow("undo", exit=2).errors
    assert "16 hex digits" in redoflow("undo", "--xid", "12", exit=2).errors
    assert "overwrite" in redoflow("undo", write("redo.csv", ""), "--xid", XID_A, "-o", "redo.csv", exit=2).errors
