"""The stated limits of the parser: input at one passes, and input past it is refused with the option's name."""

import pytest
from support import ROW_1, commit, redoflow, replay, row, start

FAR = 9 * 10**18


def parse(sql, *options, exit=0):
    return redoflow("parse", *options, stdin=sql, exit=exit)


def check_refusal(outcome, option, most):
    assert outcome.changes == []
    assert f"expected at most {most} " in outcome.errors
    assert f"raise {option}" in outcome.errors


def inserted(count):
    names = ",".join(f'"C{i}"' for i in range(count))
    return f"""insert into "S"."T"({names}) values ({",".join(["'v'"] * count)});\n"""


def updated(count):
    return 'update "S"."T" set ' + ", ".join(f"\"C{i}\" = 'v'" for i in range(count)) + ";\n"


def deleted(count):
    return 'delete from "S"."T" where ' + " and ".join(f"\"C{i}\" = 'v'" for i in range(count)) + ";\n"


@pytest.mark.parametrize("statement", [inserted, updated, deleted])
@pytest.mark.parametrize("most", [3, None, 16384])
def test_columns(statement, most):
    options, most = (["--max-columns", most], most) if most else ([], 8192)
    # Twice, since a known table is read by other rules.
    outcome = parse(2 * statement(most) + statement(most + 1), *options, exit=1)
    assert [len(each.get("after") or each["before"]) for each in outcome.changes] == [most, most]
    assert f"expected at most {most} columns" in outcome.errors
    assert "raise --max-columns" in outcome.errors


def nested(depth):
    return f"""update "S"."T" set "G" = {"F(" * depth}1{")" * depth};"""


@pytest.mark.parametrize("most", [2, None, 256])
@pytest.mark.parametrize("repair", [[], ["--repair-quotes"]])
def test_nesting(most, repair):
    options, most = (["--max-nesting", most], most) if most else ([], 64)
    assert len(parse(nested(most), *options, *repair).changes) == 1
    for depth in (most + 1, 1_000_000):
        check_refusal(parse(nested(depth), *options, *repair, exit=1), "--max-nesting", most)


def test_statement_size():
    def sized(size):
        return """update "S"."T" set "V" = '""".ljust(size - 2, "x") + "';"

    assert len(redoflow("parse", "--max-statement-size", "1K", "-e", sized(1024)).changes) == 1
    outcome = redoflow("parse", "--max-statement-size", "1K", "-e", sized(1025), exit=1)
    assert outcome.changes == []
    assert "--max-statement-size" in outcome.errors


@pytest.mark.parametrize(
    "option",
    ["--max-columns=16385", "--max-columns=0", "--max-nesting=257", "--max-lob-size=2G", "--max-lob-gap=2G"],
)
def test_an_unsafe_limit_is_bad_usage(option):
    assert option.split("=")[0] in parse("", option, exit=2).errors


def lob(*calls, columns="C", options=(), exit=0):
    """Inserts a row with empty CLOBs, and makes the same calls on each."""
    names, values = "".join(f',"{name}"' for name in columns), ",EMPTY_CLOB()" * len(columns)
    rows = [row(1, f"""insert into "S"."T"("N"{names}) values ('1'{values});""", ROW_ID=ROW_1)]
    for name in columns:
        select = f"""select "{name}" into loc_c from "S"."T" where "N" = '1' for update;"""
        rows.append(row(10, f"DECLARE loc_c CLOB; BEGIN {select}{''.join(calls)}", ROW_ID=ROW_1))
    return replay(start(), *rows, commit(), options=options, exit=exit)


def put(text, offset=1):
    return f" buf_c := '{text}'; dbms_lob.write(loc_c, {len(text)}, {offset}, buf_c);"


def trim(length):
    return f" dbms_lob.trim(loc_c, {length});"


def test_lob_size_counts_bytes():
    options = ["--max-lob-size", "1K"]
    assert lob(put("é" * 500), put("é" * 12, 501), options=options).afters[0]["C"] == "é" * 512
    check_refusal(lob(put("é" * 500), put("é" * 13, 501), options=options, exit=1), "--max-lob-size", 1024)


def test_xml_size():
    def document(*pieces, exit=0):
        select = """XML DOC BEGIN: select "X" from "S"."T" where "N" = '1'"""
        writes = [row(70, f"XML_REDO := '{piece}'\n amount: {len(piece)}") for piece in pieces]
        rows = [start(), row(68, select), *writes, row(71, None), commit()]
        return replay(*rows, options=["--max-lob-size", "1K"], exit=exit)

    assert document("x" * 1000, "y" * 24).afters[0]["X"] == "x" * 1000 + "y" * 24
    check_refusal(document("x" * 1000, "y" * 25, exit=1), "--max-lob-size", 1024)


def test_a_far_offset_is_refused():
    check_refusal(lob(put("x", FAR), exit=1), "--max-lob-size", 2**30)
    check_refusal(lob(put("x", 2**30), exit=1), "--max-lob-gap", 2**16)


def test_gaps_add_up():
    calls = [put("a", 4), put("b", 7)]
    assert lob(*calls, options=["--max-lob-gap", 5]).afters[0]["C"] == "   a  b"
    check_refusal(lob(*calls, options=["--max-lob-gap", 4], exit=1), "--max-lob-gap", 4)
    check_refusal(lob(*calls, columns="CD", options=["--max-lob-gap", 9], exit=1), "--max-lob-gap", 9)


def test_a_gap_that_is_filled_later_is_none():
    assert lob(put("cd", 3), put("ab"), options=["--max-lob-gap", 0]).afters[0]["C"] == "abcd"


def test_offsets_cost_nothing_until_the_value_is_whole():
    far_and_back = put("x", 10**9) + f" dbms_lob.erase(loc_c, {10**9}, 2);" + trim(1)
    assert lob(put("a"), far_and_back * 20_000).afters[0]["C"] == "a"


# At these sizes, quadratic time would be far past the patience of `redoflow()`.
HEAD = """update "S"."T" set "A" = """
SLOW_TO_REPAIR = {
    "values with no doubled quote": HEAD + "'a'" + " and \"A\" = 'a'" * 400_000,
    "blanks before many values": " " * 2_000_000 + HEAD + "'a'" + ", \"A\" = 'a'" * 200_000,
    "comments that never end": HEAD + "'a" + "', /*" * 400_000,
    "calls that never end": """insert into "S"."T"("A") values ('a'b""" + ",F(1" * 40 + ",'a" * 800_000,
}


@pytest.mark.parametrize("name", SLOW_TO_REPAIR)
def test_quote_repair_gives_up_in_time(name):
    sql = SLOW_TO_REPAIR[name].replace("'a'", "'a'b'", 1) + " or"
    outcome = replay(start(), row(3, sql), commit(), options=["--repair-quotes"], exit=1)
    assert "--repair-quotes found no single reading" in outcome.errors


@pytest.mark.parametrize("line", ["SQL> /*\n", "SQL> q'[a'\n"])
def test_prompts_that_open_a_comment_or_quote(line):
    assert "never closed" in parse(inserted(1) + line * 500_000, exit=1).errors


@pytest.mark.parametrize("column", ["c date" + " null" * 70_000, "c" * 2000 + " date"], ids=["clauses", "name"])
def test_ddl_far_past_what_oracle_allows_is_not_followed(column):
    outcome = replay(start(), row(5, f"create table s.t ({column})"), commit())
    assert "a clause cannot be read" in outcome.errors


def test_a_run_that_names_more_columns_than_indexes_can_hold():
    def locate(number):
        terms = " and ".join(f'"C{number}_{i}" = 1' for i in range(8000))
        return row(9, f'select "C" into loc_c from "S"."T" where {terms} for update;', ROW_ID=ROW_1)

    outcome = replay(start(), *map(locate, range(10)), commit(), exit=1)
    assert outcome.changes == []
    assert "fewer columns in one table" in outcome.errors
