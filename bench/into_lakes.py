#!/usr/bin/env python3
"""Replays workloads into lakes, beside a replay to JSON and deltalake's MERGE, and times commits into large tables.

Run it with the Python of build/lake-tools, which tools/dev/fetch-lake-tools makes. Exits with 1 if a lake has
other rows than deltalake's MERGE gives, or than were put in.
"""

import argparse
import csv
import importlib
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

# The type checker runs without these.
arrow, deltalake, iceberg = map(importlib.import_module, ("pyarrow", "deltalake", "pyiceberg.table"))

WIDE_SHARE = 50  # Its rows have so many times the columns, so it gets as many times fewer changes.


def timed(command: list[str], lines: Iterable[str] = ()) -> tuple[float, float]:
    """Gives the seconds, and the peak memory in MiB. GNU time measures that, since a child starts with ours."""
    os.sync()
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.monotonic()
        measured = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *command]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(measured, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, text=True) as run:
            assert run.stdin
            run.stdin.writelines(lines)
        if run.returncode != 0:
            sys.exit(f"this failed: {' '.join(command)}")
        return time.monotonic() - start, int(peak.read()) / 1024


def iceberg_table(folder: Path) -> Any:
    return iceberg.StaticTable.from_metadata(str(folder))


def merge_with_deltalake(journal: Any, key: str, ends: list[int], folder: Path) -> tuple[float, Any]:
    """Merges the changes up to each end. Only the MERGE is timed: they are in memory, and already one for each key.

    The workload logs all columns, so a key's last change has its whole row.
    """
    changes = journal.sort_by("_change")
    columns = [name for name in changes.column_names if not name.startswith("_") and not name.endswith("__old")]
    deltalake.write_deltalake(folder, changes.select(columns).slice(0, 0))
    seconds = 0.0
    for first, end in zip([0, *ends], ends, strict=False):
        batch = changes.slice(first, end - first)
        last = batch.append_column("place", arrow.array(range(len(batch)))).group_by(key).aggregate([("place", "max")])
        batch = batch.take(last["place_max"]).select(["_op", *columns])
        values = {f'"{name}"': f'new."{name}"' for name in columns}
        start = time.monotonic()
        merge = deltalake.DeltaTable(folder).merge(batch, f'old."{key}" = new."{key}"', "new", "old")
        merge = merge.when_matched_delete("new._op = 'delete'").when_matched_update(values)
        merge.when_not_matched_insert(values, "new._op <> 'delete'").execute()
        seconds += time.monotonic() - start
    result = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(folder)).execute("select * from t")
    return seconds, arrow.table(result.read_all()).cast(changes.select(columns).schema)


def compare_outputs(program: str, shape: str, changes: int, repeats: int, folder: Path, more: list[str]) -> None:
    dump, columns, out = folder / "redo.csv", folder / "columns.csv", folder / "out"
    files = [str(dump), "--dictionary", str(columns)]
    generate = [program, "generate", "--workload", shape, "--tables", "1", "--changes", str(changes), "-o", *files]
    subprocess.run(generate, check=True, stderr=subprocess.DEVNULL)
    described = next(csv.DictReader(columns.read_text().splitlines()))
    table = out / described["OWNER"] / described["TABLE_NAME"]
    outputs = {
        "JSON, discarded": [],
        "JSON, to a file": ["-o", str(out / "out.jsonl")],
        **{kind: ["-o", f"{kind}:{out}", *more] for kind in ("parquet", "delta", "iceberg")},
    }
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in [*outputs, "deltalake's MERGE"]}
    for _ in range(repeats):
        for name, options in outputs.items():
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            runs[name].append(timed([program, "replay", *files, *options]))
        merged = iceberg_table(table)
        ends = sorted({int(each.summary["redoflow.change"]) for each in merged.snapshots()})
        journal = iceberg_table(Path(f"{table}__journal")).scan().to_arrow()
        seconds, theirs = merge_with_deltalake(journal, described["COLUMN_NAME"], ends, out / "theirs")
        runs["deltalake's MERGE"].append((seconds, 0))
        ours = merged.scan().to_arrow().select(theirs.column_names).cast(theirs.schema)
        if ours.sort_by(described["COLUMN_NAME"]) != theirs.sort_by(described["COLUMN_NAME"]):
            sys.exit(f"{shape}: the lake has other rows than deltalake's table")
    print(f"\n{shape}: {len(journal)} changes in {len(ends)} commits")
    print(f"{'':20}{'a second':>10}{'x discarded':>14}{'x to a file':>14}{'x MERGE':>10}{'peak MiB':>10}")
    for name, own in runs.items():
        rate = len(journal) / statistics.median(seconds for seconds, _ in own)
        ratios = [
            statistics.median(other[0] / each[0] for each, other in zip(own, runs[base], strict=True))
            for base in ("JSON, discarded", "JSON, to a file", "deltalake's MERGE")
        ]
        peak = max(peak for _, peak in own)
        print(f"{name:20}{rate:10.0f}{ratios[0]:14.2f}{ratios[1]:14.2f}{ratios[2]:10.2f}{peak:10.0f}", flush=True)


def dump_of(statements: Iterable[tuple[int, str]], scn: int) -> Iterator[str]:
    """With a commit after each thousand."""
    yield "SCN,XID,OPERATION_CODE,SEG_OWNER,TABLE_NAME,CSF,ROLLBACK,SQL_REDO\n"
    for number, (code, sql) in enumerate(statements):
        xid = f"{scn + number // 1000:016X}"
        yield f'{scn + 2 * number},{xid},{code},S,T,0,0,"{sql}"\n'
        if number % 1000 == 999:
            yield f"{scn + 2 * number + 1},{xid},7,,,0,0,commit;\n"


def updates_with_deltalake(folder: Path, keys: list[int]) -> float:
    changes = arrow.table({"ID": keys})
    start = time.monotonic()
    merge = deltalake.DeltaTable(folder).merge(changes, 'old."ID" = new."ID"', "new", "old")
    merge.when_matched_update({'"N"': "1"}).execute()
    return time.monotonic() - start


def time_commits(program: str, rows: int, repeats: int, folder: Path) -> None:
    """Each commit is a run of its own, with updates of one column in rows from all over the table."""
    (folder / "t.sql").write_text("create table S.T (ID number(18) primary key, N number(9), NOTE varchar2(60));")
    lake, theirs = folder / f"lake-{rows}", folder / f"theirs-{rows}"
    command = [program, "replay", "--dictionary", str(folder / "t.sql"), "-o", f"iceberg:{lake}"]
    insert = """insert into ""S"".""T""(""ID"",""N"",""NOTE"") values ('{0}','0','the note of row {0}');"""
    update = """update ""S"".""T"" set ""N"" = '1' where ""ID"" = '{0}';"""
    _, peak = timed(command, dump_of(((1, insert.format(key)) for key in range(rows)), 1000))
    deltalake.write_deltalake(theirs, iceberg_table(lake / "S/T").scan(selected_fields=("ID", "N", "NOTE")).to_arrow())
    scn, changed = 3 * rows, set()
    for count in (1000, 10_000, 100_000):
        runs = []
        for _ in range(repeats):
            keys = random.Random(scn).sample(range(rows), count)
            (folder / "more.csv").write_text("".join(dump_of(((3, update.format(key)) for key in keys), scn)))
            runs.append(timed([*command, str(folder / "more.csv")]))
            scn += 3 * count
            changed.update(keys)
        seconds, peak = statistics.median(each for each, _ in runs), max(peak, *(each for _, each in runs))
        print(f"{rows:10}{count:10}{seconds:10.2f}{updates_with_deltalake(theirs, keys):10.2f}{peak:10.0f}", flush=True)
    found = iceberg_table(lake / "S/T").scan(selected_fields=("N",)).to_arrow()["N"]
    if (len(found), len(found.filter(found.cast(arrow.bool_())))) != (rows, len(changed)):
        sys.exit("the large table has wrong rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the redoflow executable")
    parser.add_argument("--changes", type=int, default=2_000_000)
    parser.add_argument("--rows", type=int, default=20_000_000, help="of the large table; the small one has a tenth")
    parser.add_argument("--part", choices=["narrow", "wide", "commits"], action="append", help="repeatable (all)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory-limit", help="of the lakes; a commit has twice as many bytes of rows")
    arguments = parser.parse_args()
    more = ["--memory-limit", arguments.memory_limit] if arguments.memory_limit else []
    for part in arguments.part or ["narrow", "wide", "commits"]:
        with tempfile.TemporaryDirectory() as folder:
            if part != "commits":
                changes = arguments.changes // (WIDE_SHARE if part == "wide" else 1)
                compare_outputs(arguments.program, part, changes, arguments.repeats, Path(folder), more)
                continue
            print(f"\n{'rows':>10}{'updates':>10}{'Iceberg':>10}{'MERGE':>10}{'peak MiB':>10}")
            for rows in (arguments.rows // 10, arguments.rows):
                time_commits(arguments.program, rows, arguments.repeats, Path(folder))


if __name__ == "__main__":
    main()
