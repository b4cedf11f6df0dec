"""Follows docs/lakes.md from a dump to a query."""

import re
import subprocess
import sys

from installed import blocks
from manual import furnish_folder, type_in


def test_the_steps_print_what_the_page_shows():
    furnish_folder()
    shown = blocks("lakes.md", "From a dump to a query")
    code, output = type_in("set -e\n" + shown["sh"])
    assert code == 0, output
    printed = subprocess.run([sys.executable, "-c", shown["python"]], stdout=subprocess.PIPE, text=True, check=True)
    assert printed.stdout.splitlines() == re.findall(r"^# (.*)", shown["python"], re.MULTILINE)
