"""Rows that come or go with no changes in the log, and --baseline, which loads them from an export."""

import gzip
import json
from decimal import Decimal
from pathlib import Path

import pytest
from replicas import Sqlite, ddl, delete, insert, later, transactions, update
from support import ROW_1, ROW_2, write

CREATE = ddl("create table s.t (id number(9) primary key, v varchar2(9))")
KEYLESS = ddl("create table s.t (id number(9), v varchar2(9))")
TWO = [insert({"ID": 1, "V": "a"}, ROW_ID=ROW_1), insert({"ID": 2, "V": "b"}, ROW_ID=ROW_2)]
TABLES = "create table s.t (id number(9) primary key, v varchar2(9), kg number, seen date, tag raw(2));"


def current(replica, name="S.T"):
    return [(each["ID"], each["V"]) for each in replica.table(name)]


def baseline(content, scn=100, name="t.csv"):
    return ["--baseline", f"S.T={write(name, content)}", "--baseline-scn", scn]


@pytest.mark.parametrize(
    ("sql", "table"),
    [
        ("alter table s.t truncate partition p1", "T"),
        ("alter table s.t drop partition p1 update indexes", "T"),
        ("alter table s.t exchange partition p1 with table n", "T"),
        ("alter table s.n exchange partition p1 with table t", "N"),
        ("alter table x.n exchange partition p1 with table t", "N"),
        ('alter table x.n exchange subpartition for (1) with table s."T" including indexes', "N"),
        ("flashback table n, s.t to scn 7", "N"),
        ("flashback table t to restore point p", "T"),
        ("truncate table s.n cascade", "N"),
        ("alter table n truncate partition p1 cascade", "N"),
    ],
)
def test_rows_that_change_unseen_stop_a_replay_until_a_baseline_brings_them(replica, sql, table):
    rows = transactions(
        CREATE, TWO, ddl(sql, table) | {"USERNAME": "S"}, insert({"ID": 3, "V": "c"}), update({"ID": 2}, {"V": "d"})
    )
    errors = replica.replay(*rows, options=["--table", "S.T"], exit=1).errors
    assert "as of SCN 107 or later, and load it with --baseline S.T=FILE" in errors
    assert (current(replica), replica.state["commit_scn"]) == ([(1, "a"), (2, "b")], 105)
    for _ in range(2):
        replica.replay(*rows, options=["--table", "S.T", *baseline("ID,V\n2,b\n3,c\n", 109)])
        assert current(replica) == [(2, "d"), (3, "c")]
    assert [len(replica.history("--as-of", scn).records) for scn in (105, 109)] == [2, 2]
    assert "no record of it" in replica.history("--as-of", 107, exit=1).errors
    assert "no record of it" in replica.history("--changes", "106..108", exit=1).errors
    assert [each["op"] for each in replica.history("--changes", "106..109").records] == ["ddl", "snapshot", "snapshot"]
    if replica.is_postgresql:
        with pytest.raises(RuntimeError, match="no record of it"):
            replica.rows('SELECT * FROM "S.T.changes"(106, 108)')


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        ([ddl("alter table s.n rename to t", "N")], "T"),
        ([ddl("flashback table s.t to before drop")], "T"),
        ([TWO, ddl("alter table s.t drop partition p1"), ddl("alter table s.t rename to u")], "U"),
    ],
)
def test_the_cure_works_as_it_is_named(replica, steps, name):
    rows = transactions(*steps) + later(insert({"ID": 7, "V": "n"}, name))
    options = ["--table", "S.T", "--table", "S.U", "--dictionary", write("t.sql", CREATE["SQL_REDO"])]
    assert "--baseline S.T=FILE" in replica.replay(*rows, options=options, exit=1).errors
    for _ in range(2):
        replica.replay(*rows, options=[*options, *baseline("ID,V\n2,b\n", 400)])
        assert current(replica, f"S.{name}") == [(2, "b"), (7, "n")]


def test_nothing_is_known_of_the_time_before_an_empty_baseline(replica):
    replica.replay(*later(TWO), options=["--dictionary", write("t.sql", TABLES), *baseline("ID,V\n")])
    assert "begins with a snapshot at SCN 100" in replica.history("--as-of", 99, exit=1).errors
    assert replica.history("--as-of", 100).records == []
    if replica.is_postgresql:
        with pytest.raises(RuntimeError, match="begins with a snapshot at SCN 100"):
            replica.rows('SELECT * FROM "S.T.as_of"(99)')


@pytest.mark.parametrize(
    "sql", ["alter table s.n exchange partition p1 with table o", "flashback table n to scn 7", "drop user s"]
)
def test_such_ddl_of_other_tables_changes_nothing(sql):
    assert Sqlite().replay(*transactions(CREATE, TWO, ddl(sql, "N")), options=["--table", "S.T"]).errors == ""


def test_removed_rows_are_kept_when_asked_and_may_then_be_replaced(replica):
    replica.replay(
        *transactions(CREATE, TWO, ddl("alter table s.t drop partition p1")), options=["--keep-removed-rows"]
    )
    replica.replay(*later(insert({"ID": 1, "V": "c"})))
    assert current(replica) == [(1, "c"), (2, "b")]


@pytest.mark.parametrize(
    ("clause", "moves"),
    [
        ("move tablespace other", True),
        ("shrink space", True),
        ("split partition p at (7)", True),
        ("modify partition p shrink space", True),
        ("add partition by_hash", True),
        ("add partition p values less than (9)", False),
        ("add (move number)", False),
    ],
)
def test_new_rowids_stop_a_table_that_is_keyed_by_them(clause, moves):
    move = ddl(f"alter table s.t {clause}")
    errors = Sqlite().replay(*transactions(KEYLESS, TWO, move), options=["--keep-removed-rows"], exit=int(moves)).errors
    assert ("other ROWIDs, which are its key" in errors) == moves
    Path("replica.db").unlink()
    # With a key, the ROWIDs matter only once that goes.
    rows = transactions(CREATE, TWO, move, ddl("alter table s.t drop primary key"), delete({"ID": 1}, ROW_ID=ROW_1))
    Sqlite().replay(*rows, exit=int(moves))


def test_a_dropped_user_takes_the_tables_along(replica):
    other = [ddl("create table s.n (id number(9))", "N"), ddl("create table x.t (id number(9))")]
    rows = transactions(CREATE, *other, TWO, ddl("drop user s cascade", None), CREATE)
    for _ in range(2):
        replica.replay(*rows)
        assert {"S.T", "S.N", "X.T", "S.T.dropped", "S.N.dropped"} - replica.names() == {"S.N"}
        assert (current(replica), current(replica, "S.T.dropped")) == ([], [(1, "a"), (2, "b")])


ROWS = [
    {"ID": 1, "V": 'a,"\nø', "KG": Decimal("0." + "3" * 38), "SEEN": "2031-07-09T18:05:42", "TAG": "0a1b"},
    {"ID": 2, "V": "NULL", "KG": None, "SEEN": None, "TAG": None},
]
CSV = f'"ID","V","KG","SEEN","TAG"\n1,"a,""\nø",.{"3" * 38},"2031-07-09 18:05:42","0A1B"\n2,"NULL",,,\n'
OBJECTS = [
    f'{{"id": 1, "v": {json.dumps(ROWS[0]["V"])}, "kg": 0.{"3" * 38}, "seen": "2031-07-09T18:05:42", "tag": "0A1B"}}',
    '{"id": 2, "v": "NULL", "kg": null}',
]
EXPORTS = {
    "csv": CSV,
    "SQL*Plus": f"\n{CSV}\n2 rows selected.\n\n",
    "no last line end": CSV.strip(),
    "CRLF and a mark": "\ufeff" + CSV.replace('"\n1', '"\r\n1').replace('"\n2', '"\r\n2').replace(",\n", ",\r\n"),
    "UTF-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "semicolons": f'tag;id;v;kg;seen\n0a1b;1;"a,""\nø";0,{"3" * 38};2031-07-09 18:05:42\n;2;NULL;;\n',
    "words for NULL": CSV.replace(",,,", ",(null),NULL,\\N"),
    "a spreadsheet's empty rows": CSV + ",,,,\n,,,,\n",
    "JSON below a banner": "SQL> select * from s.t;\n\n" + "\n".join(OBJECTS),
    "JSON Lines": "\n".join(OBJECTS) + "\n",
    "an array": f"[{', '.join(OBJECTS)}]",
    "SQLcl": f'{{"results": [{{"columns": [{{"name": "ID"}}], "items": [{", ".join(OBJECTS)}]}}]}}\n'
    "\n2 rows selected.\n",
}


@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_as_tools_write_it(form):
    Sqlite().replay(options=["--dictionary", write("t.sql", TABLES), *baseline(EXPORTS[form])])
    assert Sqlite().history("--as-of", 100).afters == ROWS


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("ID,V\n1,a\n1,b\n", "an insert has the key of another row"),
        ("ID,V\n1,a\n,b\n", "t.csv:3: the change has no value for ID"),
        ("ID,V\n1,a\nx,b\n", "t.csv:3: column ID: expected"),
        ("ID,V\n1,a\n2\n", "t.csv:3: the row has 1 fields"),
        ('ID,V\n1,a\n2,"b', "t.csv:3: the file ends inside a row"),
        ("ID,V\n1,a\nORA-01555: snapshot too old\n", "ORA-01555"),
        ("ID,W\n1,a\n", "the table has no column W"),
        ("ID,KG\n1,7.1002E+12\n", "every digit of a number"),
        ("ID,SEEN\n1,09-JUL-31\n", "a time of day"),
        (b"ID,V\n1,\xf8\n", "--encoding"),
        ('ID,KG\n1,"1,234"\n', "t.csv:2: a number's comma may mark decimals or thousands"),
        ('ID,KG\n1,"1,25"\n2,1.234\n', "t.csv:3: column KG: expected one decimal sign"),
        ('ID,KG\n"1,234","0,5"\n', "t.csv:2: column ID: expected no more decimals"),
        ("ID,V\n1,a\n\n7 rows selected.\n", "says that it has 7 rows, but it has 1"),
        ("V,ID\na,1\nCommit complete.,\n", "t.csv:3: this line may be a row"),
        ("1,a\n", "found no header"),
        ("", "found no header"),
        ('{"ID": 1}\n{"ID": 2', "t.csv:2: the JSON is not valid"),
        ('{"items": [{"ID": 1}], "hasMore": true}', "only one page"),
    ],
)
def test_an_export_that_cannot_be_trusted_loads_nothing(content, said):
    errors = Sqlite().replay(options=["--dictionary", write("t.sql", TABLES), *baseline(content)], exit=1).errors
    assert said in errors
    assert "Cure" in errors
    assert "S.T.journal" not in Sqlite().names()


@pytest.mark.parametrize(
    ("columns", "content", "expected"),
    [
        ("word varchar2(9) primary key", '"WORD"\n"a"\n"WORD"\n\n"WORD"\n"b"\n', ["a", "WORD", "b"]),
        ("word varchar2(9)", 'WORD\na\n""\nb\n', ["a", None, "b"]),
        ("word varchar2(9)", "WORD\na\n\nb\n", "t.csv:3: this line may be a row"),
        ("word char(4)", "WORD\nab\nabc\n", "t.csv:3: column WORD: expected one length"),
        ("word json", 'WORD\n"{""a"": 1}"\n', ['{"a": 1}']),
        ("n number, word date", '{"columns": [{"name": "N"}, {"name": "WORD"}], "items": [{"n": 1}]}', [None]),
    ],
)
def test_rows_that_look_like_something_else(columns, content, expected):
    options = ["--dictionary", write("t.sql", f"create table s.t ({columns});"), *baseline(content)]
    if isinstance(expected, str):
        assert expected in Sqlite().replay(options=options, exit=1).errors
    else:
        Sqlite().replay(options=options)
        assert [each["after"]["WORD"] for each in Sqlite().history("--changes", "..").records] == expected


@pytest.mark.parametrize("options", [[], ["--state", "state"], ["--memory-limit", "64K"]])
def test_a_dump_that_overlaps_the_baseline_and_alters_its_table(replica, options):
    export = "ID,V,N\n" + "".join(f"{key},old,7\n" for key in range(2, 3000))
    dictionary = write("t.sql", "create table s.t (id number(9) primary key, v varchar2(9), kg number);")
    options = [*options, "--dictionary", dictionary, *baseline(export, 108)]
    before = [insert({"ID": 2, "V": "old"}), ddl("alter table s.t add (n number(9) default 7)"), delete({"ID": 1})]
    for _ in range(2):
        replica.replay(
            *transactions(*before, insert({"ID": 5}, "OTHER"), update({"ID": 2}, {"KG": 3})), options=options
        )
        assert replica.table("S.T")[:2] == [
            {"ID": 2, "V": "old", "KG": 3, "N": 7},
            {"ID": 3, "V": "old", "KG": None, "N": 7, "_unknown": '["KG"]'},
        ]
        assert replica.values('SELECT _op, count(*) FROM "S.T.journal" GROUP BY 1 ORDER BY 1') == [
            ("snapshot", 2998),
            ("update", 1),
        ]
    assert replica.state["missing_rows"] == 0
    assert "begins with a snapshot at SCN 108" in replica.history("--as-of", 107, exit=1).errors


def test_a_baseline_that_lies_past_the_dump_holds_for_later_dumps_too(replica):
    dictionary = ["--dictionary", write("t.sql", "create table s.t (id number(9), v varchar2(9));")]
    replica.replay(
        *transactions(TWO[0]), options=[*dictionary, *baseline(f"ROWID,ID,V\n{ROW_1},1,a\n{ROW_2},2,b\n", 501)]
    )
    replica.replay(*later([TWO[1]], delete({"ID": 1}, ROW_ID=ROW_1)), options=dictionary)
    assert current(replica) == [(2, "b")]
    assert "the replica is at SCN 503" in replica.replay(options=[*dictionary, *baseline("ID\n", 502)], exit=1).errors
