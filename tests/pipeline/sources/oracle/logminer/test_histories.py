"""A database that keeps changing, while the capture is killed and its connections drop."""

import random
import re
import shutil
from datetime import timedelta
from decimal import Decimal
from itertools import product

import pytest
from captures import both_modes
from replica_model import WORDS
from replicas import Sqlite
from stand_in.faults import Disconnect, OracleError


class Workload:
    """Interleaved transactions, with savepoints, large values and DDL. Threads lag, and logs switch."""

    def __init__(self, oracle, seed):
        self.oracle, self.random, self.serial = oracle, random.Random(seed), 0
        self.plain = oracle.create_table("S", "PLAIN", ID="NUMBER(9)", KG="NUMBER(9,2)", NOTE="VARCHAR2(4000)")
        self.large = oracle.create_table("S", "LARGE", ID="NUMBER(9)", KG="NUMBER(9,2)", BODY="CLOB")

    def value(self, column):
        pick = self.random
        if pick.random() < 0.15:
            return None
        if column.type == "NUMBER":
            return Decimal(pick.randrange(-9999, 9999)) / 100
        return "".join(pick.choices(WORDS, k=pick.choice([1, 2, 3, 800])))[:3900]

    def change(self, transaction):
        pick = self.random
        table = pick.choice([self.plain, self.large])
        values = {name: self.value(column) for name, column in table.columns.items() if name != "ID"}
        own = [each for each in table.locked if transaction.latest.get(each)]
        free = sorted([*own, *(table.rows.keys() - table.locked)])
        # A large value that is set right after a change of its row would be folded into that change.
        last = [change.row_id for change in transaction.changes if change.table is table is self.large][-1:]
        free = [each for each in free if each not in last]
        chance = pick.random()
        if not free or chance < 0.45:
            self.serial += 1
            transaction.insert(table, ID=self.serial, **values)
        elif chance < 0.85:
            name = pick.choice(list(values))
            transaction.update(table, pick.choice(free), **{name: values[name]})
        else:
            transaction.delete(table, pick.choice(free))

    def step(self):
        oracle, pick = self.oracle, self.random
        thread, chance = pick.choice(list(oracle.threads)), pick.random()
        if len(oracle.open_transactions) < 3:
            oracle.begin(thread)
        transaction = pick.choice(oracle.open_transactions)
        if chance < 0.6:
            self.change(transaction)
        elif chance < 0.75:
            transaction.commit()
        elif chance < 0.78:
            transaction.roll_back()
        elif chance < 0.83:
            transaction.roll_back_to(pick.randint(0, transaction.savepoint()))
        elif chance < 0.88:
            oracle.threads[thread].is_held = not oracle.threads[thread].is_held
        elif chance < 0.95:
            oracle.flush(thread, records=pick.randrange(5))
        elif chance < 0.99:
            oracle.switch_log(thread, archives=pick.random() < 0.5)
            oracle.now += timedelta(seconds=1)
        else:
            self.commit_all()
            added = [name for name in self.plain.columns if name.startswith("C")]
            if added:
                oracle.drop_column(self.plain, added[0])
            else:
                oracle.add_column(self.plain, f"C{oracle.scn}", "NUMBER(9,2)")

    def steps(self, count):
        for _ in range(count):
            if self.random.random() < 0.9:
                self.step()
                continue
            with self.oracle.one_scn():
                transactions = list(self.oracle.open_transactions)
                for transaction in transactions:
                    self.change(transaction)
                for transaction in transactions[1:]:
                    transaction.commit()

    def commit_all(self):
        for transaction in list(self.oracle.open_transactions):
            transaction.commit()


def play(oracle, capture, seed):
    work, pick = Workload(oracle, seed), random.Random(seed)
    oracle.tells_of_reuse = False
    work.steps(60)
    capture.start()

    # From here on the database changes between any two statements, and now and then one fails.
    def meddle():
        work.steps(pick.choice([0, 1, 3]))
        if pick.random() < 0.02:
            raise pick.choice([Disconnect(), OracleError(3113)])

    trap = oracle.on(r"V\$(THREAD|LOG|ARCHIVED|TRANSACTION)|LOGMNR", meddle, times=-1)
    for _ in range(3):
        goal = trap.sprung + pick.randrange(30, 80)
        capture.wait(lambda goal=goal: trap.sprung > goal)
        capture.kill()
        capture.launch()
    with oracle.lock:
        oracle.proxy.traps.clear()
        work.commit_all()
        for thread in oracle.threads.values():
            thread.is_held = False
    capture.finish()
    assert re.sub(".*(trying again|had already|a default).*\n", "", capture.errors) == ""


databases = pytest.mark.parametrize(
    "seed",
    [
        pytest.param(1, id="one thread"),
        pytest.param(2, id="two threads in a CDB", marks=pytest.mark.database(threads=2, pdbs=["SALES"])),
    ],
)


@both_modes
@databases
def test_a_replica_ends_equal_to_the_source(oracle, capture, mode, seed):
    capture.output = Sqlite.target
    capture.options = ["--snapshot", *mode, *(f"--pdb={name}" for name in oracle.pdbs)]
    play(oracle, capture, seed + 10 * len(mode))
    for table in oracle.tables:
        found = Sqlite().table(f"S.{table.name}", '"ID"')
        for row, (name, column) in product(found, table.columns.items()):
            if column.type == "NUMBER" and row[name] is not None:
                row[name] = Decimal(row.pop(f"{name}.exact", None) or str(row[name]))
        assert found == sorted(table.rows.values(), key=lambda row: row["ID"])
    assert Sqlite().state["missing_rows"] == 0


@pytest.mark.parametrize("commits", [1, 2])
def test_changes_that_come_again_as_stored_bytes_are_known_as_repeats(oracle, table, capture, commits):
    """As after a crash between the replica's commit and the checkpoint, when DDL has come meanwhile."""
    capture.output = Sqlite.target
    capture.catch_up()
    shutil.copytree("state", "earlier")
    for number in range(commits):
        with oracle.begin() as transaction:
            transaction.insert(table, ID=number)
    capture.catch_up()
    shutil.rmtree("state")
    shutil.move("earlier", "state")
    oracle.add_column(table, "KG", "NUMBER(9,2)")
    capture.catch_up()
    assert f"had already: {commits}." in capture.errors
    assert Sqlite().values('SELECT "ID" FROM "S.T.journal"') == [(number,) for number in range(commits)]


@both_modes
@databases
def test_a_file_has_each_change_once_and_in_order(oracle, capture, mode, seed):
    capture.options = ["--snapshot", *mode, *(f"--pdb={name}" for name in oracle.pdbs)]
    play(oracle, capture, seed + 10 * len(mode) + 100)
    changes = capture.changes
    snapshot = [change for change in changes if change["op"] == "snapshot"]
    (scn,) = {change["commit_scn"] for change in snapshot}
    rows = {change.row_id: change.after for change in oracle.committed if change.commit_scn <= scn}
    assert sorted(each["row_id"] for each in snapshot) == sorted(row_id for row_id, row in rows.items() if row)
    for each in snapshot:  # With the columns that its table has had since.
        assert each["after"] == {name: rows[each["row_id"]].get(name) for name in each["after"]}

    stream, wanted = changes[len(snapshot) :], [each for each in oracle.committed if each.commit_scn > scn]
    assert len(wanted) > 25
    assert [each["commit_scn"] for each in stream] == [each.commit_scn for each in wanted]
    # Commits of two threads at one SCN have no order, so the rest is compared row by row.
    stream.sort(key=lambda each: (each.get("after") or each["before"])["ID"])
    wanted.sort(key=lambda each: (each.after or each.before)["ID"])
    for found, change in zip(stream, wanted, strict=True):
        assert (found["op"], found["commit_scn"]) == (change.operation, change.commit_scn)
        not_logged = {name: value for name, value in (change.before or {}).items() if name == "BODY"}
        assert not_logged | (found.get("after") or found["before"]) == (change.after or change.before)
