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


@pytest.mark.parametrize(("end", "begin"), [(11, 0), (11, 8), (10, 9)])
def test_commits_that_one_input_has_twice_come_once(end, begin):
    assert run(ROWS[:end] + ROWS[begin:]).output == run(ROWS).output


@pytest.mark.parametrize(("end", "begin"), [(4, 3), (4, 1), (5, 0), (9, 7)])
def test_rows_of_an_open_transaction_that_one_input_has_twice_are_refused(end, begin):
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


def at_one_scn(*rows):
    return [{**each, "SCN": 200} for each in rows]


@STATES
def test_a_dump_that_goes_back_to_an_earlier_piece_of_a_value_does_not_continue_the_cut_one(state):
    select = row(68, """XML DOC BEGIN: select "X" from "S"."T" where "N" = '1'""")
    writes = [row(70, "XML_REDO := '<a>one'"), row(70, "XML_REDO := ' two", CSF=1), row(70, "</a>'")]
    rows = [*ROWS[:1], {"SCN": 199, **select}, *at_one_scn(*writes, row(71, None), commit())]
    for begin in (2, 3, 4):
        assert run(rows[:4], rows[begin:], options=state).afters[0]["X"] == "<a>one two</a>", begin


UPDATE = row(3, """update "S"."T" set "N" = '2' where "N" = '1';""", ROW_ID=ROW_1)


def test_a_change_may_come_twice_at_one_scn_only_where_it_could_be_made_twice():
    delete = row(2, """delete from "S"."T" where "N" = '1';""", ROW_ID=ROW_1)
    unchanged = row(3, """update "S"."T" set "N" = '1' where "N" = '1';""", ROW_ID=ROW_1)
    for rows in ([ROWS[1], delete, ROWS[1]], [unchanged, unchanged]):
        assert len(run(at_one_scn(*rows, commit())).records) == len(rows)
    assert "pasted together" in run(at_one_scn(UPDATE, UPDATE, commit()), exit=1).errors


@STATES
@pytest.mark.parametrize("other", [{"RS_ID": " 0x1.2.3 "}, {"ROW_ID": None}, {"SQL_REDO": UPDATE["SQL_REDO"][:-1]}])
def test_an_overlap_between_exports_that_differ_is_refused(other, state):
    outcome = run(at_one_scn({**UPDATE, **other}), at_one_scn(UPDATE, commit()), options=state, exit=1)
    assert "exported in another way" in outcome.errors


def test_an_overlap_between_dumps_without_scns_is_refused():
    rows = [{**each, "SCN": None} for each in ROWS]
    assert run(rows[:7], rows[7:]).output == run(rows).output
    assert "export the column SCN" in run(rows[:7], rows[2:], exit=1).errors


def test_an_input_that_starts_with_the_tail_of_a_known_statement_is_refused():
    head, tail = ({**UPDATE, "SQL_REDO": text} for text in UPDATE["SQL_REDO"].split("where"))
    first = at_one_scn({**head, "CSF": 1}, tail)
    assert "inside a statement" in run(first, at_one_scn(tail, commit()), exit=1).errors


def test_a_cut_between_equal_pieces_of_a_value_is_refused():
    begin = row(68, """update "S"."T" a set a."C" = XMLType(:1)  where a."N" = '1';""")
    rows = at_one_scn(begin, row(70, "x" * 2000), row(70, "x" * 2000), row(71, None), commit())
    assert "equal pieces" in run(rows[:2], rows[2:], exit=1).errors
    assert run(rows[:2], rows).afters == [{"N": "1", "C": "x" * 4000}]


def test_parse_reads_unrelated_files_in_any_order():
    assert [after["N"] for after in run([insert(1), insert(2)], [insert(3)], command="parse").afters] == ["1", "2", "3"]
    assert "in their order" in run(ROWS[3:], ROWS[:5], command="parse", exit=1).errors


def test_an_undo_row_that_one_input_has_twice_is_refused():
    undo = row(3, """update "S"."T" set "N" = '2';""", ROW_ID=ROW_1, ROLLBACK=1)
    second = row(3, """update "S"."T" set "N" = '3' where "N" = '2';""", ROW_ID=ROW_1)
    rows = [{**each, "SCN": scn} for scn, each in enumerate([start(), UPDATE, second, undo, insert(5), commit()], 101)]
    assert "pasted together" in run(rows[:5] + rows[3:], exit=1).errors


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
