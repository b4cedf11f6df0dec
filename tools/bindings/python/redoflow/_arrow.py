"""Changes for any reader of Arrow's PyCapsule interface, which lets a producer ignore `requested_schema`."""

from collections.abc import Callable, Iterator
from functools import partial

from redoflow._events import DataError, Ddl, Table
from redoflow._native import Columns, stream_capsule
from redoflow._one_reader import OneReader


class Batch:
    """Changes of one table under one definition, in order, as an Arrow record batch."""

    __slots__ = ("_columns", "table")

    def __init__(self, table: Table, columns: Columns) -> None:
        self.table = table
        self._columns = columns

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<redoflow.Batch of {len(self)} changes to {_name(self.table)!r}>"

    def __arrow_c_schema__(self) -> object:
        return self._columns.schema_capsule()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._columns.schema_capsule(), self._columns.array_capsule()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return stream_capsule(lambda: self._columns, partial(next, iter([self._columns]), None))


def _name(table: Table) -> str:
    return ".".join(filter(None, (table.pdb, table.schema, table.name)))


class TableStream:
    """Batches as one Arrow stream, which has one schema. What such a stream cannot tell is an error.

    A reader may ask for several streams and use only their schemas, so the first to take a batch gets them all.
    """

    def __init__(self, items: Iterator[Batch | Ddl], stop: Callable[[], None]) -> None:
        self._items = items
        self._stop = stop
        self._failure: str | None = None
        self._first: Batch | None = None
        self._one_reader = OneReader()

    def capsule(self) -> object:
        if self._first is None:
            self._first = self._next_batch(None)
        layout = Columns.empty() if self._first is None else self._first._columns
        return stream_capsule(lambda: layout, partial(self._take, object()))

    def _take(self, reader: object) -> Columns | None:
        batch = self._first if self._one_reader.admit(reader) else self._next_batch(self._first)
        return None if batch is None else batch._columns

    def _next_batch(self, first: Batch | None) -> Batch | None:
        """A reader may swallow an error and ask again, so it gets the same error again."""
        if self._failure is not None:
            raise DataError(self._failure)
        try:
            for item in self._items:
                if isinstance(item, Batch):
                    return item if first is None else _continuing(first, item)
                _check_ddl(item)
        except DataError as error:
            self._failure = str(error)
            self._stop()
            raise
        return None


def _continuing(first: Batch, batch: Batch) -> Batch:
    name = _name(first.table)
    if _name(batch.table) != name:
        raise DataError(
            f"an Arrow stream holds one table, but {_name(batch.table)} follows {name}. "
            "Cure: choose one with table=, or use batches()."
        )
    if not batch._columns.has_same_type(first._columns):
        cure = "use batches()" if first.table.columns else "give a dictionary, or use batches()"
        raise DataError(f"an Arrow stream has one schema, but the columns of {name} change. Cure: {cure}.")
    return batch


def _check_ddl(ddl: Ddl) -> None:
    if ddl.kind in ("drop", "truncate", "rename") or ddl.rows_affected:
        place = "" if ddl.scn is None else f"SCN {ddl.scn}, "
        raise DataError(
            f"{place}table {ddl.table}: DDL ({ddl.kind}) moves or removes rows, which an Arrow stream cannot tell. "
            "Cure: use batches(), or stop before it with to_scn=."
        )
