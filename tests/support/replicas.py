"""The two databases behind one face, and the rows of the dumps that their tests replay."""

import re
import sqlite3
from contextlib import closing

from support import ROOT, commit, json_lines, redoflow, row


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Replica:
    def table(self, name, order="1"):
        """Without companions and marks where they are NULL, and without the ROWID of a current row."""
        return [
            {
                column: value
                for column, value in each.items()
                if not (value is None and column.endswith((".exact", "_unknown")))
                and not (column == "_row_id" and "_change" not in each)
            }
            for each in self.rows(f"SELECT * FROM {quoted(name)} ORDER BY {order}")
        ]

    def history(self, *options, table="S.T", exit=0):
        return redoflow("history", self.target, "--table", table, *options, exit=exit)

    def values(self, query):
        return [tuple(found.values()) for found in self.rows(query)]

    @property
    def state(self):
        return self.table("redoflow_state")[0]

    def changes(self):
        return self.state["changes"] if "redoflow_state" in self.names() else 0

    def replay(self, *rows, options=(), exit=0):
        return redoflow("replay", "-o", self.target, *options, stdin=json_lines(*rows), exit=exit)


class Sqlite(Replica):
    target = "sqlite:replica.db"
    is_postgresql = False

    def rows(self, query):
        with closing(sqlite3.connect("replica.db", isolation_level=None, timeout=60)) as database:
            database.row_factory = sqlite3.Row
            return [dict(found) for found in database.execute(query)]

    execute = rows

    def names(self):
        return {name for (name,) in self.values("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")}


class Postgresql(Replica):
    is_postgresql = True

    def __init__(self, server, database="postgres"):
        self.server = server
        self.database = database
        self.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        self.target = server.url(self.database)

    def rows(self, query):
        return self.server.rows(self.database, query)

    def execute(self, sql):
        return self.server.execute(self.database, sql)

    def names(self):
        return {
            name
            for (name,) in self.values("SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'")
        }


def documented_queries(page="databases.md"):
    return re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


class Sql(str):
    """A value as LogMiner spells it."""


def literal(value):
    if isinstance(value, Sql):
        return value
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"


def where(values):
    terms = (f'"{name}" ' + ("IS NULL" if value is None else f"= {literal(value)}") for name, value in values.items())
    return " where " + " and ".join(terms) if values else ""


def insert(values, table="T", **columns):
    names, literals = ",".join(f'"{name}"' for name in values), ",".join(map(literal, values.values()))
    return row(1, f'insert into "S"."{table}"({names}) values ({literals});', table=table, **columns)


def update(before, changed, table="T", **columns):
    settings = ", ".join(f'"{name}" = {literal(value)}' for name, value in changed.items())
    return row(3, f'update "S"."{table}" set {settings}{where(before)};', table=table, **columns)


def delete(before, table="T", **columns):
    return row(2, f'delete from "S"."{table}"{where(before)};', table=table, **columns)


def ddl(sql, table="T"):
    return row(5, sql + ";", table=table)


def transactions(*each):
    """Each is a row or a list of rows, and gets an XID and a commit."""
    rows = []
    for number, changes in enumerate(each, 1):
        xid = f"{number:08X}00000000"
        rows += [{**change, "XID": xid} for change in (changes if isinstance(changes, list) else [changes])]
        rows.append(commit(xid))
    return rows


def later(*each, scn=500):
    """A second dump."""
    return [{**one, "SCN": scn + number} for number, one in enumerate(transactions(*each))]


def row_id(number):
    return f"AAAX4k{number:012}"
