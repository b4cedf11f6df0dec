"""Where a replica could come to differ from its source: it stays exact, or it says so."""

import pytest
from replicas import Sql, Sqlite, ddl, delete, insert, transactions, update
from support import ROW_1, ROW_2, write

CREATE = ddl("create table s.t (id number primary key, v varchar2(9))")
KEYLESS = ddl("create table s.t (id number, v varchar2(9))")
TWO = [insert({"ID": 1, "V": "a"}, ROW_ID=ROW_1), insert({"ID": 2, "V": "b"}, ROW_ID=ROW_2)]
OTHER = [ddl("create table s.n (id number primary key, v varchar2(9))", "N"), insert({"ID": 7, "V": "n"}, "N")]


def current(replica, name="S.T"):
    return [(int(each["ID"]), each["V"]) for each in replica.table(name)]


def later(*each):
    """A second dump."""
    return [{**one, "SCN": 500 + number} for number, one in enumerate(transactions(*each))]


def check_breaking(replica, rows, options, warning):
    stopped = replica.replay(*rows, options=[*options, "--stop-on-breaking-change"], exit=1)
    assert "a breaking change" in stopped.errors
    assert warning in replica.replay(*rows, options=options).errors


@pytest.mark.parametrize(
    ("steps", "warning"),
    [
        ([CREATE, TWO, ddl("alter table s.t rename to o")], "S.T: it is renamed to O, which is not selected"),
        ([*OTHER, ddl("alter table s.n rename to t", "N")], "S.T: it is renamed from N, which is not selected"),
        (
            [CREATE, TWO, ddl("rename t to o"), delete({"ID": 1}, "O"), ddl("rename o to t", "O")],
            "S.T: it is renamed from O, which is not selected",
        ),
    ],
)
def test_a_rename_across_the_selection_of_tables(replica, steps, warning):
    check_breaking(replica, transactions(*steps), ["--table", "S.T"], warning)


@pytest.mark.parametrize(
    ("clause", "excluded", "warning"),
    [
        ("rename column v to x", "S.T=X", "takes column V out of"),
        ("rename column v to x", "S.T=V", "brings column X into"),
        ("rename to u", "S.U=V", "takes column V out of"),
        ("rename to u", "S.T=V", "brings column V into"),
    ],
)
def test_a_rename_across_the_selection_of_columns(replica, clause, excluded, warning):
    rows = transactions(CREATE, TWO, ddl(f"alter table s.t {clause}"))
    check_breaking(replica, rows, ["--exclude-columns", excluded], warning)
    assert replica.table("S.T" if "column" in clause else "S.U") == [{"ID": 1}, {"ID": 2}]


def move(old, new, row_id):
    return update({"ID": old}, {"ID": new}, ROW_ID=row_id)


# With an interval the journal is merged in pieces, of which the first has 16 changes.
@pytest.mark.parametrize(("padding", "options"), [(0, []), (13, ["--merge-interval", "1h"])])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([delete({"ID": 2}, ROW_ID=ROW_2)], [(2, "a")]),
        ([delete({"ID": 2}, ROW_ID=ROW_1)], [(2, "b")]),
        ([move(2, 3, ROW_1)], [(2, "b"), (3, "a")]),
        ([move(2, 3, ROW_2)], [(2, "a"), (3, "b")]),
        ([update({"ID": 2}, {"V": "c"}, ROW_ID=ROW_2), move(2, 1, ROW_2)], [(1, "c"), (2, "a")]),
        ([update({"ID": 2}, {"V": "c"}, ROW_ID=ROW_2), move(2, 1, ROW_1)], [(1, "a"), (2, "c")]),
        ([update({"ID": 2}, {"V": "c"}, ROW_ID=ROW_1), move(2, 1, ROW_2)], [(1, "b"), (2, "c")]),
    ],
)
def test_rows_that_share_a_deferred_key_are_told_by_rowid(replica, padding, options, changes, expected):
    idle = [update({"ID": 1}, {"V": "a"}, ROW_ID=ROW_1)] * padding
    outcome = replica.replay(*transactions(CREATE, TWO, [*idle, move(1, 2, ROW_1), *changes]), options=options)
    assert current(replica) == expected
    assert "warning" not in outcome.errors


@pytest.mark.parametrize(
    "steps",
    [
        [move(1, 2, ROW_1)],
        [move(1, 2, ROW_1), move(2, 3, ROW_2)],
        [[update({"ID": 1}, {"ID": 2}), delete({"ID": 2})]],
    ],
)
def test_rows_that_stay_on_one_key_or_cannot_be_told_apart(replica, steps):
    assert "S.T: updates left rows sharing a key" in replica.replay(*transactions(CREATE, TWO, *steps)).errors


def test_a_dump_that_ends_while_rows_share_a_key(replica):
    replica.replay(*transactions(CREATE, TWO))
    outcome = replica.replay({**move(1, 2, ROW_1), "SCN": 200, "COMMIT_SCN": 300})
    assert "S.T: updates left rows sharing a key" in outcome.errors


def test_an_insert_that_replaces_a_row(replica):
    rows = transactions(KEYLESS, [*TWO, insert({"ID": 1, "V": "c"})])
    assert "an insert has the key of a row" in replica.replay(*rows, options=["--key", "S.T=ID"]).errors
    assert "an insert has the key of a row" in replica.replay(*later(insert({"ID": 2, "V": "d"}))).errors
    assert current(replica) == [(1, "c"), (2, "d")]


@pytest.mark.parametrize("gone", ["drop primary key", "disable primary key", "drop constraint t_pk"])
def test_key_ddl_of_a_table_that_only_the_replica_knows(replica, gone):
    replica.replay(*transactions(CREATE, TWO))
    steps = [ddl(f"alter table s.t {gone}"), ddl("alter table s.t add primary key (id, v)")]
    rows = later(*steps, insert({"ID": 1, "V": "c"}))
    assert "a breaking change" in replica.replay(*rows, options=["--stop-on-breaking-change"], exit=1).errors
    replica.replay(*rows)
    assert sorted(current(replica)) == [(1, "a"), (1, "c"), (2, "b")]


@pytest.mark.parametrize("key_name", ["", "constraint t_pk"])
@pytest.mark.parametrize("verb", ["drop", "disable"])
def test_the_end_of_a_constraint_that_may_be_the_key(replica, key_name, verb):
    dictionary = write("t.sql", f"create table s.t (id number {key_name} primary key, v varchar2(9));")
    rows = transactions(TWO, ddl(f"alter table s.t {verb} constraint other"))
    outcome = replica.replay(*rows, options=["--dictionary", dictionary])
    assert ("constraint OTHER is dropped or disabled" in outcome.errors) == (not key_name)


@pytest.mark.parametrize("first", [[], ["--journal-only"]])
@pytest.mark.parametrize(
    ("create", "keys"), [([KEYLESS], ["1.50", "1E+3", "2.0", "1E+30"]), ([], [Sql("1"), Sql("-20")])]
)
def test_a_key_that_comes_late_finds_the_rows_however_they_were_spelled(replica, first, create, keys):
    rows = transactions(*create, [insert({"ID": key, "V": "a"}) for key in [*keys, 9]])
    replica.replay(*rows)
    deletes = later([delete({"ID": key}) for key in keys])
    replica.replay(*deletes, options=["--key", "S.T=ID", *first])
    replica.replay()
    assert current(replica) == [(9, "a")]
    assert replica.state["missing_rows"] == 0


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("timestamp({}) with local time zone", ["TO_TIMESTAMP_TZ('2020-01-01 01:00:00.5 +02:00')"]),
        (
            "interval day(2) to second({})",
            [
                f"TO_DSINTERVAL('{span}')"
                for span in ("+01 02:00:00", "-45 23:59:10.25", "+00 00:00:00", "-00 00:00:00.5")
            ],
        ),
    ],
)
def test_a_key_that_is_widened_to_text_keeps_its_rows(replica, kind, keys):
    rows = transactions(
        ddl(f"create table s.t (id {kind.format(6)} primary key)"),
        [insert({"ID": Sql(key)}) for key in keys],
        ddl(f"alter table s.t modify (id {kind.format(9)})"),
        [delete({"ID": Sql(key)}) for key in keys],
    )
    replica.replay(*rows)
    assert replica.table("S.T") == []


def test_months_that_outgrow_an_interval_are_spelled_as_in_records(replica):
    spans = ["+00-00", "-04-07", "+999999999-00"]
    inserts = [insert({"ID": key, "V": Sql(f"TO_YMINTERVAL('{span}')")}) for key, span in enumerate(spans)]
    replica.replay(*transactions(ddl("create table s.t (id number primary key, v interval year(9) to month)"), inserts))
    assert current(replica) == [(0, "P0Y0M"), (1, "-P4Y7M"), (2, "P999999999Y0M")]


def test_a_float_is_one_key_however_it_is_spelled(replica):
    changes = [insert({"ID": "1.0E+000", "V": "a"}), update({"ID": "1"}, {"V": "b"}), delete({"ID": "10E-1"})]
    replica.replay(*transactions(ddl("create table s.t (id binary_double primary key, v varchar2(9))"), changes))
    assert (replica.table("S.T"), replica.state["missing_rows"]) == ([], 0)


@pytest.mark.parametrize("name", ["n", 's . "N" including indexes'])
def test_an_exchange_warns_of_both_tables(replica, name):
    rows = transactions(CREATE, *OTHER, ddl(f"alter table s.t exchange partition p1 with table {name}"))
    check_breaking(replica, rows, [], "S.N: its rows are exchanged with a partition of T")


def test_a_row_too_wide_for_postgresql_has_a_cure(postgresql):
    rows = transactions(insert({f"C{number}": "twelve bytes" for number in range(900)}))
    assert "Cure: leave columns out with --exclude-columns" in postgresql.replay(*rows, exit=1).errors
    postgresql.replay(*rows, options=["--exclude-columns", "S.T=C[4-8].."])
    assert len(postgresql.table("S.T.journal")) == 1


def test_a_given_key_that_matches_nothing(replica):
    rows = transactions(KEYLESS, TWO)
    for _ in range(2):
        errors = replica.replay(*rows, options=["--key", "S.TT=V", "--key", "s.t=id"]).errors
        assert "--key S.TT=V was not used" in errors
        assert errors.count("was not used") == 1
    assert "--key S.T=IDD was not used" in replica.replay(options=["--key", "S.T=IDD"]).errors


def test_a_given_key_applies_when_a_table_takes_its_name(replica):
    replica.replay(*transactions(KEYLESS, TWO, ddl("alter table s.t rename to u")), options=["--key", "S.U=ID"])
    assert current(replica, "S.U") == [(1, "a"), (2, "b")]


def test_a_table_may_have_the_name_that_postgresql_gives_an_index(replica):
    replica.replay(
        *transactions(CREATE, TWO, insert({"ID": 3, "V": "c"}, "T.journal_pkey")),
        options=["--key", "S.T.journal_pkey=ID"],
    )
    assert current(replica, "S.T.journal_pkey") == [(3, "c")]


def test_a_name_does_not_collide_with_itself_in_another_case(replica):
    renames = [ddl('alter table s.t rename column id to "id"'), ddl('alter table s.t rename to "t"')]
    replica.replay(*transactions(CREATE, TWO, *renames, delete({"id": 1}, "t")))
    assert replica.values("SELECT name, journal FROM redoflow_tables") == [("S.t", "S.t.journal")]
    assert replica.table("S.t") == [{"id": 2, "V": "b"}]
    assert "id.old" in replica.table("S.t.journal")[0]


@pytest.mark.parametrize(
    ("sql", "warning"),
    [
        ("alter table s.n exchange partition p1 with table t", "exchanges a partition with the rows of S.T"),
        ('alter table x.n exchange subpartition for (1) with table s."T"', "a partition with the rows of S.T"),
        ("flashback table n, s.t to scn 7", "brings back earlier rows of S.T"),
        ("flashback table t to restore point p", "brings back earlier rows of S.T"),
        ("drop user s cascade", "drops every table of S,"),
        ("alter table s.n exchange partition p1 with table o", None),
        ("flashback table n to scn 7", None),
        ("drop user s", None),
    ],
)
def test_ddl_that_changes_a_table_from_aside(sql, warning):
    errors = Sqlite().replay(*transactions(CREATE, TWO, ddl(sql, "N")), options=["--table", "S.T"]).errors
    assert warning in errors if warning else "warning" not in errors


@pytest.mark.parametrize("options", [[], ["--merge-interval", "1h"]])
def test_the_last_selected_column_may_be_dropped(replica, options):
    options = [*options, "--exclude-columns", "S.T=V"]
    steps = [CREATE, TWO, ddl("alter table s.t drop column id"), insert({"V": "c"})]
    assert "only its journal is left" in replica.replay(*transactions(*steps), options=options).errors
    assert "S.T" not in replica.names()
    assert replica.values('SELECT "ID.dropped" IS NULL FROM "S.T.journal" ORDER BY _change') == [(0,), (0,), (1,)]

    steps += [ddl("truncate table s.t"), ddl("alter table s.t add (n number primary key)"), insert({"N": 5})]
    replica.replay(*transactions(*steps), options=options)
    assert replica.table("S.T") == [{"N": 5}]


def test_a_row_that_comes_and_goes_replaces_one_too(replica):
    replica.replay(*transactions(CREATE, TWO))
    outcome = replica.replay(*later([insert({"ID": 2, "V": "d"}), delete({"ID": 2})]))
    assert "an insert has the key of a row" in outcome.errors
    assert current(replica) == [(1, "a")]


def test_an_index_of_the_user_stops_the_run_when_it_refuses_a_row(replica):
    replica.replay(*transactions(CREATE, TWO))
    replica.execute('CREATE UNIQUE INDEX mine ON "S.T" ("V")')
    assert "table S.T: " in replica.replay(*later(insert({"ID": 3, "V": "a"})), exit=1).errors
    assert (current(replica), replica.changes()) == ([(1, "a"), (2, "b")], 3)
