"""A timestamp without a mask is not read with the day first when the session shows another order."""

import pytest
from support import commit, redoflow, replay, row, start

DOTTED = "TO_TIMESTAMP('25.06.18 18:05:42')"
YEAR_FIRST = "TO_DATE('25.06.18','RR.MM.DD')"


def inserting(value, other="NULL"):
    return f'insert into "S"."T"("D","V") values ({other},{value});'


def read(sql, *options):
    return redoflow("parse", "-e", sql, *options).afters[0]["V"][:10]


@pytest.mark.parametrize(
    ("sql", "options"),
    [
        (inserting(DOTTED, YEAR_FIRST), []),
        (inserting(YEAR_FIRST, DOTTED), []),
        (inserting(DOTTED, YEAR_FIRST), ["--exclude-columns", "S.T=D"]),
        (f'update "S"."T" set "V" = {DOTTED} where "D" = {YEAR_FIRST};', []),
        (inserting(DOTTED, "TO_DATE('2025-06-18 00:00:00','YYYY-MM-DD HH24:MI:SS')"), []),
        (inserting("TO_TIMESTAMP('06.07.2025 18:05:42')", "TO_DATE('06.07.25','MM.DD.RR')"), []),
        (inserting("TO_TIMESTAMP('25-JUN-18 18:05:42')", "TO_DATE('25-JUN-18','RR-MON-DD')"), []),
        (inserting(DOTTED), ["--date-format", "RR.MM.DD"]),
        (inserting(DOTTED), ["--timestamp-tz-format", "RR.MM.DD HH24:MI:SS TZR"]),
        *((inserting(DOTTED), ["--date-language", name]) for name in ["hungarian", "LITHUANIAN", "KOREAN"]),
    ],
)
def test_another_order_stops_the_run(sql, options):
    assert "--timestamp-format" in redoflow("parse", "-e", sql, *options, exit=1).errors


def test_the_cure():
    assert read(inserting(DOTTED, YEAR_FIRST), "--timestamp-format", "RR.MM.DD HH24:MI:SS") == "2025-06-18"


@pytest.mark.parametrize(
    ("text", "other", "date"),
    [
        ("25.06.18", "NULL", "2018-06-25"),
        ("25.06.18", "TO_DATE('25.06.18','DD.MM.RR')", "2018-06-25"),
        ("25.06.25", YEAR_FIRST, "2025-06-25"),
        ("25.06.31", YEAR_FIRST, "2031-06-25"),
        ("25.06.2018", YEAR_FIRST, "2018-06-25"),
        ("2025.06.18", YEAR_FIRST, "2025-06-18"),
        ("25-JUN-18", "TO_DATE('2018-06-25','YYYY-MM-DD')", "2018-06-25"),
    ],
)
def test_a_date_that_has_one_reading(text, other, date):
    assert read(inserting(f"TO_TIMESTAMP('{text} 18:05:42')", other), "--date-language", "GERMAN") == date


def test_an_earlier_statement_does_not_count():
    first = inserting("TO_TIMESTAMP('25.06.25 18:05:42')", YEAR_FIRST)
    outcome = replay(start(), row(1, first), row(1, inserting(DOTTED)), commit(), options=["--threads", 1])
    assert outcome.afters[1]["V"][:10] == "2018-06-25"
