"""The replicas of fixtures/replica-1, which an earlier build wrote, carry on."""

import sqlite3
import subprocess
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest
from samples import AFTER, BEFORE, FIXTURES, REPLAY, changes_of
from support import PROGRAM, redoflow, wait_until, write

KINDS = FIXTURES / "replica-1" / "kinds"
# S.LATE is not among them, since format 1 did not keep its default.
TABLES = ["S.TYPED", "S.FINE_KEY", "S.LOOSE", "S.WIDE"]


def load(replica, folder):
    if replica.is_postgresql:
        replica.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + (folder / "postgresql.sql").read_text())
    else:
        for path in Path().glob("replica.db*"):
            path.unlink()
        with closing(sqlite3.connect("replica.db")) as database:
            database.executescript((folder / "sqlite.sql").read_text())
    return replica


@pytest.fixture
def sample(replica):
    return load(replica, FIXTURES / "replica-1")


def journal_of(replica):
    return replica.values('SELECT _commit_scn, _xid, _seq, _op FROM "S.T.journal" ORDER BY _change')


def journal_for(*dumps):
    return [(each["commit_scn"], each["xid"], each["seq"], each["op"]) for each in changes_of(*dumps)]


def test_the_old_input_is_known_as_a_repeat(sample):
    rows = sample.table("S.T")
    redoflow(*REPLAY, BEFORE, "-o", sample.target)
    assert (journal_of(sample), sample.table("S.T")) == (journal_for(BEFORE), rows)
    altered = write("altered.jsonl", BEFORE.read_text().replace("'one'", "'other'"))
    redoflow(*REPLAY, altered, "-o", sample.target, exit=1)
    assert (journal_of(sample), sample.table("S.T")) == (journal_for(BEFORE), rows)


def test_new_changes_follow_the_old(sample):
    for _ in range(2):
        redoflow(*REPLAY, BEFORE, AFTER, "-o", sample.target)
        assert journal_of(sample) == journal_for(BEFORE, AFTER)
        assert sample.values('SELECT "N", "NOTE", "DOC", "KG" FROM "S.T" ORDER BY 1') == [
            (2, "two, changed", "Tromsø", 20),
            (4, "four", None, 40),
            (6, "six", None, None),
            (7, "seven", None, None),
            (50, "five", None, None),
        ]
    assert sample.state["missing_rows"] == 0


def play(replica, *dumps):
    return redoflow("replay", *(KINDS / f"{name}.jsonl" for name in dumps), "-o", replica.target)


def contents(replica):
    """Without the old values, which format 1 did not keep."""
    found = {}
    for name in TABLES:
        found[name] = replica.rows(f'SELECT * FROM "{name}" ORDER BY _row_id')
        found[name, "journal"] = [each | {"_old": None} for each in replica.table(f"{name}.journal")]
        for moment in [132, 138, "2031-07-09 18:00:40", 999]:
            found[name, moment] = sorted(map(repr, replica.history("--as-of", moment, table=name).afters))
    return found | {"dropped": replica.table("S.GONE.dropped")}


def test_a_migrated_replica_equals_a_new_one(replica):
    expected = []
    for dumps in (["before"], ["before", "after"]):
        play(replica, *dumps)
        expected.append(contents(replica))
    load(replica, KINDS)
    assert "warning" not in replica.replay().errors
    assert contents(replica) == expected[0]
    assert replica.values('SELECT "ID" FROM "S.TYPED" WHERE "PRICE" > 100 ORDER BY "Z"') == [(2,), (3,)]
    assert replica.values('SELECT "Z.exact" FROM "S.TYPED" WHERE "ID" = 1') == [
        ("2031-07-09T18:05:42.000000001+05:30",)
    ]
    play(replica, "before", "after")
    assert contents(replica) == expected[1]


def test_what_format_1_held_as_null_for_want_of_a_value_becomes_unknown(replica):
    load(replica, KINDS).replay()
    assert replica.values('SELECT "ID", "B", "D", _unknown FROM "S.LATE" ORDER BY 1') == [
        (1, Decimal("1.25"), None, '["D"]'),
        (2, None, None, '["B","D"]'),
        (3, None, None, None),
    ]


def test_a_column_that_was_dropped_before_the_migration_is_in_its_past(replica):
    load(replica, KINDS).replay()
    assert ["C" in replica.history("--as-of", scn, table="S.LATE").afters[0] for scn in (139, 140)] == [True, False]


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM redoflow_trace WHERE message LIKE '%with a default%' OR message LIKE '%alter at%'",
        """UPDATE redoflow_trace SET message = replace(message, 'S.LATE', 'S.EARLY');
           INSERT INTO redoflow_trace
           VALUES ('2099-01-01T00:00:00+00:00', 'info', 'table S.EARLY: it is renamed to LATE.');
           INSERT INTO redoflow_trace
           VALUES ('2099-01-01T00:00:01+00:00', 'info', 'table S.LATE: alter at SCN 143.')""",
    ],
)
def test_a_default_is_not_taken_for_null_when_the_trace_hides_it(replica, edit):
    load(replica, KINDS)
    for each in edit.split(";"):
        replica.execute(each)
    replica.replay()
    assert replica.values('SELECT _unknown FROM "S.LATE" WHERE "ID" = 1') == [('["D"]',)]


def test_a_stale_value_goes_and_one_that_the_user_filled_in_stays(replica):
    load(replica, KINDS).execute('UPDATE "S.LATE" SET "D" = 5 WHERE "ID" = 1')
    replica.execute("""UPDATE "S.TYPED.journal" SET _logged = 'ws.....u' WHERE _change = 21""")
    replica.replay()
    assert replica.values('SELECT "D", _unknown FROM "S.LATE" WHERE "ID" = 1') == [(5, None)]
    assert replica.values('SELECT "NOTE", _unknown FROM "S.TYPED" WHERE "ID" = 1') == [(None, '["NOTE"]')]


def test_a_table_with_no_key_that_may_have_been_moved_waits_for_a_cure(replica):
    load(replica, KINDS).execute("INSERT INTO redoflow_trace (message) VALUES ('table S.LOOSE: alter at SCN 145.')")
    assert "table S.LOOSE: only its journal is up to date" in replica.replay().errors
    assert "S.LOOSE" not in replica.names()


def test_a_migration_that_is_killed_goes_on(replica):
    play(replica, "before", "after")
    expected = contents(replica)
    load(replica, KINDS)
    # It hangs in the middle of the second table.
    if replica.is_postgresql:
        hang = "CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); END $$;"
        replica.execute(hang + 'CREATE TRIGGER hang BEFORE UPDATE ON "S.FINE_KEY" EXECUTE FUNCTION hang()')
    else:
        endless = "WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n FROM each) SELECT count(*) FROM each"
        replica.execute(f'CREATE TRIGGER hang BEFORE UPDATE ON "S.FINE_KEY" BEGIN SELECT ({endless}); END')
    with subprocess.Popen([PROGRAM, "replay", KINDS / "before.jsonl", "-o", replica.target]) as run:
        wait_until(lambda: "_unknown" in replica.rows('SELECT * FROM "S.TYPED"')[0])
        run.kill()
    replica.execute("DROP FUNCTION hang CASCADE" if replica.is_postgresql else "DROP TRIGGER hang")
    assert "_unknown" not in replica.rows('SELECT * FROM "S.FINE_KEY"')[0]
    assert "new format first: 5." in play(replica, "before", "after").errors
    assert contents(replica) == expected
