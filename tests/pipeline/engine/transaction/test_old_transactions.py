"""--max-transaction-length and --discard-old-transactions."""

import pytest
from support import ROW_1, ROW_2, XID_A, XID_B, commit, insert, json_lines, redoflow, replay, row, start

LIMIT = ["--max-transaction-length", "1h"]


def at(time, each):
    return {**each, "TIMESTAMP": f"2031-07-{time}"}


def history(end):
    undo = row(2, f"""delete from "S"."T" where ROWID = '{ROW_2}';""", ROW_ID=ROW_2, ROLLBACK=1)
    return [
        at("09 23:30:00", start()),
        at("09 23:30:00", insert(1, ROW_ID=ROW_1)),
        at("09 23:40:00", insert(2, ROW_ID=ROW_2)),
        at("09 23:50:00", start(XID_B)),
        at("10 00:30:01", insert(7, XID_B)),
        at("10 00:31:00", undo),
        at("10 00:32:00", insert(3)),
        at("10 00:50:00", commit(XID_B)),
        at("10 00:51:00", end),
    ]


def test_by_default_they_wait_for_ever():
    rows = [at("01 00:00:00", insert(1)), {**commit(), "TIMESTAMP": "2041-01-01 00:00:00"}]
    assert replay(*rows).afters == [{"N": "1"}]


@pytest.mark.parametrize(("end", "kept"), [(commit(), ["1", "3"]), (row(36, "rollback;"), [])])
def test_the_rejects_hold_all_of_an_old_one_and_replay_to_its_changes(end, kept):
    outcome = replay(*history(end), options=[*LIMIT, "--rejects", "rejects"], exit=3)
    assert outcome.afters == [{"N": "7"}]  # Exactly an hour is not too old.
    assert outcome.ledger == {"emitted": 1, "control": 4, "rejected": 4}
    assert f"{XID_A} has been open for longer" in outcome.errors
    assert ("has committed at SCN 109" in outcome.errors) == bool(kept)
    assert [after["N"] for after in redoflow("replay", "rejects").afters] == kept


def test_discarded_ones_are_counted_and_their_commit_is_reported():
    outcome = replay(*history(commit()), options=[*LIMIT, "--discard-old-transactions"])
    assert outcome.afters == [{"N": "7"}]
    assert outcome.stats["of_the_rows"]["discarded"] == 4
    assert outcome.stats["transactions"]["expired"] == outcome.stats["warnings"]["commits_after_expiry"] == 1
    assert "None of it is emitted" in outcome.errors


@pytest.mark.parametrize("overlap", [0, 2, 9])
def test_age_and_expiry_carry_over_in_a_state(overlap):
    lines = json_lines(*history(commit())).splitlines(keepends=True)
    options = [*LIMIT, "--state", "state", "--rejects", "rejects"]
    afters = []
    for begin, end, exit in [(0, 3, 0), (3, 5, 3), (5, 9, 3)]:
        with open(f"dump-{end}", "w") as dump:
            dump.writelines(lines[max(0, begin - overlap) : end])
        afters += redoflow("replay", dump.name, *options, exit=exit).afters
    assert afters == [{"N": "7"}]
    assert redoflow("replay", "rejects").afters == [{"N": "1"}, {"N": "3"}]


def test_it_needs_times_and_transactions():
    assert "no TIMESTAMP" in replay(insert(1), commit(), options=LIMIT, exit=1).errors
    assert "--assume-committed" in redoflow("replay", *LIMIT, "--assume-committed", exit=2).errors
    assert "--max-transaction-length" in redoflow("replay", "--discard-old-transactions", exit=2).errors
    assert "such as 90s" in redoflow("replay", "--max-transaction-length", "soon", exit=2).errors
