"""The journal, the merge, types, names and schema changes of a replica."""

import json
import math
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from replicas import Sql, ddl, delete, documented_queries, insert, later, quoted, transactions, update
from support import ORDERS, ROW_1, json_lines, redoflow

CREATE = ddl("create table s.t (id number(9) primary key, a varchar2(9), b number(5))")
ONE = insert({"ID": 1, "A": "x", "B": 5})


def test_the_orders_fixture(replica):
    redoflow("replay", ORDERS / "redo.csv", "--dictionary", ORDERS / "columns.csv", "-o", replica.target)
    (account,) = replica.table("SHOP.ACCOUNTS")
    assert float(account["BALANCE"]) == 1.2345678901234568e29
    assert Decimal(account.get("BALANCE.exact", account["BALANCE"])) == Decimal(
        "123456789012345678901234567890.12345678"
    )
    (change,) = replica.table("SHOP.ACCOUNTS.journal")
    own = {name: value for name, value in change.items() if name.startswith("_")}
    assert own == {
        "_change": 1,
        "_commit_scn": 880406,
        "_xid": "07000400C9080000",
        "_seq": 0,
        "_scn": 880404,
        "_op": "update",
        "_time": "2031-07-09T18:05:42",
        "_user": "SHOP",
        "_row_id": "AAAR3tAAEAAAACfAAA",
        "_logged": "ws",
        "_old": change["_old"],
    }
    assert list(json.loads(change["_old"])) == ["2"]
    assert replica.values(documented_queries()[-1])[0][:5] == ("done", 880413, 3, 1, None)


def test_the_documented_history_of_a_key(replica):
    rows = transactions(
        ddl("create table s.t (crate_no number(9) primary key, kg number(9))"),
        [insert({"CRATE_NO": 70, "KG": 1}), insert({"CRATE_NO": 5, "KG": 1})],
        update({"CRATE_NO": 70}, {"CRATE_NO": 71}),
        update({"CRATE_NO": 71}, {"KG": 2}),
        update({"CRATE_NO": 71}, {"CRATE_NO": 72}),
        delete({"CRATE_NO": 72}),
    )
    replica.replay(*rows)
    found = replica.values(documented_queries("history.md")[0].replace("PORT.CRATE", "S.T"))
    assert [each[4:] for each in found] == [(70, 71, None, "s."), (None, 71, 2, "ws"), (71, 72, None, "s.")]


@pytest.mark.parametrize("options", [[], ["--merge-interval", "1h"]])
def test_an_absent_column_keeps_its_value_and_an_unavailable_one_is_unknown(replica, options):
    first = transactions(CREATE, [ONE, insert({"ID": 2, "A": "y", "B": 6})])
    second = [update({"ID": 1}, {"A": Sql("Unsupported Type"), "B": None}), update({"ID": 2}, {"ID": 3})]
    replica.replay(*first)
    replica.replay(*first, *transactions([], [], second), options=options)
    assert replica.table("S.T") == [{"ID": 1, "A": None, "B": None, "_unknown": '["A"]'}, {"ID": 3, "A": "y", "B": 6}]


def test_changes_of_missing_rows_are_counted(replica):
    changes = [
        update({"ID": 7}, {"A": "kept"}),
        update({"ID": 7}, {"B": 1}),
        update({"ID": 8}, {"A": "gone"}),
        delete({"ID": 8}),
        update({"ID": 9}, {"ID": 10}),
        delete({"ID": 11}),
    ]
    outcome = replica.replay(*transactions(CREATE, changes))
    assert "updates and deletes of rows that the replica lacked: 4." in outcome.errors
    assert replica.state["missing_rows"] == 4
    assert replica.table("S.T") == [
        {"ID": 7, "A": "kept", "B": 1},
        {"ID": 10, "A": None, "B": None, "_unknown": '["A","B"]'},
    ]


def test_a_table_without_a_key_and_rowids_has_a_journal_until_it_is_given_one(replica):
    rows = transactions([ONE, update({"ID": 1}, {"A": "y"})], update({"ID": 1}, {"B": 6}))
    assert "Cure: export ROW_ID too" in replica.replay(*rows[:3], exit=1).errors
    assert "only its journal is up to date" in replica.replay(*rows[:3], options=["--journal-only"]).errors
    replica.replay()
    assert "S.T" not in replica.names()
    replica.replay(*rows[:3], options=["--key", "s.t=id"])
    assert replica.table("S.T") == [{"ID": "1", "A": "y", "B": "5"}]
    replica.replay(*rows)
    assert replica.table("S.T") == [{"ID": "1", "A": "y", "B": "6"}]


def test_keys_come_and_go_with_ddl(replica):
    rows = transactions(
        ddl("create table s.t (id number(9), a varchar2(9), b number(5))"),
        ONE,
        ddl("alter table s.t add primary key (id)"),
        update({"ID": 1}, {"ID": 2}),
        ddl("alter table s.t drop primary key"),
        insert({"ID": 2, "A": "y", "B": 6}),
        ddl("alter table s.t add primary key (a)"),
        update({"A": "x"}, {"A": "z"}),
    )
    replica.replay(*rows, options=["--merge-interval", "1h"])
    assert replica.values('SELECT "ID", "A", "B" FROM "S.T" ORDER BY 2') == [(2, "y", 6), (2, "z", 5)]


@pytest.mark.parametrize(
    "bad", [delete({}), delete({"A": "x"}), update({"A": "x"}, {"ID": 2}), insert({"ID": None, "A": "x"})]
)
def test_a_change_without_its_key_stops_the_run(replica, bad):
    outcome = replica.replay(*transactions(CREATE, ONE, [insert({"ID": 9}), bad]), exit=1)
    assert "SCN 106, XID 0000000300000000, table S.T: the change has no value for ID" in outcome.errors
    assert replica.values('SELECT "ID" FROM "S.T"') == replica.values('SELECT "ID" FROM "S.T.journal"') == [(1,)]


def time(text):
    return Sql(f"TO_TIMESTAMP('{text}')")


def date(text):
    return Sql(f"TO_DATE('{text} 00:00:00', 'SYYYY-MM-DD HH24:MI:SS')")


LONG = "-0.12345678901234567890123456789012345678"
ZONED = Sql("TO_TIMESTAMP_TZ('2031-07-09 18:05:42.25 +05:30')")
SPAN = Sql("TO_DSINTERVAL('-12 06:30:15.5')")
MICROS, NANOS = "2031-07-09 18:05:42.123456", "2031-07-09 18:05:42.123456789"
MIDNIGHT = "T00:00:00"
TIMESTAMP, WITH_ZONE = "timestamp without time zone", "timestamp with time zone"
AS_ZONED = "2031-07-09T18:05:42.250000000+05:30"
LAST_ZONED = "9999-12-31T23:59:59.999999999-05:00"
# Oracle's type, its values, SQLite's values, PostgreSQL's type, and its values where they differ. A pair is the nearest
# value and the exact one.
TYPES = [
    ("number(19)", [2**63 - 1, 2**63], [2**63 - 1, (2.0**63, str(2**63))], "numeric(19,0)", [2**63 - 1, 2**63]),
    ("number(3,-2)", [99900], [99900], "numeric(5,0)", None),
    ("number(2,5)", [".00012"], [0.00012], "numeric(5,5)", [Decimal("0.00012")]),
    (
        "number",
        [LONG, "1.5E+100", "2.0"],
        [(float(LONG), LONG), 1.5e100, 2],
        "numeric",
        [Decimal(LONG), 15 * 10**99, 2],
    ),
    ("number(5,1)", ["1.5", "1.25", "~"], [1.5, 1.25, math.inf], "numeric", [1.5, 1.25, "Infinity"]),
    ("binary_double", ["6.25", "Nan"], [6.25, (None, "NaN")], "double precision", [6.25, "NaN"]),
    ("binary_float", ["6.25", "1E+10"], [6.25, 1e10], "real", None),
    ("clob", [Sql("EMPTY_CLOB()"), "a\\b\r\n"], ["", "a\\b\r\n"], "text", None),
    ("nclob", ["a\0b", "a\ufdd0b"], ["a\0b", "a\ufdd0b"], "text", ["a\ufdd0b", "a\ufdd1\ufdd0b"]),
    ("blob", [Sql("EMPTY_BLOB()"), Sql("HEXTORAW('00ff')")], [b"", b"\0\xff"], "bytea", ["\\x", "\\x00ff"]),
    ("boolean", [Sql("TRUE"), Sql("FALSE")], [1, 0], "boolean", None),
    (
        "date",
        [date("-0753-04-21"), date("1500-02-29")],
        ["-0752-04-21" + MIDNIGHT, "1500-02-29" + MIDNIGHT],
        TIMESTAMP,
        ["0753-04-21T00:00:00 BC", ("1500-02-28T23:59:59", "1500-02-29" + MIDNIGHT)],
    ),
    (
        "timestamp",
        [time(MICROS), time(NANOS), time("2031-12-31 23:59:59.9999995")],
        ["2031-07-09T18:05:42.123456000", NANOS.replace(" ", "T"), "2031-12-31T23:59:59.999999500"],
        TIMESTAMP,
        [
            "2031-07-09T18:05:42.123456",
            ("2031-07-09T18:05:42.123457", NANOS.replace(" ", "T")),
            ("2032-01-01" + MIDNIGHT, "2031-12-31T23:59:59.999999500"),
        ],
    ),
    *(
        (
            f"timestamp with {local}time zone",
            [ZONED, Sql("TO_TIMESTAMP_TZ('9999-12-31 23:59:59.999999999 -05:00')")],
            [("2031-07-09T12:35:42.250000000+00:00", AS_ZONED), (LAST_ZONED.replace("-05", "+00"), LAST_ZONED)],
            WITH_ZONE,
            [("2031-07-09T12:35:42.25+00:00", AS_ZONED), ("10000-01-01T04:59:59.999999+00:00", LAST_ZONED)],
        )
        for local in ("", "local ")
    ),
    (
        "interval day to second(9)",
        [SPAN, Sql("TO_DSINTERVAL('-00 00:00:00.0000015')")],
        ["-P12DT6H30M15.500000000S", "-P0DT0H0M0.000001500S"],
        "interval",
        ["-12 days -06:30:15.5", ("-00:00:00.000002", "-P0DT0H0M0.000001500S")],
    ),
    (
        "interval year(9) to month",
        [Sql("TO_YMINTERVAL('+04-07')"), Sql("TO_YMINTERVAL('+999999999-00')")],
        ["P4Y7M", "P999999999Y0M"],
        "interval",
        ["4 years 7 mons", (None, "P999999999Y0M")],
    ),
]


def with_exact(found):
    return (found["V"], found["V.exact"]) if "V.exact" in found else found["V"]


@pytest.mark.parametrize("options", [[], ["--merge-interval", "1h", "--memory-limit", "64K"]])
def test_values_are_natural_and_exact(replica, options):
    steps = []
    for number, (kind, values, *_) in enumerate(TYPES):
        steps.append(ddl(f"create table s.t{number} (id number(9) primary key, v {kind})", f"T{number}"))
        steps += [insert({"ID": key, "V": value}, f"T{number}") for key, value in enumerate(values)]
    outcome = replica.replay(*transactions(*steps), options=options)
    records = redoflow("replay", "--no-events", stdin=json_lines(*transactions(*steps))).records
    for number, (kind, _, in_sqlite, native, in_postgresql) in enumerate(TYPES):
        expected = (replica.is_postgresql and in_postgresql) or in_sqlite
        for name in (f"S.T{number}", f"S.T{number}.journal"):
            assert [with_exact(each) for each in replica.table(name)] == expected, kind
        marks = [each.get("_unknown") for each in replica.table(f"S.T{number}")]
        assert marks == ['["V"]' if isinstance(each, tuple) and each[0] is None else None for each in expected], kind
        told = replica.history("--as-of", 999, table=f"S.T{number}").afters
        assert told == [each["after"] for each in records if each["table"] == f"T{number}"], kind
        if replica.is_postgresql:
            column = f"""pg_attribute WHERE attrelid = '"S.T{number}"'::regclass AND attname = 'V'"""
            assert replica.values(f"SELECT format_type(atttypid, atttypmod) FROM {column}") == [(native,)], kind
            as_of = replica.rows(f'SELECT * FROM "S.T{number}.as_of"(999) ORDER BY 1')
            assert as_of == replica.rows(f'SELECT * FROM "S.T{number}" ORDER BY 1'), kind
    for warning in ("cannot hold NUL", "does not fit the type of column V"):
        assert (warning in outcome.errors) == replica.is_postgresql


def test_numbers_and_zoned_times_compare_sort_and_sum(replica):
    times = ["18:00:00.000000001 +09:00", "10:00:00.0 +00:00", "01:30:00.0 -08:00"]
    values = zip(
        ["9.99", "1000", "100.5"], (Sql(f"TO_TIMESTAMP_TZ('2031-07-09 {each}')") for each in times), strict=True
    )
    create = ddl("create table s.t (id number(9) primary key, total number, seen timestamp(9) with time zone)")
    inserts = [insert({"ID": key, "TOTAL": total, "SEEN": seen}) for key, (total, seen) in enumerate(values)]
    replica.replay(*transactions(create, inserts))
    assert replica.values('SELECT count(*), max("TOTAL"), sum("TOTAL") FROM "S.T" WHERE "TOTAL" > 100') == [
        (2, 1000, 1100.5)
    ]
    assert replica.values('SELECT "ID" FROM "S.T" ORDER BY "SEEN"') == [(0,), (2,), (1,)]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("integer", [(-3, "-2.5"), 7, (0, "-0.004"), (None, "1E+30")]),
        ("decimal(3,2)", [-2.5, 7, (0, "-0.004"), (None, "1E+30")]),
        ("double", [-2.5, 7, -0.004, 1e30]),
        ("text", ["-2.5", "7", "-0.004", "1E+30"]),
    ],
)
def test_a_type_that_the_user_gives(replica, kind, expected):
    inserts = [insert({"ID": key, "V": value}) for key, value in enumerate(["-2.5", "7", "-.004", "1E+30"])]
    rows = transactions(ddl("create table s.t (id number(9) primary key, v number)"), inserts)
    replica.replay(*rows, options=["--column-type", f"s.t.v={kind}"])
    found = [with_exact(each) for each in replica.table("S.T")]
    assert [float(each) if isinstance(each, Decimal) else each for each in found] == expected
    assert [each["V"] for each in replica.history("--as-of", 999).afters] == [-2.5, 7, Decimal("-0.004"), 10**30]
    assert "exists already" in replica.replay(options=["--column-type", "S.T.V=decimal(9,0)"], exit=1).errors


def test_names_that_need_no_quotes(replica):
    create = (
        'create table s."Order Lines" (id number primary key, "select" date, "1st#" number(9), "Id" number(9), c1 date)'
    )
    rows = transactions(ddl(create, "Order Lines"), insert({"ID": 1, "1st#": 2, "Id": 3}, "Order Lines"))
    replica.replay(*rows, options=["--names", "lower"])
    replica.replay(*later(update({"ID": 1}, {"ID": 5}, "Order Lines")))
    table = "s.order_lines" if replica.is_postgresql else "s_order_lines"
    assert replica.values(f"SELECT id, select_, _1st_, id_1 FROM {table}") == [(5, None, 2, 3)]
    assert replica.values(f"SELECT id__old FROM {table}__journal ORDER BY _change") == [(None,), (1,)]
    if replica.is_postgresql:
        assert replica.values(f"SELECT id FROM {table}__as_of(200)") == [(1,)]
        replica.execute("DROP SCHEMA s CASCADE")
    assert "was made with --names lower" in replica.replay(options=["--names", "source"], exit=2).errors


def test_postgresql_reads_binary_values_as_it_reads_their_text(postgresql):
    chance = random.Random(1)

    def digits(most):
        return "".join(chance.choices("000123456789", k=chance.randrange(most)))

    def moment():
        return datetime.min + timedelta(microseconds=chance.randrange(315 * 10**15))

    numbers = ["0", "-0", ".00001", "10000", "-9999.9999", "9" * 38]
    numbers += [f"{chance.choice(['', '-'])}{digits(18)}.{digits(18)}1" for _ in range(300)]
    numbers += [digits(38) + "0" for _ in range(100)] + ["1E+100", "7"]  # The last two go as text.
    moments = [datetime.min, datetime.max, datetime(2000, 1, 1), datetime(1999, 12, 31, 23, 59, 59, 999999)]
    moments += [each for each in (moment() for _ in range(2 * len(numbers))) if each.year > 1582]
    given = [(number, each.isoformat(" ", "microseconds")) for number, each in zip(numbers, moments, strict=False)]
    inserts = [insert({"ID": key, "N": n, "T": time(t), "NT": n, "TT": t}) for key, (n, t) in enumerate(given)]
    create = "create table s.t (id number(9) primary key, n number, t timestamp, nt varchar2(50), tt varchar2(50))"
    postgresql.replay(*transactions(ddl(create), inserts))
    same = '"N"::text = "NT"::numeric::text AND "T" = "TT"::timestamp'
    for table in ("S.T", "S.T.journal"):
        assert postgresql.values(f'SELECT count(*) FROM "{table}" WHERE {same}') == [(len(numbers),)]


def test_a_column_whose_type_the_user_has_changed(postgresql):
    first = [ddl("create table s.t (id number(9) primary key, v number(9))"), insert({"ID": 1, "V": 1})]
    postgresql.replay(*transactions(*first))
    postgresql.execute('ALTER TABLE "S.T" ALTER "V" TYPE bigint, ALTER "ID" TYPE integer')
    postgresql.replay(*transactions(*first, insert({"ID": 2, "V": -123456})))
    assert postgresql.table("S.T") == [{"ID": 1, "V": 1}, {"ID": 2, "V": -123456}]


def test_a_key_is_one_however_it_is_spelled(replica):
    changes = [insert({"ID": "1.50", "B": 1}), update({"ID": "15E-1"}, {"B": 2})]
    replica.replay(*transactions(ddl("create table s.t (id number primary key, b number(5))"), changes))
    assert replica.values('SELECT "B" FROM "S.T"') == [(2,)]


def test_names_stay_data_and_never_collide(replica):
    tables = ["T", "t", "T.journal", "x'; drop table redoflow_state; --", "ø" * 60 + "1", "ø" * 60 + "2"]
    columns = ["K", "k", "K.old", "_op", "xmin", "a b?1 $1 {}", "ø" * 60 + "1", "ø" * 60 + "2"]
    steps = []
    for table in tables:
        listed = ", ".join(f'"{name}" varchar2(200)' for name in columns)
        steps.append(ddl(f'create table s."{table}" ({listed}, primary key (k))', table))
        steps += [insert({name: table + name for name in columns}, table), update({"K": table + "K"}, {"K": 1}, table)]
    replica.replay(*transactions(*steps))
    listed = replica.table("redoflow_tables")
    assert [each["source_name"] for each in listed] == tables
    for each in listed:
        names = replica.values(f"SELECT source_name, name FROM redoflow_columns WHERE table_id = {each['id']}")
        expected = {stored: "1" if source == "K" else each["source_name"] + source for source, stored in names}
        assert len(expected) == len(columns)
        assert replica.table(each["name"]) == [expected]
        assert replica.values(f"SELECT _op FROM {quoted(each['journal'])} ORDER BY 1") == [("insert",), ("update",)]


def test_what_is_dropped_stays_in_the_journal(replica):
    rows = transactions(
        CREATE,
        ONE,
        ddl("alter table s.t drop column a"),
        ddl("alter table s.t add (a date default sysdate)"),
        ddl("drop table s.t"),
        ddl("flashback table s.t to before drop"),
        update({"ID": 1}, {"B": 6}),
        ddl("drop table s.t"),
        CREATE,
    )
    replica.replay(*rows)
    assert replica.table("S.T") == replica.table("S.T.journal") == []
    assert replica.table("S.T.dropped") == [{"ID": 1, "B": 6, "A": None, "_unknown": '["A"]'}]
    history = replica.values('SELECT _op, "A.dropped" FROM "S.T.dropped.journal" ORDER BY _change')
    assert history == [("insert", "x"), ("drop", None), ("update", None), ("drop", None)]


@pytest.mark.parametrize(
    "sql",
    [
        "alter table s.t drop column a",
        "alter table s.t rename column a to z",
        "alter table s.t modify (b varchar2(9))",
        "alter table s.t drop primary key",
        "alter table s.t rename to u",
        "alter table s.t truncate partition p1",
        "drop table s.t",
    ],
)
def test_a_breaking_change_stops_the_run_when_asked(replica, sql):
    harmless = [ddl("alter table s.t add (c date)"), ddl("alter table s.t modify (b number(9))")]
    rows, keeps = transactions(CREATE, *harmless, ONE, ddl(sql)), ["--keep-removed-rows"]
    assert "a breaking change" in replica.replay(*rows, options=[*keeps, "--stop-on-breaking-change"], exit=1).errors
    assert replica.table("S.T") == [{"ID": 1, "A": "x", "B": 5, "C": None}]
    replica.replay(*rows, options=keeps)
    assert replica.state["changes"] == 5


def test_a_later_dump_without_a_dictionary_is_typed_by_the_replica(replica):
    rows = transactions(CREATE, ONE)
    replica.replay(*rows)
    outcome = replica.replay(*later(update({"ID": 1}, {"B": 6}, ROW_ID=ROW_1), update({"ID": 1}, {"B": "six"})), exit=1)
    assert "the dictionary lacks column B" in outcome.errors
    assert "six" not in outcome.errors
    assert replica.table("S.T") == [{"ID": 1, "A": "x", "B": 6}]
