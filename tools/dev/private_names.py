"""Finds private functions that share their name with another that their unit can see.

Files compile in groups, so such a pair becomes a set of overloads, and a call could quietly reach the wrong one.

Usage: private_names.py BUILD_FOLDER < NUL-separated names of headers
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

# The code is formatted, so only what stands in a namespace starts a line.
FUNCTION = re.compile(r"^(?!using |static_assert|TEST)[A-Za-z\[][^=(;\n]*?[ &*>](\w+)\(", re.MULTILINE)
BROUGHT_IN = re.compile(r"^ *using [\w:]+::(\w+);", re.MULTILINE)
PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)


def files_by_target(build: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        found[re.findall(r"CMakeFiles/(\w+)\.dir", entry["command"])[0]].append(Path(entry["file"]))
    return found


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
    targets = files_by_target(Path(sys.argv[1]))
    found = [line for target, files in targets.items() if target != "fuzz_sources" for line in clashes(files, shared)]
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main()
