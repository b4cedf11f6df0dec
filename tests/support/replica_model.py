"""Random histories of a few tables, played on plain dictionaries and written as a dump."""

import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

from replicas import Sql, ddl, delete, insert, update
from support import commit, row

TYPES = ["NUMBER(9,2)", "NUMBER", "VARCHAR2(40)", "DATE", "TIMESTAMP(9)", "RAW(8)"]
WIDER = {"NUMBER(9,2)": "NUMBER(20,5)", "DATE": "TIMESTAMP(9)", "VARCHAR2(40)": "VARCHAR2(80)"}
WORDS = ["O'Hara", "Tromsø", "a\tb", "\\N", "two\nlines", '"', "NULL", " ", "{1,2}", "007", "%s"]


def spelled(values):
    def spell(value):
        if isinstance(value, datetime):
            return Sql(f"TO_DATE('{value}', 'YYYY-MM-DD HH24:MI:SS')")
        if isinstance(value, tuple):
            return Sql(f"TO_TIMESTAMP('{value[0]}.{value[1]:09}')")
        return Sql(f"HEXTORAW('{value.hex()}')") if isinstance(value, bytes) else value

    return {name: spell(value) for name, value in values.items()}


def read_back(kind, value):
    """A database's value as the model holds it."""
    if value is None or kind.startswith("VARCHAR2"):
        return value
    if kind.startswith("NUMBER"):
        assert not isinstance(value, float)
        return Decimal(value)
    if kind == "DATE":
        return datetime.fromisoformat(value)
    if kind == "TIMESTAMP(9)":
        assert len(value) == 29
        return datetime.fromisoformat(value[:19]), int(value[20:])
    return value if isinstance(value, bytes) else bytes.fromhex(value.removeprefix("\\x"))


@dataclass
class Table:
    columns: dict
    key: list
    rows: dict = field(default_factory=dict)  # By ROWID.
    journaled: int = 0

    def key_of(self, values):
        return tuple(values[name] for name in self.key)


class History:
    def __init__(self, seed, length, ddl_share=0.06):
        self.random = random.Random(seed)
        self.tables, self.dropped, self.dump = {}, [], []
        self.serial = self.changes = 0
        for number in range(1, length + 1):
            xid = f"{number:08X}00000000"
            if len(self.tables) < 3:
                rows = [self.create()]
            elif self.random.random() < ddl_share:
                rows = [self.alter(self.random.choice(list(self.tables)))]
            else:
                rows = [each for _ in range(self.random.choice([1, 2, 5, 30])) for each in self.change()]
            self.changes += len(rows)
            self.dump += [{**each, "XID": xid} for each in rows]
            if self.random.random() < 0.1:
                name = self.random.choice(list(self.tables))
                lost = insert(dict.fromkeys(self.tables[name].key, 999), name, xid="F" * 8 + xid[:8])
                self.dump += [lost, row(36, "rollback;", lost["XID"])]
            self.dump.append(commit(xid))

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def free(self, prefix, taken):
        """From a few names, so that they come back."""
        return self.random.choice(
            [name for number in range(len(taken) + 2) if (name := f"{prefix}{number}") not in taken]
        )

    def value(self, kind):
        pick = self.random
        moment = datetime(1990, 1, 1) + timedelta(seconds=pick.randrange(10**9))
        if pick.random() < 0.15:
            return None
        if kind.startswith("NUMBER"):
            digits, scale = {"NUMBER(9,2)": (9, 2), "NUMBER(20,5)": (20, 5), "NUMBER": (38, pick.randrange(30))}[kind]
            return Decimal(f"{pick.randrange(1 - 10**digits, 10**digits)}E-{scale}")
        if kind.startswith("VARCHAR2"):
            return "".join(pick.choices(WORDS, k=pick.randint(1, 3)))
        return {"DATE": moment, "TIMESTAMP(9)": (moment, pick.randrange(10**9)), "RAW(8)": pick.randbytes(5)}[kind]

    def create(self):
        name = self.free("T", self.tables)
        key = ["K0", "K1"][: self.random.randint(1, 2)]
        columns = dict.fromkeys(key, "NUMBER(9)") | {f"C{i}": self.random.choice(TYPES) for i in range(3)}
        self.tables[name] = Table(columns, key)
        listed = ", ".join(f"{column} {kind}" for column, kind in columns.items())
        return ddl(f"create table s.{name} ({listed}, primary key ({', '.join(key)}))", name)

    def alter(self, name):
        table, pick = self.tables[name], self.random
        column = pick.choice(list(table.columns))
        new = self.free("C", table.columns)
        what = pick.choice(["add", "add", "widen", "widen", "rename", "rename", "drop", "move", "truncate", "end"])
        if what == "truncate":
            table.rows.clear()
            table.journaled += 1
            return ddl(f"truncate table s.{name}", name)
        if what == "end":
            table.journaled += 1
            self.dropped.append(self.tables.pop(name))
            return ddl(f"drop table s.{name} purge", name)
        if what == "move":
            clause = f"rename to {(other := self.free('T', self.tables))}"
            self.tables[other] = self.tables.pop(name)
        elif what == "widen" and table.columns[column] in WIDER:
            table.columns[column] = WIDER[table.columns[column]]
            clause = f"modify ({column} {table.columns[column]})"
            for values in table.rows.values():
                values[column] = (values[column], 0) if isinstance(values[column], datetime) else values[column]
        elif what == "rename":
            clause = f"rename column {column} to {new}"
            table.key = [new if part == column else part for part in table.key]
            for values in [table.columns, *table.rows.values()]:
                values[new] = values.pop(column)
        elif what == "drop" and column not in table.key:
            clause = pick.choice([f"drop column {column}", f"set unused ({column})"])
            for values in [table.columns, *table.rows.values()]:
                del values[column]
        else:
            table.columns[new] = pick.choice(TYPES)
            clause = f"add ({new} {table.columns[new]})"
            for values in table.rows.values():
                values[new] = None
        return ddl(f"alter table s.{name} {clause}", name)

    def change(self):
        name, pick = self.random.choice(list(self.tables)), self.random
        table = self.tables[name]
        key = {part: pick.randrange(40 if len(table.key) == 1 else 7) for part in table.key}
        is_free = all(table.key_of(values) != table.key_of(key) for values in table.rows.values())
        others = {column: self.value(kind) for column, kind in table.columns.items() if column not in key}
        row_id = pick.choice(list(table.rows)) if table.rows else None
        chance = pick.random()
        if row_id is None or (chance < 0.4 and is_free):
            row_id = self.fresh("").rjust(18, "B")
            table.rows[row_id] = key | others
            rows = [insert(spelled(key | others), name, ROW_ID=row_id)]
        elif chance < 0.52:
            rows = [delete(self.logged(table, table.rows.pop(row_id), {}), name, ROW_ID=row_id)]
        elif chance > 0.98:
            # One statement for all rows, in any order, so that keys collide on the way.
            step, part = pick.choice([-1, 1]), table.key[0]
            shuffled = pick.sample(list(table.rows), len(table.rows))
            rows = [self.set(name, each, {part: table.rows[each][part] + step}) for each in shuffled]
        else:
            changed = {column: value for column, value in others.items() if pick.random() < 0.4}
            if chance > 0.85 and is_free:
                changed |= key
            rows = [self.set(name, row_id, changed or {table.key[0]: table.rows[row_id][table.key[0]]})]
        table.journaled += len(rows)
        return rows

    def logged(self, table, values, changed):
        logs_all = self.random.random() < 0.3
        return spelled({name: value for name, value in values.items() if logs_all or name in [*table.key, *changed]})

    def set(self, name, row_id, changed):
        values = self.tables[name].rows[row_id]
        before = self.logged(self.tables[name], values, changed)
        values.update(changed)
        return update(before, spelled(changed), name, ROW_ID=row_id)

    def check(self, replica):
        listed = replica.rows("SELECT * FROM redoflow_tables WHERE drop_number > 0")
        counts = [len(replica.table(each["journal"])) for each in listed]
        assert sorted(counts) == sorted(table.journaled for table in self.dropped)
        for name, table in self.tables.items():
            found = [
                {column: read_back(table.columns[column], value) for column, value in each.items()}
                for each in replica.table(f"S.{name}")
            ]
            assert sorted(found, key=table.key_of) == sorted(table.rows.values(), key=table.key_of), name
            assert len(replica.table(f"S.{name}.journal")) == table.journaled
        assert (replica.state["changes"], replica.state["missing_rows"]) == (self.changes, 0)
