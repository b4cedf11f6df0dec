"""Finds private functions that share their name with another that their unit can see.

Files compile in groups, so such a pair becomes a set of overloads, and a call could quietly reach the wrong one.

Usage: private_names.py BUILD_FOLDER < NUL-separated names of headers
"""

import json
import re
import sys
from pathlib import Path

# The code is formatted, so only what stands in a namespace starts a line.
FUNCTION = re.compile(r"^(?!using |static_assert|TEST)[A-Za-z\[][^=(;\n]*?[ &*>](\w+)\(", re.MULTILINE)
BROUGHT_IN = re.compile(r"^ *using [\w:]+::(\w+);", re.MULTILINE)
INCLUDED = re.compile(r'^#include "(/.*\.cpp)"', re.MULTILINE)
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)


def files_by_unit(build: Path) -> list[list[Path]]:
    units = [Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_text())]
    return [list(map(Path, INCLUDED.findall(unit.read_text()))) for unit in units]


def clashes(files: list[Path], shared: set[str]) -> list[str]:
    texts = {file: file.read_text() for file in files}
    found = []
    for file, text in texts.items():
        for name in {*FUNCTION.findall("".join(PRIVATE_PART.findall(text))), *BROUGHT_IN.findall(text)}:
            for other, its_text in texts.items():
                is_rival = name in FUNCTION.findall(its_text) or name in shared
                is_alike = name in BROUGHT_IN.findall(its_text)
                if other != file and is_rival and not is_alike and re.search(rf"(?<![\w.>:]){name}[(<]", its_text):
                    found.append(f"{file}: `{name}` means something else in {other.name}; rename or qualify one")
    return found


def main() -> None:
    headers = [Path(name) for name in sys.stdin.read().split("\0") if name]
    shared = {name for header in headers for name in FUNCTION.findall(header.read_text())}
    found = [line for files in files_by_unit(Path(sys.argv[1])) for line in clashes(files, shared)]
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main()
