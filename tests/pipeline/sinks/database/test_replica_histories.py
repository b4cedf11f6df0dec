"""Replicas equal the model's tables, through kills of redoflow and crashes of the server."""

import random
import select
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from postgres_server import PASSWORD
from replica_model import History
from support import PROGRAM, commit, insert, json_lines, redoflow, wait_until, write

# Deliveries of a few KB, so that transactions are spooled and merged in pieces.
SMALL = ["--memory-limit", "64K"]


def start(target, *arguments):
    with Path("errors").open("ab") as errors:
        return subprocess.Popen([PROGRAM, "replay", "-o", target, *arguments], stdin=subprocess.PIPE, stderr=errors)


def feed(run, lines):
    run.stdin.write("".join(lines).encode())
    run.stdin.flush()


def end(run, exit=0):
    run.stdin.close()
    assert run.wait(timeout=120) == exit, Path("errors").read_text()


def lines_of(history):
    return json_lines(*history.dump).splitlines(keepends=True)


@pytest.mark.parametrize(
    ("seed", "options"),
    [(1, []), (2, SMALL), (3, ["--merge-interval", "1h"]), (4, ["--journal-only"]), (5, ["--journal-only", *SMALL])],
)
def test_a_history_gives_the_models_tables_and_a_rerun_changes_nothing(replica, seed, options):
    history = History(seed, 400)
    assert replica.replay(*history.dump, options=options).errors == ""
    if "--journal-only" in options:
        assert replica.values("SELECT 1 FROM redoflow_tables WHERE merged < journaled")
        history.check_past(replica)
        replica.replay(options=options[1:])
    history.check(replica)
    history.check_past(replica, *(SMALL if SMALL[0] in options else []))
    assert f"had already: {history.changes}." in replica.replay(*history.dump).errors
    history.check(replica)


@pytest.mark.parametrize("options", [[], ["--state", "state", "--checkpoint-interval", "20ms"]])
def test_kills_lose_and_repeat_nothing(replica, options):
    history, pick = History(6, 1200), random.Random(6)
    write("redo.jsonl", json_lines(*history.dump))
    reached = []
    for _ in range(6):
        before = replica.changes()
        run = start(replica.target, "redo.jsonl", *SMALL, *options)
        wait_until(lambda: replica.changes() > before or run.poll() is not None)  # noqa: B023
        time.sleep(pick.random() / 50)
        run.kill()
        run.communicate()
        reached.append(replica.changes())
    assert 0 < reached[0] < history.changes, Path("errors").read_text()
    redoflow("replay", "redo.jsonl", "-o", replica.target, *options)
    history.check(replica)
    history.check_past(replica)


def test_a_load_that_is_large_enough_for_every_helper_thread(replica):
    files = ["redo.csv", "--dictionary", "columns.csv"]
    redoflow("generate", "--workload", "narrow", "--tables", 1, "--changes", 30_000, "-o", *files)
    redoflow("replay", *files, "-o", replica.target, "--memory-limit", "32M")
    ((name, journal),) = replica.values("SELECT name, journal FROM redoflow_tables")
    assert replica.values(f'SELECT count(*) FROM "{journal}"') == [(replica.changes(),)]
    past = replica.history("--as-of", replica.state["commit_scn"], "--memory-limit", "1M", table=name).records
    assert sorted((each["row_id"],) for each in past) == sorted(replica.values(f'SELECT _row_id FROM "{name}"'))


def test_dumps_cut_anywhere_are_carried_over_by_the_state(replica):
    history = History(7, 300)
    lines = lines_of(history)
    cuts = [0, *sorted(random.Random(7).sample(range(len(lines)), 5)), len(lines)]
    for first, last in zip(cuts, cuts[1:], strict=False):
        redoflow("replay", write(f"{first}.jsonl", "".join(lines[first:last])), "-o", replica.target, "--state", "s")
    history.check(replica)


def test_crashes_of_the_server_are_waited_out(postgresql):
    history = History(8, 1500)
    write("redo.jsonl", json_lines(*history.dump))
    run = start(postgresql.target, "redo.jsonl", *SMALL)
    for mode in ["immediate", "fast"]:
        before = postgresql.changes()
        wait_until(lambda: postgresql.changes() > before)  # noqa: B023
        postgresql.server.stop(mode)
        postgresql.server.start()
    end(run)
    history.check(postgresql)
    errors = Path("errors").read_text()
    assert errors.count("Trying again") >= 2
    assert any("Trying again" in each["message"] for each in postgresql.table("redoflow_trace"))
    assert PASSWORD not in errors + str(postgresql.table("redoflow_trace")) + str(postgresql.state)


def test_retries_end_and_the_next_run_goes_on(postgresql):
    history = History(9, 60)
    lines = lines_of(history)
    run = start(postgresql.target, "--retry-for", "300ms")
    feed(run, lines[:-20])
    wait_until(postgresql.changes)
    postgresql.server.stop()
    try:
        run.communicate("".join(lines[-20:]).encode(), timeout=120)
    finally:
        postgresql.server.start()
    assert run.returncode == 1
    assert "holds whole transactions, up to commit SCN" in Path("errors").read_text()
    postgresql.replay(*history.dump)
    history.check(postgresql)


class LossyLine:
    """Relays to the server, and breaks the line at every fifth COMMIT: before it, or before its answer."""

    def __init__(self, port):
        self.port, self.commits, self.breaks = port, 0, 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            client, _ = self.listener.accept()
            with client, socket.create_connection(("127.0.0.1", self.port)) as upstream:
                for each in (client, upstream):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.relay(client, upstream)

    def relay(self, client, upstream):
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            is_commit = source is client and b"COMMIT\0" in data
            self.commits += is_commit
            if is_commit and self.commits % 5 == 0:
                self.breaks += 1
                if self.breaks % 2 == 1:
                    upstream.sendall(data)
                    upstream.recv(1 << 16)
                return
            (upstream if source is client else client).sendall(data)


def test_a_commit_whose_answer_is_lost_is_made_once(postgresql):
    history = History(10, 100)
    line = LossyLine(postgresql.server.port)
    target = postgresql.target.replace(f":{line.port}/", f":{line.listener.getsockname()[1]}/")
    redoflow("replay", "-o", target, *SMALL, stdin=json_lines(*history.dump))
    assert line.breaks >= 2
    history.check(postgresql)


def test_a_second_process_is_refused(replica):
    history = History(11, 10)
    run = start(replica.target)
    feed(run, lines_of(history))
    wait_until(lambda: replica.changes() == history.changes)
    assert "in use by another redoflow" in replica.replay(exit=1).errors
    assert replica.state["status"] == "running"
    run.terminate()
    run.wait(timeout=120)
    end(run, 143)
    assert replica.state["status"] == "stopped"
    history.check(replica)


def test_the_merge_interval_passes_while_the_input_is_quiet(replica):
    history = History(12, 30, ddl_share=0)
    run = start(replica.target, "--merge-interval", "1s")
    feed(run, lines_of(history))
    wait_until(lambda: replica.changes() == history.changes)
    wait_until(lambda: not replica.rows("SELECT 1 FROM redoflow_tables WHERE merged < journaled"))
    history.check(replica)
    end(run)


def test_a_merge_that_fails_on_its_timer_stops_the_run_though_no_change_comes(replica):
    run = start(replica.target, "--merge-interval", "2s", "--key", "S.T=N")
    feed(run, [json_lines(insert(1), commit())])
    wait_until(lambda: replica.changes() == 1)
    replica.execute('DROP TABLE "S.T.journal"')
    for scn in range(200, 500):
        with suppress(BrokenPipeError):
            feed(run, [json_lines(commit(SCN=scn, XID=f"{scn:016X}"))])
        with suppress(subprocess.TimeoutExpired):
            assert run.wait(0.1) == 1
            return
    pytest.fail("the run went on")


def test_a_merge_waits_for_its_schedule(replica):
    history = History(13, 30, ddl_share=0)
    for schedule, merges in [("0 0 29 FEB *", False), ("* * * * * ?", True)]:
        run = start(replica.target, "--merge-schedule", schedule)
        feed(run, lines_of(history))
        wait_until(lambda: replica.changes() == history.changes)
        if merges:
            wait_until(lambda: not replica.rows("SELECT 1 FROM redoflow_tables WHERE merged < journaled"))
            history.check(replica)
        else:
            assert replica.values("SELECT max(merged) FROM redoflow_tables") == [(0,)]
        run.kill()
        run.communicate()
