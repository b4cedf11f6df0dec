"""The folder of raw files in fixtures/raw-files-1, which an earlier build wrote, is replayed and carries on."""

from pathlib import Path

from captures import insert
from samples import FIXTURES, copy_sample, play_until_open_transaction
from support import redoflow


def replay_folder(*options):
    (tables,) = Path("raw").glob(".tables-*.csv")
    files = sorted(Path("raw").glob("*.zst"))
    return redoflow("replay", "--config", "raw/.database.toml", "--dictionary", tables, *options, *files)


def test_the_old_files_give_the_same_bytes_and_only_once():
    copy_sample("raw-files-1/raw", "raw")
    assert replay_folder("--state", "later").output == (FIXTURES / "raw-files-1" / "changes.jsonl").read_bytes()
    Path("raw").rename("moved")
    assert redoflow("replay", "--state", "later", *sorted(Path("moved").glob("*.zst"))).changes == []


def test_a_capture_adds_files_to_the_old_ones(oracle, table, capture):
    still_open = play_until_open_transaction(oracle, table)
    copy_sample("raw-files-1/raw", "raw")
    copy_sample("raw-files-1/state", "state")
    old = {each: each.read_bytes() for each in Path("raw").glob("*.zst")}
    insert(oracle, table, 4)
    still_open.commit()
    capture.output = "raw"
    capture.catch_up("--format", "raw", "--rotate", "1B")
    assert {each: each.read_bytes() for each in old} == old
    assert [after["ID"] for after in replay_folder().afters] == [1, 3, 4, 2]
