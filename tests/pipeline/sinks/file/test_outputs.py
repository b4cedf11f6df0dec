"""An output is what its name says, and takes the place of nothing that must stay."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest
from support import (
    ORDERS,
    PROGRAM,
    XID_B,
    commit,
    insert,
    json_lines,
    read_json,
    read_lines,
    redoflow,
    wait_until,
    write,
)

READS = ["redo.csv", "--dictionary", "columns.csv", "--config", "flow.toml"]
QUICK_BENCH = ["bench", "--quick", "--no-conformance", "--workload", "narrow", "--level", "parse"]
WRITERS = {
    "replay": ["replay", *READS, "-o"],
    "replay with a state": ["replay", *READS, "--state", "new-state", "-o"],
    "stats": ["replay", *READS, "--stats"],
    "rejects": ["parse", *READS, "--on-error", "skip", "--rejects"],
    "undo": ["undo", *READS, "--xid", XID_B, "-o"],
    "generate": ["generate", "-o"],
    "generate's dictionary": ["generate", "--dictionary"],
    "bench's results": [*QUICK_BENCH, "--json"],
    "bench's chart": [*QUICK_BENCH, "--svg"],
}


@pytest.fixture(autouse=True)
def _inputs(_empty_folder):
    for name in ["redo.csv", "columns.csv"]:
        write(name, (ORDERS / name).read_bytes())
    write("flow.toml", "threads = 1")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(*arguments, said="overwrite"):
    before = contents()
    errors = redoflow(*arguments, exit=2).errors
    assert (said in errors, "Cure: " in errors) == (True, True), errors
    assert contents() == before


def unpacked(name):
    tool = "gzip" if name.lower().endswith(".gz") else "zstd"
    return subprocess.run([tool, "-dc"], input=Path(name).read_bytes(), capture_output=True, check=True).stdout


@pytest.mark.parametrize("writer", WRITERS)
def test_no_command_overwrites_a_replica_or_a_state(writer):
    redoflow("replay", *READS, "-o", "sqlite:replica", "--state", "state")
    os.symlink("replica", "soft")
    os.link("replica", "hard")
    os.link("replica", "out.partial")
    os.symlink("state", "folder")
    os.symlink("state/checkpoint.next", "dangling")
    os.link("state/checkpoint", "twin")
    replica = ["replica", "./replica", "soft", "hard", "replica-wal", "out"]
    for name in [*replica, "state/checkpoint", "folder/journal.1", "dangling", "twin"]:
        assert_refused(*WRITERS[writer], name)


@pytest.mark.parametrize("writer", [name for name in WRITERS if "redo.csv" in WRITERS[name]])
@pytest.mark.parametrize("name", ["redo.csv", "columns.csv", "flow.toml"])
def test_no_command_overwrites_its_input(writer, name):
    os.symlink(name, "soft")
    os.link(name, "hard")
    os.link(name, "out.partial")
    write("out", "earlier")
    os.symlink("out", "to-out")
    for target in [f"./{name}", "soft", "hard", "out", "to-out"]:
        assert_refused(*WRITERS[writer], target)


@pytest.mark.parametrize(
    "arguments",
    [
        ["replay", *READS, "-o", "new", "--stats", "./new"],
        ["replay", *READS, "-o", "new", "--stats", "to-new"],
        ["replay", *READS, "-o", "new.partial", "--rejects", "new"],
        ["replay", *READS, "-o", "new", "--rejects", "new.partial"],
        ["replay", *READS, "-o", "sqlite:new", "--stats", "new"],
        ["replay", *READS, "-o", "sqlite:new", "--rejects", "new-wal"],
        ["replay", *READS, "-o", "sqlite:./redo.csv"],
        ["replay", *READS, "-o", "sqlite:new/checkpoint", "--state", "new"],
        ["replay", *READS, "-o", "new", "--state", "new/"],
        ["replay", "status", "--state", "."],
        ["generate", "-o", "new", "--dictionary", "to-new"],
        [*QUICK_BENCH, "--json", "new", "--svg", "new"],
        [*QUICK_BENCH, "--dump", "redo.csv", "--json", "./redo.csv"],
        [*QUICK_BENCH, "--dump", "redo.csv", "--dictionary", "columns.csv", "--svg", "./columns.csv"],
        ["repro", "redo.jsonl.partial", "--xid", XID_B, "-o", "."],
    ],
    ids=" ".join,
)
def test_two_uses_of_one_file(arguments):
    os.symlink("new", "to-new")
    os.link("redo.csv", "status")
    os.link("redo.csv", "redo.jsonl.partial")
    assert_refused(*arguments)


@pytest.mark.parametrize(("name", "options"), [("redo.csv", []), ("out", ["--stats", "out"])])
def test_standard_output_counts_as_the_file_that_it_is(name, options):
    with open(name, "ab") as output:
        done = subprocess.run([PROGRAM, "replay", *READS, *options], stdout=output, stderr=subprocess.PIPE)
    assert (done.returncode, b"overwrite" in done.stderr) == (2, True)


def test_devices_can_be_shared():
    assert redoflow("replay", *READS, "-o", "/dev/null", "--stats", "/dev/null", "--rejects", "/dev/null").errors == ""


@pytest.mark.parametrize("ending", [".gz", ".zst", ".GZ"])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_file_is_compressed_as_its_name_says(writer, ending):
    redoflow(*WRITERS[writer], "out" + ending)
    redoflow(*[each.replace("new-state", "other-state") for each in WRITERS[writer]], "out")
    # Those have timings in them.
    compared = 8 if writer == "stats" or "bench" in writer else None
    assert unpacked("out" + ending)[:compared] == Path("out").read_bytes()[:compared]


def test_compressed_results_can_be_compared_with_but_not_replaced():
    redoflow(*QUICK_BENCH, "--json", "old.json.gz")
    redoflow(*QUICK_BENCH, "--compare", "old.json.gz", "--tolerance", 100)
    assert_refused(*QUICK_BENCH, "--compare", "old.json.gz", "--json", "old.json.gz")


@pytest.mark.parametrize("name", ["out.gz", "out.zst"])
@pytest.mark.parametrize("options", [[], ["--state", "state"]])
def test_a_failed_run_leaves_a_file_that_can_be_read(name, options):
    redoflow("replay", "-o", name, *options, stdin=json_lines(insert(1), commit()) + "{]\n", exit=1)
    assert read_json(unpacked(name))["after"] == {"N": "1"}


@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.jsonl.zst"])
def test_a_compressed_file_gets_each_change_once_through_a_kill(name):
    redoflow("generate", "--size", "6M", "-o", "big.csv")
    dump, command = Path("big.csv").read_bytes(), ["replay", "--state", "state", "-o", name]
    with subprocess.Popen([PROGRAM, *command, "--checkpoint-interval", "1ms"], stdin=subprocess.PIPE) as run:
        run.stdin.write(dump[: len(dump) // 2])
        run.stdin.flush()
        wait_until(lambda: Path(name).exists() and Path(name).stat().st_size > 100_000)
        run.kill()
    with open(name, "ab") as output:
        output.write(Path(name).read_bytes()[:999])  # A frame that the kill cut short.
    redoflow(*command, stdin=dump)
    assert unpacked(name) == redoflow("replay", "big.csv").output


@pytest.mark.parametrize("name", ["out.gz", "out.zst"])
def test_only_a_whole_compressed_file_is_appended_to(name):
    dump = json_lines(insert(1), commit())
    for state in ["first", "second"]:
        redoflow("replay", "-o", name, "--state", state, stdin=dump)
    assert len(read_lines(unpacked(name))) == 2
    for content in [Path(name).read_bytes()[:-3], b"{}\n"]:
        errors = redoflow("replay", "-o", write(name, content), "--state", "second", stdin=dump, exit=2).errors
        assert ("cannot be appended to" in errors, Path(name).read_bytes()) == (True, content)


@pytest.mark.parametrize(
    ("writer", "name", "said"),
    [
        *(("replay", f"x.{ending}", "name it x.jsonl") for ending in ["parquet", "CSV", "xlsx", "zip", "avro", "bz2"]),
        *(("replay", f"x.{ending}", "name it x.jsonl") for ending in ["csv.gz", "tar.gz", "jsonl.xz", "duckdb"]),
        *(("replay", f"x.{kind}", f"-o {kind}:x") for kind in ["parquet", "csv", "delta"]),
        ("replay", "x.db", "-o sqlite:x.db"),
        ("replay", "sqlite:x.parquet", "-o sqlite:x.db"),
        ("replay", "sqlite:x.gz", "-o sqlite:x.db"),
        *(("replay", name, "-o sqlite:PATH") for name in ["duckdb:x", "Iceberg:x", "SQLite:x", "sqlite3:x", "CSV:x"]),
        *(("replay", name, "-o sqlite:PATH") for name in ["mysql://127.0.0.1:1/x", "s3://x/y", "localhost:1"]),
        *(("replay", name, "-o sqlite:PATH") for name in ["duckdb:x.jsonl", "file:x.jsonl", "db1:5432"]),
        ("replay", "x/", "names a folder"),
        ("stats", "x.csv", "name it x.json"),
        ("stats", "sqlite:x", "only a path"),
        ("rejects", "x.csv", "name it x.json"),
        ("undo", "x.jsonl", "name it x.sql"),
        ("undo", "sqlite:x", "only a path"),
        ("generate", "x.parquet", "name it x.csv"),
        ("generate's dictionary", "x.sql", "name it x.csv"),
        ("bench's chart", "x.png", "name it x.svg"),
    ],
)
def test_a_name_that_promises_something_else_is_refused(writer, name, said):
    assert_refused(*WRITERS[writer], name, said=said)


def test_a_folder_is_no_archive_and_no_address():
    assert_refused("repro", *READS, "--xid", XID_B, "-o", "case.zip", said="name a folder")
    assert_refused("replay", *READS, "--state", "state", "--rotate", "1M", "-o", "duckdb:x", said="only a path")
    assert_refused("replay", *READS, "--state", "s3://x/y", said="only a path")


@pytest.mark.parametrize("name", ["./x.parquet", "./duckdb:x", "x.json", "x.txt", "out-18:05.jsonl", "x"])
def test_a_plain_file(name):
    redoflow("replay", *READS, "-o", name)
    assert Path(name).read_bytes() == (ORDERS / "changes.jsonl").read_bytes()


@pytest.mark.parametrize("name", ["out20310709T10:00:00.jsonl", "changes:0709.jsonl", "out10:00", "a:b.json"])
def test_a_colon_may_stand_in_a_file_s_name(name):
    redoflow("replay", *READS, "-o", name, "--stats", "stats" + name, "--state", "state10:00:00")
    assert Path(name).read_bytes() == (ORDERS / "changes.jsonl").read_bytes()


@pytest.mark.parametrize("slashes", ["/", "//"])
def test_a_replica_is_no_url(slashes):
    path = os.path.abspath("n.db")
    assert_refused("replay", *READS, "-o", f"sqlite:{slashes}{path}", said=f"-o sqlite:{path} ")
    redoflow("replay", *READS, "-o", f"sqlite:{path}")


def test_generate_takes_its_format_from_the_name():
    redoflow("generate", "-o", "x.jsonl.gz")
    assert gzip.decompress(Path("x.jsonl.gz").read_bytes()) == redoflow("generate", "--format", "jsonl").output
    assert_refused("generate", "--format", "csv", "-o", "y.jsonl", said="name it y.csv")
