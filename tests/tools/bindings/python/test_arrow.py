"""Batches and streams, as pyarrow, Parquet and DuckDB read them."""

import subprocess
import sys
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import redoflow
import support
from support import ORDERS, write

UTC_NANOSECONDS = pa.timestamp("ns", "UTC")
ZONED = pa.struct({"timestamp": UTC_NANOSECONDS, "offset_minutes": pa.int16()})


def insert(**values):
    names = ",".join(f'"{name}"' for name in values)
    return f'insert into "S"."T"({names}) values ({",".join(values.values())});'


def stream_of(columns, *statements, **options):
    return redoflow.parse(statements, dictionary=write("t.sql", f"create table S.T ({columns});"), **options)


def through_parquet(stream):
    table = pa.table(stream)
    table.validate(full=True)
    pq.write_table(table, "t.parquet")
    assert pq.read_table("t.parquet").equals(table)
    return table


def date(text):
    return f"TO_DATE('{text} 00:00:00', 'SYYYY-MM-DD HH24:MI:SS')"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("declared", "spelling", "kind", "value"),
    [
        ("number(9,2)", "'-.5'", pa.decimal128(9, 2), Decimal("-0.50")),
        ("number(9,2)", "'1.500'", pa.decimal128(9, 2), Decimal("1.50")),
        ("number(9,2)", "'9.99E+6'", pa.decimal128(9, 2), Decimal("9990000")),
        ("number(2,2)", "'0'", pa.decimal128(2, 2), Decimal(0)),
        ("integer", f"'-{'9' * 38}'", pa.decimal128(38, 0), Decimal(1 - 10**38)),
        ("number(3,-2)", "'99900'", pa.decimal128(5, 0), Decimal(99900)),
        ("number(2,5)", "'.00099'", pa.decimal128(5, 5), Decimal("0.00099")),
        ("number(38,-1)", "'10'", pa.string(), "10"),
        ("number", "'1.5E+100'", pa.string(), "1.5E+100"),
        ("float", "'.1'", pa.string(), "0.1"),
        ("binary_float", "'1.00000005960464478'", pa.float32(), 1 + 2**-23),  # Through a double it would be 1.
        ("binary_double", "'-Inf'", pa.float64(), float("-inf")),
        ("blob", "EMPTY_BLOB()", pa.binary(), b""),
        ("clob", "EMPTY_CLOB()", pa.string(), ""),
        ("boolean", "'0'", pa.bool_(), False),
        ("date", date("9999-12-31"), pa.timestamp("us"), 253402214400 * 10**6),
        ("date", date("-0001-12-31"), pa.timestamp("us"), -62135683200 * 10**6),
        ("timestamp(9)", "TO_TIMESTAMP('1969-12-31 23:59:59.999999999')", pa.timestamp("ns"), -1),
        ("timestamp with local time zone", "TO_TIMESTAMP_TZ('1970-01-01 00:00:01.5')", UTC_NANOSECONDS, 15 * 10**8),
        (
            "timestamp with time zone",
            "TO_TIMESTAMP_TZ('1970-01-01 05:30:00.000000007 +05:30')",
            ZONED,
            {"timestamp": 7, "offset_minutes": 330},
        ),
        ("interval year to month", "TO_YMINTERVAL('-04-07')", pa.int32(), -55),
        ("interval day to second", "TO_DSINTERVAL('-00 00:00:01.000000002')", pa.duration("ns"), -1000000002),
    ],
)
def test_a_type_holds_its_value_and_null(declared, spelling, kind, value):
    table = through_parquet(stream_of(f"N {declared}", insert(N="NULL"), insert(N=spelling), insert(N="NULL")))
    assert table.flatten()["after.N"] == pa.chunked_array([[None, value, None]], kind)


@pytest.mark.parametrize(
    ("declared", "spelling", "text"),
    [
        ("number(3,1)", "'100'", "100"),
        ("number(3,1)", "'.25'", "0.25"),
        ("integer", "'1E+38'", "1E+38"),
        ("integer", "'-~'", "-Infinity"),
        ("date", date("1500-02-29"), "1500-02-29T00:00:00"),
        ("timestamp", "TO_TIMESTAMP('9999-12-31 00:00:00')", "9999-12-31T00:00:00.000000000"),
        ("timestamp", "TO_TIMESTAMP('2262-04-11 23:47:16.854775807')", "2262-04-11T23:47:16.854775807"),
        (
            "timestamp with time zone",
            "TO_TIMESTAMP_TZ('1600-01-01 00:00:00 +01:00')",
            "1600-01-01T00:00:00.000000000+01:00",
        ),
        ("interval day to second", "TO_DSINTERVAL('+999999999 00:00:00')", "P999999999DT0H0M0.000000000S"),
        ("interval year to month", "TO_YMINTERVAL('+999999999-00')", "P999999999Y0M"),
        ("raw(9)", "Unsupported Type", "Unsupported Type"),
    ],
)
def test_what_does_not_fit_keeps_its_text_with_one_warning(declared, spelling, text):
    with pytest.warns(redoflow.DataWarning, match="S.T, column N: a value does not fit") as said:
        table = through_parquet(stream_of(f"N {declared}", *[insert(N=spelling)] * 2, unsupported="text"))
    assert len(said) == 1
    row = table.to_pylist()[1]
    assert (row["after"], row["after_known"], row["after_overflow"]) == ({"N": None}, {"N": True}, [("N", text)])


def test_null_absent_and_unavailable_are_told_apart_in_duckdb():
    update = """update "S"."T" set "B" = NULL, "D" = Unsupported Type where "A" = '1' and "B" = '2';"""
    through_parquet(stream_of("A integer, B integer, C integer, D blob", update))
    query = "select after.*, after_known.*, before.B, changed, unavailable from 't.parquet'"
    assert duckdb.sql(query).fetchall() == [(1, None, None, None, True, True, False, False, 2, ["B", "D"], ["D"])]


def test_duckdb_gets_every_digit_and_nanosecond():
    orders, accounts = (
        redoflow.replay(ORDERS / "redo.csv", dictionary=ORDERS / "columns.csv", table=f"SHOP.{name}")
        for name in ("ORDERS", "ACCOUNTS")
    )
    times = duckdb.from_arrow(orders).select("after.PLACED_AT::varchar").fetchall()
    assert times == [("2031-07-09 18:05:42.123456789",), (None,)]
    balance = Decimal("123456789012345678901234567890.12345678")
    assert duckdb.from_arrow(accounts).select("after.BALANCE").fetchall() == [(balance,)]
    with pytest.raises(duckdb.Error, match="only once"):
        duckdb.from_arrow(accounts).fetchall()


def test_a_column_that_is_met_late_is_absent_before():
    rows = through_parquet(redoflow.parse([insert(B="'1'"), insert(A="NULL", B="2")])).to_pylist()
    assert [list(row["after"].items()) for row in rows] == [[("B", "1"), ("A", None)], [("B", "2"), ("A", None)]]
    assert [row["after_known"]["A"] for row in rows] == [False, True]


def test_no_changes_and_no_columns_can_be_written():
    assert through_parquet(redoflow.parse("")).num_rows == 0
    only_row_id = f"""delete from "S"."T" where ROWID = '{support.ROW_1}';"""
    assert through_parquet(redoflow.parse(only_row_id))["row_id"].to_pylist() == [support.ROW_1]


@pytest.mark.filterwarnings("error")
def test_a_first_statement_that_names_no_column_loses_no_value():
    only_row_id = f"""delete from "S"."T" where ROWID = '{support.ROW_1}';"""
    table = through_parquet(stream_of("A number(9), B number(9), V clob", only_row_id, insert(A="1", B="2")))
    assert table["after"].to_pylist() == [None, {"A": 1, "B": 2, "V": None}]


def test_ddl_stands_between_the_batches_of_two_definitions():
    old, ddl, new = stream_of(
        "N number(3)", insert(N="1"), "alter table S.T modify N number(9);", insert(N="2")
    ).batches()
    assert [pa.schema(each).field("after").type["N"].type.precision for each in (old, new)] == [3, 9]
    assert new.table == ddl.definition != old.table


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("alter table S.T add M date;", "columns of S.T change"),
        ("truncate table S.T;", r"DDL \(truncate\)"),
        ("alter table S.T drop partition P1;", r"DDL \(alter\)"),
        ("""create table S.U (N date); insert into "S"."U"("N") values (NULL);""", "one table"),
        (insert(N="'one'"), "column N"),
    ],
)
@pytest.mark.filterwarnings("ignore::redoflow.DataWarning")
def test_a_stream_fails_rather_than_hide_something(statement, words):
    statements = "alter table S.T move;", insert(N="1"), statement, insert(N="2")
    with pytest.raises((OSError, redoflow.DataError), match=f"{words}.*Cure"):
        pa.table(stream_of("N integer", *statements))
    with pytest.raises((duckdb.Error, redoflow.DataError), match=f"{words}.*Cure"):
        duckdb.from_arrow(stream_of("N integer", *statements)).fetchall()


def test_a_stream_that_failed_at_once_fails_again():
    stream = stream_of("N integer", "truncate table S.T;", insert(N="1"))
    for _ in range(2):
        with pytest.raises(redoflow.DataError, match="truncate"):
            pa.table(stream)


def test_a_column_outlives_its_batch_and_its_run():
    column = pa.record_batch(next(stream_of("N clob", insert(N="'kept'")).batches()))["after"].field("N")
    pa.table(stream_of("N clob", insert(N="'over'")))
    assert column.to_pylist() == ["kept"]


def test_a_long_stream_in_duckdb_equals_the_objects(generated):
    dump, dictionary = generated
    (key,) = next(redoflow.replay(dump, dictionary=dictionary).batches(rows=1)).table.key
    changes = duckdb.from_arrow(redoflow.replay(dump, dictionary=dictionary))
    got = changes.aggregate(f'count(*), sum(scn), sum(after."{key}")').fetchall()
    count = scns = ids = 0
    for change in redoflow.replay(dump, dictionary=dictionary, columns=f"%.%={key}").changes():
        count, scns, ids = count + 1, scns + change.scn, ids + change.after.get(key, 0)
    assert got == [(count, scns, ids)]
    assert count > 65536


def test_memory_does_not_follow_the_input(generated):
    def peak(copies):
        program = f"""import redoflow
for batch in redoflow.parse(files=[{str(generated[0])!r}] * {copies}, dictionary={str(generated[1])!r}).batches():
    batch.__arrow_c_array__()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
        return int(subprocess.check_output([sys.executable, "-c", program]))

    assert peak(8) < 1.5 * peak(2)
