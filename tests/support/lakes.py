"""Each kind of lake behind one face. They are read with programs that share no code with redoflow's metadata."""

import json
import os
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal, localcontext
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet
from deltalake import DeltaTable, QueryBuilder
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.table import StaticTable
from replica_model import UNKNOWN, ZONED
from support import json_lines, redoflow


def as_modelled(kind, value, exact):
    """A lake's value as the model holds it. The natural one must be the nearest to the exact one."""
    if kind.startswith("NUMBER") and exact is not None:
        with localcontext(prec=100):
            is_beyond = abs(Decimal(exact)) >= 10**28
            assert value is None if is_beyond else 0 < abs(Decimal(exact) - value) <= Decimal("5E-11")
        return Decimal(exact)
    if exact is not None:
        assert abs(value - datetime.fromisoformat(exact)) <= timedelta(microseconds=1)
        return exact
    if isinstance(value, datetime):
        seconds = f"{value:%Y-%m-%dT%H:%M:%S}"
        return seconds if kind == "DATE" else f"{seconds}.{value:%f}000" + ("+00:00" if kind == ZONED else "")
    return value.hex() if isinstance(value, bytes) else value


class Lake:
    options = ()
    spell = str  # How it names what the source names in upper case.

    def __init__(self, root="lake", *options):
        self.root = root if "://" in root else str(Path(root).absolute())
        self.options = ["-o", f"{self.kind}:{root}", *self.options, *options]

    def replay(self, *rows, options=(), exit=0):
        return redoflow("replay", *self.options, *options, stdin=json_lines(*rows), exit=exit)

    def folder(self, name="T"):
        return Path(self.root, "S", name)

    def rows(self, name="T", order=None):
        """Without companions and marks where they are NULL, and without the ROWID."""

        def is_shown(column, value):
            return column != "_rowid" and (value is not None or not column.endswith(("__exact", "_unknown")))

        table = self.read(name)
        found = table.sort_by(order or table.column_names[0]).to_pylist()
        return [{column: value for column, value in each.items() if is_shown(column, value)} for each in found]

    def journal(self, name="T"):
        return self.read(name + "__journal").sort_by("_change")

    def check(self, history, has_journal=True):
        """That it equals the model."""
        for name, table in history.tables.items():
            found = Counter(self.modelled(each, table) for each in self.read(self.spell(name)).to_pylist())
            assert found == table.expected(table.columns), name
            if has_journal:
                changes = self.journal(self.spell(name))["_change"].to_pylist()
                assert len(changes) == len(set(changes)) == table.journaled

    def modelled(self, row, table):
        def value(column):
            name = self.spell(column.name)
            exact = row.get(name + "__exact")
            is_unknown = name in json.loads(row["_unknown"] or "[]")
            assert row[name] is None if is_unknown else row[name] is not None or exact is None
            return UNKNOWN if is_unknown and exact is None else as_modelled(column.kind, row[name], exact)

        names = {name for name in row if not name.startswith("_") and "__" not in name}
        assert names == {self.spell(column.name) for column in table.columns.values()}
        return (row["_rowid"], *map(value, table.columns.values()))


class Iceberg(Lake):
    kind = "iceberg"

    def table(self, name="T"):
        return StaticTable.from_metadata(f"{self.root}/S/{name}", self.s3_settings())

    @staticmethod
    def s3_settings():
        names = {"s3.endpoint": "AWS_ENDPOINT_URL", "s3.region": "AWS_REGION"}
        return {setting: os.environ[name] for setting, name in names.items() if name in os.environ}

    def read(self, name, **filters):
        return self.table(name).scan(**filters).to_arrow()

    def exists(self, name):
        return (self.folder(name) / "metadata/version-hint.text").exists()

    def data_files(self, name="T"):
        return [task.file.file_path for task in self.table(name).scan().plan_files()]


class Iceberg3(Iceberg):
    options = ("--iceberg-version", "3")


class InCatalog(Iceberg):
    """SeaweedFS has one warehouse, so each test first empties it."""

    spell = staticmethod(str.lower)

    def __init__(self, seaweed, *options, url=None):
        seaweed.new_folder()
        self.catalog = RestCatalog("tests", uri=seaweed.catalog, **self.s3_settings())
        for schema in self.catalog.list_namespaces():
            for each in self.catalog.list_tables(schema):
                self.catalog.drop_table(each)
        self.options = ["-o", "iceberg:warehouse", "--catalog", url or seaweed.catalog, *options]

    def table(self, name="t"):
        return self.catalog.load_table(("s", name.lower()))


class Delta(Lake):
    kind = "delta"

    def table(self, name="T", **choices):
        settings = {"allow_http": "true"} if self.root.startswith("s3:") else None
        return DeltaTable(f"{self.root}/S/{name}", storage_options=settings, **choices)

    def read(self, name, where="true", **choices):
        found = QueryBuilder().register("t", self.table(name, **choices)).execute(f"select * from t where {where}")
        table = pa.table(found.read_all())
        plain = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
        kinds = [each.type.value_type if pa.types.is_dictionary(each.type) else each.type for each in table.schema]
        return table.cast(pa.schema(zip(table.column_names, [plain.get(each, each) for each in kinds], strict=True)))

    def exists(self, name):
        return (self.folder(name) / "_delta_log").exists()

    def data_files(self, name="T"):
        return self.table(name).file_uris()


class TypedFiles(Lake):
    def __init__(self, kind, root="lake", *options):
        self.kind = kind
        super().__init__(root, *options)

    def files(self, name="T"):
        return sorted((each for each in self.folder(name).rglob("*") if each.is_file()), key=lambda each: each.name)

    def read_file(self, path):
        """As a list of rows. CSV has only text."""
        if self.kind == "avro":
            with path.open("rb") as file:
                return list(fastavro.reader(file))
        if self.kind == "csv":
            names = pyarrow.csv.open_csv(path, parse_options=CSV_LINES).schema.names
            as_text = {"strings_can_be_null": True, "quoted_strings_can_be_null": False, "null_values": [""]}
            converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), **as_text)
            return pyarrow.csv.read_csv(path, parse_options=CSV_LINES, convert_options=converting).to_pylist()
        reader = pyarrow.orc.ORCFile if self.kind == "orc" else pyarrow.parquet.ParquetFile
        return reader(path).read().to_pylist()

    def changes(self, name="T"):
        return [row for path in self.files(name) for row in self.read_file(path)]


CSV_LINES = pyarrow.csv.ParseOptions(newlines_in_values=True)
TABLE_FORMATS = [Iceberg, Iceberg3, Delta]
FILE_FORMATS = ["parquet", "orc", "avro", "csv"]
