#!/usr/bin/env python3
"""Replays workloads into SQLite and PostgreSQL, and reports speed, serial share, peak memory and the time of as-of.

PostgreSQL is a new server on this machine, with its default settings. Exits with 1 if a replica's journals or
tables do not have as many rows as the records of a plain replay give.
"""

import argparse
import csv
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from postgres_server import PostgresServer  # type: ignore[import-not-found,unused-ignore]

SHAPES = {
    "1 table": ["--workload", "narrow", "--tables", "1"],
    "200 tables": ["--workload", "narrow", "--tables", "200"],
    "1 transaction": ["--workload", "narrow", "--mix", "1:0:0"],
    "wide": ["--workload", "wide", "--tables", "1"],
}
WIDE_SHARE = 50  # Its rows have so many times the columns, so it gets as many times fewer changes.
Query = Callable[[str], list[Any]]


@dataclass
class Workload:
    replay: list[str]
    stats: Path
    seconds: float  # Of a replay to JSON.
    changes: int
    inserts: int
    deletes: int


def join_transactions(dump: Path) -> None:
    """Keeps the inserts, under one XID and with one commit."""
    source = dump.rename(dump.with_suffix(".old"))
    with source.open(newline="") as old, dump.open("w", newline="") as new:
        rows = csv.reader(old)
        header = next(rows)
        xid, code = header.index("XID"), header.index("OPERATION_CODE")
        out = csv.writer(new)
        out.writerow(header)
        for row in rows:
            row[xid] = "0100010001000000"
            if row[code] == "1":
                out.writerow(row)
            elif row[code] == "7":
                commit = row
        out.writerow(commit)
    source.unlink()


def prepare(program: str, folder: Path, shape: str, changes: int) -> Workload:
    dump, columns, stats = folder / "redo.csv", folder / "columns.csv", folder / "stats.json"
    files = [str(dump), "--dictionary", str(columns)]
    changes //= WIDE_SHARE if shape == "wide" else 1
    generate = [program, "generate", "--changes", str(changes), *SHAPES[shape], "-o", *files]
    subprocess.run(generate, check=True, stderr=subprocess.DEVNULL)
    if shape == "1 transaction":
        join_transactions(dump)
    replay = ["replay", *files]
    subprocess.run([program, *replay, "--stats", str(stats)], check=True, stdout=subprocess.DEVNULL)
    counts = json.loads(stats.read_text())
    inserts, deletes = (sum(table[op] for table in counts["tables"].values()) for op in ("insert", "delete"))
    return Workload(replay, stats, counts["seconds"], counts["rows"]["emitted"], inserts, deletes)


def in_sqlite(path: Path, query: str) -> list[Any]:
    with closing(sqlite3.connect(path)) as database:
        return [value for (value,) in database.execute(query)]


def in_postgresql(server: Any, database: str, query: str) -> list[Any]:
    return list(server.execute(database, query).splitlines())


def count_rows(query: Query, column: str) -> int:
    names = query(f"SELECT {column} FROM redoflow_tables")
    return sum(map(int, query(" UNION ALL ".join(f'SELECT count(*) FROM "{name}"' for name in names))))


def serial_share(stats: Path) -> float:
    """Of the stages' CPU time. The thread that talks to the database is no stage."""
    spent: dict[str, int] = json.loads(stats.read_text())["cpu_nanoseconds"]
    return (spent["capture"] + spent["assemble"] + spent["write"]) / sum(spent.values())


def time_history(program: str, target: str, query: Query, load_seconds: float) -> bool:
    """Of the first table as it is at the end. False if that has other rows than the table itself."""
    name = query("SELECT name FROM redoflow_tables ORDER BY id")[0]
    scn, rows = query("SELECT commit_scn FROM redoflow_state")[0], int(query(f'SELECT count(*) FROM "{name}"')[0])

    def by_command() -> int:
        with tempfile.TemporaryFile() as records:
            subprocess.run(
                [program, "history", target, "--table", name, "--as-of", str(scn)], stdout=records, check=True
            )
            records.seek(0)
            return sum(block.count(b"\n") for block in iter(lambda: records.read(1 << 20), b""))

    ways = {"redoflow history": by_command}
    if not target.startswith("sqlite:"):
        ways["the function"] = lambda: int(query(f'SELECT count(*) FROM "{name}.as_of"({scn})')[0])
    counts = []
    for way, ask in ways.items():
        start = time.monotonic()
        counts.append(ask())
        print(f"  as-of by {way}: {(time.monotonic() - start) / load_seconds:.2f} times the load", flush=True)
    return set(counts) == {rows}


def measure(label: str, program: str, work: Workload, target: str, query: Query, with_history: bool) -> float:
    """Gives the changes a second."""
    command = [program, *work.replay, "-o", target, "--stats", str(work.stats)]
    os.sync()  # Or the first commits would wait for the dump to reach the disk.
    start = time.monotonic()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        _, status, usage = os.wait4(run.pid, 0)
    seconds = time.monotonic() - start
    if status != 0:
        sys.exit(f"{label}: the replay failed")
    rate, peak = work.changes / seconds, usage.ru_maxrss / 1024
    speed = f"{work.changes:10}{rate:12.0f}{seconds / work.seconds:10.1f}"
    print(f"{label:36}{speed}{serial_share(work.stats):10.0%}{peak:10.0f}", flush=True)
    if with_history and not time_history(program, target, query, seconds):
        sys.exit(f"{label}: as-of gives other rows than the table has")
    # The workload also changes rows from before its start. Those that it updates are added.
    added = int(query("SELECT missing_rows FROM redoflow_state")[0])
    has_rows = work.inserts - work.deletes <= count_rows(query, "name") <= work.inserts + added
    if not has_rows or count_rows(query, "journal") != work.changes:
        sys.exit(f"{label}: the replica has a wrong number of rows")
    return rate


def measure_both(label: str, program: str, work: Workload, server: Any, with_history: bool) -> dict[str, float]:
    path, database = work.stats.with_name("replica.db"), server.new_database()
    targets = {
        "SQLite": (f"sqlite:{path}", partial(in_sqlite, path)),
        "PostgreSQL": (server.url(database), partial(in_postgresql, server, database)),
    }
    rates = {name: measure(f"{name}, {label}", program, work, *each, with_history) for name, each in targets.items()}
    path.unlink()
    server.execute("postgres", f"DROP DATABASE {database}")  # Or its vacuum would slow the next run.
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the redoflow executable")
    parser.add_argument("--changes", type=int, default=1_000_000)
    parser.add_argument("--shape", choices=SHAPES, action="append", help="repeatable (all)")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--beside", metavar="PROGRAM", help="also run this other build, in turn with the first")
    arguments = parser.parse_args()
    print(f"{'':36}{'changes':>10}{'a second':>12}{'x JSON':>10}{'serial':>10}{'peak MiB':>10}")
    with PostgresServer() as server:
        for shape in arguments.shape or SHAPES:
            with tempfile.TemporaryDirectory() as folder:
                work = prepare(arguments.program, Path(folder), shape, arguments.changes)
                ratios = defaultdict(list)
                for _ in range(arguments.repeats):
                    own = measure_both(shape, arguments.program, work, server, shape != "200 tables")
                    if arguments.beside:
                        other = measure_both(f"{shape}, the other", arguments.beside, work, server, False)
                        for name, rate in own.items():
                            ratios[name].append(rate / other[name])
                for name, each in ratios.items():
                    spread = f"{statistics.median(each):.2f} ({min(each):.2f}-{max(each):.2f})"
                    print(f"{name}, {shape}: {spread} times the other's speed", flush=True)


if __name__ == "__main__":
    main()
