"""Runs clang-tidy on the C++ files named on standard input, several at a time as one unit.

Nearly all of its time goes on the standard library's headers, which it walks again for every unit. So files that
compile alike are included into one. Where two have a private name in common, the later waits for the next.

Usage: tidy.py BUILD_FOLDER < NUL-separated names
"""

import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

UNIT_FILES_MAX = 32
CONFIG = Path(__file__).resolve().parents[2] / ".clang-tidy"
Flags = tuple[str, ...]


def flags_by_file(build: Path) -> dict[Path, Flags]:
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        found[Path(entry["file"]).resolve()] = (*words[1 : words.index("-o")], "-Wno-unknown-warning-option")
    return found


def write_unit(unit: Path, files: list[Path]) -> None:
    unit.write_text("".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))


def files_that_clash(unit: Path, files: list[Path], flags: Flags) -> set[Path]:
    """Never the first, whose errors are its own."""
    command = ["clang++", *flags, "-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics", str(unit)]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    named = {Path(name).resolve() for name in re.findall(r"^(\S+):\d+:\d+: (?:fatal )?error:", errors, re.M)}
    return named & set(files[1:]) or set(files[len(files) // 2 :] if named else [])


def check(files: list[Path], flags: Flags) -> bool:
    is_clean = True
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder) / "unit.cpp"
        while files:
            together = files
            write_unit(unit, together)
            while len(together) > 1 and (clashing := files_that_clash(unit, together, flags)):
                together = [file for file in together if file not in clashing]
                write_unit(unit, together)
            command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", str(unit), "--", *flags]
            done = subprocess.run(command, capture_output=True, text=True)
            # Its count of warnings in system headers is noise.
            print(done.stdout + re.sub(r"\d+ warnings? generated\.\n", "", done.stderr), end="", flush=True)
            is_clean = is_clean and done.returncode == 0
            files = [file for file in files if file not in together]
    return is_clean


def even_parts(files: list[Path]) -> list[list[Path]]:
    count = math.ceil(len(files) / UNIT_FILES_MAX)
    return [files[len(files) * i // count : len(files) * (i + 1) // count] for i in range(count)]


def main() -> None:
    flags_of = flags_by_file(Path(sys.argv[1]))
    groups: defaultdict[Flags, list[Path]] = defaultdict(list)
    for name in filter(None, sys.stdin.read().split("\0")):
        file = Path(name).resolve()
        if file not in flags_of:
            sys.exit(f"{name} is in no target, so its flags are not known")
        groups[flags_of[file]].append(file)
    units = [(part, flags) for flags, files in groups.items() for part in even_parts(files)]
    largest_first = sorted(units, key=lambda unit: -len(unit[0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: check(*unit), largest_first))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
