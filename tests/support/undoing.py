"""Runs `redoflow undo` on a few rows, and lists a value of each type with its literal in the script."""

from replicas import Sql
from support import XID_A, commit, json_lines, redoflow, start, write

TABLES = """
create table s.t (k number primary key, v varchar2(32767));
create table s.u (k number primary key, v varchar2(40));
create table s.heap (k number, v varchar2(40));
create table s.doc (k number primary key, body clob, twice as (2 * k));
"""


def undo(*rows, options=(), tables=TABLES, exit=0, whole=True):
    rows = [start(), *rows, commit()] if whole else rows
    arguments = ["undo", "--xid", XID_A, "--dictionary", write("tables.sql", tables), *options]
    return redoflow(*arguments, stdin=json_lines(*rows), exit=exit)


LITERALS = [
    ("number", "'-,075'", "-0.075"),
    ("number", "'1.5E+100'", "1.5E+100"),
    ("binary_float", "'6.25E+000'", "6.25f"),
    ("binary_double", "'-Inf'", "-BINARY_DOUBLE_INFINITY"),
    ("binary_float", "'Nan'", "BINARY_FLOAT_NAN"),
    ("nvarchar2(9)", r"UNISTR('a\005C\00F8')", r"UNISTR('a\005C\00F8')"),
    ("varchar2(9)", "'ø'", r"TO_CHAR(UNISTR('\00F8'))"),
    ("raw(9)", "HEXTORAW('0A1B')", "HEXTORAW('0a1b')"),
    ("boolean", "'1'", "TRUE"),
    (
        "date",
        "TO_DATE('0753-04-21 01:02:03 BC', 'YYYY-MM-DD HH24:MI:SS AD')",
        "CAST(TIMESTAMP '-0753-04-21 01:02:03' AS DATE)",
    ),
    (
        "timestamp with time zone",
        "TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25 -00:30')",
        "TIMESTAMP '2031-07-09 18:05:42.250000000 -00:30'",
    ),
    (
        "timestamp with time zone",
        "TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25 Europe/Vienna')",
        "TIMESTAMP '2031-07-09 18:05:42.250000000 Europe/Vienna'",
    ),
    (
        "timestamp with time zone",
        "TO_TIMESTAMP_TZ('02-NOV-2031 01.30.00.0 AM US/Pacific PST')",
        "TIMESTAMP '2031-11-02 01:30:00.000000000 US/Pacific PST'",
    ),
    ("interval year to month", "TO_YMINTERVAL('-00-07')", "INTERVAL '-0-7' YEAR(9) TO MONTH"),
    (
        "interval day to second",
        "TO_DSINTERVAL('-012 06:30:15.50')",
        "INTERVAL '-12 06:30:15.500000000' DAY(9) TO SECOND(9)",
    ),
]


def with_type(kind):
    return f"create table s.t (k number primary key, v {kind});"


LOCAL_TIME = Sql("TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25')")
