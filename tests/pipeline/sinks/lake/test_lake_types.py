"""Each value has its column's natural type, and its exact text where that type falls short."""

import math
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow.parquet
import pytest
from lakes import FILE_FORMATS, TypedFiles
from replicas import Sql, ddl, insert, later, transactions, update
from typed_rows import date, run_on_values, stamp, zoned

# The type, the value in SQL, the column's value, and the companion's.
VALUES = [
    ("NUMBER(9)", "'-999999999'", -999_999_999, None),
    ("NUMBER(18)", "'999999999999999999'", 999_999_999_999_999_999, None),
    ("NUMBER(38)", f"'-{'9' * 38}'", Decimal("-" + "9" * 38), None),
    ("NUMBER(5,2)", "'-1.28'", Decimal("-1.28"), None),
    ("NUMBER(3,-2)", "'12300'", 12300, None),
    ("NUMBER(2,5)", "'.00012'", Decimal("0.00012"), None),
    ("NUMBER(38,-5)", "'1E+40'", None, "1E+40"),
    ("NUMBER", "'0'", Decimal(0), None),
    ("NUMBER", "'0.12345678905'", Decimal("0.1234567891"), "0.12345678905"),
    ("NUMBER", "'1E+100'", None, "1E+100"),
    ("BINARY_FLOAT", "'0.5'", 0.5, None),
    ("BINARY_DOUBLE", "'-Inf'", -math.inf, None),
    ("VARCHAR2(20)", "'a,\"b\"\nø\0'", 'a,"b"\nø\0', None),
    ("CLOB", "EMPTY_CLOB()", "", None),
    ("RAW(4)", "HEXTORAW('00ff')", b"\0\xff", None),
    ("BOOLEAN", "TRUE", True, None),
    ("DATE", date("1900-01-01 00:00:01"), datetime(1900, 1, 1, 0, 0, 1), None),
    ("TIMESTAMP(6)", stamp("1969-12-31 23:59:59.5"), datetime(1969, 12, 31, 23, 59, 59, 500_000), None),
    ("TIMESTAMP(9)", stamp("2031-12-31 23:59:59.9999995"), datetime(2032, 1, 1), "2031-12-31T23:59:59.999999500"),
    (
        "TIMESTAMP(6) WITH TIME ZONE",
        zoned("2031-07-09 18:05:42.25 +05:30"),
        datetime(2031, 7, 9, 12, 35, 42, 250_000, UTC),
        "2031-07-09T18:05:42.250000000+05:30",
    ),
    ("INTERVAL YEAR(2) TO MONTH", "TO_YMINTERVAL('-04-07')", -55, None),
    ("INTERVAL DAY(2) TO SECOND(9)", "TO_DSINTERVAL('-01 00:00:01.000000001')", Decimal("-86401.000000001"), None),
    ("VARCHAR2(1)", "NULL", None, None),
]
FAR_TIMES = [
    ("DATE", date("9999-12-31 23:59:59"), datetime(9999, 12, 31, 23, 59, 59), None),
    ("DATE", date("1500-02-29 12:00:00"), datetime(1500, 2, 28, 23, 59, 59), "1500-02-29T12:00:00"),
]


def cells_of(row, values):
    return [(row[f"C{i}"], row.get(f"C{i}__exact")) for i in range(len(values))]


def test_the_tables_have_each_value(lake):
    values = VALUES + FAR_TIMES
    run_on_values(values, *lake.options)
    for name in ("T", "T__journal"):
        (row,) = lake.read(name).to_pylist()
        assert cells_of(row, values) == [each[2:] for each in values]
    assert lake.rows()[0]["_unknown"] == '["C6","C9"]'
    kinds = [str(lake.read("T").schema.field(f"C{i}").type) for i in (0, 1, 3, 7, 10, 16)]
    assert kinds == ["int32", "int64", "decimal128(5, 2)", "decimal128(38, 10)", "float", "timestamp[us]"]


def test_each_value_comes_back_from_the_files_and_as_text(lake):
    """With no index, the row is read from its file. A column of any type then holds it as records spell it."""
    values = VALUES + FAR_TIMES
    (spelled,) = run_on_values(values, "--decimals", "string").afters
    run_on_values(values, *lake.options)
    statement = ddl(f"alter table s.t modify ({', '.join(f'C{i} VARCHAR2(99)' for i in range(len(values)))})")
    lake.replay(*later(statement), options=["--index-dir", "new", "--dictionary", "t.sql"])
    spelled |= {"C10": "0.5", "C15": "true"}
    for name in ("T", "T__journal"):
        (row,) = lake.read(name).to_pylist()
        assert {column: row[column] for column in spelled} == spelled


def from_csv(text, wanted):
    if text is None or isinstance(wanted, str):
        return text
    readers = {bytes: bytes.fromhex, bool: {"true": True, "false": False}.get, datetime: datetime.fromisoformat}
    return readers.get(type(wanted), type(wanted))(text)


@pytest.mark.parametrize("kind", FILE_FORMATS)
def test_the_files_have_each_value(kind):
    files = TypedFiles(kind)
    values = VALUES + (FAR_TIMES if kind != "orc" else [])  # Arrow reads ORC's times in nanoseconds.
    if kind == "orc":
        values[17] = (*values[17][:2], datetime(1970, 1, 1), "1969-12-31T23:59:59.500000000")
    run_on_values(values, *files.options)
    (row,) = files.changes()
    found = cells_of(row, values)
    if kind == "csv":
        found = [(from_csv(value, each[2]), exact) for (value, exact), each in zip(found, values, strict=True)]
    assert found == [each[2:] for each in values]
    assert (row["_op"], row["_logged"]) == ("insert", "s" * len(values))


def test_parquet_has_statistics():
    files = TypedFiles("parquet")
    files.replay(*transactions(ddl("create table s.t (n number(9))"), [insert({"N": n}) for n in (5, None, -2)]))
    group = pyarrow.parquet.read_metadata(files.files()[0]).row_group(0)
    found = group.column(group.num_columns - 1).statistics
    assert (found.min, found.max, found.null_count) == (-2, 5, 1)


def test_filters_find_their_rows_by_the_tables_statistics(lake):
    create = ddl("create table s.t (id number(9) primary key, kg number(30,2), day date, word varchar2(99))")
    for scn in range(1, 4):
        row = {
            "ID": scn,
            "KG": f"-{scn}{'0' * 20}.28",
            "DAY": Sql(date(f"203{scn}-01-01 00:00:00")),
            "WORD": "øa"[scn % 2],
        }
        lake.replay(*later(*[create][: scn == 1], insert(row), scn=100 * scn))
    for condition in ["ID = 2", f"KG = -2{'0' * 20}.28", "DAY = '2032-01-01T00:00:00'", "WORD = 'ø'"]:
        if lake.kind == "iceberg":
            assert len(lake.table().scan(row_filter=condition).plan_files()) == 1
            assert lake.read("T", row_filter=condition)["ID"].to_pylist() == [2]
        else:
            name, value = condition.split(" = ")
            typed = f"cast('{value}' as decimal(30,2))" if name == "KG" else value
            assert lake.read("T", where=f'"{name}" = {typed}')["ID"].to_pylist() == [2]


def test_a_filter_finds_nan(lake):
    lake.replay(
        *transactions(ddl("create table s.t (g binary_double)"), [insert({"G": each}) for each in ("1", "Nan")])
    )
    found = lake.read("T", **{"row_filter" if lake.kind == "iceberg" else "where": '"G" != 1'})
    assert [math.isnan(each) for each in found["G"].to_pylist()] == [True]


def test_keys_are_matched_by_their_exact_values(lake):
    keys = ["1.00000000000001", "1.00000000000002", "1E+100", "1.50"]
    rows = [insert({"ID": key, "V": "old"}) for key in keys]
    changes = [update({"ID": key}, {"V": "new"}) for key in ["1.000000000000020", "1" + "0" * 100, "1.5"]]
    lake.replay(*transactions(ddl("create table s.t (id number primary key, v varchar2(9))"), rows))
    assert lake.replay(*later(changes), options=["--index-dir", "new"]).errors == ""
    found = {Decimal(each.get("ID__exact", each["ID"])): each["V"] for each in lake.rows()}
    assert found == dict(zip(map(Decimal, keys), ["old", "new", "new", "new"], strict=True))


def test_given_types(lake):
    given = {"A": "integer", "B": "decimal(5,1)", "C": "double", "D": "text"}
    options = [word for name, kind in given.items() for word in ("--column-type", f"S.T.{name}={kind}")]
    create = ddl("create table s.t (a number, b number, c number, d number)")
    lake.replay(*transactions(create, insert(dict.fromkeys(given, "1.25"))), options=options)
    assert lake.rows() == [
        {"A": 1, "A__exact": "1.25", "B": Decimal("1.3"), "B__exact": "1.25", "C": 1.25, "D": "1.25"}
    ]
