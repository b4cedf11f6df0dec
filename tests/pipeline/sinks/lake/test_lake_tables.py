"""Schema changes, partitions, names, keys and options."""

import json
import subprocess
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow.dataset
import pytest
import typed_rows
from lakes import Delta, Iceberg, TypedFiles
from replicas import Sql, ddl, delete, insert, later, row_id, transactions, update
from support import PROGRAM, json_lines, redoflow, row, wait_until, write

CREATE = ddl("create table s.t (id number(9) primary key, day date, kg number(5,2), note clob)")


def day(text):
    return Sql(typed_rows.date(text + " 12:00:00"))


def ids(lake, name="T"):
    return [each["ID"] for each in lake.rows(name, "ID")]


def test_add_rename_drop_and_widen_write_no_file_again():
    lake = Iceberg()
    lake.replay(*transactions(CREATE, insert({"ID": 1, "KG": "1.5", "NOTE": "a"})))
    before, files = {each.name: each.field_id for each in lake.table().schema().fields}, lake.data_files()
    clauses = [
        "rename column kg to mass",
        "drop column note",
        "add (note number(3))",
        "modify (id number(18), mass number(12,2))",
    ]
    lake.replay(*later(*(ddl(f"alter table s.t {each}") for each in clauses)))
    schema = lake.table().schema()
    assert lake.data_files() == files
    assert [
        (schema.find_field(new).field_id == before[old])
        for old, new in [("KG", "MASS"), ("ID", "ID"), ("NOTE", "NOTE")]
    ] == [True, True, False]
    assert [str(schema.find_type(name)) for name in ("ID", "MASS")] == ["long", "decimal(12, 2)"]
    assert lake.rows() == [{"ID": 1, "DAY": None, "MASS": Decimal("1.50"), "NOTE": None}]
    assert lake.journal()["NOTE__dropped"].to_pylist() == ["a"]
    first = lake.table().history()[0].snapshot_id
    assert lake.read("T", snapshot_id=first)["KG"].to_pylist() == [Decimal("1.50")]


def test_delta_asks_of_its_readers_only_what_it_uses():
    lake = Delta()
    steps = [
        [CREATE, insert({"ID": 1}), insert({"ID": 2})],
        [delete({"ID": 1})],
        [ddl("alter table s.t rename column kg to mass")],
    ]
    features = []
    for number, step in enumerate(steps, 1):
        files = lake.data_files() if features else []
        lake.replay(*later(*step, scn=100 * number))
        features.append(sorted(lake.table().protocol().reader_features))
    assert features == [
        ["timestampNtz"],
        ["deletionVectors", "timestampNtz"],
        ["columnMapping", "deletionVectors", "timestampNtz"],
    ]
    assert lake.data_files() == files
    assert lake.table().transaction_version("redoflow.commit-scn") == 201


@pytest.mark.parametrize(("version", "kind"), [("2", "PARQUET"), ("3", "PUFFIN")])
def test_iceberg_has_position_deletes_and_its_position(version, kind):
    lake = Iceberg("lake", "--iceberg-version", version)
    lake.replay(*transactions(CREATE, [insert({"ID": 1}), insert({"ID": 2})]))
    lake.replay(*later(delete({"ID": 1})))
    table = lake.table()
    (task,) = table.scan().plan_files()
    assert [(each.content.name, each.file_format.name) for each in task.delete_files] == [("POSITION_DELETES", kind)]
    assert table.properties["redoflow.commit-scn"] == table.current_snapshot().summary["redoflow.commit-scn"] == "501"
    Iceberg().replay(*later(ddl("alter table s.t rename to u", "U"), scn=600))
    assert table.format_version == lake.table("U").format_version == int(version)


def partitions_of(lake):
    if lake.kind == "iceberg":
        return sorted((tuple(task.file.partition) for task in lake.table().scan().plan_files()), key=str)
    table = lake.table()
    return sorted((tuple(each.values()) for each in table.partitions()), key=str)


@pytest.mark.parametrize(
    ("rule", "in_iceberg", "in_delta"),
    [
        ("day(DAY)", -1, "1969-12-31"),
        ("hour(day)", -12, "1969-12-31-12"),
        ("month(DAY)", -1, "1969-12"),
        ("YEAR(DAY)", -1, "1969"),
        ("DAY", -12 * 3600 * 10**6, "1969-12-31 12:00:00.000000"),
        ("KG", Decimal("-1.28"), "-1.28"),
    ],
)
def test_an_update_that_moves_a_row_to_another_partition_and_key_keeps_its_values(lake, rule, in_iceberg, in_delta):
    rows = [insert({"ID": number, "DAY": None, "KG": None, "NOTE": "kept"}) for number in (1, 2)]
    lake.replay(*transactions(CREATE, rows), options=["--partition-by", f"S.T={rule}"])
    lake.replay(
        *later(update({"ID": 1}, {"ID": 3, "DAY": day("1969-12-31"), "KG": "-1.28"})), options=["--index-dir", "new"]
    )
    moved = {"ID": 3, "DAY": datetime(1969, 12, 31, 12), "KG": Decimal("-1.28"), "NOTE": "kept"}
    assert [{name: each[name] for name in moved} for each in lake.rows(order="ID")] == [
        {"ID": 2, "DAY": None, "KG": None, "NOTE": "kept"},
        moved,
    ]
    assert set(partitions_of(lake)) == {(in_iceberg if lake.kind == "iceberg" else in_delta,), (None,)}
    if lake.kind == "iceberg":
        assert lake.read("T", row_filter="DAY = '1969-12-31T12:00:00' and KG = -1.28")["ID"].to_pylist() == [3]


def test_partitioning_is_remembered_changed_and_follows_its_column(lake):
    rows = [
        insert({"ID": number, "DAY": day(f"2031-07-0{number % 2 + 1}"), "NOTE": f"../{number // 2}"})
        for number in range(4)
    ]
    steps = [
        ([CREATE, rows], [], 1),
        ([], ["--partition-by", "S.T=day(DAY), NOTE"], 4),
        ([ddl("alter table s.t rename column day to at")], ["--partition-by", "S.T=day(DAY), NOTE"], 4),
        ([ddl("alter table s.t drop column note")], [], 2),
        ([ddl("alter table s.t rename to u", "U"), ddl("alter table s.u rename to t")], [], 2),
        ([], ["--partition-by", "S.T="], 1),
    ]
    for number, (changes, options, count) in enumerate(steps, 1):
        lake.replay(*later(*changes, scn=100 * number), options=options)
        assert (len(lake.data_files()), ids(lake)) == (count, [0, 1, 2, 3])
        if lake.kind == "iceberg":
            assert len(lake.table().inspect.files()) == count


def test_a_partition_ends_with_its_column_and_comes_back_with_it(lake):
    options = ["--partition-by", "S.T=day(DAY)"]
    dump = transactions(CREATE, insert({"ID": 1, "DAY": day("2031-07-09")}), ddl("alter table s.t drop column day"))
    assert "no longer partitioned by it" in lake.replay(*dump, options=options).errors
    lake.replay(
        *later(ddl("alter table s.t add (day date)"), insert({"ID": 2, "DAY": day("-0100-01-01")})), options=options
    )
    assert set(partitions_of(lake)) == {(None,), ("0001-01-01" if lake.kind == "delta" else -755_687,)}


def test_typed_files_by_partition_and_under_the_names_of_their_time():
    files = TypedFiles("parquet", "lake", "--partition-by", "S.T=day(DAY),NOTE")
    rows = [insert({"ID": 1, "DAY": day("2031-07-09"), "NOTE": "../a=b"}), update({"ID": 1}, {"KG": 2})]
    files.replay(*transactions(CREATE, rows, ddl("alter table s.t rename column kg to mass"), ddl("drop table s.t")))
    nothing = "__HIVE_DEFAULT_PARTITION__"
    assert [str(each.parent.relative_to(files.folder())) for each in files.files()] == [
        "DAY__day=2031-07-09/NOTE__value=..%2Fa%3Db",
        *[f"DAY__day={nothing}/NOTE__value={nothing}"] * 2,
    ]
    assert [(each["_op"], "KG" in each, "MASS" in each) for each in files.changes()] == [
        ("insert", True, False),
        ("update", True, False),
        ("drop", False, True),
    ]
    found = pyarrow.dataset.dataset(files.folder(), partitioning="hive").to_table(
        filter=pyarrow.dataset.field("NOTE__value") == "../a=b"
    )
    assert (found["ID"].to_pylist(), found["DAY__day"].to_pylist()) == ([1], [str(date(2031, 7, 9))])


def test_tables_follow_renames_drops_and_flashbacks(lake):
    create_u = ddl("create table s.u (id number(9) primary key)", "U")
    lake.replay(*transactions(CREATE, create_u, [insert({"ID": 1}), insert({"ID": 2}), insert({"ID": 3}, "U")]))
    swap = [ddl(f"alter table s.{old} rename to {new}", new) for old, new in ["TX", "UT", "XU"]]
    lake.replay(*later(delete({"ID": 1})))
    lake.replay(*later(*swap, scn=600))
    assert (ids(lake), ids(lake, "U"), len(lake.journal("U"))) == ([3], [2], 3)
    lake.replay(*later(ddl("drop table s.u", "U"), scn=700))
    assert (lake.exists("U"), ids(lake, "U__dropped")) == (False, [2])
    lake.replay(*later(ddl("flashback table s.u to before drop", "U"), insert({"ID": 4}, "U"), scn=800))
    assert ids(lake, "U") == [2, 4]
    assert sorted(each.name for each in Path("lake/S").iterdir()) == ["T", "T__journal", "U", "U__journal"]


def test_names_from_the_source_stay_inside_the_folder(lake):
    names = [
        ("..", "../x"),
        ("/", "/etc/x"),
        ("_redoflow", "."),
        ("S", "a#b?c%41 d"),
        ("S", "a_b_c_41_d"),
        ("S", "ø" * 127),
    ]
    rows = [
        {
            **row(
                1, f"""insert into "{schema}"."{name}"("a b.c", "_row_id", "_file") values ('{number}', 'x', 'y');"""
            ),
            "SEG_OWNER": schema,
            "TABLE_NAME": name,
        }
        for number, (schema, name) in enumerate(names)
    ]
    lake.replay(*transactions(rows))
    assert [each.name for each in Path().iterdir()] == ["lake"]
    tables = sorted(
        str(each.relative_to("lake")) for each in Path("lake").glob("[!_]*/*") if "__journal" not in each.name
    )
    assert tables == ["S/a_b_c_41_d", "S/a_b_c_41_d_1", f"S/{'ø' * 99}_1", "x_/x_etc_x", "x__/x___x", "x_redoflow/x_"]
    assert lake.rows("a_b_c_41_d") == [{"a b.c": "3", "_row_id_1": "x", "_file_1": "y"}]


def test_avro_gets_names_that_it_takes():
    files = TypedFiles("avro")
    files.replay(*transactions(insert({"A$": 1, "A#": 2, "1ø": 3})))
    assert list(files.changes()[0].items())[-3:] == [("A_", "1"), ("A__1", "2"), ("_1__", "3")]


def test_unknown_values_are_named_through_renames_and_a_lost_index(lake):
    errors = lake.replay(*transactions(CREATE, update({"ID": 1}, {"KG": 1}))).errors
    assert "a row that the lake lacks" in errors
    swap = [
        ddl(f"alter table s.t rename column {old} to {new}") for old, new in [("day", "x"), ("kg", "day"), ("x", "kg")]
    ]
    lake.replay(*later(*swap), options=["--index-dir", "new"])
    assert json.loads(lake.rows()[0]["_unknown"]) == ["KG", "NOTE"]
    lake.replay(*later(ddl("alter table s.t drop column note"), update({"ID": 1}, {"KG": None}), scn=600))
    assert lake.rows() == [{"ID": 1, "KG": None, "DAY": 1}]


def test_a_change_that_cannot_be_followed_stops_the_run_after_all_before_it(lake):
    rows = [insert({"ID": number}, ROW_ID=row_id(place)) for place, number in enumerate([1, 2, 1, 3])]
    errors = lake.replay(*transactions(CREATE, *rows), exit=1).errors
    assert "an insert has the key of another row" in errors
    assert "whole transactions, up to commit SCN 106" in errors
    assert ids(lake) == lake.journal()["ID"].to_pylist() == [1, 2]
    lake.replay(*transactions(CREATE, *rows), options=["--key", "S.T=ROWID"])
    assert ids(lake) == [1, 1, 2, 3]
    errors = lake.replay(options=["--key", "S.T=ID"], exit=1).errors
    assert "rows share its new key" in errors
    lake.replay(*later(insert({"ID": 4})))
    assert ids(lake) == [1, 1, 2, 3, 4]


def test_a_transaction_that_is_cut_while_rows_share_a_key_waits_for_its_rest(lake):
    lake.replay(*transactions(CREATE, [insert({"ID": n, "KG": n}, ROW_ID=row_id(n)) for n in (1, 2)]))
    moves = [update({"ID": n}, {"ID": n + 1}, ROW_ID=row_id(n), SCN=200 + n, COMMIT_SCN=300) for n in (1, 2)]
    assert "only the journal has that transaction" in lake.replay(moves[0]).errors
    assert (ids(lake), len(lake.journal())) == ([1, 2], 3)
    lake.replay(moves[1])
    assert [(each["ID"], each["KG"]) for each in lake.rows()] == [(2, 1), (3, 2)]


def test_rows_that_leave_unseen_stop_the_run_until_a_baseline_comes(lake):
    dump = transactions(CREATE, insert({"ID": 1}), ddl("alter table s.t drop partition p1"), insert({"ID": 3}))
    assert "--baseline S.T=FILE" in lake.replay(*dump, exit=1).errors
    lake.replay(*dump, options=["--baseline", "S.T=" + write("t.csv", "ID,DAY,KG,NOTE\n2,,,\n"), "--baseline-scn", 106])
    assert ids(lake) == [2, 3]


def test_a_journal_is_merged_once_its_table_has_a_key(lake):
    lake.replay(
        *transactions(insert({"ID": 1, "V": "old"}), update({"ID": 1}, {"V": "new"})), options=["--journal-only"]
    )
    assert not lake.exists("T")
    lake.replay(options=["--key", "S.T=ID"])
    assert lake.rows() == [{"ID": "1", "V": "new"}]


def test_a_quiet_source_gets_a_few_commits_at_once_and_then_one_for_each_interval():
    lake = Delta()
    lake.replay(*transactions(CREATE))
    command = [PROGRAM, "replay", *lake.options, "--state", "state"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as run:
        for number in range(1, 8):
            run.stdin.write(json_lines(*later(insert({"ID": number}), scn=200 * number)))
            run.stdin.flush()
            if number <= 5:
                wait_until(lambda: len(ids(lake)) == number)  # noqa: B023
            else:
                with pytest.raises(subprocess.TimeoutExpired):
                    run.wait(0.4)
        assert len(ids(lake)) == 5
    assert (run.returncode, len(ids(lake)), lake.table().version()) == (0, 7, 6)


def test_capture_brings_a_snapshot_and_then_changes(oracle, table):
    lake = Iceberg()
    for numbers in ([1, 2], [3], []):
        with oracle.begin() as transaction:
            for number in numbers:
                transaction.insert(table, ID=number)
        redoflow("capture", *oracle.login(), "--snapshot", "--state", "state", *lake.options, "--to-scn", oracle.tick())
    assert ids(lake) == [1, 2, 3]
    assert lake.journal()["_op"].to_pylist()[-3:] == ["snapshot", "snapshot", "insert"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("-o iceberg:", "takes a folder"),
        ("-o delta://x", "takes a folder"),
        ("-o delta:gs://x/y", "takes a folder"),
        ("-o parquet:s3://key:secret@bucket/x", "takes a folder"),
        ("-o csv:file.txt", "is no folder"),
        ("-o delta:x --iceberg-version 3", "needs -o iceberg:"),
        ("-o iceberg:x --catalog localhost", "takes a URL"),
        ("-o iceberg:x --lake-name y", "needs --catalog"),
        ("-o orc:x --no-journal", "hold only the journal"),
        ("-o iceberg:x --no-journal --journal-only", "would leave nothing"),
        ("-o iceberg:x --partition-by S.T=week(A)", "takes SCHEMA.TABLE=COLUMN"),
        ("-o iceberg:x --column-type S.T.A=decimal(39,0)", "at most 38 digits"),
        ("-o iceberg:x --format debezium", "does not go with a lake"),
        ("-o sqlite:x --partition-by S.T=A", "need -o iceberg:DIR"),
    ],
)
def test_wrong_options_make_no_file(options, said):
    write("file.txt", "")
    errors = redoflow("replay", *options.split(), exit=2).errors
    assert said in errors
    assert "secret" not in errors
    assert [each.name for each in Path().iterdir()] == ["file.txt"]


def test_a_lake_stays_as_it_was_made():
    Delta().replay(*transactions(CREATE))
    for lake, said in [
        (Iceberg(), "with -o delta:"),
        (Delta("lake", "--no-journal"), "without --no-journal"),
        (Delta("lake", "--names", "lower"), "with --names source"),
    ]:
        assert f"this lake was made {said}" in lake.replay(exit=2).errors
    assert "the table has no column DAYS" in Delta("lake", "--partition-by", "S.T=day(DAYS)").replay(exit=1).errors
    assert "need a time" in Delta("lake", "--partition-by", "S.T=day(KG)").replay(exit=1).errors
    assert "was not used" in Delta("lake", "--partition-by", "S.X=A").replay().errors
