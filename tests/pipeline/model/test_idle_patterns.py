"""A name in a selection that matches nothing gets a warning, and one that matches gets none."""

import pytest
from support import XID_B, commit, insert, json_lines, redoflow, replay, row, start, write

TABLES = "create table s.t (n number, ssn number); create table s.quiet (pin number);"


def warnings(*rows, options):
    return [
        line
        for line in replay(start(), *rows, commit(), options=options).errors.splitlines()
        if "spelling." in line and "--" in line
    ]


@pytest.mark.parametrize("option", ["--columns", "--exclude-columns"])
@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("S.T=SSN", None),
        ("s.%=ssn|pin", None),
        ("S.T=(N|X)", None),
        ("S.T=[|N]", None),
        (r"S.T=N\|?", None),
        ("S.QUIET=PIN", None),
        ("S.UNDESCRIBED=N", None),
        ("S.TYPO=N", "matches no table"),
        ("S.T=SNN", "has 'SNN', which matches no column"),
        ("S.T=N|SNN|PIN", "has 'SNN|PIN', which matches no column"),
        ("S.UNDESCRIBED=SSN", "has 'SSN', which matches no column"),
    ],
)
def test_a_column_rule(option, rule, said):
    options = ["--dictionary", write("tables.sql", TABLES), option, rule]
    found = warnings(insert(1), insert(2, table="UNDESCRIBED"), options=options)
    assert [f"{option} {rule} {said}" in line for line in found] == ([True] if said else [])


def test_a_column_that_was_dropped_is_no_typo():
    options = ["--dictionary", write("tables.sql", TABLES), "--exclude-columns", "S.T=SSN"]
    assert warnings(row(5, "alter table s.t drop column ssn;"), options=options) == []


def test_raw_rows_tell_nothing_about_columns():
    assert warnings(insert(1), options=["--format", "raw", "--columns", "S.T=N"]) == []


@pytest.mark.parametrize("form", ["json", "sdc", "raw"])
def test_a_pdb(form):
    tables = write("tables.csv", "PDB,OWNER,TABLE_NAME,COLUMN_NAME,DATA_TYPE\nQUIET,S,Q,N,NUMBER\n")
    options = ["--dictionary", tables, "--format", form, "--pdb", "one", "--pdb", "ONE", "--pdb", "QUIET"]
    found = warnings(insert(1, SRC_CON_NAME="ONE"), insert(2, SRC_CON_NAME="TWO"), options=options)
    assert ["--pdb QUIET matches" in line for line in found] == [True]


def test_one_row_among_many_counts_with_any_number_of_threads():
    many = [insert(number, SRC_CON_NAME="ONE") for number in range(20_000)]
    rare = row(1, """insert into "S"."T"("N","SSN") values ('0','1');""", XID_B, SRC_CON_NAME="RARE")
    dump = write("redo.jsonl", json_lines(start(), *many, start(XID_B), rare, commit(XID_B), *many, commit()))
    options = ["--exclude-columns", "S.T=SSN|TYPO", "--pdb", "ONE", "--pdb", "RARE", "--pdb", "TYPO"]
    (errors,) = {redoflow("replay", dump, *options, "--threads", count).errors for count in (1, 2, 5)}
    assert ("has 'TYPO'" in errors, "--pdb TYPO" in errors, errors.count("matches")) == (True, True, 2)
