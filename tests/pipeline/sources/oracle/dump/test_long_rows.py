"""--max-statement-size for rows, CSF pieces and lines with no end, and --max-lob-size for runs of rows."""

import gzip
import subprocess

import pytest
from support import PROGRAM, commit, insert, json_lines, redoflow, row, write

LONG = "7" * 3_000_000
STARTS = {
    "no header": "",
    "csv": 'SCN,SQL_REDO\n1,"',
    "json lines": json_lines(insert(1)) + '{"SQL_REDO":"',
    "json array": '[{"SQL_REDO":"',
    "statement": "insert into t(n) values ('",
}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("way", ["file", "gzip", "pipe"])
def test_a_line_with_no_end_is_refused(start, way):
    text = (STARTS[start] + LONG).encode()
    name = "-" if way == "pipe" else write("dump", gzip.compress(text) if way == "gzip" else text)
    errors = redoflow("parse", name, "--max-statement-size", "1M", stdin=text, exit=1).errors
    assert "longer than the limit of 1M" in errors
    assert "--max-statement-size" in errors


def test_an_endless_compressed_line_is_refused_by_default():
    endless = f"(echo SQL_REDO; yes | tr -d '\\n') | zstd -1 | '{PROGRAM}' parse"
    done = subprocess.run(endless, shell=True, capture_output=True, timeout=100)
    assert done.returncode == 1
    assert b"longer than the limit of 128M" in done.stderr


def test_endless_pieces_are_refused_until_the_limit_is_raised():
    sql = insert(LONG)["SQL_REDO"]
    pieces = [row(1, sql[at : at + 4000], CSF=int(at + 4000 < len(sql))) for at in range(0, len(sql), 4000)]
    dump = json_lines(*pieces, commit())
    assert "--max-statement-size" in redoflow("replay", "--max-statement-size", "2M", stdin=dump, exit=1).errors
    assert redoflow("replay", "--max-statement-size", "3M", stdin=dump).afters == [{"N": LONG}]
