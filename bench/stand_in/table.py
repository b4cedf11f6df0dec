"""A table, its rows, and the statements that LogMiner rebuilds for changes to them."""

import base64
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from .redo import DDL, DELETE, INSERT, UPDATE, Record
from .values import Column

Row = dict[str, Any]


@dataclass
class Statement:
    code: int
    assigned: Row
    where: Row
    columns: dict[str, Column]  # As they were then.

    def text(self, table: str, has_dictionary: bool = True) -> str:
        def terms(values: Row) -> list[tuple[str, str]]:
            if has_dictionary:
                return [(f'"{name}"', self.columns[name].spelled(value)) for name, value in values.items()]
            place = list(self.columns).index
            return [(f'"COL {place(name) + 1}"', self.columns[name].stored(value)) for name, value in values.items()]

        if self.code == INSERT:
            names, values = zip(*terms(self.assigned), strict=True)
            text = f"insert into {table}({','.join(names)}) values ({','.join(values)})"
        elif self.code == UPDATE:
            text = f"update {table} set " + ", ".join(f"{name} = {value}" for name, value in terms(self.assigned))
        else:
            text = f"delete from {table}"
        return text + self.where_clause(terms(self.where)) + ";"

    @staticmethod
    def where_clause(terms: list[tuple[str, str]]) -> str:
        tests = (f"{name} IS NULL" if value == "NULL" else f"{name} = {value}" for name, value in terms)
        return " where " + " and ".join(tests) if terms else ""


@dataclass(eq=False)
class Table:
    owner: str
    name: str
    columns: dict[str, Column]
    key: list[str]
    pdb: str | None
    object_id: int
    ddl_time: datetime
    readable_from: int  # An older SCN gives ORA-01466.
    version: int = 0
    index_id: int | None = None  # Of an index-organized one. Its rows have this id in the redo.
    unique_key: list[str] = field(default_factory=list)  # Of columns that are NOT NULL.
    records: list[Record] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)  # The committed ones, by ROWID.
    locked: set[str] = field(default_factory=set)
    slots: int = 0
    statements: list[tuple[Record, Statement]] = field(default_factory=list)  # Since its last DDL.

    @property
    def full_name(self) -> str:
        return f'"{self.owner}"."{self.name}"'

    @property
    def storage(self) -> str:
        return f"stand_in.rows_{self.object_id}_{self.version}"

    def new_row_id(self) -> str:
        """They rise, though not as text."""
        self.slots += 1
        number = self.object_id << 72 | 4 << 54 | (self.slots // 100 + 1) << 18 | self.slots % 100
        return base64.b64encode(number.to_bytes(15)).decode()[2:]

    def record(self, code: int, row_id: str, sql: str | None = None) -> Record:
        if code == DDL:
            return Record(code, sql, self.owner, self.name, self.object_id, row_id)
        self.records.append(Record(code, sql, self.owner, self.name, self.index_id or self.object_id, row_id))
        return self.records[-1]

    def change(self, code: int, row_id: str, assigned: Row, where: Row) -> Record:
        statement = Statement(code, assigned, where, self.columns)
        record = self.record(code, row_id, statement.text(self.full_name))
        self.statements.append((record, statement))
        return record

    def undo(self, row_id: str, before: Row | None, after: Row | None) -> Record:
        if before is None:
            return self.record(DELETE, row_id, f"delete from {self.full_name} where ROWID = '{row_id}';")
        small = {name: value for name, value in before.items() if not self.columns[name].is_large}
        return self.change(INSERT if after is None else UPDATE, row_id, small, {})
