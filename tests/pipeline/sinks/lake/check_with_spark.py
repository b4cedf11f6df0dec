"""Spark reads each format, and compacts tables between two runs. tools/dev/check-with-spark runs this."""

import sys
from datetime import datetime
from pathlib import Path

import pytest
from lakes import FILE_FORMATS, Delta, Iceberg, Iceberg3, TypedFiles
from pyspark.sql import SparkSession
from replica_model import History
from replicas import Sql, ddl, delete, insert, later, update
from support import json_lines, redoflow, write
from typed_rows import date, run_on_values, stamp

SMALL = ["--memory-limit", "64K"]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {
        "spark.driver.extraClassPath": f"{sys.prefix}/jars/*",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


class InSpark:
    """Has the lake read by Spark from now on."""

    def __init__(self, spark, lake):
        self.spark, self.lake, self.catalog = spark, lake, f"lake{abs(hash(lake.root))}"
        spark.conf.set(f"spark.sql.catalog.{self.catalog}", "org.apache.iceberg.spark.SparkCatalog")
        for name, value in {"type": "hadoop", "warehouse": lake.root, "cache-enabled": "false"}.items():
            spark.conf.set(f"spark.sql.catalog.{self.catalog}.{name}", value)
        lake.read = lambda name, where="true": spark.sql(f"select * from {self.name(name)} where {where}").toArrow()

    def name(self, table):
        return f"delta.`{self.lake.folder(table)}`" if self.lake.kind == "delta" else f"{self.catalog}.S.{table}"

    def compact(self, table):
        if self.lake.kind == "delta":
            return self.spark.sql(f"optimize {self.name(table)}").first().metrics.numFilesRemoved
        choices = f"table => 'S.{table}', options => map('rewrite-all', 'true')"
        call = f"call {self.catalog}.system.rewrite_data_files({choices})"
        return self.spark.sql(call).first().rewritten_data_files_count


@pytest.mark.parametrize("kind", [Iceberg, Iceberg3, Delta])
def test_a_history_with_a_compaction_between_two_runs(spark, kind):
    lake, history = kind(), History(40, 600)
    engine = InSpark(spark, lake)
    lines = json_lines(*history.dump).splitlines(keepends=True)
    for first in range(0, 2 * len(lines) // 3, 500):
        redoflow("replay", write(f"{first}.jsonl", "".join(lines[first : first + 500])), *lake.options, "--state", "s")
    assert sum(engine.compact(each.name) for each in Path("lake/S").iterdir() if "dropped" not in each.name) > 6
    redoflow("replay", write("rest.jsonl", "".join(lines[first + 500 :])), *lake.options, "--state", "s", *SMALL)
    lake.check(history)


@pytest.mark.parametrize("kind", [Iceberg, Iceberg3, Delta])
def test_partitions_deletes_of_its_own_and_expiry(spark, kind):
    lake = kind("lake", "--partition-by", "S.T=month(DAY),KG")
    engine = InSpark(spark, lake)
    create = ddl("create table s.t (id number(9) primary key, day date, kg number(5,2), note varchar2(9))")
    values = {"DAY": Sql(date("2031-07-09 12:00:00")), "KG": "1.5", "NOTE": "kept"}
    for number in range(12):
        rows = [insert({"ID": key, **values}) for key in (number, 100 + number)]
        lake.replay(*later(*[create][: number == 0], rows, scn=100 * (number + 1)))
    assert engine.compact("T") > 1
    if lake.kind == "iceberg":
        spark.sql(f"alter table {engine.name('T')} set tblproperties ('write.delete.mode' = 'merge-on-read')")
    spark.sql(f"delete from {engine.name('T')} where ID = 111")
    changes = [
        update({"ID": 1}, {"ID": 50}),
        update({"ID": 2}, {"KG": 2}),
        *(delete({"ID": key}) for key in range(100, 111)),
    ]
    lake.replay(
        *later(changes, ddl("alter table s.t modify (kg number(20,2))"), scn=5000), options=["--retention", "1ms"]
    )
    assert lake.read("T", "KG = 1.5 and DAY > '2031-07-01' and NOTE = 'kept'").num_rows == 11
    lake.replay(*later(ddl("alter table s.t drop column kg"), scn=6000), options=["--retention", "1ms"])
    assert [each["ID"] for each in lake.rows()] == [0, *range(2, 12), 50]
    spark.sql(f"insert into {engine.name('T')} (ID) values (-1)")
    assert len(lake.rows()) == 13


@pytest.mark.parametrize("kind", FILE_FORMATS)
def test_typed_files(spark, kind):
    files = TypedFiles(kind)
    run_on_values(
        [("NUMBER", "'0'"), ("DATE", date("9999-12-31 23:59:59")), ("TIMESTAMP", stamp("1969-12-31 23:59:59.5"))],
        *files.options,
    )
    found = spark.read.format(kind).load(str(files.folder()), header=True)
    (row,) = found.selectExpr(
        "cast(C0 as decimal(38,10))", "cast(C1 as timestamp_ntz)", "cast(C2 as timestamp_ntz)"
    ).collect()
    nearest = datetime(1970, 1, 1) if kind == "orc" else datetime(1969, 12, 31, 23, 59, 59, 500_000)
    assert tuple(row) == (0, datetime(9999, 12, 31, 23, 59, 59), nearest)
