"""Savepoint rollbacks of statements on large values, in the row orders that Oracle is known to write."""

import itertools
import re
import sqlite3
from pathlib import Path

import pytest
from support import PLACEHOLDER, ROW_1, ROW_2, commit, json_lines, read_lines, redoflow, replay, row, start, write

TABLE = "create table s.t (n number, tag varchar2(9), c clob, d clob, w varchar2(8000), x xmltype, y xmltype);"
WHERE = """where "N" = '1'"""
STAND_INS = {
    "C": "EMPTY_CLOB()",
    "D": "EMPTY_CLOB()",
    "W": "'LM_EMPTY_STRING'",
    "X": "EMPTY_CLOB()",
    "Y": "EMPTY_CLOB()",
}

# One word for each part of a statement. A word with `!` has the real ROW_ID.
#   insert:CD, set:CD   the statement's first row, with stand-ins for these columns; T is a plain column
#   lob:C, 32k:W, xml:X   the rows that write a value; `basic` opens the locator again for the trim
#   short:CD!   the UPDATE with the short values;  end!   the INTERNAL row
INSERTS = [
    "insert:CD short:CD!",
    "insert:CD end!",
    "insert:CDW lob:C 32k:W xml:X end!",
    "insert:CDW 32k:W lob:C xml:X short:D!",
    "insert:CD lob:C lob:D end!",
]
UPDATES = [
    "set:T!",
    "set:C end!",
    "set:TC end!",
    "set:C!",
    "short:C!",
    "set:C short:C!",
    "lob:C end!",
    "lob:D end!",
    "basic:C end!",
    "32k:W end!",
    "xml:X end!",
    "xml:Y short:C!",
    "xml:X xml:Y short:C!",
    "xml:X short:W!",
    "lob:C 32k:W xml:X end!",
    "lob:C 32k:W xml:X short:D!",
    "lob:C short:D!",
    "32k:W short:C!",
    "set:T xml:X end!",
    "set:T basic:C end!",
    "set:C lob:C end!",
    "set:TCW 32k:W lob:C xml:X end!",
    "set:TCDW 32k:W lob:C xml:X short:D!",
    "write:C! end!",
    "trim:C! end!",
    "erase:C! end!",
]


class Row:
    """One table row, and the redo of statements on it."""

    def __init__(self, is_self_contained):
        self.is_self_contained = is_self_contained
        self.values = {"TAG": "'t0'", **dict.fromkeys(STAND_INS, "'old'")}
        self.count = 0

    def lob_rows(self, column, calls, locator_id, call_id):
        select = f"""DECLARE \n loc_c CLOB; \nBEGIN\n select "{column}" into loc_c from "S"."T" {WHERE} for update;\n"""
        opening, prefix, suffix = (None, select, "END;") if self.is_self_contained else (select, "", "")
        return [row(9, opening, ROW_ID=locator_id)] + [
            row(c, prefix + sql + suffix, ROW_ID=call_id) for c, sql in calls
        ]

    def value_rows(self, kind, column, text):
        put = (10, f"\n buf_c := '{text}'; \n  dbms_lob.write(loc_c, {len(text)}, 1, buf_c);\n")
        trim = (11, f"\n  dbms_lob.trim(loc_c, {len(text)});\n")
        if kind in ("write", "trim", "erase"):
            call = {
                "write": put,
                "trim": (11, "dbms_lob.trim(loc_c, 1);"),
                "erase": (29, "dbms_lob.erase(loc_c, 1, 1);"),
            }
            return self.lob_rows(column, [call[kind]], ROW_1, ROW_1 if kind == "write" else PLACEHOLDER)
        if kind in ("lob", "basic"):
            groups = [[put, trim]] if kind == "lob" else [[put], [trim]]
            return [each for calls in groups for each in self.lob_rows(column, calls, PLACEHOLDER, PLACEHOLDER)]
        update = f"""update "S"."T" a set a."{column}" = :{column} where a."N" = ''1'';"""
        texts = {
            "xml": {
                68: f"""XML DOC BEGIN:  select "{column}" from "S"."T" {WHERE}""",
                70: f"XML_REDO := '<{text}/>'",
                71: None,
            },
            "32k": {
                91: f"DECLARE\nBEGIN\n Stmt := '{update}';",
                92: f"buf_c := '{text}'; DBMS_LOB.WriteAppend();",
                93: None,
            },
        }
        return [row(code, sql, ROW_ID=PLACEHOLDER) for code, sql in texts[kind].items()]

    def run(self, statement):
        """Gives the statement's rows, and its undo row."""
        self.count += 1
        before, rows, changed = dict(self.values), [], {}
        for word in statement.split():
            kind, _, letters = word.rstrip("!").partition(":")
            row_id, text = ROW_1 if word.endswith("!") else PLACEHOLDER, f"v{self.count}{letters}"
            names = ["TAG" if letter == "T" else letter for letter in letters]
            values = {name: f"'{text}'" if kind == "short" or name == "TAG" else STAND_INS[name] for name in names}
            changed |= values
            if kind == "end":
                rows.append(row(0, None, table=None, ROW_ID=row_id))
            elif kind == "insert":
                columns = "".join(f',"{name}"' for name in values)
                sql = f"""insert into "S"."T"("N","TAG"{columns}) values ('1','t0',{",".join(values.values())});"""
                rows.append(row(1, sql, ROW_ID=row_id))
            elif kind in ("set", "short"):
                old = f' and "TAG" = {before["TAG"]}' if "TAG" in values else ""
                rows.append(row(3, f'update "S"."T" set {set_list(values)} {WHERE}{old};', ROW_ID=row_id))
            else:
                rows += self.value_rows(kind, letters, text)
        self.values |= changed
        if statement.startswith("insert"):
            return rows, row(2, f"""delete from "S"."T" where ROWID = '{ROW_1}';""", ROW_ID=ROW_1, ROLLBACK=1)
        old = set_list({name: before[name] for name in changed})
        return rows, row(3, f'update "S"."T" set {old};', ROW_ID=ROW_1, ROLLBACK=1)


def set_list(values):
    return ", ".join(f'"{name}" = {value}' for name, value in values.items())


def replay_each(transactions, has_internal_rows, exit=0):
    """Gives each transaction's changes, or None for one that is rejected."""
    xids = [f"0A001B00{number:08X}" for number in range(len(transactions))]
    rows = [
        {**each, "XID": xid}
        for xid, body in zip(xids, transactions, strict=True)
        for each in (start(), *body, commit())
        if has_internal_rows or each["OPERATION_CODE"] != 0
    ]
    options = ["--dictionary", write("t.sql", TABLE), "--on-error", "skip", "--rejects", "rejects", "--no-events"]
    outcome = redoflow("replay", *options, stdin=json_lines(*rows), exit=exit)
    changes = {xid: [] for xid in xids}
    for record in outcome.records:
        changes[record["xid"]].append(
            {key: record.get(key) for key in ("op", "before", "after", "unavailable", "row_id")}
        )
    for reject in read_lines(Path("rejects").read_bytes()):
        if "error" in reject:
            assert "Cure: export the INTERNAL rows" in reject["error"]
            assert not changes[reject["XID"]]
            changes[reject["XID"]] = None
    return list(changes.values())


@pytest.mark.parametrize("has_internal_rows", [True, False])
@pytest.mark.parametrize("is_self_contained", [False, True])
def test_undone_statements_leave_what_they_found(is_self_contained, has_internal_rows):
    pairs = list(itertools.product(INSERTS + UPDATES, UPDATES))
    histories = [([kept], [undone]) for kept, undone in pairs] + [([], pair) for pair in pairs]
    with_undo, without = [], []
    for kept, undone in histories:
        table_row = Row(is_self_contained)
        first = [each for statement in kept for each in table_row.run(statement)[0]]
        runs = [table_row.run(statement) for statement in undone]
        with_undo.append(first + [each for rows, _ in runs for each in rows] + [undo for _, undo in reversed(runs)])
        without.append(first)

    got = replay_each(with_undo, has_internal_rows, exit=0 if has_internal_rows else 3)
    want = replay_each(without, has_internal_rows)
    assert [history for history, a, b in zip(histories, got, want, strict=True) if a not in (b, None)] == []
    # Only after a LOB that was merely emptied, or after XML, can the same rows mean two things.
    undecided = [" / ".join([*kept, *undone]) for (kept, undone), a in zip(histories, got, strict=True) if a is None]
    assert [each for each in undecided if not re.search("set:C |xml:X end! / (set|short):C!", each)] == []


def undecided_history(**first_rows):
    """An emptied LOB and a write to it: one statement or two?"""
    table_row = Row(False)
    table_row.values["C"] = "EMPTY_CLOB()"
    (head, locator, *rest), undo = table_row.run("set:C lob:C")
    return [{**head, "RS_ID": first_rows.get("head")}, {**locator, "RS_ID": first_rows.get("locator")}, *rest, undo]


def test_an_undecided_undo_stops_before_its_transaction():
    earlier = row(1, """insert into "S"."T"("N") values ('2');""", ROW_ID=ROW_2)
    outcome = replay(start(), earlier, *undecided_history(), commit(), exit=1)
    assert outcome.records == []
    assert "standard input:7:" in outcome.errors
    assert "Cure: export the INTERNAL rows" in outcome.errors


def test_an_undecided_undo_is_no_error_when_the_transaction_rolls_back():
    assert replay(start(), *undecided_history(), row(36, "rollback;")).ledger == {"rolled_back": 5, "control": 2}


def test_an_undecided_undo_outlasts_a_checkpoint():
    rows = json_lines(start(), *undecided_history(), commit()).splitlines(keepends=True)
    redoflow("replay", "--state", "state", write("one", "".join(rows[:-1])))
    assert redoflow("replay", "--state", "state", write("two", rows[-1]), exit=1).records == []


def test_a_state_remembers_that_its_dumps_have_internal_rows():
    closed, _ = Row(False).run("set:C end!")
    rows = json_lines(start(), *closed, commit(), start(), *undecided_history(), commit()).splitlines(keepends=True)
    redoflow("replay", "--state", "state", write("one", "".join(rows[:4])))
    assert redoflow("replay", "--state", "state", write("two", "".join(rows[4:]))).records == []


@pytest.mark.parametrize(("locator", "left"), [("0x1.1.1", []), ("0x1.2.1", [{"N": "1", "C": ""}])])
def test_the_redo_record_decides_where_the_set_list_cannot(locator, left):
    assert replay(start(), *undecided_history(head="0x1.1.1", locator=locator), commit()).afters == left


def test_a_shared_redo_record_ties_a_kept_statement_together_and_not_to_the_undone_one():
    table_row = Row(False)
    kept = [{**each, "RS_ID": "0x1.1.1"} for each in table_row.run("set:C lob:C")[0]]
    undone, undo = table_row.run("short:D!")
    assert replay(start(), *kept, *undone, undo, commit()).afters == [{"N": "1", "C": "v1C"}]


def test_a_set_list_that_contradicts_the_internal_rows_decides_nothing():
    rows, undo = Row(False).run("lob:C lob:D end!")
    undo["SQL_REDO"] = """update "S"."T" set "D" = NULL;"""
    assert "RS_ID" in replay(start(), *rows, undo, commit(), exit=1).errors
    assert replay(start(), *({**each, "RS_ID": "0x1.1.1"} for each in rows), undo, commit()).records == []


def test_an_internal_row_with_no_owner_shows_that_none_was_filtered_out():
    assert replay(start(), row(0, None, table=None), *undecided_history(), commit()).records == []


@pytest.mark.parametrize("is_self_contained", [False, True])
@pytest.mark.parametrize("call", ["trim:C!", "erase:C!"])
def test_an_undone_insert_leaves_the_call_on_another_row_before_it(call, is_self_contained):
    table_row = Row(is_self_contained)
    kept = table_row.run("short:C!")[0] + table_row.run(call)[0]
    inserted = row(1, """insert into "S"."T"("N","C") values ('2',EMPTY_CLOB());""", ROW_ID=PLACEHOLDER)
    undo = row(2, f"""delete from "S"."T" where ROWID = '{ROW_2}';""", ROW_ID=ROW_2, ROLLBACK=1)
    (after,) = replay(start(), *kept, inserted, undo, commit()).afters
    assert after["C"] == ("v" if call == "trim:C!" else " 1C")


def test_of_two_calls_on_one_locator_only_the_last_is_undone():
    table_row = Row(False)
    kept = table_row.run("short:C!")[0] + table_row.run("erase:C!")[0]
    (_, trim), undo = table_row.run("trim:C!")
    assert replay(start(), *kept, trim, undo, commit()).afters == [{"N": "1", "C": " 1C"}]


def test_a_statement_and_its_closing_update_are_one_change():
    rows, _ = Row(False).run("set:TCW short:CW!")
    assert replay(*rows, commit()).afters == [{"N": "1", "TAG": "v1TCW", "C": "v1CW", "W": "v1CW"}]


def test_a_statement_right_after_another_rows_insert_is_one_change_too():
    other = row(1, """insert into "S"."T"("N") values ('2');""", ROW_ID=ROW_2)
    rows, _ = Row(False).run("set:C short:C!")
    assert replay(other, *rows, commit()).afters == [{"N": "2"}, {"N": "1", "C": "v1C"}]


def test_an_undo_row_cancels_only_the_opposite_operation():
    inserted = row(1, """insert into "S"."T"("N") values ('1');""", ROW_ID=ROW_1)
    assert "matches no change" in replay(start(), inserted, {**inserted, "ROLLBACK": 1}, commit(), exit=1).errors


def test_the_filter_that_the_script_suggests_keeps_internal_rows():
    (condition,) = re.findall(r"^--\s+where (.*)", redoflow("sql", "dump").output.decode(), re.MULTILINE)
    query = f"select count(*) from (select null as seg_owner, 0 as operation_code) where {condition}"
    assert sqlite3.connect(":memory:").execute(query).fetchall() == [(1,)]
