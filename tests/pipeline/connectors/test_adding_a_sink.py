"""Follows docs/connectors.md in a copy of the project, as a newcomer would."""

import re
import shutil
import subprocess
from pathlib import Path

from support import ORDERS, ROOT

SOURCES = ["grammar", "parser", "pipeline", "bench", "tools", "fixtures/cases"]


def insert_before(path, anchor, line):
    text = Path(path).read_text()
    assert text.count(anchor) == 1
    Path(path).write_text(text.replace(anchor, f"{line}\n{anchor}"))


def run(*arguments):
    done = subprocess.run(["tools/run", "replay", ORDERS / "redo.csv", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def built_modules():
    return [each.name for each in Path("build/release/modules").glob("*.so")]


def test_the_example_sink_works_and_is_built_only_when_a_run_needs_it():
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("target", "__pycache__"))
    for name in ("CMakeLists.txt", "CMakePresets.json"):
        shutil.copy(ROOT / name, name)
    Path("pipeline/sinks/tally").mkdir()
    page = (ROOT / "docs" / "connectors.md").read_text()
    for path, code in re.findall(r"^```\w+\n(?://|#) (\S+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        Path(path).write_text(code)
    registry = "pipeline/connectors/registry.cpp"
    insert_before(registry, "namespace redoflow {", '#include "pipeline/sinks/tally/listing.hpp"')
    insert_before(registry, "file_listing(),", "tally_listing(),")
    insert_before("CMakeLists.txt", "add_subdirectory(bench)", "add_subdirectory(pipeline/sinks/tally)")
    # With the flags of the tests' build, its objects come from ccache.
    subprocess.run(["cmake", "--preset", "release", "-DREDOFLOW_WERROR=ON"], check=True)

    assert "Ingrid's Bakery" in run().stdout
    assert built_modules() == []
    assert run("-o", "tally:counts.txt", "--tally-title", "Changes").stdout == ""
    assert built_modules() == ["redoflow-tally.so"]
    assert Path("counts.txt").read_text() == "Changes\nACCOUNTS 1\nORDERS 2\n"
