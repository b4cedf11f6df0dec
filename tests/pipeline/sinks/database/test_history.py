"""`redoflow history`, and the functions that tell the same in PostgreSQL."""

import json

import pytest
from replica_model import History
from replicas import Sql, Sqlite, ddl, delete, documented_queries, insert, row_id, transactions, update
from support import json_lines, redoflow

CREATE = ddl("create table s.t (id number(9) primary key, v varchar2(9), kg number)")
STEPS = [
    CREATE,  # Commits at SCN 102.
    [insert({"ID": key, "V": "a", "KG": key}, ROW_ID=row_id(key)) for key in (1, 2, 3, 4)],  # 107
    [update({"ID": 1, "V": "a"}, {"V": "b"}), update({"ID": 1, "V": "b", "KG": 1}, {"V": None, "KG": "1.5"})],  # 110
    [delete({"ID": 2}), insert({"ID": 5}), update({"ID": 3}, {"ID": 6})],  # 114
    delete({"ID": 5}),  # 116
]


def timed(rows):
    """Each row's second is its SCN less 100."""
    return [{**each, "TIMESTAMP": f"2031-07-09 18:00:{second:02}"} for second, each in enumerate(rows, 1)]


@pytest.fixture
def filled(replica):
    replica.replay(*timed(transactions(*STEPS)))
    return replica


def test_the_changes_of_a_range_are_the_records_of_a_replay(replica):
    history = History(21, 150)
    replica.replay(*history.dump)
    records = redoflow("replay", "--no-events", stdin=json_lines(*history.dump)).records
    by_place = {(each["xid"], each["seq"]): each for each in records}
    names = {table.name for table in [*history.tables.values(), *history.dropped]}
    told = [each for name in names for each in replica.history("--changes", "..", table=f"S.{name}").records]
    told = [each for each in told if each["op"] != "ddl"]
    assert len(told) == len(records)
    for each in told:
        original = by_place[each["xid"], each["seq"]]
        assert [each[key] for key in ("op", "scn", "commit_scn", "row_id")] == [
            original[key] for key in ("op", "scn", "commit_scn", "row_id")
        ]
        assert [sorted(each.get(key, [])) for key in ("changed", "unavailable")] == [
            sorted(original.get(key, [])) for key in ("changed", "unavailable")
        ]
        for image in ("before", "after"):
            # A NULL that a where clause shows of a column with a default is not kept.
            assert each.get(image, {}).items() <= original.get(image, {}).items()
            assert all(value is None for name, value in original.get(image, {}).items() if name not in each[image])


@pytest.mark.parametrize("span", ["108..114", "110..115", "2031-07-09T18:00:08..2031-07-09T18:00:14"])
def test_both_ends_of_a_range_count(filled, span):
    assert [each["scn"] for each in filled.history("--changes", span).records] == [108, 109, 111, 112, 113]


def test_net_changes_give_one_for_each_key(filled):
    told = filled.history("--changes", "108..116", "--net").records
    assert [(each["op"], each.get("before"), each.get("after")) for each in told] == [
        ("delete", {"ID": 2, "V": "a", "KG": 2}, None),
        ("delete", {"ID": 3, "V": "a", "KG": 3}, None),
        ("update", {"ID": 1, "V": "a", "KG": 1}, {"ID": 1, "V": None, "KG": 1.5}),
        ("insert", None, {"ID": 6, "V": "a", "KG": 3}),
    ]
    if filled.is_postgresql:
        found = filled.values('SELECT _op, "ID", "V", "KG" FROM "S.T.net_changes"(108, 116) ORDER BY 2')
        assert found == [("update", 1, None, 1.5), ("delete", 2, "a", 2), ("delete", 3, "a", 3), ("insert", 6, "a", 3)]


@pytest.mark.parametrize("memory", ["64K", "256M"])
def test_net_changes_lead_from_one_state_to_the_other(replica, memory):
    history = History(22, 300, ddl_share=0)
    replica.replay(*history.dump)
    (early, tables), *_, (late, others) = history.past.items()
    for (_, first), (_, last) in zip(tables, others, strict=True):
        name = f"S.{first.name}"
        state = replica.history("--as-of", early, table=name).records
        told = replica.history(
            "--changes", f"{early + 1}..{late}", "--net", "--memory-limit", memory, table=name
        ).records
        names = [first.columns[number].name for number in first.key]

        def key_of(record, names=names, has_key=first.has_key):
            return (
                tuple((record.get("after") or record["before"])[name] for name in names)
                if has_key
                else record["row_id"]
            )

        rows = {key_of(each): each for each in state}
        assert len({key_of(each) for each in told}) == len(told) > 0
        for each in told:
            assert (rows.pop(key_of(each), None) is None) == (each["op"] == "insert")
            rows |= {} if each["op"] == "delete" else {key_of(each): each}
        assert last.recorded(list(rows.values())) == last.expected(last.columns)
        if replica.is_postgresql:
            found = replica.values(f'SELECT _op, _row_id FROM "{name}.net_changes"({early + 1}, {late})')
            assert sorted(found) == sorted((each["op"], each["row_id"]) for each in told)


def test_a_time_stands_for_the_last_commit_by_then(filled):
    assert [each["ID"] for each in filled.history("--as-of", "2031-07-09T18:00:13").afters] == [2, 3, 4, 1]
    assert "no commit at or before" in filled.history("--as-of", "2031-07-08", exit=1).errors


def test_a_time_from_before_the_oldest_known_commit_is_refused(filled):
    filled.execute("DELETE FROM redoflow_transactions WHERE commit_scn < 114")
    assert "does not know the times" in filled.history("--changes", "2031-07-09T18:00:09..", exit=1).errors
    assert [each["scn"] for each in filled.history("--changes", "2031-07-09T18:00:15..").records] == [115]


def test_a_range_has_both_passes_of_an_hour_that_repeats(replica):
    times = ["01:00", "02:15", "02:50", "02:05", "02:30", "03:10"]
    rows = transactions(CREATE, *(insert({"ID": key}) for key in range(1, 6)))
    replica.replay(*({**each, "TIMESTAMP": f"2031-10-26 {times[n // 2]}:00"} for n, each in enumerate(rows)))
    told = replica.history("--changes", "2031-10-26T02:10:00..2031-10-26T02:55:00").afters
    assert [each["ID"] for each in told] == [1, 2, 3, 4]


def test_the_documented_functions(postgresql):
    postgresql.replay(*timed(transactions(*STEPS)))
    words = {"PORT.CRATE": "S.T", "880400": "108", "880415": "110", "18:05:42": "18:00:13"}
    queries = documented_queries("history.md")[1]
    for old, new in words.items():
        queries = queries.replace(old, new)
    as_of, by_time, changes, net, time = (postgresql.rows(each) for each in queries.split(";")[:-1])
    assert sorted(each["ID"] for each in as_of) == [1, 2, 3, 4]
    assert sorted(as_of, key=str) == sorted(by_time, key=str)
    assert [each["_old"] for each in changes] == [{"V": "a"}, {"V": "b", "KG": "1"}]
    assert [(each["_op"], each["ID"]) for each in net] == [("update", 1)]
    assert time == [{"redoflow_time_of": "2031-07-09T18:00:10"}]


def test_the_journal_keeps_old_values_by_their_places(replica):
    replica.replay(*transactions(CREATE, update({"ID": 1, "V": 'a"\0', "KG": None}, {"V": "b", "KG": Sql("2")})))
    (old,) = replica.values('SELECT _old FROM "S.T.journal"')[0]
    assert json.loads(old) == {"2": 'a"\ufdd0' if replica.is_postgresql else 'a"\0', "3": None}
    assert replica.history("--changes", "..").records[0]["before"] == {"ID": 1, "V": 'a"\0', "KG": None}


def test_a_name_stands_for_the_table_that_had_it(replica):
    steps = [CREATE, insert({"ID": 1}), ddl("drop table s.t"), CREATE, insert({"ID": 2})]
    replica.replay(*transactions(*steps))
    assert [[each["ID"] for each in replica.history("--as-of", scn).afters] for scn in (104, 106, 110)] == [
        [1],
        [],
        [2],
    ]
    assert [each["op"] for each in replica.history("--changes", "105..110", "--net").records] == ["delete", "insert"]


def test_a_pruned_journal_tells_only_what_it_still_can(filled):
    filled.execute('DELETE FROM "S.T.journal" WHERE _commit_scn < 110')
    assert "have been deleted" in filled.history("--as-of", 116, exit=1).errors
    assert "have been deleted" in filled.history("--changes", "100..116", exit=1).errors
    assert len(filled.history("--changes", "111..116").records) == 4
    if filled.is_postgresql:
        for call in ('as_of"(116)', 'changes"(100, 116)', 'net_changes"(111, 116)'):
            with pytest.raises(RuntimeError, match="have been deleted"):
                filled.rows(f'SELECT * FROM "S.T.{call}')
        assert len(filled.rows('SELECT * FROM "S.T.changes"(111, 116)')) == 4


@pytest.mark.parametrize(
    "arguments",
    [
        "sqlite:replica.db --as-of 1",
        "sqlite:replica.db --table S.T",
        "sqlite:replica.db --table S.T --as-of 1 --changes 1..2",
        "sqlite:replica.db --table S.T --as-of 1 --net",
        "sqlite:replica.db --table S.T --as-of soon",
        "sqlite:replica.db --table S.T --changes 7",
        "sqlite:replica.db --table S.T --changes 9..7",
        "sqlite:replica.db --table S.NONE --as-of 1",
        "sqlite:replica.db --table S.T --as-of 1 -o replica.db",
        "sqlite:missing.db --table S.T --as-of 1",
        "changes.jsonl --table S.T --as-of 1",
    ],
)
def test_a_question_that_cannot_be_asked(arguments, tmp_path):
    Sqlite().replay(*transactions(*STEPS))
    files = sorted(tmp_path.iterdir())
    redoflow("history", *arguments.split(), exit=2)
    assert sorted(tmp_path.iterdir()) == files
