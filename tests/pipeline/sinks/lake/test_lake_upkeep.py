"""Compaction and expiry, and tables that other programs write to as well."""

import itertools
import os
import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from deltalake import write_deltalake
from lakes import Delta, InCatalog
from pyiceberg.table.snapshots import ancestors_of
from pyiceberg.types import StringType
from relay import relay
from replicas import ddl, delete, insert, later, transactions, update
from support import json_lines, redoflow, write

CREATE = ddl("create table s.t (id number(9) primary key, n number(9), note varchar2(200))")
EVERY_128K = ["--memory-limit", "64K"]


def churn(rows, transaction_count, scn):
    """Updates of one column, of random rows. `rows` follows them."""
    pick, dump = random.Random(scn), []
    for _ in range(transaction_count):
        changed = {key: pick.randrange(10**9) for key in pick.sample(list(rows), 50)}
        dump.append([update({"ID": key}, {"N": number}) for key, number in changed.items()])
        rows |= changed
    return later(*dump, scn=scn)


def filled(lake, count=3000):
    rows = dict.fromkeys(range(count), 0)
    lake.replay(*transactions(CREATE, [insert({"ID": key, "N": 0, "NOTE": f"kept {key}"}) for key in rows]))
    return rows


def check(lake, rows):
    found = lake.read(lake.spell("T"))
    columns = [found[lake.spell(name)].to_pylist() for name in ("ID", "N", "NOTE")]
    assert sorted(zip(*columns, strict=True)) == [(key, number, f"kept {key}") for key, number in sorted(rows.items())]


def files_in(folder):
    return {each for each in Path(folder).rglob("*") if each.is_file()}


def test_many_commits_leave_few_files_and_expiry_deletes_only_its_own(lake):
    rows = filled(lake)
    foreign = [Path(write(lake.folder(name) / "data" / "0-theirs.parquet", "")) for name in ("T", "T__journal")]
    lake.replay(*churn(rows, 700, 10_000), options=EVERY_128K)
    for name in ("T", "T__journal"):
        assert len(lake.data_files(name)) <= 8
    if lake.kind == "iceberg":
        table = lake.table()
        assert len(table.snapshots()) > 40
        assert int(table.current_snapshot().summary["total-delete-files"]) <= 8
        assert len(table.current_snapshot().manifests(table.io)) <= 14
        oldest = lake.read("T", snapshot_id=table.history()[0].snapshot_id)
    else:
        assert len(list((lake.folder() / "_delta_log").glob("*.checkpoint.parquet"))) >= 4
        oldest = lake.read("T", version=0)
    assert set(oldest["N"].to_pylist()) == {0}
    assert len(files_in(lake.folder())) > 100

    lake.replay(options=["--retention", "1ms"])  # No change comes, and yet it tidies up.
    for name in ("T", "T__journal"):
        assert len(files_in(lake.folder(name))) < 45
    assert all(each.exists() for each in foreign)
    assert len(list(Path("lake/_redoflow").iterdir())) < 12
    lake.replay(*churn(rows, 20, 100_000), options=["--index-dir", "new", "--retention", "1ms"])
    check(lake, rows)
    assert len(lake.journal()) == 3000 + 720 * 50


def test_a_file_whose_rows_are_mostly_deleted_is_written_again(lake):
    rows = filled(lake)
    (first,) = lake.data_files()
    lake.replay(*later([delete({"ID": rows.pop(key) or key}) for key in range(1100)], scn=10_000))
    assert lake.data_files() != [first]
    check(lake, rows)


def test_versions_within_the_retention_stay(lake):
    rows = filled(lake, 100)
    lake.replay(*later(ddl("truncate table s.t"), scn=1000), options=["--retention", "1h"])
    assert lake.rows() == []
    first = {"snapshot_id": lake.table().history()[0].snapshot_id} if lake.kind == "iceberg" else {"version": 0}
    assert len(lake.read("T", **first)) == len(rows)
    lake.replay(options=["--retention", "1ms"])
    assert files_in(lake.folder() / "data") == set()


def test_a_tagged_snapshot_stays_and_a_rollback_is_refused(seaweed):
    lake = InCatalog(seaweed)
    rows = filled(lake, 100)
    tagged = lake.table().current_snapshot().snapshot_id
    lake.table().manage_snapshots().create_tag(tagged, "audit").commit()
    lake.replay(*later(ddl("truncate table s.t"), scn=1000))
    lake.replay(*later(insert({"ID": 1}), scn=2000), options=["--retention", "1ms"])
    assert len(lake.table().snapshots()) == 2
    assert len(lake.read("t", snapshot_id=tagged)) == len(rows)
    lake.table().manage_snapshots().set_current_snapshot(snapshot_id=tagged).commit()
    assert "set back to an earlier version" in lake.replay(*later(insert({"ID": 2}), scn=3000), exit=1).errors


def test_tags_that_follow_each_other_keep_their_files_through_later_expiries(seaweed):
    lake = InCatalog(seaweed)
    filled(lake, 10)
    for scn, tag in [(1000, "monday"), (2000, "tuesday")]:
        lake.replay(*later(insert({"ID": scn}), scn=scn))
        lake.table().manage_snapshots().create_tag(lake.table().current_snapshot().snapshot_id, tag).commit()
    for scn, change in [(3000, insert({"ID": -1})), (4000, insert({"ID": -2})), (5000, ddl("truncate table s.t"))]:
        lake.replay(*later(change, scn=scn))
        lake.replay(options=["--retention", "1ms"])
    assert len(lake.read("t", snapshot_id=lake.table().snapshot_by_name("tuesday").snapshot_id)) == 12


def test_a_rollback_to_another_programs_snapshot_is_refused(seaweed):
    lake = InCatalog(seaweed)
    filled(lake, 10)
    rewrite_iceberg(lake)
    theirs = lake.table().current_snapshot().snapshot_id
    lake.replay(options=["--retention", "1ms"])
    lake.replay(*later(insert({"ID": -1}), scn=1000))
    assert len(lake.table().snapshots()) == 2
    lake.table().manage_snapshots().set_current_snapshot(snapshot_id=theirs).commit()
    assert "set back to an earlier version" in lake.replay(*later(insert({"ID": -2}), scn=2000), exit=1).errors


def test_columns_that_another_program_has_changed_are_not_overwritten(seaweed):
    lake = InCatalog(seaweed)
    filled(lake, 100)
    lake.table().update_schema().add_column("theirs", StringType()).commit()
    assert "another program has changed its columns" in lake.replay(*later(insert({"ID": -1})), exit=1).errors
    assert "theirs" in lake.table().schema().column_names


def test_a_restored_or_foreign_delta_table_is_refused():
    lake = Delta()
    filled(lake, 100)
    lake.replay(*later(insert({"ID": -1})))
    lake.table().restore(0)
    assert "has been restored" in lake.replay(*later(insert({"ID": -2}), scn=600), exit=1).errors
    write_deltalake("other/S/T", pa.table({"ID": [1]}))
    assert "redoflow has not made it" in Delta("other").replay(*transactions(CREATE), exit=1).errors


def test_a_delta_checkpoint_in_parts_is_read():
    lake = Delta()
    rows = filled(lake, 10)
    lake.table().create_checkpoint()
    log = lake.folder() / "_delta_log"
    whole = next(log.glob("*.checkpoint.parquet"))
    actions = pyarrow.parquet.read_table(whole)
    for number, part in enumerate([actions[:5], actions[5:]], 1):
        pyarrow.parquet.write_table(part, log / f"{0:020}.checkpoint.{number:010}.{2:010}.parquet")
    for each in (whole, log / "_last_checkpoint"):
        each.unlink()
    (log / f"{0:020}.json").write_text('{"commitInfo": {}}\n')
    lake.replay(*later(update({"ID": 1}, {"N": 5})))
    check(lake, rows | {1: 5})


def test_the_properties_of_a_delta_table_are_obeyed():
    lake = Delta()
    rows = filled(lake, 10)
    lake.table("T__journal").alter.set_table_properties({"delta.appendOnly": "true"})
    for number, (name, value, cure) in enumerate(
        [("enableChangeDataFeed", "true", "false"), ("enableDeletionVectors", "false", "true")], 1
    ):
        lake.table().alter.set_table_properties({f"delta.{name}": value})
        errors = lake.replay(*later(delete({"ID": number}), scn=1000 * number), exit=1).errors
        assert f"delta.{name} is {value}. Cure: set it to {cure}" in errors
        lake.table().alter.set_table_properties({f"delta.{name}": cure})
        lake.replay()
        del rows[number]
        check(lake, rows)


def rewrite_iceberg(lake, name="t"):
    """As a compaction that sorts would. It commits on the snapshot that it has read."""
    table = lake.table(name)
    rows = table.scan().to_arrow()
    table.overwrite(rows.sort_by([(rows.column_names[0], "descending")]))


def test_a_journal_that_another_program_has_sorted_is_merged_in_its_order(seaweed):
    lake = InCatalog(seaweed)
    rows = filled(lake, 200)
    lake.replay(*churn(rows, 20, 10_000), options=["--journal-only"])
    rewrite_iceberg(lake, "t__journal")
    lake.replay(options=EVERY_128K)
    check(lake, rows)
    lake.replay(*churn(rows, 1, 20_000), options=["--journal-only"])
    lake.table("t__journal").delete("_scn = 20001")
    assert "its journal lacks changes that are not merged yet" in lake.replay(exit=1).errors


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_a_concurrent_compaction_is_retried_and_not_overwritten(seaweed, kind):
    """Each compaction comes at the worst moment: when redoflow's own commit is on its way."""
    lake = InCatalog(seaweed) if kind == "iceberg" else Delta(seaweed.new_folder())
    rows, commits, theirs = filled(lake, 500), itertools.count(1), []

    def compacts_first(request, pass_on):
        is_commit = request.path.endswith("/tables/t") or re.search(r"/T/_delta_log/\d+\.json$", request.path)
        if is_commit and request.body and next(commits) in (3, 6):
            rewrite_iceberg(lake) if kind == "iceberg" else lake.table().optimize.compact()
            theirs.append(lake.table().current_snapshot().snapshot_id if kind == "iceberg" else lake.table().version())
        return pass_on()

    with relay(seaweed.catalog if kind == "iceberg" else seaweed.endpoint, compacts_first) as url:
        options = [*lake.options[:-1], url] if kind == "iceberg" else lake.options
        environment = os.environ | ({} if kind == "iceberg" else {"AWS_ENDPOINT_URL": url})
        dump = json_lines(*churn(rows, 120, 10_000))
        errors = redoflow("replay", *options, *EVERY_128K, stdin=dump, env=environment).errors
    assert errors.count("another program has committed to it meanwhile. Trying again") == len(theirs) == 2
    check(lake, rows)
    if kind == "iceberg":
        assert set(theirs) < {
            each.snapshot_id for each in ancestors_of(lake.table().current_snapshot(), lake.table().metadata)
        }
    else:
        assert {each["version"] for each in lake.table().history() if "delta-rs" in each["engineInfo"]} == set(theirs)
