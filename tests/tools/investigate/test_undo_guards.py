"""The script of `redoflow undo`, run on a model of SQL*Plus: it restores the rows, or a guard rolls it back."""

import re
import subprocess
from datetime import datetime

import pytest
from replica_model import TYPES, ZONED, History
from replicas import Sql, delete, insert, update
from sqlplus_model import Lob, RolledBack, run_script
from support import PLACEHOLDER, PROGRAM, ROW_1, ROW_2, XID_A, XID_B, commit, json_lines, redoflow, start, write
from undoing import LOCAL_TIME, undo, with_type


def in_order(tables):
    return {name: sorted(rows, key=lambda each: [each[part] for part in key]) for name, (key, rows) in tables.items()}


def typed(kind, value):
    """As the model of SQL*Plus holds it."""
    if value is None or kind.startswith(("NUMBER", "VARCHAR2", "CHAR")):
        return value
    if kind.startswith("TIMESTAMP"):
        return datetime.fromisoformat(value[:19]), int(value[20:])
    return datetime.fromisoformat(value) if kind == "DATE" else bytes.fromhex(value)


def plain(table):
    columns = table.columns
    rows = [{columns[n].name: typed(columns[n].kind, each[n]) for n in columns} for each in table.rows.values()]
    return [columns[number].name for number in table.key], rows


class WatchedHistory(History):
    """Notes the state before each transaction, and those in which two rows had one key for a moment."""

    types, keyed_share, unavailable_share = [each for each in TYPES if each != ZONED], 1, 0

    def __init__(self, seed, length):
        self.before, self.after, self.collisions, self.deferred = {}, {}, set(), set()
        super().__init__(seed, length)

    def state(self):
        return {name: plain(each) for name, each in self.tables.items()}

    def change(self):
        if len(self.dump) not in self.before:
            self.before[len(self.dump)] = self.state()
        rows = super().change()
        self.after[len(self.dump)] = self.state()
        return rows

    def logged(self, table, which, changed):
        """A delete has every column, as Oracle's has."""
        return super().logged(table, which, changed or table.rows[which])

    def watched(self, table, made, noted):
        if table.shares_keys():
            noted.add(len(self.dump))
        return made

    def add(self, table, values):
        return self.watched(table, super().add(table, values), self.deferred)

    def set(self, table, which, changed):
        return self.watched(table, super().set(table, which, changed), self.collisions)


@pytest.mark.parametrize("seed", range(4))
def test_a_transaction_and_its_undo_restore_the_earlier_state(seed):
    history = WatchedHistory(seed, 40)
    begun = {each["XID"]: start(each["XID"]) for each in history.dump}
    write("redo.jsonl", json_lines(*begun.values(), *history.dump))
    assert len(history.before.keys() - history.collisions - history.deferred) > 20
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
        elif place in history.deferred:
            # The model of Oracle defers no key, so the script must fail as a whole.
            with pytest.raises(RolledBack):
                run_script(outcome.output, history.after[place])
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


def test_the_script_runs_only_in_the_transactions_container():
    script = undo(insert({"K": 1}, SRC_CON_NAME="R&D'\n/")).output
    tables = {"T": (["K"], [{"K": 1}])}
    assert run_script(script, tables, container="r&d'\n/") == {"T": (["K"], [])}
    with pytest.raises(RolledBack):
        run_script(script, tables, container="TEST")


def test_a_key_that_the_user_named_may_be_null():
    tables = "create table s.t (k number, v number); alter table s.t add primary key (k, v);"
    script = undo(update({"K": 1, "V": None}, {"K": 2}), delete({"K": None, "V": 3}), tables=tables).output
    after = run_script(script, {"T": (["K", "V"], [{"K": 2, "V": None}])})
    assert after["T"][1] == [{"K": 1, "V": None}, {"K": None, "V": 3}]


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


def test_several_transactions_are_reversed_newest_commit_first():
    first, second = update({"K": 1, "V": "a"}, {"V": "b"}, XID=XID_B), update({"K": 1, "V": "b"}, {"V": "c"})
    rows = [start(), insert({"K": 2, "V": "x"}), start(XID_B), first, commit(XID_B), second, commit()]
    outcome = undo(*rows, whole=False, options=["--xid", XID_B, "--xid", XID_A])
    assert outcome.errors == ""
    left = [{"K": 1, "V": "c"}, {"K": 2, "V": "x"}]
    assert run_script(outcome.output, {"T": (["K"], left)}) == {"T": (["K"], [{"K": 1, "V": "a"}])}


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
