"""A file may be read with --state at any moment while it is written, and half a row never passes for a whole one."""

import gzip
import json
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from support import PROGRAM, csv_text, redoflow, sweep, write

XID_A, XID_B = "1.1.1", "1.1.2"  # Short, since each byte of these files costs a run.
HEADER = ["SCN", "XID", "CSF", "ROLLBACK", "SQL_REDO"]
ROWS = [
    [998, XID_A, 1, 0, """insert into "T"("N") values ('ä;"\n"""],
    [998, XID_A, 0, 0, "b');"],
    [999, XID_A, 0, 0, "commit;"],
    [1000, XID_B, 0, 0, """delete from "T" where "N" = 'c;"d';"""],
    [1001, XID_B, 0, 0, "commit;"],
]
OBJECTS = [json.dumps(dict(zip(HEADER, each, strict=True)), ensure_ascii=False) for each in ROWS]
STATEMENTS = [
    """insert into "T"("N") values ('ä;\ndelete from "U";')""",
    """delete from "T"\nwhere "N" = '1'\nand "M" = 12""",
    """insert into "T"("N") values ('2')""",
]
FOOTER = "\n5 Zeilen ausgewählt.\n\n"
CSV = csv_text([HEADER, *ROWS])


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


FORMS = {
    "csv": f"Redo, week 28\n{CSV}{FOOTER}{CSV.splitlines()[0]}\n".encode(),
    "csv with crlf and a bare last field": csv_text([r[::-1] for r in [HEADER, *ROWS]], lineterminator="\r\n").encode(),
    "csv with an ignored last column": csv_text(
        [[*r, 'a"\nb' * (n % 2) or "xy"] for n, r in enumerate([HEADER, *ROWS])]
    ).encode(),
    "csv with cr": csv_text([HEADER, *ROWS], lineterminator="\r", quoting=2).encode(),
    "json lines": ("\r\n".join(OBJECTS) + "\r\n" + FOOTER).encode(),
    "json array": ('{"items":[\n' + ",\n".join(OBJECTS) + '],"count":5}' + FOOTER).encode(),
    "utf-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV[:90].encode(), 0) + gzip.compress(CSV[90:].encode()),
    "zstd": zstd(CSV[:90].encode()) + zstd(CSV[90:].encode()),
    "statements": (";\n".join(STATEMENTS) + ";\n" + FOOTER).encode(),
    "statements without semicolons": ("\n".join(STATEMENTS) + "\n").encode(),
}


def go_on(content, *more, command="replay", **options):
    return redoflow(command, write("dump", content), *more, "--state", "state", "--threads", 1, **options)


def command_for(form):
    return "parse" if form.startswith("statements") else "replay"


@pytest.mark.parametrize("form", FORMS)
def test_a_first_run_may_find_the_file_cut_anywhere(form):
    whole, command = FORMS[form], command_for(form)
    clean = redoflow(command, write("clean", whole)).output
    assert clean.count(b"\n") == (3 if command == "parse" else 2)
    for size in sweep(range(1, len(whole), 17)):
        shutil.rmtree("state", ignore_errors=True)
        first, second = go_on(whole[:size], command=command), go_on(whole, command=command)
        assert (first.output + second.output, "half a row" in second.errors) == (clean, False), whole[:size]


@pytest.mark.parametrize("form", FORMS)
def test_a_file_may_be_read_after_every_byte(form):
    whole, command = FORMS[form], command_for(form)
    output = b"".join(go_on(whole[:size], command=command).output for size in sweep(range(len(whole) + 1)))
    assert output == redoflow(command, "dump").output


def test_a_file_may_grow_while_it_is_read():
    rows = [
        [2 * n + end, f"{n:016X}", 0, 0, "commit;" if end else f"""insert into "T"("N") values ('{n}');"""]
        for n in range(30_000)
        for end in (0, 1)
    ]
    whole = csv_text([each[::-1] for each in [HEADER, *rows]]).encode()

    def grow():
        with open("dump", "ab", buffering=0) as dump:
            for at in range(0, len(whole), 4093):
                dump.write(whole[at : at + 4093])
                time.sleep(0.001)

    write("dump", "")
    writer = threading.Thread(target=grow)
    writer.start()
    while writer.is_alive():
        redoflow("replay", "dump", "--state", "state", "-o", "out")
    redoflow("replay", "dump", "--state", "state", "-o", "out")
    assert Path("out").read_bytes() == redoflow("replay", "dump").output


@pytest.mark.parametrize("last", [*HEADER, "IGNORED"])
@pytest.mark.parametrize("quoting", [0, 1])
def test_a_complete_file_needs_no_last_line_end(last, quoting):
    names = sorted([*HEADER, "IGNORED"], key=last.__eq__)
    rows = [dict(zip(HEADER, each, strict=True), IGNORED="x", XID=each[1].replace(".", "0").zfill(16)) for each in ROWS]
    outcome = go_on(csv_text([names, *([each[name] for name in names] for each in rows)], quoting=quoting)[:-1])
    assert (len(outcome.records), "half a row" in outcome.errors) == (2, False)


def test_a_last_row_that_cannot_be_told_from_half_a_one_is_neither_taken_nor_forgotten():
    text = csv_text([[*each, "SSN" if each is HEADER else 1] for each in [HEADER, *ROWS]])[:-1]
    first = go_on(text)
    assert (len(first.records), "half a row" in first.errors) == (1, True)
    later = write("later", csv_text([HEADER, [2000, XID_A, 0, 0, "commit;"]]))
    assert "dump has not been read to its end" in redoflow("replay", later, "--state", "state", exit=1).errors
    assert [each["op"] for each in redoflow("replay", "dump", later, "--state", "state").records] == ["delete"]
    assert "line end" in redoflow("replay", "--state", "other", stdin=text, exit=1).errors
    assert len(redoflow("replay", stdin=text).records) == 2


def test_a_file_that_another_follows_must_be_complete():
    assert "ends inside a row" in go_on(CSV[:-12], write("later", CSV), exit=1).errors


def test_lines_keep_their_numbers_after_a_row_that_had_no_line_end():
    go_on(CSV[:-1])
    assert "dump:8:" in go_on(CSV + "1002,nonsense,0,0,commit;\n", exit=1).errors


def test_a_state_that_holds_half_a_row_is_refused():
    text = csv_text([[*each, "SSN" if each is HEADER else 12] for each in [HEADER, *ROWS]])
    go_on(text[:-2], write("empty", ""))
    assert "half written" in go_on(text, exit=1).errors


@pytest.mark.parametrize(
    "text",
    [
        'OPERATION_CODE,SQL_REDO\n1,"insert into "',
        'OPERATION_CODE,SQL_REDO\n5,"drop table ""S"".""T"',
        "OPERATION_CODE,SQL_REDO\n1,",
        "SQL_REDO,SCN\ncommit;,7100\ncommit;,71",
        "SQL_REDO,TIMESTAMP\ncommit;,2031-07-09 18:05:42\ncommit;,2031-07-09 18:05",
        'SQL_REDO,ROLLBACK\ncommit;,0\n"delete from ""T"";",',
        """commit;\ndelete from "T" where "N" = '1'""",
    ],
)
def test_without_a_state_half_a_row_stops_the_run(text):
    done = subprocess.run([PROGRAM, "parse", "--on-error", "skip", write("dump", text)], capture_output=True)
    assert (done.returncode, done.stdout, b"the input ends inside" in done.stderr) == (1, b"", True)
