"""Values, errors, and how a run starts, waits and stops."""

import io
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice

import pytest
import redoflow
from redoflow import Interval, Timestamp
from support import ORDERS, commit, insert, json_lines, row, write

INSERT = """insert into "S"."T"("N") values ({});"""


def value_of(declared, spelling):
    script = write("t.sql", f"create table S.T (N {declared});")
    (change,) = redoflow.parse(INSERT.format(spelling), dictionary=script).changes()
    return change.after["N"]


@pytest.mark.parametrize(
    ("declared", "spelling", "expected"),
    [
        ("number", f"'-.{'123456789' * 4}12'", Decimal(f"-0.{'123456789' * 4}12")),
        ("number", "'~'", Decimal("Infinity")),
        ("binary_double", "'6.25E+000'", 6.25),
        ("raw(4)", "HEXTORAW('00ff')", b"\0\xff"),
        ("nvarchar2(9)", r"UNISTR('\D83D\DE00\0000')", "\U0001f600\0"),
        ("date", "TO_DATE('-0753-04-21', 'SYYYY-MM-DD')", Timestamp("-0752-04-21T00:00:00")),
        ("date", "TO_DATE('1500-02-29', 'YYYY-MM-DD')", Timestamp("1500-02-29T00:00:00")),
        ("interval year to month", "TO_YMINTERVAL('-04-07')", Interval("-P4Y7M")),
    ],
)
@pytest.mark.filterwarnings("ignore:.*time of day")
def test_a_value_is_exact_and_of_its_own_type(declared, spelling, expected):
    assert repr(value_of(declared, spelling)) == repr(expected)


def test_a_timestamp_gives_its_fields_and_loses_none_quietly():
    time = Timestamp("-0752-04-21T01:02:03.000000004-00:30")
    parts = time.year, time.month, time.day, time.hour, time.minute, time.second, time.nanosecond
    assert (*parts, time.offset_minutes) == (-752, 4, 21, 1, 2, 3, 4, -30)
    assert Timestamp("2031-07-09T18:05:42").to_datetime() == datetime(2031, 7, 9, 18, 5, 42)
    fine = Timestamp("2031-07-09T18:05:42.123456789+05:30")
    assert fine.to_datetime(truncate=True).isoformat() == "2031-07-09T18:05:42.123456+05:30"
    for lossy in (fine, Timestamp("-0752-04-21T00:00:00"), Timestamp("1500-02-29T00:00:00")):
        with pytest.raises(ValueError, match="nanoseconds|range"):
            lossy.to_datetime()


def test_an_interval_gives_its_length_and_loses_none_quietly():
    span = Interval("-P1DT2H3M4.000005006S")
    assert (span.months, span.nanoseconds, Interval("-P4Y7M").months) == (0, -93784_000005006, -55)
    assert span.to_timedelta(truncate=True) == -timedelta(days=1, hours=2, minutes=3, seconds=4, microseconds=5)
    for lossy in (span, Interval("P0Y1M")):
        with pytest.raises(ValueError, match="Cure"):
            lossy.to_timedelta()


def test_events_outlive_their_stream_and_can_be_pickled():
    events = list(redoflow.replay(ORDERS / "redo.csv", dictionary=ORDERS / "columns.csv"))
    words = [getattr(each, "op", "schema") for each in events]
    assert words == ["begin", "schema", "update", "commit", "begin", "schema", "insert", "update", "commit"]
    assert pickle.loads(pickle.dumps(events)) == events


def test_the_form_of_a_dump_may_be_named(tmp_path):
    dump = tmp_path / "dump"
    dump.write_bytes(b"""SCN#SQL_REDO\r\n1#"insert into ""T""(""N"") values ('a\r\nb');"\r\n""")
    (change,) = redoflow.parse(files=dump, input_format="csv", separator="#", crlf_in_values="lf")
    assert change.after == {"N": "a\nb"}


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"files": "missing.csv"}, FileNotFoundError, "missing.csv"),
        ({"files": "."}, ValueError, "folder"),
        ({"files": "a\0b"}, ValueError, "null"),
        ({"files": []}, ValueError, "files: expected at least one"),
        ({"files": [3]}, TypeError, "files"),
        ({"files": None}, ValueError, "nothing to read"),
        ({"tables": "S.T"}, TypeError, "no option 'tables'"),
        ({"table": []}, ValueError, "table: expected at least one"),
        ({"exclude_table": "("}, ValueError, "exclude-table"),
        ({"threads": 0}, ValueError, "threads: expected a number"),
        ({"from_scn": -1}, ValueError, "from_scn"),
        ({"to_scn": "7"}, TypeError, "to_scn: expected int"),
        ({"allow_gaps": "no"}, TypeError, "allow_gaps"),
        ({"operations": "merge"}, ValueError, "operations: expected one of"),
        ({"db_time_zone": "Nowhere/Land"}, ValueError, "Nowhere/Land"),
        ({"encoding": "nothing", "dictionary": ORDERS / "columns.csv"}, ValueError, "nothing"),
        ({"separator": ";;"}, ValueError, "separator: expected one"),
        ({"separator": "x"}, ValueError, "cannot part fields"),
        ({"rejects": "rejects.jsonl"}, TypeError, "rejects"),
        ({"dictionary": ORDERS / "redo.csv"}, redoflow.DataError, "redo.csv"),
    ],
)
def test_a_bad_option_raises_at_the_call(options, error, words):
    with pytest.raises(error, match=words) as raised:
        redoflow.replay(**{"files": ORDERS / "redo.csv", **options})
    assert raised.type is error


@pytest.mark.parametrize("form", [iter, redoflow.Stream.batches])
def test_bad_data_raises_after_what_came_before_and_never_looks_like_the_end(form):
    items = form(redoflow.parse([INSERT.format("'1'"), INSERT.format("'secret"), INSERT.format("'3'")]))
    next(items)
    with pytest.raises(redoflow.DataError, match="Cure") as raised:
        next(items)
    assert "secret" not in str(raised.value)
    with pytest.raises(ValueError, match="closed"):
        next(items)


def test_text_that_is_not_unicode_is_an_error():
    with pytest.raises(redoflow.DataError, match="UTF-8"):
        list(redoflow.parse(INSERT.format("'\ud800'")))
    with pytest.raises(redoflow.DataError, match=r"caf\\xe9"):
        list(redoflow.replay(write(os.fsdecode(b"caf\xe9"), "no dump")))


@pytest.mark.filterwarnings("ignore::redoflow.DataWarning")
@pytest.mark.parametrize("form", [iter, redoflow.Stream.batches])
def test_a_damaged_dump_is_read_or_refused(form):
    whole = (ORDERS / "redo.csv").read_bytes()
    refused = 0
    for index in range(0, len(whole), 13):
        for damaged in (whole[:index], *(whole[:index] + byte + whole[index + 1 :] for byte in (b"\xff", b"\0"))):
            try:
                list(form(redoflow.replay(write("redo.csv", damaged), dictionary=ORDERS / "columns.csv")))
            except redoflow.DataError:
                refused += 1
    assert refused > 100


def test_skipped_rows_are_counted_and_can_be_fed_back():
    dump = write("redo.jsonl", json_lines(insert("1"), insert("one"), commit()))
    rejects = io.BytesIO()
    script = write("t.sql", "create table S.T (N number);")
    stream = redoflow.replay(dump, dictionary=script, on_error="skip", rejects=rejects)
    assert stream.ledger is None
    with pytest.warns(redoflow.DataWarning, match="rejected"):
        assert [change.after for change in stream.changes()] == [{"N": 1}]
    assert (stream.ledger.emitted, stream.ledger.rejected) == (1, 1)
    again = redoflow.replay(write("rejects.jsonl", rejects.getvalue()))
    assert [change.after for change in again.changes()] == [{"N": "one"}]


def test_ddl_gives_the_table_afterwards_as_selected():
    dump = write("redo.jsonl", json_lines(row(5, "create table S.T (N number(9,2) primary key, PIN char);"), commit()))
    _, ddl, _ = redoflow.replay(dump, exclude_columns="S.T=PIN")
    assert ddl.definition == redoflow.Table("S", "T", (redoflow.Column("N", "NUMBER", 9, 2, False),), ("N",), None)


def test_no_statement_is_no_event():
    assert list(redoflow.parse([])) == []


def test_a_stream_is_read_in_one_form():
    stream = redoflow.parse(INSERT.format("'1'"))
    stream.batches()
    with pytest.raises(ValueError, match="already being read as batches"):
        stream.changes()


@pytest.mark.parametrize("form", [iter, redoflow.Stream.changes, redoflow.Stream.batches])
@pytest.mark.parametrize("read", [list, next])
def test_a_second_read_raises(form, read):
    stream = redoflow.parse([INSERT.format("'1'")] * 2)
    form(stream)  # Not read, so it does not count.
    assert read(form(stream))
    with pytest.raises(ValueError, match="only once"):
        list(form(stream))


def test_a_stream_reads_only_a_little_ahead(generated):
    with redoflow.replay(generated[0], threads=2) as stream:
        changes = stream.changes()
        assert len(list(islice(changes, 10))) == 10
        whole = redoflow.replay(generated[0])
        count = sum(map(len, whole.batches()))  # Meanwhile the first has had the time to read it all.
    assert count == whole.ledger.emitted
    assert stream.ledger.read < whole.ledger.read / 4
    with pytest.raises(ValueError, match="closed"):
        next(changes)


def test_a_large_transaction_spills_to_the_named_folder():
    dump = write("redo.jsonl", json_lines(*(insert("x" * 2000) for _ in range(10_000)), commit()))
    assert sum(map(len, redoflow.replay(dump, memory_limit=2**20, spill_dir=".").batches())) == 10_000
    with pytest.raises(ValueError, match="redo.jsonl.*Cure"):
        list(redoflow.replay(dump, memory_limit=2**20, spill_dir=dump))


def test_runs_go_on_side_by_side(generated):
    def first_rows(threads):
        return list(islice(redoflow.replay(generated[0], dictionary=generated[1], threads=threads), 5000))

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(first_rows, [1, 2, 2, 256])
    assert len(first) == 5000
    assert others == [first] * 3


@pytest.fixture
def quiet_pipe():
    """Holds one transaction, and stays open."""
    os.mkfifo("pipe")
    with open("pipe", "r+b", buffering=0) as writer:
        writer.write(json_lines(insert("1"), commit()).encode())
        yield writer


def test_dropping_an_iterator_stops_a_run_that_waits(quiet_pipe):
    open_files = len(os.listdir("/proc/self/fd"))
    changes = redoflow.replay("pipe").changes()
    assert next(changes).after == {"N": "1"}
    assert len(os.listdir("/proc/self/fd")) > open_files
    del changes
    assert len(os.listdir("/proc/self/fd")) == open_files


@pytest.mark.parametrize("form", [iter, redoflow.Stream.batches])
def test_another_thread_runs_while_one_waits_and_can_close_the_stream(quiet_pipe, form):
    stream = redoflow.replay("pipe")
    threading.Timer(0.2, stream.close).start()
    with pytest.raises(ValueError, match="closed"):
        list(form(stream))


def start_python(program):
    prelude = "import os, signal, sys, threading, time, redoflow\n"
    prelude += "signal.signal(signal.SIGINT, signal.default_int_handler)\nstream = redoflow.replay('pipe')\n"
    return subprocess.Popen(
        [sys.executable, "-uc", prelude + program], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("read", ["list(stream)", "list(stream.batches())", "pyarrow.table(stream)"])
def test_ctrl_c_stops_a_run_that_waits(quiet_pipe, read):
    child = start_python(f"import pyarrow\nthreading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()\n{read}")
    _, errors = child.communicate(timeout=60)
    assert (child.returncode, errors.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


def test_python_exits_cleanly_while_a_daemon_thread_waits(quiet_pipe):
    program = """class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
sys.modules["slow"] = Slow()
threading.Thread(target=list, args=[stream], daemon=True).start()
time.sleep(0.1)"""
    child = start_python(program)
    assert (child.communicate(timeout=60), child.returncode) == (("", ""), 0)


def test_a_forked_child_neither_hangs_nor_stops_its_parent_s_run(quiet_pipe):
    program = """events = iter(stream)
for _ in range(3):
    next(events)
if os.fork() == 0:
    next(events)
print(os.waitstatus_to_exitcode(os.wait()[1]))
print(next(events).op)"""
    child = start_python(program)
    assert child.stdout.readline() == "1\n"
    quiet_pipe.write(json_lines(insert("2", SCN=201), commit(SCN=202)).encode())
    output, errors = child.communicate(timeout=60)
    assert output == "begin\n"
    assert "another process" in errors
