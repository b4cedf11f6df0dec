"""An ordinary file gives what a clean one gives; a damaged or ambiguous one gets a cause and a cure."""

import base64
import csv
import gzip
import json
import subprocess
import zlib

import pytest
from support import ORDERS, XID_A, commit, csv_text, insert, json_lines, redoflow, row, sweep, write

CHANGES = (ORDERS / "changes.jsonl").read_bytes()
DUMP = (ORDERS / "redo.csv").read_text()


def rows_of(name):
    return list(csv.reader((ORDERS / name).read_text().splitlines()))


def objects(rows, key=str):
    return [{key(name): value or None for name, value in zip(rows[0], each, strict=True)} for each in rows[1:]]


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


SAVED_AS = {
    "semicolons": lambda rows: csv_text(rows, delimiter=";"),
    "tabs": lambda rows: csv_text(rows, delimiter="\t"),
    "bars": lambda rows: csv_text(rows, delimiter="|"),
    "crlf": lambda rows: csv_text(rows, lineterminator="\r\n"),
    "cr": lambda rows: csv_text(rows, lineterminator="\r"),
    "all quoted": lambda rows: csv_text(rows, quoting=csv.QUOTE_ALL),
    "no last line end": lambda rows: csv_text(rows)[:-1],
    "excel's sep line": lambda rows: "\ufeffsep=;\r\n" + csv_text(rows, delimiter=";", lineterminator="\r\n"),
    "title and empty rows": lambda rows: csv_text([["Update, week 28", ""], [], rows[0], [""] * 4, *rows[1:], []]),
    "empty trailing fields": lambda rows: csv_text([[*each, "", ""] for each in rows]),
    "repeated header": lambda rows: csv_text([*rows[:3], [], rows[0], *rows[3:]]),
    "headings as prose": lambda rows: csv_text([[f" {n.title().replace('_', ' ')}" for n in rows[0]], *rows[1:]]),
    "reversed columns": lambda rows: csv_text([each[::-1] for each in rows]),
    "index column": lambda rows: csv_text([[index or "", *each] for index, each in enumerate(rows)]),
    "echoed query": lambda rows: f"select\n{', '.join(rows[0])}\nfrom x;\n\n{csv_text(rows)}\n14 lignes.\n",
    "echo with no semicolon": lambda rows: f"SQL> select * from v$logmnr_contents\n{csv_text(rows)}",
    "title like a query": lambda rows: f"Select of redo, SCN, XID\nWith compliments\n{csv_text(rows)}",
    "comment": lambda rows: f"-- {', '.join(rows[0])}\n{csv_text(rows)}",
    "prompts before the header": lambda rows: f"SQL> SQL> {csv_text(rows)}已选择 3 行。\nSQL> exit\n",
    "spool saved by a spreadsheet": lambda rows: csv_text(
        each + [""] * (len(rows[0]) - len(each))
        for each in [["SQL> select * from x;"], [], *rows, ["14 rows selected."], ["Copyright (c) 1982, 2023"]]
    ),
    "header repeated without quotes": lambda rows: csv_text(rows[:3], quoting=csv.QUOTE_ALL)
    + csv_text([rows[0], *rows[3:]]),
    "utf-16": lambda rows: csv_text(rows).encode("utf-16"),
    "utf-16 in gzip": lambda rows: gzip.compress(csv_text(rows).encode("utf-16")),
    "two zstd frames": lambda rows: zstd(csv_text(rows[:3]).encode()) + zstd(csv_text(rows[3:]).encode()),
    "json lines": lambda rows: "".join(json.dumps(each) + "\r\n\n" for each in objects(rows, str.lower)),
    "indented objects": lambda rows: "".join(json.dumps(each, indent=2) + "\n" for each in objects(rows)),
    "json array": lambda rows: json.dumps(objects(rows)),
    "wrapped json": lambda rows: json.dumps({"count": 1, "items": objects(rows), "links": [{"rel": "self"}]}),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_an_ordinary_file_gives_the_same_records(form):
    dump = write("dump", SAVED_AS[form](rows_of("redo.csv")))
    columns = write("columns", SAVED_AS[form](rows_of("columns.csv")))
    outcome = redoflow("replay", dump, "--dictionary", columns)
    assert (outcome.output, outcome.errors) == (CHANGES, "")
    assert redoflow("replay", "--dictionary", columns, stdin=SAVED_AS[form](rows_of("redo.csv"))).output == CHANGES


@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ("\n880", "\n880 ", []),
        (",0,0,", ",0.0,false,", []),
        ("2031-07-09 18:05:43", "09.07.2031 18:05:43", []),
        ("2031-07-09 18:05:43", "09-JUL-31 06.05.43 PM", []),
        ('"2031-07-09 18', '"07/09/2031 18', ["--date-format", "MM/DD/YYYY HH24:MI:SS"]),
        ('"XID"', '"RAWTOHEX(XID)"', []),
        (",,,,", ",(null),[NULL],NULL,", []),
        ('","', '", "', []),
    ],
)
def test_cells_may_be_spelled_as_tools_do(old, new, options):
    assert old in DUMP
    dictionary = ("--dictionary", ORDERS / "columns.csv")
    assert redoflow("replay", *dictionary, *options, stdin=DUMP.replace(old, new)).output == CHANGES


def test_another_encoding_must_be_named():
    data = DUMP.encode("cp1252")
    assert "--encoding" in redoflow("replay", stdin=data, exit=1).errors
    dictionary = ("--dictionary", ORDERS / "columns.csv")
    assert redoflow("replay", *dictionary, "--encoding", "CP1252", stdin=data).output == CHANGES


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (DUMP.replace('"2031-07-09 18', '"07/09/2031 18'), [":2:", "TIMESTAMP", "--date-format"]),
        (DUMP.replace('"07000400C9080000"', "7.0004E+14"), [":4:", "XID", "spreadsheet"]),
        (DUMP.replace("880403", "8.804E+05"), [":4:", "SCN", "numwidth"]),
        (DUMP.replace(',"SHOP",0,0,"commit;"', ',0,0,"commit;"'), [":7:", "10 fields", "11"]),
        (DUMP.replace('""', '"'), [":3:", "quoting"]),
        (DUMP.split("\n", 1)[1], ["no header"]),
        (DUMP.split("\n", 1)[1] + DUMP, ["before the header"]),
        (DUMP.replace('"USERNAME"', '"SCN"'), ["SCN twice"]),
        (DUMP + "SQL> ORA-03113: end-of-file on communication channel\n", [":16:", "ORA-03113"]),
        (DUMP + "java.sql.SQLException: ORA-01291: missing log file\n", ["ORA-01291"]),
        (DUMP + "ORA-01555: snapshot too old" + "," * 10 + "\n", ["ORA-01555"]),
        (DUMP.encode("utf-16-le"), ["--encoding UTF-16LE"]),
        (DUMP.encode("utf-16")[:-1], ["cut short"]),
        (zstd(DUMP.encode())[:-9], ["cut short"]),
        (gzip.compress(DUMP.encode())[:-8] + bytes(8), ["damaged"]),
        (gzip.compress(DUMP.encode()) + b"junk", ["damaged"]),
        (b"PK\x03\x04" + bytes(40), ["Excel"]),
        ("SQL_REDO\n--------\ncommit;\n", ["spool"]),
        ('{"SCN":1,"XID":"0A001B0034120000","OPERATION_CODE":1}\n', ["SQL_REDO"]),
        (json_lines(insert(1)) + json_lines(insert(2)).strip() + json_lines(commit()), [":2:", "one whole JSON"]),
        ('{"notes":[],"result":{"rows":[{"SQL_REDO":"commit;"}]}}', ["rows in an array"]),
        ('[["SCN","SQL_REDO"],[1,"commit;"]]', ["an object"]),
        (json_lines(insert(1, CSF=1), commit()), [":2:", "CSF=1"]),
        ("""insert into "T"("N") values ('1');""", ["redoflow parse"]),
    ],
)
def test_a_refusal_names_place_cause_and_cure(data, said):
    errors = redoflow("replay", write("dump", data), exit=1).errors
    assert [text for text in ["dump", "Cure", *said] if text not in errors] == []


@pytest.mark.parametrize("form", ["csv", "json lines", "json array"])
@pytest.mark.parametrize("from_pipe", [False, True])
def test_lines_are_counted_across_blocks(form, from_pipe):
    good = row(1, f"""insert into "S"."T"("N") values ('two\nlines{"." * 300}');""")
    rows = [*[good] * 6000, row(1, "insert into;")]
    data, line = {
        "csv": ("title\n" + csv_text([list(good), *[each.values() for each in rows]]), 12003),
        "json lines": (json_lines(*rows), 6001),
        "json array": ("[\n" + ",\n".join(map(json.dumps, rows)) + "]", 6002),
    }[form]
    outcome = redoflow("parse", "-" if from_pipe else write("dump", data), stdin=data if from_pipe else "", exit=1)
    assert (len(outcome.records), f":{line}:" in outcome.errors) == (6000, True)


def test_a_row_may_be_larger_than_a_block():
    text = 'line "one",\n' * 300_000
    data = csv_text([["SQL_REDO"], [f"""insert into "T"("N") values ('{text}');"""], ['delete from "T";']])
    assert redoflow("parse", write("dump", data)).afters == [{"N": text}, None]
    assert redoflow("parse", stdin=data).afters == [{"N": text}, None]


def test_a_long_json_text_is_found_by_its_place_not_by_its_looks():
    def change(value):
        return f"""insert into "T"("N") values ('{value * 2000}');"""

    decoy = {"SQL_REDO": change("x")}
    rows = [
        {"SQL_REDO": change("a")},
        {"A": decoy, "SQL_REDO": change("b")},
        {"NOT_SQL_REDO": change("x"), "sql": change("c")},
    ]
    assert [after["N"][0] for after in redoflow("parse", stdin=json_lines(*rows)).afters] == ["a", "b", "c"]


def test_statement_text_with_lone_quotes_is_repaired_line_by_line():
    text = "".join(f"""insert into "T"("N") values ('{value}');\n""" for value in ("o'er", "a", "it's; ok"))
    assert redoflow("parse", "--repair-quotes", stdin=text).afters == [{"N": "o'er"}, {"N": "a"}, {"N": "it's; ok"}]


def test_a_lone_quote_takes_no_later_statement_with_it():
    text = "".join(f"""SQL> insert into "T"("N") values ('{value}');\n""" for value in ("o'er", 2, 3))
    outcome = redoflow("parse", "--on-error", "skip", stdin=text.replace("SQL> ", "") + "3 rows selected.\n", exit=3)
    assert outcome.afters == [{"N": "2"}, {"N": "3"}]
    assert len(redoflow("parse", stdin=text.replace("o'er", "1")).records) == 3


def test_a_first_column_may_read_like_a_statement():
    text = """ROLLBACK;CSF;SQL_REDO\n0;0;"delete from ""T""\"\n"""
    assert [record["op"] for record in redoflow("parse", stdin=text).records] == ["delete"]


@pytest.mark.parametrize(
    "text",
    [
        "alter session set current_schema=s;\ncreate table t (n number);\n"
        "alter session set current_schema = Q;\ncreate table t (n date);\n",
        '"DBMS_METADATA.GET_DDL(\'TABLE\',\'T\')"\n"\n  CREATE TABLE ""S"".""T"" (""N"" NUMBER)\n"\n',
        "/*\ncolumn_name\n*/\ncreate table s.t (n number);",
        "TABLE_NAME,COLUMN_NAME,DATA_TYPE,SEGMENT_COLUMN_ID,VIRTUAL_COLUMN\n"
        "T,SYS_NC00002$,RAW,null,YES\nT,N,NUMBER,1,NO\n",
    ],
)
def test_forms_of_a_dictionary(text):
    sql = """insert into "S"."T"("COL 1") values (HEXTORAW('c102'));"""
    assert redoflow("parse", "-e", sql, "--dictionary", write("columns", text)).afters == [{"N": 1}]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no table"),
        ("TABLE_NAME,COLUMN_NAME,DATA_TYPE\nT,N,NUM", "cut short"),
        ("create table t (n NUM\nBER);", "wrapped"),
        ("OWNER,TABLE_NAME,COLUMN_NAME\nS,T,N\n", "DATA_TYPE"),
        ("TABLE_NAME,COLUMN_NAME,DATA_TYPE\nT,N,NUMBER\nT,N,DATE\n", "columns:3: column N is described twice"),
        ("TABLE_NAME,COLUMN_NAME,DATA_TYPE,DATA_SCALE\nT,N,NUMBER,1.5\n", "DATA_SCALE"),
        ("create table a (n number default ');\ncreate table b (n number);\n", "never closed"),
    ],
)
def test_a_bad_dictionary_is_refused(text, said):
    assert said in redoflow("parse", "--dictionary", write("columns", text), exit=1).errors


def test_stored_positions_are_never_guessed():
    sql = ("-e", """insert into "S"."T"("COL 1") values (HEXTORAW('c102'));""")
    columns = "OWNER,TABLE_NAME,COLUMN_NAME,DATA_TYPE,SEGMENT_COLUMN_ID\nS,T,V,DATE,{}\nS,T,N,NUMBER,{}\n"
    assert redoflow("parse", *sql, "--dictionary", write("ids", columns.format(2, 1))).afters == [{"N": 1}]
    # COLUMN_ID is the declared order, which hidden, invisible and LONG columns do not keep.
    for text in (columns.format("", ""), columns.format(2, 1).replace("SEGMENT_", "")):
        assert "SEGMENT_COLUMN_ID" in redoflow("parse", *sql, "--dictionary", write("none", text), exit=1).errors


@pytest.mark.parametrize("separator", [":", "#", "\x1f", " "])
def test_a_separator_may_be_named(separator):
    dump = write("dump", csv_text(rows_of("redo.csv"), delimiter=separator))
    columns = write("columns", csv_text(rows_of("columns.csv"), delimiter=separator.strip(" ") or ","))
    assert "--separator" in redoflow("replay", dump, exit=1).errors
    assert redoflow("replay", dump, "--dictionary", columns, "--separator", separator).output == CHANGES


@pytest.mark.parametrize("separator", ["", ",,", '"', "x", "§"])
def test_a_separator_is_one_character_that_has_no_other_use(separator):
    assert "--separator" in redoflow("replay", "--separator", separator, exit=2).errors


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (["csv", "--separator", "tab"], 'Delete from the archive\nSCN\tSQL_REDO\n1\t"delete from ""T"";"\n'),
        (["jsonl"], json.dumps({"tags": ["a"], "SQL_REDO": 'delete from "T";'}) + "\n"),
        (["json"], '{"SQL_REDO":"commit;"}\n' + json.dumps({"SQL_REDO": 'delete from "T";'}, indent=1)),
        (["sql"], 'savepoint a;\n-- it is\ndelete\n/**/ from "T";'),
        (["sdc"], json.dumps({"value": {"value": {"sql": {"value": 'delete from "T";'}}}, "header": {}})),
    ],
    ids=lambda value: value[0],
)
def test_a_named_format_overrules_recognition(options, text):
    dictionary = ("--dictionary", ORDERS / "columns.csv")
    assert "Cure" in redoflow("parse", stdin=text, exit=1).errors
    assert [each["op"] for each in redoflow("parse", *dictionary, "--input-format", *options, stdin=text).changes] == [
        "delete"
    ]


def test_a_named_format_is_not_overruled():
    assert "--input-format" in redoflow("replay", "--input-format", "jsonl", stdin=DUMP, exit=1).errors


@pytest.mark.parametrize("form", ["csv", "statements"])
def test_line_ends_that_may_have_been_converted_are_not_guessed(form):
    def saved(sql):
        return csv_text([["SQL_REDO"], [sql]], lineterminator="\r\n") if form == "csv" else sql + "\r\n"

    text = saved("""insert into "T"("N") values ('a\r\nb\r\r\n');""")
    assert "--crlf-in-values" in redoflow("parse", stdin=text, exit=1).errors
    assert redoflow("parse", "--crlf-in-values", "lf", stdin=text).afters == [{"N": "a\nb\r\n"}]
    assert redoflow("parse", "--crlf-in-values", "keep", stdin=text).afters == [{"N": "a\r\nb\r\r\n"}]
    assert redoflow("parse", stdin=text.replace("b\r\r", "b")).afters == [{"N": "a\r\nb\n"}]
    assert redoflow("parse", stdin=saved("""update "T"\r\nset "N" = 'a';""")).afters == [{"N": "a"}]


@pytest.mark.parametrize("form", ["csv", "statements"])
@pytest.mark.parametrize(
    ("code", "owner", "table", "sql", "options"),
    [
        (1, "S", "U", """insert into "S"."U"("N") values ('a\r\nb');""", ("--table", "S.T")),
        (1, "SYS", "SOURCE$", """insert into "SYS"."SOURCE$"("N") values ('a\r\nb');""", ()),
        (5, "S", "T", "comment on table s.t is 'a\r\nb';", ()),
        (5, "S", "V", "create table s.v (\r\n n number -- it's\r\n);", ()),
    ],
)
def test_crlf_stops_nothing_outside_the_selected_values(form, code, owner, table, sql, options):
    rows = [row(code, sql, table=table, SEG_OWNER=owner), insert(1)]
    text = csv_text([rows[0], *(each.values() for each in rows)], lineterminator="\r\n")
    if form == "statements":
        text = "".join(each["SQL_REDO"] + "\r\n" for each in rows)
    assert redoflow("parse", *options, stdin=text).records[-1]["after"] == {"N": "1"}


@pytest.mark.parametrize(("table", "status"), [("S.T", 1), ("S.U", 0)])
@pytest.mark.parametrize("cut", [1, 2])
def test_crlf_in_a_later_piece_is_judged_by_its_table_wherever_the_block_ends(table, status, cut):
    pieces = [row(1, """insert into "S"."T"("N") values ('a""", CSF=1), row(1, "b\r\nc');")]
    names = [
        write(name, csv_text([pieces[0], *(each.values() for each in part)], lineterminator="\r\n"))
        for name, part in (("one", pieces[:cut]), ("two", pieces[cut:]))
    ]
    assert ("--crlf-in-values" in redoflow("parse", *names, "--table", table, exit=status).errors) == (status == 1)


def test_crlf_in_a_large_value_stops_the_run():
    written = row(10, "\r\n buf_c := 'a\r\nb'; \r\n  dbms_lob.write(loc_c, 3, 1, buf_c);\r\n")
    text = csv_text([written, written.values()], lineterminator="\r\n")
    assert "--crlf-in-values" in redoflow("replay", stdin=text, exit=1).errors


@pytest.mark.parametrize("xid", ["10.27.4660", base64.b64encode(bytes.fromhex(XID_A)).decode()])
def test_other_spellings_of_an_xid(xid):
    assert [each["xid"] for each in redoflow("replay", stdin=json_lines(insert(1, xid), commit())).records] == [XID_A]


@pytest.mark.parametrize("xid", ["10.27", "1.2.3.4", "65536.1.1", "1..2", "06.12.2024", "1.234.567", "12345678"])
def test_what_only_looks_like_an_xid_is_refused(xid):
    assert "in XID" in redoflow("replay", stdin=json_lines(insert(1, xid), commit(xid)), exit=1).errors


@pytest.mark.parametrize("converter", ["avro", "json", "json with schemas"])
def test_rows_of_confluents_redo_log_topic(converter):
    xid = bytes.fromhex("0A001B00C9E80000")
    types = {int: "long", bool: "boolean", str: "string"}

    def message(sql, continues):
        plain = {"SCN": 7, "COMMIT_SCN": 9, "TIMESTAMP": 1941386742000, "OPERATION_CODE": 1, "ROLLBACK": False}
        plain |= {"THREAD_NUM": 2, "SEQUENCE_NUM": 3, "DATA_OBJ_NUM": 77, "SQL_REDO": sql, "CSF": continues}
        if converter == "avro":
            wrapped = {name: {types[type(value)]: value} for name, value in plain.items()}
            return {"XID": {"bytes": xid.decode("latin-1")}, "INFO": None, **wrapped}
        plain["XID"] = base64.b64encode(xid).decode()
        return plain if converter == "json" else {"schema": {"fields": [{"field": "SCN"}]}, "payload": plain}

    pieces = [("""insert into "T"("N") values ('""" + "a" * 2000, True), ("b" * 2000, True), ("');", False)]
    text = "".join(json.dumps(message(*each)) + "\n" for each in pieces)
    (change,) = redoflow("replay", stdin=text).records
    assert change["after"] == {"N": "a" * 2000 + "b" * 2000}
    assert (change["xid"], change["time"], change["commit_scn"]) == ("0A001B00C9E80000", "2031-07-09T18:05:42", 9)
    raw = redoflow("parse", "--format", "raw", stdin=text).records[0]
    assert [str(raw[name]) for name in ("THREAD#", "SEQUENCE#", "DATA_OBJ#")] == ["2", "3", "77"]


@pytest.mark.parametrize("value", [{}, {"long": 1, "int": 2}, {"other": 1}, {"long": {"long": 1}}, {"bytes": "1"}])
def test_another_object_is_no_value(value):
    assert "SCN" in redoflow("parse", stdin=json_lines(insert(1, SCN=value)), exit=1).errors


def test_statement_text_without_semicolons_ends_before_a_row_that_is_no_sql():
    text = """delete from "T" where "N" = '1'\nUnsupported\ndelete from "T" where "N" = '2'\n"""
    outcome = redoflow("parse", "--on-error", "skip", stdin=text, exit=3)
    assert [each["before"] for each in outcome.records] == [{"N": "1"}, {"N": "2"}]


def test_a_gzip_header_may_come_in_parts():
    """The first read takes 512 bytes, so these headers are cut at each byte of their name, comment and checksum."""
    plain = gzip.compress(DUMP.encode())
    for size in sweep(range(484, 504)):
        header = plain[:3] + b"\x1e" + plain[4:10] + size.to_bytes(2, "little") + bytes(size) + b"a.csv\0note\0"
        packed = header + (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little") + plain[10:]
        assert gzip.decompress(packed) == DUMP.encode()
        assert redoflow("replay", write("dump", packed), "--dictionary", ORDERS / "columns.csv").output == CHANGES


FLAT_ROW = r"""{"SCN":7,"NOTE":"a","XID":null,"SQL_REDO":"insert into \"T\"(\"N\") values ('1');"}"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (":7,", ": 7, "),
        (":7,", " :  7 ,"),
        (":7,", ':"7",'),
        (":7,", ":7.0,"),
        ('"a"', '{"SCN":8,"b":[","]}'),
        ('"a"', r'"\\\",\"SCN\":8"'),
        ('"NOTE"', r'"NO\",\"TE"'),
        ('"SCN"', r'"S\u0043N"'),
        ('"}', '" }'),
    ],
)
def test_a_json_row_reads_the_same_after_a_flat_one(old, new):
    first, second = redoflow("parse", stdin=f"{FLAT_ROW}\n{FLAT_ROW.replace(old, new)}\n").changes
    assert first == second == {"op": "insert", "table": "T", "scn": 7, "after": {"N": "1"}}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"}', '",}'),
        ('"}', '"}}'),
        ('"}', '"'),
        ('"}', '",'),
        (":7,", ":,"),
        (":7,", ":7"),
        (":7,", "7,"),
        ("null", "nul"),
        ("null", "nulls"),
        ('"NOTE"', '"SCN"'),
        ("'1'", "'\0'"),
        ("'1'", "'" + "x" * 2000 + "\0'"),
    ],
)
def test_a_damaged_json_row_is_refused_after_a_flat_one(old, new):
    outcome = redoflow("parse", write("dump", f"{FLAT_ROW}\n{FLAT_ROW.replace(old, new)}\n{FLAT_ROW}\n"), exit=1)
    assert len(outcome.changes) == 1
    assert "dump:2:" in outcome.errors
