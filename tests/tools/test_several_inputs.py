"""Several inputs give what one clean input gives, with or without a state, or the run stops."""

import json
import shutil

import pytest
from support import ROW_1, ROW_2, XID_B, commit, insert, json_lines, redoflow, row, start, write

XID_C = "0300090001000000"
UNDO = row(2, f"""delete from "S"."T" where ROWID = '{ROW_2}';""", ROW_ID=ROW_2, ROLLBACK=1)
ROWS = [
    {"SCN": scn, **each}
    for scn, each in enumerate(
        [
            start(),
            insert(1, ROW_ID=ROW_1),
            start(XID_B),
            insert(2, ROW_ID=ROW_2),
            insert(3, XID_B),
            UNDO,
            commit(XID_B),
            start(XID_C),
            insert(4, XID_C),
            commit(),
            commit(XID_C),
        ],
        101,
    )
]
STATES = pytest.mark.parametrize("state", [[], ["--state", "state"]], ids=["no state", "state"])


def run(*parts, options=(), command="replay", exit=0):
    shutil.rmtree("state", ignore_errors=True)
    files = [write(f"part-{number}", json_lines(*rows)) for number, rows in enumerate(parts)]
    return redoflow(command, *files, *options, exit=exit)


@STATES
@pytest.mark.parametrize("command", ["replay", "parse"])
def test_dumps_may_overlap_anywhere(command, state):
    clean = run(ROWS, command=command).output
    for end in range(1, len(ROWS) + 1):
        for begin in range(end + 1):
            assert run(ROWS[:end], ROWS[begin:], command=command, options=state).output == clean, (begin, end)


def test_a_dump_that_lies_within_another_adds_nothing():
    outcome = run(ROWS, ROWS[1:5], ROWS[3:9])
    assert (outcome.output, "still open" in outcome.errors) == (run(ROWS).output, False)


@STATES
def test_dumps_out_of_order_are_refused(state):
    assert "in their order" in run(ROWS[7:], ROWS[:7], options=state, exit=1).errors


@STATES
def test_a_transaction_that_began_between_two_dumps_shows_the_gap(state):
    assert "rows between them are missing" in run(ROWS[:7], ROWS[8:], options=state, exit=1).errors
    assert len(run(ROWS[:7], ROWS[8:], options=[*state, "--allow-gaps"]).records) == 3


@pytest.mark.parametrize(("end", "begin"), [(4, 3), (4, 1), (5, 0), (7, 4), (11, 0), (11, 8)])
def test_overlapping_dumps_that_were_pasted_together_are_refused(end, begin):
    outcome = run(ROWS[:end] + ROWS[begin:], exit=1)
    assert "name each dump as a file of its own" in outcome.errors
    assert run(ROWS).output.startswith(outcome.output)


@STATES
def test_dumps_that_are_cut_inside_a_statement_give_it_once_or_stop(state):
    texts = ["""insert into "S"."T"("N") values ('first """, "second ", "third ", "last');"]
    pieces = [row(1, text, SCN=103, CSF=int(text != texts[-1]), ROW_ID=ROW_2) for text in texts]
    rows = [*ROWS[:2], *pieces, commit(SCN=104)]
    for end in range(3, 6):
        for begin in (0, 1, 2, end):
            assert run(rows[:end], rows[begin:], options=state).output == run(rows).output, (begin, end)
        for begin in range(3, end):
            assert "inside a statement" in run(rows[:end], rows[begin:], options=state, exit=1).errors
        assert run(rows[:end], rows[6:], options=state, exit=1).records == []


def test_inspect_and_explain_leave_repeats_out_too():
    report = json.loads(run(ROWS[:7], ROWS[1:], command="inspect", options=["--json"]).output)
    assert (report["rows"]["emitted"], report["transactions"]["committed"]) == (3, 3)
    assert "an earlier input has it too" in run(ROWS[:7], ROWS[1:], command="explain").output.decode()


def test_a_dump_too_old_to_compare_is_not_taken_for_a_repeat():
    ids = [f"{number:08X}00000001" for number in range(70_000)]
    rows = [each for xid in ids for each in (insert(1, xid), commit(xid))]
    other_table = [insert(1, ids[0], "U"), commit(ids[0])]
    assert "cannot be compared" in run(rows, other_table, options=["--state", "state"], exit=1).errors
    assert "without ever reading" in run(rows, other_table, exit=1).errors


def test_a_file_cut_inside_a_row_holds_back_a_transaction_that_no_row_ends():
    whole = json_lines(*({**each, "COMMIT_SCN": 110} for each in (ROWS[1], ROWS[3], ROWS[5])))
    assert redoflow("replay", "--state", "state", write("dump", whole[:-20])).records == []
    assert redoflow("replay", "--state", "state", write("dump", whole)).afters == [{"N": "1"}]


def test_an_undo_of_a_change_that_an_earlier_run_emitted_is_an_error():
    emitted, undo = ({**each, "COMMIT_SCN": 110} for each in (ROWS[3], ROWS[5]))
    assert len(redoflow("replay", "--state", "state", write("one", json_lines(emitted))).records) == 1
    assert "matches no change" in redoflow("replay", "--state", "state", write("two", json_lines(undo)), exit=1).errors
