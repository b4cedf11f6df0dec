"""Odd input that once went wrong, of the kinds that the fuzzers look for."""

import subprocess
import time
import zlib

import pytest
from support import PROGRAM, commit, read_lines, redoflow, replay, row, start, write


def test_one_row_with_locators_for_two_table_rows():
    sql = "".join(f"""select "C" into loc_c from "S"."T" where "N" = '{n}' for update;""" for n in (1, 2))
    outcome = replay(start(), row(9, sql), commit(), exit=1)
    assert outcome.changes == []
    assert "expected LOB calls for one table row" in outcome.errors


def test_a_value_of_many_blank_lines_takes_linear_time():
    value = "\n" * 600_000
    assert redoflow("parse", stdin=f"""update "S"."T" set "V" = '{value}';""").afters == [{"V": value}]


@pytest.mark.parametrize("start_of_title", [b"[", b"{\n"])
def test_a_pause_after_a_bracket_does_not_make_a_file_json(start_of_title):
    with subprocess.Popen([PROGRAM, "parse"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"\n\n\n\n" + start_of_title)
        process.stdin.flush()
        time.sleep(0.5)
        output, _ = process.communicate(b'nightly export\nSQL_REDO\n"update ""T"" set ""N"" = 1"\n', timeout=120)
    assert process.returncode == 0
    assert [record["after"] for record in read_lines(output)] == [{"N": 1}]


@pytest.mark.parametrize("blocks", [1, 5, 40])
def test_the_rows_before_damaged_zstd_data_all_come_out(blocks):
    def block(kind, content):
        return (len(content) << 3 | kind << 1).to_bytes(3, "little") + content

    plain, reserved, rows = 0, 3, 3000
    lines = [b'"update ""T"" set ""N"" = %d"\n' % number for number in range(blocks * rows)]
    sound = b"".join(block(plain, b"".join(lines[at : at + rows])) for at in range(0, len(lines), rows))
    dump = b"\x28\xb5\x2f\xfd\x00\x58" + block(plain, b"SQL_REDO\n") + sound + block(reserved, b"?")
    outcome = redoflow("parse", write("redo.csv.zst", dump), exit=1)
    assert "the zstd data cannot be read" in outcome.errors
    assert outcome.afters == [{"N": number} for number in range(len(lines))]


def test_a_bad_match_in_gzip_data_adds_no_bytes():
    line = b'"update ""T"" set ""N"" = %d"\n'
    start = b"SQL_REDO\n" + b"".join(line % number for number in range(200))
    # The second part matches text of a dictionary, which a reader of gzip does not have.
    first, second = zlib.compressobj(wbits=31), zlib.compressobj(wbits=-15, zdict=line % 7 + bytes(20_000))
    data = first.compress(start[:500]) + first.flush(zlib.Z_FULL_FLUSH)
    data += second.compress(line % 7 + start[500:]) + second.flush()
    outcome = redoflow("parse", write("redo.csv.gz", data), exit=1)
    assert "the gzip data is damaged" in outcome.errors
    assert outcome.afters == [{"N": number} for number in range(start[:500].count(b"\n") - 1)]


def test_a_character_that_is_split_between_two_columns_is_refused():
    dump = b'ROW_ID,USERNAME,SQL_REDO\nA\xc3,\xa9B,"update ""T"" set ""N"" = 1"\n'
    assert "UTF-8" in redoflow("parse", stdin=dump, exit=1).errors
