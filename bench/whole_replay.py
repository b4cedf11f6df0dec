#!/usr/bin/env python3
"""Times whole runs of `redoflow replay`: against md5sum, and by threads, input size, format, gzip, file and state.

Runs of one table are interleaved, so that each ratio comes from neighbours in time. Dumps are read from the page
cache, and the output is discarded unless a row says otherwise.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

SERIAL_STAGES = ("capture", "assemble", "write")
FORMATS = ("json", "sdc", "debezium")


@dataclass
class Sample:
    seconds: float
    peak_megabytes: float
    serial_share: float = 0.0


def measure(command: list[str]) -> Sample:
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Sample(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


class Dump:
    def __init__(self, program: str, folder: Path, workload: str, form: str, size: int) -> None:
        self.program = program
        self.path = folder / f"{workload}-{size}.{form}"
        self.dictionary = folder / f"{workload}.columns.csv"
        self.stats = folder / "stats.json"
        options = ["--workload", workload, "--format", form, "--size", str(size)]
        files = ["-o", str(self.path), "--dictionary", str(self.dictionary)]
        subprocess.run([program, "generate", *options, *files], check=True)
        with self.path.open("rb") as written:
            os.fsync(written.fileno())  # So that writing it back does not compete with the runs.
        self.megabytes = self.path.stat().st_size / 1e6

    def replay(self, threads: int, *more: str, program: str | None = None, ending: str = "") -> Sample:
        options = ["--dictionary", str(self.dictionary), "--threads", str(threads), "--stats", str(self.stats)]
        sample = measure([program or self.program, "replay", f"{self.path}{ending}", *options, *more])
        stages = json.loads(self.stats.read_text())["cpu_nanoseconds"]
        sample.serial_share = sum(stages[name] for name in SERIAL_STAGES) / sum(stages.values())
        return sample

    def replay_to_file(self, keeps_state: bool) -> Sample:
        folder = self.path.parent / "written"
        folder.mkdir()
        state = ["--state", str(folder / "state")] if keeps_state else []
        sample = self.replay(2, "-o", str(folder / "changes.jsonl"), *state)
        shutil.rmtree(folder)
        return sample

    def md5sum(self) -> Sample:
        return measure(["md5sum", str(self.path)])


def interleave(repeats: int, *jobs: Callable[[], Sample]) -> list[list[Sample]]:
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [list(samples) for samples in zip(*rounds, strict=True)]


def seconds(samples: list[Sample]) -> float:
    return statistics.median(sample.seconds for sample in samples)


def ratio(slow: list[Sample], fast: list[Sample]) -> str:
    ratios = [left.seconds / right.seconds for left, right in zip(slow, fast, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_speed(dump: Dump, name: str, repeats: int) -> None:
    md5, one, two = interleave(repeats, dump.md5sum, lambda: dump.replay(1), lambda: dump.replay(2))
    share = statistics.median(sample.serial_share for sample in two)
    speeds = [f"{dump.megabytes / seconds(samples):.0f}" for samples in (md5, one, two)]
    print_row(name, *speeds, ratio(one, two), ratio(md5, two), f"{share:.1%}", f"{1 / share:.0f}x")


def print_growth(small: Dump, large: Dump, name: str, repeats: int) -> None:
    runs = interleave(repeats, lambda: small.replay(2), lambda: large.replay(2))
    peaks = [f"{max(sample.peak_megabytes for sample in samples):.0f}" for samples in runs]
    print_row(name, f"{small.megabytes:.0f}", f"{large.megabytes:.0f}", ratio(runs[1], runs[0]), *peaks)


def print_formats(dump: Dump, name: str, threads: int, repeats: int) -> None:
    runs = interleave(repeats, *(partial(dump.replay, threads, "--format", each) for each in FORMATS))
    speeds = [f"{dump.megabytes / seconds(samples):.0f}" for samples in runs]
    print_row(name, threads, *speeds, *(ratio(runs[0], samples) for samples in runs[1:]))


def each_dump(program: str, folder: Path, size: int) -> Iterator[tuple[Dump, str]]:
    for workload in ("narrow", "wide", "text", "mixed"):
        for form in ("csv", "jsonl"):
            dump = Dump(program, folder, workload, form, size // 2)
            yield dump, f"{workload}, {form}"
            dump.path.unlink()


def beside_table(other: str, program: str, folder: Path, size: int, repeats: int) -> None:
    print_heading("Dump", "This MB/s", "The other MB/s", "This / the other")
    for dump, name in each_dump(program, folder, size):
        ours, theirs = interleave(repeats, partial(dump.replay, 2), partial(dump.replay, 2, program=other))
        print_row(name, *(f"{dump.megabytes / seconds(each):.0f}" for each in (ours, theirs)), ratio(theirs, ours))


def speed_table(program: str, folder: Path, size: int, repeats: int) -> None:
    speeds = ("md5sum MB/s", "1 thread MB/s", "2 threads MB/s", "2 threads / 1", "2 threads / md5sum")
    print_heading("Dump", *speeds, "Serial share", "Ceiling (projection)")
    for dump, name in each_dump(program, folder, size):
        print_speed(dump, name, repeats)


def growth_table(program: str, folder: Path, size: int, repeats: int) -> None:
    print_heading("Dump", "Small MB", "Large MB", "Time, large / small", "Small peak MB", "Large peak MB")
    for form in ("csv", "jsonl"):
        small, large = (Dump(program, folder, "wide", form, part) for part in (size // 10, size))
        print_growth(small, large, f"wide, {form}", repeats)
        large.path.unlink()


def format_table(program: str, folder: Path, size: int, repeats: int) -> None:
    print_heading("Dump", "Threads", *(f"{each} MB/s" for each in FORMATS), *(f"{each} / json" for each in FORMATS[1:]))
    for form in ("csv", "jsonl"):
        dump = Dump(program, folder, "wide", form, size // 2)
        for threads in (1, 2):
            print_formats(dump, f"wide, {form}", threads, repeats)
        dump.path.unlink()


def ends_table(program: str, folder: Path, size: int, repeats: int) -> None:
    dump = Dump(program, folder, "narrow", "csv", size // 2)
    subprocess.run(["gzip", "--keep", dump.path], check=True)
    jobs: dict[str, Callable[[], Sample]] = {
        "Output discarded": partial(dump.replay, 2),
        "From gzip": partial(dump.replay, 2, ending=".gz"),
        "To a file": partial(dump.replay_to_file, False),
        "To a file, with --state": partial(dump.replay_to_file, True),
    }
    runs = interleave(repeats, *jobs.values())
    print_heading("narrow, csv, 2 threads", "MB/s", "/ output discarded", "/ to a file", "Serial share")
    for name, samples in zip(jobs, runs, strict=True):
        share = statistics.median(sample.serial_share for sample in samples)
        speed = f"{dump.megabytes / seconds(samples):.0f}"
        print_row(name, speed, ratio(runs[0], samples), ratio(runs[2], samples), f"{share:.1%}")


TABLES = {"speed": speed_table, "growth": growth_table, "formats": format_table, "ends": ends_table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the redoflow executable")
    parser.add_argument("--megabytes", type=int, default=2048, help="MiB in the largest dump; the others have half")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--only", choices=TABLES, help="print this table alone")
    parser.add_argument("--beside", metavar="PROGRAM", help="only compare with this other build, on 2 threads")
    chosen = parser.parse_args()
    size = chosen.megabytes << 20

    with tempfile.TemporaryDirectory() as name:
        if chosen.beside:
            beside_table(chosen.beside, chosen.program, Path(name), size, chosen.repeats)
            return
        for table in [chosen.only] if chosen.only else TABLES:
            TABLES[table](chosen.program, Path(name), size, chosen.repeats)
            print()


if __name__ == "__main__":
    main()
