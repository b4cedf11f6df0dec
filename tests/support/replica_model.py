"""Random histories of a few tables, played on plain dictionaries and written as a dump."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal

from replicas import Sql, ddl, delete, insert, quoted, row_id, update
from support import commit, row

ZONED = "TIMESTAMP(9) WITH TIME ZONE"
TYPES = ["NUMBER(9,2)", "NUMBER", "VARCHAR2(40)", "CHAR(6)", "DATE", "TIMESTAMP(9)", ZONED, "RAW(8)"]
WIDER = {"NUMBER(9,2)": "NUMBER(20,5)", "NUMBER(9)": "NUMBER(25)", "DATE": "TIMESTAMP(9)", "CHAR(6)": "CHAR(9)"}
WORDS = ["O'Hara", "Tromsø", "a\tb", "\\N", "two\nlines", '"', "NULL", " ", "{1,2}", "007", "%s"]
UNKNOWN = "a value that is not known"


def spelled(kind, value):
    """The model holds numbers as Decimal, and all else as records spell it."""
    if value is None or kind.startswith(("NUMBER", "VARCHAR2", "CHAR")):
        return value
    if kind == "RAW(8)":
        return Sql(f"HEXTORAW('{value}')")
    text = value.replace("T", " ")
    if kind == "DATE":
        return Sql(f"TO_DATE('{text}', 'YYYY-MM-DD HH24:MI:SS')")
    return Sql(f"TO_TIMESTAMP_TZ('{text[:29]} {text[29:]}')" if kind == ZONED else f"TO_TIMESTAMP('{text}')")


def padded(kind, text):
    return text and text + " " * (int(kind[5:-1]) - len(text.encode()))


def read_back(kind, value, exact):
    """A database's value as the model holds it. The natural one must be close to the exact one."""
    if value is None or kind.startswith(("VARCHAR2", "CHAR")):
        return value
    if kind.startswith("NUMBER"):
        assert not isinstance(value, str)
        assert exact is None or float(exact) == value
        return Decimal(exact or str(value))
    if kind == "RAW(8)":
        return value.hex() if isinstance(value, bytes) else value.removeprefix("\\x")
    if exact is not None:
        assert abs(datetime.fromisoformat(value) - datetime.fromisoformat(exact)) <= timedelta(microseconds=1)
        return exact
    seconds, _, fraction = value.removesuffix("+00:00").partition(".")
    return seconds if kind == "DATE" else f"{seconds}.{fraction:0<9}" + ("+00:00" if kind == ZONED else "")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str


@dataclass
class Table:
    name: str
    columns: dict  # By a number that no rename changes, as are the values of a row.
    key: list
    has_key: bool
    rows: dict = field(default_factory=dict)  # By ROWID.
    hidden: set = field(default_factory=set)  # The ROWIDs and columns of values that the log has not shown.
    journaled: int = 0

    def key_of(self, values):
        return tuple(values[number] for number in self.key)

    def shares_keys(self):
        return len({self.key_of(values) for values in self.rows.values()}) < len(self.rows)

    def spell(self, values):
        return {self.columns[n].name: spelled(self.columns[n].kind, value) for n, value in values.items()}

    def copy(self):
        rows = {each: dict(values) for each, values in self.rows.items()}
        return replace(self, columns=dict(self.columns), rows=rows, hidden=set(self.hidden))

    def expected(self, numbers):
        return Counter(
            (each, *(UNKNOWN if (each, number) in self.hidden else values[number] for number in numbers))
            for each, values in self.rows.items()
        )

    def stored(self, rows, numbers):
        """Of rows from the database, in the form of expected()."""

        def value(each, column):
            if column.name not in json.loads(each["_unknown"] or "[]"):
                return read_back(column.kind, each[column.name], each.get(column.name + ".exact"))
            assert each[column.name] is None
            return UNKNOWN

        return Counter((each["_row_id"], *(value(each, self.columns[n]) for n in numbers)) for each in rows)

    def recorded(self, records):
        """Likewise of records, which must have just its columns."""
        names = [column.name for column in self.columns.values()]
        images = [each["after"] | dict.fromkeys(each.get("unavailable", []), UNKNOWN) for each in records]
        assert all(sorted(image) == sorted(names) for image in images)
        return Counter((each["row_id"], *map(image.get, names)) for each, image in zip(records, images, strict=True))


class History:
    """`filler` is a number of columns that stay NULL, to bring the tables near the width at which they are split."""

    types, keyed_share, unavailable_share = TYPES, 0.7, 0.03

    def __init__(self, seed, length, ddl_share=0.06, filler=0):
        self.random = random.Random(seed)
        self.filler = filler
        self.tables, self.dropped, self.dump = {}, [], []
        self.past = {}  # For some commits' SCNs: each table that there was, and a copy of it.
        self.serial = self.changes = 0
        for number in range(1, length + 1):
            xid = f"{number:08X}00000000"
            if len(self.tables) < 3:
                rows = [self.create()]
            elif self.random.random() < ddl_share:
                rows = [self.alter(self.random.choice(list(self.tables.values())))]
            else:
                rows = [each for _ in range(self.random.choice([1, 2, 5, 30])) for each in self.change()]
            self.changes += len(rows)
            self.dump += [{**each, "XID": xid} for each in rows]
            if self.random.random() < 0.1:
                table = self.random.choice(list(self.tables.values()))
                lost = insert(table.spell(dict.fromkeys(table.key, 999)), table.name, xid="F" * 8 + xid[:8])
                self.dump += [lost, row(36, "rollback;", lost["XID"])]
            self.dump.append(commit(xid))
            if self.random.random() < 8 / length:
                self.past[100 + len(self.dump)] = [(each, each.copy()) for each in self.tables.values()]

    def fresh(self):
        self.serial += 1
        return self.serial

    def free(self, prefix, taken):
        """From a few names, so that they come back."""
        names = [name for number in range(len(taken) + 2) if (name := f"{prefix}{number}") not in taken]
        return self.random.choice(names[:3])

    def value(self, kind, null_share=0.15):
        pick = self.random
        moment = (datetime(1990, 1, 1) + timedelta(seconds=pick.randrange(10**9))).isoformat()
        fine = f"{moment}.{pick.choice([0, 250_000_000, 999_999_999, pick.randrange(10**9)]):09}"
        if pick.random() < null_share:
            return None
        if kind.startswith("NUMBER"):
            sizes = {"NUMBER(9,2)": (9, 2), "NUMBER(20,5)": (20, 5)}
            digits, scale = sizes.get(kind, (pick.choice([5, 38]), pick.randrange(30)))
            return Decimal(f"{pick.randrange(1 - 10**digits, 10**digits)}E-{scale}")
        if kind.startswith("VARCHAR2"):
            return "".join(pick.choices(WORDS, k=pick.randint(1, 3)))
        if kind.startswith("CHAR"):
            return padded(kind, pick.choice(["ø", "ab", "O'H"]))
        zone = pick.choice(["+00:00", "+05:30", "-08:00"])
        return {"DATE": moment, "TIMESTAMP(9)": fine, ZONED: fine + zone, "RAW(8)": pick.randbytes(5).hex()}[kind]

    def key_value(self, table, number):
        kind, value = table.columns[number].kind, self.random.randrange(40 if len(table.key) == 1 else 7)
        # As doubles, the keys of a plain NUMBER are all one.
        return padded(kind, f"k{value}") if kind.startswith("CHAR") else value + (10**30 if kind == "NUMBER" else 0)

    def create(self):
        name, pick = self.free("T", self.tables), self.random
        kinds = [pick.choice(["NUMBER(9)", "NUMBER"]), "CHAR(6)"][: pick.randint(1, 2)]
        columns = {self.fresh(): Column(f"K{place}", kind) for place, kind in enumerate(kinds)}
        table = self.tables[name] = Table(name, columns, list(columns), pick.random() < self.keyed_share)
        columns |= {self.fresh(): Column(f"C{place}", pick.choice(self.types)) for place in range(3)}
        items = [f"{column.name} {column.kind}" for column in columns.values()]
        items += [f"F{place} VARCHAR2(9)" for place in range(self.filler)]
        items += [self.key_clause(table)] if table.has_key else []
        return ddl(f"create table s.{name} ({', '.join(items)})", name)

    @staticmethod
    def key_clause(table):
        return f"primary key ({', '.join(table.columns[number].name for number in table.key)}) deferrable"

    def alter(self, table):
        name, pick = table.name, self.random
        number = pick.choice(list(table.columns))
        column = table.columns[number]
        new = self.free("C", {each.name for each in table.columns.values()})
        what = pick.choice([*["add", "widen", "rename", "key"] * 3, "drop", "drop", "move", "truncate", "end"])
        if what == "truncate":
            table.rows.clear()
            table.journaled += 1
            return ddl(f"truncate table s.{name}", name)
        if what == "end":
            table.journaled += 1
            self.dropped.append(self.tables.pop(name))
            return ddl(f"drop table s.{name} purge", name)
        if what == "move":
            table.name = self.free("T", self.tables)
            self.tables[table.name] = self.tables.pop(name)
            clause = f"rename to {table.name}"
        elif what == "widen" and column.kind in WIDER:
            clause = self.widen(table, number)
        elif what == "rename":
            clause = f"rename column {column.name} to {new}"
            table.columns[number] = replace(column, name=new)
        elif what == "key" and self.keyed_share < 1 and not table.shares_keys():
            clause = "drop primary key" if table.has_key else f"add {self.key_clause(table)}"
            table.has_key = not table.has_key
        elif what == "drop" and number not in table.key:
            clause = pick.choice([f"drop column {column.name}", f"set unused ({column.name})"])
            for values in [table.columns, *table.rows.values()]:
                del values[number]
        else:
            clause = self.add_column(table, Column(new, pick.choice(self.types)))
        return ddl(f"alter table s.{name} {clause}", name)

    @staticmethod
    def widen(table, number):
        column = table.columns[number] = replace(table.columns[number], kind=WIDER[table.columns[number].kind])
        for values in table.rows.values():
            if column.kind == "CHAR(9)":
                values[number] = padded(column.kind, values[number])
            elif column.kind == "TIMESTAMP(9)" and values[number]:
                values[number] += ".000000000"
        return f"modify ({column.name} {column.kind})"

    def add_column(self, table, column):
        number, how = self.fresh(), self.random.choice(["null", "constant", "computed"])
        table.columns[number] = column
        constant = None if how == "null" else self.value(column.kind, null_share=0)
        for each, values in table.rows.items():
            values[number] = constant
            table.hidden |= {(each, number)} if how == "computed" else set()
        default = {"null": "", "computed": " default compute(1)"}.get(how)
        if default is None and isinstance(constant, Decimal):
            default = f" default {constant:f}"
        elif default is None and column.kind.startswith("TIMESTAMP"):
            default = f" default TIMESTAMP '{constant[:10]} {constant[11:29]}{constant[29:] and ' '}{constant[29:]}'"
        elif default is None:
            literal = spelled(column.kind, constant.rstrip() if column.kind == "CHAR(6)" else constant)
            default = " default " + (literal if isinstance(literal, Sql) else "'" + literal.replace("'", "''") + "'")
        return f"add ({column.name} {column.kind}{default})"

    def change(self):
        table, pick = self.random.choice(list(self.tables.values())), self.random
        key = {number: self.key_value(table, number) for number in table.key}
        holder = next((each for each, values in table.rows.items() if table.key_of(values) == table.key_of(key)), None)
        is_free = holder is None or (not table.has_key and pick.random() < 0.02)
        others = {number: self.value(column.kind) for number, column in table.columns.items() if number not in key}
        chosen = pick.choice(list(table.rows)) if table.rows else None
        chance = pick.random()
        if chosen is None or (chance < 0.4 and is_free):
            rows = [self.add(table, key | others)]
        elif chance < 0.04:
            rows = [self.add(table, key | others), self.remove(table, holder)]  # Only a deferred key allows this.
        elif chance < 0.52:
            rows = [self.remove(table, chosen)]
        elif chance > 0.98:
            # One statement for all rows, in any order, so that keys collide on the way.
            step, part = pick.choice([-1, 1]), table.key[0]
            shuffled = pick.sample(list(table.rows), len(table.rows))
            rows = [self.set(table, each, {part: table.rows[each][part] + step}) for each in shuffled]
        else:
            changed = {number: value for number, value in others.items() if pick.random() < 0.4}
            if chance > 0.85 and is_free:
                changed |= key
            rows = [self.set(table, chosen, changed or {table.key[0]: table.rows[chosen][table.key[0]]})]
        table.journaled += len(rows)
        return rows

    def logged(self, table, which, changed):
        logs_all = self.random.random() < 0.3
        shown = {n: value for n, value in table.rows[which].items() if logs_all or n in [*table.key, *changed]}
        table.hidden -= {(which, number) for number in shown}
        return table.spell(shown)

    def add(self, table, values):
        table.rows[which := row_id(self.fresh())] = values
        return insert(table.spell(values), table.name, ROW_ID=which)

    def remove(self, table, which):
        before = self.logged(table, which, {})
        del table.rows[which]
        return delete(before, table.name, ROW_ID=which)

    def set(self, table, which, changed):
        before, settings = self.logged(table, which, changed), table.spell(changed)
        table.rows[which].update(changed)
        for number, value in changed.items():
            if number not in table.key and value is not None and self.random.random() < self.unavailable_share:
                settings[table.columns[number].name] = Sql("Unsupported Type")
                table.hidden.add((which, number))
        return update(before, settings, table.name, ROW_ID=which)

    def check(self, replica):
        def count(name):
            return replica.values(f"SELECT count(*) FROM {quoted(name)}")[0][0]

        listed = replica.rows("SELECT * FROM redoflow_tables WHERE drop_number > 0")
        assert sorted(count(each["journal"]) for each in listed) == sorted(table.journaled for table in self.dropped)
        for name, table in self.tables.items():
            found = replica.rows(f'SELECT * FROM "S.{name}"')
            assert table.stored(found, table.columns) == table.expected(table.columns), name
            assert count(f"S.{name}.journal") == table.journaled
        assert (replica.state["changes"], replica.state["missing_rows"]) == (self.changes, 0)

    def check_past(self, replica, *options):
        """Of the tables that still exist, by their names of today."""
        asked = [(scn, now, then) for scn, tables in self.past.items() for now, then in tables]
        asked = [each for each in asked if self.tables.get(each[1].name) is each[1]]
        assert asked
        for scn, now, then in asked:
            name = f"S.{now.name}"
            records = replica.history("--as-of", scn, *options, table=name).records
            for each in records:
                assert all(each["after"].pop(f"F{place}") is None for place in range(self.filler))
            # A table that had this name then, and was dropped under it, comes first.
            if all(other.name != now.name for other in self.dropped):
                assert then.recorded(records) == then.expected(then.columns), (name, scn)
            if replica.is_postgresql:
                both = {n: column for n, column in then.columns.items() if n in now.columns}
                kinds = {n: replace(now.columns[n], kind=column.kind) for n, column in both.items()}
                found = replica.rows(f'SELECT * FROM "{name}.as_of"({scn})')
                assert replace(now, columns=kinds).stored(found, both) == then.expected(both), (name, scn)
