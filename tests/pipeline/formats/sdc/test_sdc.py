"""`--format sdc`, and SDC records as input."""

import json
from pathlib import Path

import pytest
from support import ORDERS, ROW_1, commit, read_lines, redoflow, replay, row, write
from typed_rows import date, insert_of, run_on_table, run_on_values, stamp, zoned

SDC = ("--format", "sdc")
CHANGES = (*SDC, "--no-events")


def records(outcome):
    assert outcome.output[:1] == b"\xa1"
    return read_lines(outcome.output[1:])


def attributes(record):
    return record["header"]["values"]


def fields(record):
    return record["value"]["value"]


def values(record):
    return {name: field["value"] for name, field in fields(record).items()}


def test_the_header():
    sql = insert_of(KG="'3.5'")
    facts = {"TIMESTAMP": "2031-07-09 18:05:42", "USERNAME": "PORT", "ROW_ID": ROW_1, "SEQUENCE#": 4}
    options = [*CHANGES, "--include-sql", "--dictionary", write("t.sql", "create table S.T (KG number(9,2), N int);")]
    (record,) = records(replay(row(1, sql, RS_ID=" 0x2a ", SSN=0, **facts), commit(), options=options))
    assert record["header"]["sourceId"] == " 0x2a ::0"
    assert attributes(record) == {
        **{"sdc.operation.type": "1", "oracle.cdc.operation": "INSERT", "schema": "S", "oracle.cdc.table": "T"},
        **{"oracle.cdc.scn": "101", "oracle.cdc.user": "PORT", "oracle.cdc.timestamp": "2031-07-09 18:05:42"},
        **{"oracle.cdc.xid": "10.27.4660", "oracle.cdc.RS_ID": " 0x2a ", "oracle.cdc.SSN": "0", "SEQ": "4"},
        **{"oracle.cdc.sequence.oracle": "4", "oracle.cdc.sequence.internal": "0", "rollback": "0"},
        **{"oracle.cdc.rowId": ROW_1, "oracle.cdc.query": sql, "jdbc.KG.precision": "9", "jdbc.KG.scale": "2"},
    }


def typed(record):
    return [(field["type"], field["value"], field.get("attributes")) for field in fields(record).values()]


def sizes(precision, scale):
    return {"precision": str(precision), "scale": str(scale)}


def test_fields_have_their_types_and_attributes_whatever_the_host_s_zone(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    cases = [
        ("NUMBER(9,2)", "'3.5'", "DECIMAL", "3.5", sizes(9, 2)),
        ("NUMBER", "'-.075'", "DECIMAL", "-0.075", sizes(0, -127)),
        ("INTEGER", "NULL", "DECIMAL", None, sizes(38, 0)),
        ("FLOAT(63)", "'1'", "DECIMAL", "1", sizes(63, -127)),
        ("NVARCHAR2(9)", r"UNISTR('Troms\00F8')", "STRING", "Tromsø", None),
        ("VARCHAR2(99)", "'" + '"\n' * 40 + "'", "STRING", '"\n' * 40, None),
        ("DATE", date("2031-07-09 20:05:42"), "DATETIME", 1941386742000, None),
        ("DATE", "NULL", "DATETIME", None, None),
        ("TIMESTAMP(9)", stamp("2031-07-09 20:05:42.123456789"), "DATETIME", 1941386742123, {"nanoSeconds": "456789"}),
        ("TIMESTAMP", stamp("1970-01-01 00:59:59.250000"), "DATETIME", -750, None),
        (
            "TIMESTAMP WITH LOCAL TIME ZONE",
            zoned("2031-07-09 18:05:42.25"),
            "ZONED_DATETIME",
            "2031-07-09T18:05:42.250000000+02:00",
            None,
        ),
        ("RAW(9)", "HEXTORAW('0a1bff00')", "BYTE_ARRAY", "Chv/AA==", None),
        ("BINARY_FLOAT", "'6.25E+000'", "FLOAT", "6.25", None),
        ("BINARY_DOUBLE", "'-Inf'", "DOUBLE", "-Infinity", None),
        ("CLOB", "EMPTY_CLOB()", "STRING", "", None),
        ("INTERVAL YEAR TO MONTH", "TO_YMINTERVAL('+04-07')", "STRING", "P4Y7M", None),
        ("BOOLEAN", "'0'", "BOOLEAN", False, None),
    ]
    (record,) = records(run_on_values(cases, *CHANGES, "--db-time-zone", "Europe/Vienna"))
    assert typed(record) == [case[2:] for case in cases]


def test_without_a_dictionary_fields_are_typed_by_their_spelling():
    statement = insert_of(A="'1'", B="2", C=date("1970-01-02 00:00:00"), D="NULL")
    (record,) = records(run_on_table(None, [statement], *SDC))
    assert [each[:2] for each in typed(record)] == [
        ("STRING", "1"),
        ("DECIMAL", "2"),
        ("DATETIME", 86400000),
        ("STRING", None),
    ]


def test_timestamps_as_strings_leave_dates_alone():
    cases = [
        ("TIMESTAMP", stamp("2031-07-09 18:05:42.25"), "STRING", "2031-07-09 18:05:42.250000", None),
        ("TIMESTAMP(0)", stamp("2031-07-09 18:05:42."), "STRING", "2031-07-09 18:05:42", None),
        ("TIMESTAMP(1)", stamp("2031-07-09 18:05:42.123"), "STRING", "2031-07-09 18:05:42.123", None),
        ("TIMESTAMP", "NULL", "STRING", None, None),
        (
            "TIMESTAMP(3) WITH TIME ZONE",
            zoned("2031-07-09 18:05:42.25 -05:30"),
            "STRING",
            "2031-07-09 18:05:42.250 -05:30",
            None,
        ),
        ("DATE", date("2031-07-09 18:05:42"), "DATETIME", 1941386742000, None),
    ]
    (record,) = records(run_on_values(cases, *CHANGES, "--timestamps-as-strings"))
    assert typed(record) == [case[2:] for case in cases]


@pytest.mark.parametrize(
    ("zone", "time", "millis"),
    [
        ("UTC", "0001-01-01 00:00:00", -62135769600000),
        ("UTC", "-4712-01-01 00:00:00", -210835180800000),
        ("UTC", "-0001-02-29 00:00:00", -62162294400000),
        ("UTC", "1500-02-29 00:00:00", -14825894400000),
        ("UTC", "1500-03-01 00:00:00", -14825808000000),
        ("UTC", "1582-10-04 23:59:59", -12219292801000),
        ("UTC", "1582-10-15 00:00:00", -12219292800000),
        ("Europe/Vienna", "0001-01-01 00:00:00", -62135773200000),
        ("Australia/Sydney", "1753-01-01 00:00:00", -6847840800000),
        ("America/New_York", "1899-12-30 00:00:00", -2209143600000),
        ("Europe/Lisbon", "1899-12-31 00:00:00", -2209075200000),
        ("America/Lima", "1850-06-01 00:00:00", -3773761200000),
        ("Europe/Kyiv", "1899-12-30 00:00:00", -2209168800000),
        ("Europe/London", "1900-06-01 00:00:00", -2195942400000),
        ("Europe/Madrid", "1899-06-01 00:00:00", -2227482000000),
    ],
)
def test_an_old_time_is_what_java_s_gregorian_calendar_makes_of_its_fields(zone, time, millis):
    cases = [("DATE", date(time)), ("TIMESTAMP", f"TO_TIMESTAMP('{time}.25', 'SYYYY-MM-DD HH24:MI:SS.FF')")]
    (record,) = records(run_on_values(cases, *CHANGES, "--db-time-zone", zone))
    assert values(record) == {"C0": millis, "C1": millis + 250}


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("NUMBER", "'~'"),
        ("DATE", date("1582-10-05 00:00:00")),
        ("DATE", date("1582-10-14 23:59:59")),
        ("DATE", date("-0004-02-29 00:00:00")),
        ("TIMESTAMP WITH TIME ZONE", zoned("1500-02-29 00:00:00 +01:00")),
    ],
)
def test_a_value_that_java_cannot_hold_is_an_error(kind, value):
    outcome = run_on_values([(kind, value)], *CHANGES, exit=1)
    assert records(outcome) == []
    assert "column C0: " in outcome.errors


def test_nulls_of_the_where_clause_come_only_on_request():
    statements = [
        """update "S"."T" set "A" = NULL, "B" = 'new' where "A" = 'a' and "B" = 'old' and "C" IS NULL and "D" = 'd';""",
        """delete from "S"."T" where "A" IS NULL and "B" = 'b';""",
        """select * from "S"."T" where "B" = 'b' for update;""",
    ]
    options = [*SDC, "--operations", "update,delete,select_for_update"]
    plain = records(run_on_table(None, statements, *options))
    assert [values(each) for each in plain] == [{"A": None, "B": "new", "D": "d"}, {"B": "b"}, {"B": "b"}]
    assert [attributes(each)["sdc.operation.type"] for each in plain] == ["3", "2", "3"]
    update, delete, _ = map(values, records(run_on_table(None, statements, *options, "--include-nulls")))
    assert (update, delete) == ({"A": None, "B": "new", "C": None, "D": "d"}, {"A": None, "B": "b"})


def test_unsupported_values():
    cases = [("NUMBER", "'1'"), ("SDO_GEOMETRY", "Unsupported Type")]
    (marked,) = records(run_on_values(cases, *CHANGES))
    assert (values(marked), attributes(marked)["redoflow.unavailable.C1"]) == ({"C0": "1"}, "true")
    (text,) = records(run_on_values(cases, *CHANGES, "--unsupported", "text"))
    assert typed(text)[1] == ("STRING", "Unsupported Type", None)
    assert records(run_on_values(cases, *CHANGES, "--unsupported", "discard")) == []
    assert "column C1" in run_on_values(cases, *CHANGES, "--unsupported", "error", exit=1).errors


def test_names_are_quoted_in_paths():
    long = "L" * 128
    columns = f"""LOT# NUMBER(1), "o'\\" DATE, {long} NUMBER(2)"""
    (record,) = records(run_on_table(columns, [insert_of(**{"LOT#": "'1'", "o'\\": "NULL", long: "'2'"})], *CHANGES))
    assert [(field["sqpath"], field["dqpath"]) for field in fields(record).values()] == [
        ("/'LOT#'", '/"LOT#"'),
        (r"/'o\\'\\'", r'''/"o\'\\"'''),
        (f"/{long}", f"/{long}"),
    ]
    assert attributes(record)[f"jdbc.{long}.precision"] == "2"


def test_events():
    statements = ["alter table T add (D date);", "truncate table T;", "drop table T;", "create table T (R raw(2));"]
    rows = [each for sql in statements for each in (row(5, sql, TIMESTAMP="2031-07-09 18:05:42"), commit())]
    tables = write("t.sql", "create table S.T (N number); create table S.A (V varchar2(9)); create table X.B (N int);")
    events = records(replay(*rows, options=[*SDC, "--dictionary", tables, "--table", "S.%"]))
    told = [(attributes(each)["sdc.event.type"], attributes(each)["oracle.cdc.table"], values(each)) for each in events]
    assert told == [
        ("STARTUP", "A", {"V": "VARCHAR"}),
        ("STARTUP", "T", {"N": "NUMERIC"}),
        ("ALTER", "T", {"N": "NUMERIC", "D": "TIMESTAMP"}),
        ("TRUNCATE", "T", {}),
        ("DROP", "T", {}),
        ("CREATE", "T", {"R": "VARBINARY"}),
    ]
    assert [attributes(each).get("oracle.cdc.ddl") for each in events] == [None, None, *statements]
    assert attributes(events[2])["sdc.event.creation_timestamp"] == "1941386742000"


def test_an_empty_input_gives_an_empty_stream_and_back():
    assert redoflow("replay", *SDC).output == b"\xa1"
    assert redoflow("parse", stdin=b"\xa1").output == b""


ORIGIN = {
    **{"oracle.cdc.scn": "880412", "oracle.cdc.xid": "4.19.2206", "oracle.cdc.timestamp": "2031-07-09 18:05:42.0"},
    **{"oracle.cdc.user": "PORT", "schema": "SHOP", "oracle.cdc.rowId": ROW_1, "own": 'say "ø"', "nothing": None},
}
NEW_ACCOUNT = """insert into "SHOP"."ACCOUNTS"("ACCOUNT_NO") values ('7');"""
SHOP = ("--dictionary", ORDERS / "columns.csv")


def unparsed(sql, more=None, root=None):
    header = {"stageCreator": "Oracle_01", "sourceId": "9::1", "raw": None, "values": {**ORIGIN, **(more or {})}}
    body = root or {"type": "MAP", "value": {"sql": {"type": "STRING", "value": sql, "sqpath": "/sql"}}}
    return json.dumps({"header": header, "value": body}).encode() + b"\n"


def test_parse_keeps_the_headers_of_sdc_records():
    given = unparsed(NEW_ACCOUNT, {"jdbc.ACCOUNT_NO.scale": "kept"})
    outcome = redoflow("parse", *CHANGES, *SHOP, stdin=b"\xa1" + given)
    (record,) = records(outcome)
    header = json.loads(given)["header"]
    header["values"] |= {"sql.table": "ACCOUNTS", "TABLE_NAME": "ACCOUNTS", "TABLE_SCHEM": "SHOP", "rollback": "0"}
    header["values"] |= {"sdc.operation.type": "1", "oracle.cdc.operation": "INSERT", "oracle.cdc.table": "ACCOUNTS"}
    header["values"] |= {"jdbc.ACCOUNT_NO.precision": "9"}
    assert record["header"] == header
    assert typed(record) == [("DECIMAL", "7", sizes(9, 0))]
    assert outcome.output.count(b"oracle.cdc.scn") == outcome.output.count(b"jdbc.ACCOUNT_NO.scale") == 1
    assert outcome.errors == ""


@pytest.mark.parametrize("mark", [b"\xa1", b""])
def test_sdc_records_feed_any_format(mark):
    as_list = {"type": "LIST_MAP", "value": [{"type": "STRING", "value": NEW_ACCOUNT, "sqpath": "/sql"}]}
    write("in.sdc", mark + unparsed(NEW_ACCOUNT) + mark + unparsed(None, root=as_list))
    expected = {"op": "insert", "schema": "SHOP", "table": "ACCOUNTS", "scn": 880412, "xid": "040013009E080000"}
    expected |= {"row_id": ROW_1, "time": "2031-07-09T18:05:42", "user": "PORT", "after": {"ACCOUNT_NO": 7}}
    assert redoflow("parse", "in.sdc", *SHOP).changes == [expected, expected]


def test_a_long_query_attribute_and_events_pass_through():
    sql = f"""insert into "SHOP"."ACCOUNTS"("N") values ('{"9" * 70000}');"""
    ddl = "alter table ACCOUNTS add (N clob)"
    empty = {"type": "MAP", "value": {}}
    stream = b"\xa1" + unparsed(None, {"sdc.event.type": "STARTUP"}, empty)
    stream += unparsed(None, {"sdc.event.type": "ALTER", "oracle.cdc.ddl": ddl}, empty)
    stream += unparsed(sql, {"oracle.cdc.query": sql})
    _startup, event, change = records(redoflow("parse", *SDC, *SHOP, "--table", "SHOP.ACCOUNTS", stdin=stream))
    assert (attributes(event)["oracle.cdc.ddl"], attributes(event)["own"]) == (ddl, ORIGIN["own"])
    assert values(event)["N"] == "CLOB"
    assert attributes(change)["oracle.cdc.query"] == sql


def test_a_reject_keeps_its_header():
    stream = b"\xa1" + unparsed(NEW_ACCOUNT.replace("7", "seven"))
    redoflow("parse", *SHOP, "--on-error", "skip", "--rejects", "rejects.jsonl", stdin=stream, exit=3)
    (record,) = records(redoflow("parse", "rejects.jsonl", *SDC))
    assert (record["header"]["sourceId"], attributes(record)["own"]) == ("9::1", ORIGIN["own"])
    damaged = {**json.loads(Path("rejects.jsonl").read_text()), "SDC_HEADER": "{"}
    assert "SDC_HEADER" in redoflow("parse", *SDC, stdin=json.dumps(damaged), exit=1).errors


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (unparsed(NEW_ACCOUNT)[:-9], "not one whole SDC record"),
        (b'{"value":{}}', "no header"),
        (unparsed(None, root={"type": "MAP", "value": {"N": {"value": "secret"}}}), "field named sql"),
        (unparsed(None, root={"type": "LIST_MAP", "value": []}), "field named sql"),
        (unparsed(None, root={"type": "MAP", "value": {"sql": {"value": "x"}, "N": {}}}), "beside sql"),
        (unparsed(NEW_ACCOUNT, {"oracle.cdc.xid": "secret"}), "oracle.cdc.xid"),
        (unparsed(NEW_ACCOUNT, {"own": True}), "a string"),
    ],
)
def test_a_bad_sdc_record_stops_the_run_at_its_line(line, said):
    outcome = redoflow("parse", stdin=b"\xa1" + unparsed(NEW_ACCOUNT) + line, exit=1)
    assert len(outcome.records) == 1
    assert all(part in outcome.errors for part in ("input:2", said, "Cure: "))
    assert "secret" not in outcome.errors
