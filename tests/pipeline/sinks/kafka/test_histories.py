"""Random histories come out once and in order, whatever is killed on the way."""

import signal
import time
from pathlib import Path

import pytest
from support import commit, insert, json_lines, redoflow, wait_until, write
from topic_model import DICTIONARY, History, rebuild, records_in_order
from topics import Topics

PARTITIONS = 3
SHAPE = ("--kafka-partitions", PARTITIONS)
QUICK_TAKEOVER = [
    f"--kafka-property={each}"
    for each in ("session.timeout.ms=3000", "heartbeat.interval.ms=200", "transaction.timeout.ms=4000")
]


def prepare(seed, transactions):
    history = History(seed, transactions)
    dump = json_lines(*history.rows).encode()
    return history, dump, ("--dictionary", write("tables.sql", DICTIONARY))


def check(topics, history, dump):
    records = records_in_order(topics.partitions(), PARTITIONS)
    assert rebuild(records) == history.tables
    assert records == redoflow("replay", "--dictionary", "tables.sql", stdin=dump).changes


@pytest.mark.parametrize("state", [(), ("--state", "state", "--checkpoint-interval", "50ms")], ids=["alone", "state"])
def test_through_kills(topics, state):
    history, dump, dictionary = prepare(len(state), 1500)
    command = ("replay", *dictionary, *SHAPE, *state)
    for fifth in range(1, 5):
        run = topics.start(*command)
        # Either with the first messages that are new, past the markers that end the last run, or around their commit.
        moment = (topics.written() + 6 * PARTITIONS,) if fifth % 2 else (topics.written("-position") + 1, "-position")
        run.stdin.write(dump[: len(dump) * fifth // 5])
        topics.await_more_than(*moment)
        run.kill()
        run.wait()
    for _ in range(2):
        redoflow(*command, "-o", topics.url, stdin=dump)
    check(topics, history, dump)


def test_through_a_restart_of_the_broker(topics):
    history, dump, dictionary = prepare(2, 1500)
    direct = Topics(topics.broker, topics.prefix + "-direct", topics.started)
    runs = [direct.start("replay", *dictionary, *SHAPE), topics.start("replay", *dictionary, "--format", "raw", *SHAPE)]
    worker = topics.start("parse", topics.url, *SHAPE, *QUICK_TAKEOVER)

    def feed(begin, end):
        for run in runs:
            run.stdin.write(dump[begin:end])

    third = len(dump) // 3
    feed(0, third)
    direct.await_more_than(0)
    topics.await_more_than(0)
    feed(third, 2 * third)
    topics.broker.kill()
    topics.broker.start()
    feed(2 * third, None)
    for run in runs:
        run.communicate()
        assert run.returncode == 0
    check(direct, history, dump)
    finish(topics, worker, history, dump)


def test_a_worker_outlasts_an_outage_that_ends_its_transaction(topics):
    numbers = list(range(40_000))
    topics.replay([*map(insert, numbers), commit()], "--format", "raw", "--kafka-partitions", 1)
    # With batches this small, the worker is still sending when the broker dies.
    slowly = ("--kafka-property=batch.num.messages=5", "--kafka-property=socket.timeout.ms=4000")
    with open("errors", "w") as errors:
        worker = topics.start("parse", topics.url, *slowly, *QUICK_TAKEOVER, stderr=errors)
    topics.await_more_than(500)
    topics.broker.kill()
    wait_until(lambda: worker.poll() is not None or "no broker to join" in Path("errors").read_text())
    assert worker.poll() is None, Path("errors").read_text()
    topics.broker.start()
    wait_until(lambda: worker.poll() is not None or topics.broker.ask("shares", f"{topics.prefix}-workers") == [1])
    worker.terminate()
    assert worker.wait() == 128 + signal.SIGTERM, Path("errors").read_text()
    topics.work()
    assert topics.numbers() == numbers


def finish(topics, worker, history, dump):
    last = redoflow("replay", "--dictionary", "tables.sql", "--no-events", stdin=dump).output.splitlines()
    wanted = {line.decode() for line in last}
    wait_until(lambda: worker.poll() is not None or wanted <= {each["value"] for each in topics.messages()})
    worker.terminate()
    assert worker.wait() == 128 + signal.SIGTERM
    topics.work(*SHAPE)
    check(topics, history, dump)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_two_workers_and_one_fails_midway(topics, fate):
    history, dump, dictionary = prepare(fate, 2000)
    lines = dump.splitlines(keepends=True)
    parts = iter(b"".join(lines[first : first + 200]) for first in range(0, len(lines), 200))
    raw = topics.start("replay", *dictionary, "--format", "raw", "--kafka-partitions", 8)
    victim, survivor = (topics.start("parse", topics.url, *SHAPE, *QUICK_TAKEOVER) for _ in range(2))

    def feed(count):
        for _ in range(count):
            raw.stdin.write(next(parts))
            time.sleep(0.02)

    feed(10)
    wait_until(lambda: min(topics.broker.ask("shares", f"{topics.prefix}-workers") or [0]) == 4)
    before = topics.written()
    feed(40)
    topics.await_more_than(before)
    victim.send_signal(fate)
    raw.communicate(b"".join(parts))
    assert raw.returncode == 0
    if fate == signal.SIGSTOP:
        # It wakes with rows in hand that the other has taken over, and must then do the rest alone.
        wait_until(lambda: topics.broker.ask("shares", f"{topics.prefix}-workers") == [8])
        victim.send_signal(signal.SIGCONT)
        survivor.terminate()
        survivor.wait()
        survivor = victim
    finish(topics, survivor, history, dump)
