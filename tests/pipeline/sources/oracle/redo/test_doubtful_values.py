"""What a dump and its dictionary leave open about a value is settled by an option or is an error, in every stage."""

from support import XID_A, XID_B, commit, insert, json_lines, redoflow, replay, row, write
from typed_rows import date, insert_of, run_on_values

SECOND_COLUMN = """update "S"."T" set "COL 2" = HEXTORAW('c105');"""


def test_the_time_of_a_row_may_be_in_any_language():
    assert replay(insert(1, TIMESTAMP="03-11月-31"), commit()).changes[0]["time"] == "2031-11-03T00:00:00"
    rows = (insert(1, TIMESTAMP="03-LIP-31 18:05:42"), commit())
    assert "--date-language" in replay(*rows, exit=1).errors
    for language, month in (("polish", 7), ("croatian", 6)):
        (change,) = replay(*rows, options=["--date-language", language]).changes
        assert change["time"] == f"2031-0{month}-03T18:05:42"


def test_a_script_does_not_tell_whether_a_default_brought_a_guard_column():
    create = "create table s.t (n number, v number default 0);"
    errors = redoflow("parse", "-e", SECOND_COLUMN, "--dictionary", write("t.sql", create), exit=1).errors
    assert "SEGMENT_COLUMN_ID" in errors
    assert redoflow("parse", "--no-events", stdin=json_lines(row(5, create), row(3, SECOND_COLUMN))).afters == [
        {"V": 4}
    ]


def test_an_export_tells_a_short_string_from_an_extended_one():
    columns = "TABLE_NAME,COLUMN_NAME,DATA_TYPE,DATA_LENGTH\nT,A,VARCHAR2,4000\nT,B,VARCHAR2,4001\n"
    sql = insert_of(A="'LM_EMPTY_STRING'", B="'LM_EMPTY_STRING'")
    (change,) = redoflow("parse", "-e", sql, "--dictionary", write("columns.csv", columns)).changes
    assert (change["after"], change["unavailable"]) == ({"A": "LM_EMPTY_STRING"}, ["B"])


def test_a_state_remembers_what_ddl_has_shown():
    def run(first_scn, statements, exit=0):
        rows = [each for code, sql, xid in statements for each in (row(code, sql, xid), commit(xid))]
        dump = json_lines(*({**each, "SCN": scn} for scn, each in enumerate(rows, first_scn)))
        return redoflow("replay", write(f"{first_scn}.jsonl", dump), "--state", "state", exit=exit)

    history = ["create table t (v varchar2(20) primary key)", "alter table t add d number default 0"]
    run(100, [(5, sql, XID_A) for sql in [*history, "alter table t drop column d"]])
    later = [(5, "alter table t drop constraint t_fk", XID_A), (5, "alter table t add n number", XID_A)]
    records = run(200, [*later, (1, insert_of(V="'LM_EMPTY_STRING'"), XID_B)]).records
    assert (records[-2]["key"], records[-1]["after"]) == (["V"], {"V": "LM_EMPTY_STRING"})
    assert "SEGMENT_COLUMN_ID" in run(300, [(3, SECOND_COLUMN, XID_A)], exit=1).errors


def test_no_sdc_datetime_shows_a_time_that_the_clocks_skipped():
    cases = [("DATE", date("2021-03-28 02:30:00"))]
    assert "skipped" in run_on_values(cases, "--format", "sdc", "--db-time-zone", "Europe/Vienna", exit=1).errors
