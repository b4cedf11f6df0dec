"""The replicas of fixtures/replica-1, which an earlier build wrote, carry on."""

import sqlite3
from contextlib import closing

import pytest
from samples import AFTER, BEFORE, FIXTURES, REPLAY, changes_of
from support import redoflow, write


@pytest.fixture
def sample(replica):
    if replica.is_postgresql:
        replica.execute((FIXTURES / "replica-1" / "postgresql.sql").read_text())
    else:
        with closing(sqlite3.connect("replica.db")) as database:
            database.executescript((FIXTURES / "replica-1" / "sqlite.sql").read_text())
    return replica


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
