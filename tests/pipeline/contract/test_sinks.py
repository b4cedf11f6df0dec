"""What every sink promises. The adapters are in tests/support/contract_sinks.py."""

import shutil
import threading
import time

import pytest
from contract_history import dump_of
from contract_sinks import STATE, keys_of
from support import redoflow, write

WITHOUT_STATE = ["replay", "--dictionary", "tables.sql"]
REPLAY = [*WITHOUT_STATE, *STATE]


def test_changes_arrive_in_commit_order(sink, history):
    sink.run(*REPLAY, write("redo.jsonl", dump_of(history.extend(1500))), "--threads", 3)
    assert history.committed != sorted(history.committed)
    assert sink.keys() == history.committed


def test_the_same_command_resumes_after_kills(sink, history):
    dice, dump = history.random, b""
    for kill in range(sink.kills):
        before, more = sink.progress(), dump_of(history.extend(200))
        sink.launch(*REPLAY)
        sink.feed(dump + more[: dice.randrange(len(more) // 2, len(more))])
        dump += more
        if kill % 4 != 2:  # The others come while the run starts and recovers.
            sink.await_progress(before + 10)  # Past what recovery itself writes.
        time.sleep(dice.choice([0, 0.003, 0.03]) * dice.random())
        assert sink.kill()
    sink.run(*REPLAY, stdin=dump)
    assert sink.keys() == history.committed


def test_repeated_and_overlapping_input_arrives_once(sink, history):
    first = history.extend(100)
    for name in ("monday.jsonl", "monday-again.jsonl"):
        sink.run(*REPLAY, write(name, dump_of(first)))
        assert sink.keys() == history.committed
    second = history.extend(100)
    sink.run(*REPLAY, write("tuesday.jsonl", dump_of(first[len(first) // 2 :] + second)))
    assert sink.keys() == history.committed
    if sink.keeps_its_position:
        sink.run(*WITHOUT_STATE, stdin=dump_of(first + second + history.extend(100)))
        assert sink.keys() == history.committed


@pytest.mark.parametrize("is_killed", [False, True], ids=["waits", "killed meanwhile"])
def test_a_stalled_target_loses_and_doubles_nothing(sink, history, is_killed):
    first, second = dump_of(history.extend(100)), dump_of(history.extend(300))
    sink.launch(*REPLAY)
    sink.feed(first)
    sink.await_progress(0)
    feeder = threading.Thread(target=lambda: (sink.feed(second), sink.end_input()))
    with sink.stalled():
        feeder.start()
        time.sleep(0.7)
        assert sink.is_running(), sink.errors
        if is_killed:
            sink.kill()
    feeder.join()
    if is_killed:
        sink.run(*REPLAY, stdin=first + second)
    else:
        sink.finish()
    assert sink.keys() == history.committed


def test_a_refused_commit_fails_the_run_and_a_rerun_heals(sink, history):
    dump = dump_of(history.extend(100))
    sink.run(*REPLAY, stdin=dump)
    accepted = len(history.committed)
    dump += dump_of(history.extend(400))
    with sink.refusing():
        sink.run(*REPLAY, stdin=dump, exit=1)
        kept = sink.keys()
    assert sink.name_in_errors in sink.errors
    assert sink.advice in sink.errors
    assert accepted <= len(kept) < len(history.committed)
    assert kept == history.committed[: len(kept)]
    assert len(kept) in history.boundaries or not sink.commits_whole_transactions

    # The checkpoint is not past the refusal: a copy of the state still gives all that the target lacks.
    shutil.copytree("state", "copy")
    to_come = keys_of(redoflow(*WITHOUT_STATE, "--state", "copy", stdin=dump).records)
    assert set(kept + to_come) == set(history.committed)

    sink.run(*REPLAY, stdin=dump)
    assert sink.keys() == history.committed
