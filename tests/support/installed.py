"""Runs commands outside the checkout, and reads the manual's examples."""

import os
import re
import subprocess
from pathlib import Path

from support import PROGRAM, ROOT

BUILD = Path(PROGRAM).parent
PROGRAMS = ROOT / "tests" / "tools" / "bindings" / "programs"


def run(*command, prefix=None, **options):
    """Gives the output of a command that must succeed. With `prefix`, it runs as the manual's reader would."""
    environment = dict(os.environ, LC_ALL="C.UTF-8")
    if prefix:
        library = next(prefix.glob("lib*/libredoflow.so"), prefix / "none").parent
        environment |= {
            "PREFIX": str(prefix),
            "PATH": f"{prefix}/bin:{environment['PATH']}",
            "LD_LIBRARY_PATH": str(library),
            "PKG_CONFIG_PATH": str(library / "pkgconfig"),
        }
    done = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", timeout=300, env=environment, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def blocks(page, heading):
    """The fenced blocks of one section, by their opening: "sh", "text", "cpp first.cpp"."""
    section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^```(.+)\n((?s:.*?))^```$", section, re.MULTILINE))


def follow_install_page(heading, folder, prefix=None):
    script = blocks("install.md", heading)["sh"].replace("build/release", '"$1"')
    run("bash", "-ec", script, "install.md", BUILD, prefix=prefix, cwd=folder)


def needed_libraries(path):
    return {name.split(".so")[0] for name in re.findall(r"NEEDED +(\S+)", run("objdump", "-p", path))}


def exported_symbols(path):
    lines = run("nm", "--dynamic", "--defined-only", path).splitlines()
    return {name.split("@")[0] for _, kind, name in map(str.split, lines) if kind != "A"}
