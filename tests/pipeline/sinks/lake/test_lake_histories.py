"""Lakes equal the model's tables, through DDL, partial images and kills."""

import random
import subprocess
import time
from pathlib import Path

import pytest
from lakes import FILE_FORMATS, Delta, Iceberg, Iceberg3, InCatalog, TypedFiles
from replica_model import History
from support import PROGRAM, json_lines, redoflow, sweep, write

# A commit for each 128 KB of rows, and an index whose keys are on disk.
SMALL = ["--memory-limit", "64K"]


def in_pieces(history, count):
    """Its dump as files that are cut anywhere."""
    lines = json_lines(*history.dump).splitlines(keepends=True)
    cuts = [0, *sorted(history.random.sample(range(len(lines)), count - 1)), len(lines)]
    return [write(f"{first}.jsonl", "".join(lines[first:last])) for first, last in zip(cuts, cuts[1:], strict=False)]


@pytest.mark.parametrize(
    ("seed", "options"),
    sweep(
        [
            (1, []),
            (2, [*SMALL, "--merge-interval", "1h"]),
            (3, [*SMALL, "--no-journal", "--merge-interval", "1h"]),
            (4, [*SMALL, "--journal-only"]),
            (5, SMALL),
        ]
    ),
)
def test_a_history_gives_the_models_tables_and_a_rerun_changes_nothing(lake, seed, options):
    history = History(seed, 400)
    assert lake.replay(*history.dump, options=options).errors == ""
    has_journal = "--no-journal" not in options
    again = [] if has_journal else ["--no-journal"]
    if "--journal-only" in options:
        lake.replay()
    lake.check(history, has_journal)
    assert f"had already: {history.changes}." in lake.replay(*history.dump, options=again).errors
    lake.check(history, has_journal)


@pytest.mark.parametrize("seed", sweep(range(20, 22)))
def test_many_runs_with_an_index_that_is_now_and_then_lost(lake, seed):
    history = History(seed, 250, ddl_share=0.15)
    for number, name in enumerate(in_pieces(history, 16)):
        redoflow("replay", name, *lake.options, "--state", "state", "--index-dir", f"index{number // 2 % 3}")
    lake.check(history)


def kill_often(lake, options, count):
    """Each run gets more of the dump, and is killed while it commits."""
    history, pick = History(6, 60 * count), random.Random(6)
    lines = json_lines(*history.dump).splitlines(keepends=True)
    command = [PROGRAM, "replay", *lake.options, *SMALL, *options]
    started = time.monotonic()
    redoflow(*command[1:], stdin="".join(lines[: len(lines) // count // 2]))
    patience = time.monotonic() - started
    for number in range(1, count):
        with subprocess.Popen([*command, write("redo.jsonl", "".join(lines[: len(lines) * number // count]))]) as run:
            time.sleep(patience * pick.uniform(0.3, 1.5))
            run.kill()
        assert run.returncode in (0, -9)
        patience *= 0.7 if run.returncode == 0 else 1.1
    redoflow(*command[1:], write("redo.jsonl", "".join(lines)))
    return history


@pytest.mark.parametrize("options", sweep([["--state", "state", "--checkpoint-interval", "20ms"], []]))
def test_kills_lose_and_repeat_nothing(lake, options):
    lake.check(kill_often(lake, options, 12))


@pytest.mark.parametrize("kind", sweep(FILE_FORMATS))
def test_no_change_is_in_two_files_after_kills(kind):
    files = TypedFiles(kind)
    history = kill_often(files, [], 8)
    numbers = [int(each["_change"]) for folder in Path("lake/S").iterdir() for each in files.changes(folder.name)]
    assert (
        len(numbers)
        == len(set(numbers))
        == sum(each.journaled for each in [*history.tables.values(), *history.dropped])
    )
    assert list(Path("lake/_redoflow").glob("staged-*")) == []


IN_S3 = {
    "Iceberg": lambda seaweed: Iceberg(seaweed.new_folder()),
    "Delta": lambda seaweed: Delta(seaweed.new_folder()),
    "catalog 3": lambda seaweed: InCatalog(seaweed, *Iceberg3.options),
    "catalog": InCatalog,
}


@pytest.mark.parametrize("where", sweep(list(IN_S3)))
def test_kills_in_s3(seaweed, where):
    lake = IN_S3[where](seaweed)
    lake.check(kill_often(lake, [], 5))
