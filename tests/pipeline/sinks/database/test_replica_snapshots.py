"""Many transactions at one commit SCN, as a snapshot of a table has them."""

from replicas import ddl, insert, update
from support import commit


def at(scn, number, *changes):
    xid = f"{number:016X}"
    return [{**each, "XID": xid, "SCN": scn} for each in [*changes, commit()]]


def opening(scn, table="T"):
    return at(scn, 1, ddl(f"truncate table s.{table}", table))


def chunks(scn, numbers, size=1, table="T"):
    def rows(number):
        return [insert({"ID": number * size + place, "V": scn}, table) for place in range(size)]

    return [each for number in numbers for each in at(scn, 2 + number, *rows(number))]


def create(scn, table="T"):
    return at(scn, 1, ddl(f"create table s.{table} (id number(9) primary key, v number(9))", table))


def summary(replica, table="S.T"):
    return replica.values(f'SELECT count(*), min("V"), max("V") FROM "{table}"')[0]


def test_a_snapshot_that_was_cut_goes_on_and_repeats_chunks_in_any_order(replica):
    # More than the filter lists with one query.
    replica.replay(*create(10), *opening(20), *chunks(20, range(5000)))
    order = [*range(4000, 6000), 5999, 7, 5500, 6000, 3000]
    outcome = replica.replay(*opening(20), *chunks(20, order), *at(30, 1, update({"ID": 7}, {"V": 30})))
    assert "had already: 1005." in outcome.errors
    assert "warning" not in outcome.errors
    assert summary(replica) == (6001, 20, 30)
    assert replica.changes() == 2 + 6001 + 1


def test_chunks_that_take_several_rows_of_fingerprints(replica):
    replica.replay(*create(10), *chunks(20, range(127)), *chunks(20, [200, 201], size=2500))
    outcome = replica.replay(*chunks(20, [0]), *chunks(20, [200, 202, 201], size=2500))
    assert "had already: 5001." in outcome.errors
    assert summary(replica) == (127 + 7500, 20, 20)


def test_later_snapshots_come_between_commits(replica):
    rows = [*create(10), *create(11, "U"), *opening(20), *chunks(20, range(5)), *at(30, 1, insert({"ID": 9, "V": 30}))]
    rows += [*opening(40, "U"), *chunks(40, range(3), table="U"), *at(50, 1, update({"ID": 0}, {"V": 50}, "U"))]
    rows += [*opening(60), *chunks(60, range(4))]
    for _ in range(2):
        assert "warning" not in replica.replay(*rows).errors
        assert (summary(replica), summary(replica, "S.U")) == ((4, 60, 60), (3, 40, 50))
