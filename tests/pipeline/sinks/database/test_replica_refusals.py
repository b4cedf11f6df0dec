"""What a replica takes for a repeat, what it refuses, and where a failure leaves it."""

import json
import shutil
from pathlib import Path

import pytest
from postgres_server import PASSWORD
from replicas import Sqlite, ddl, insert, transactions
from support import ORDERS, XID_A, XID_B, commit, json_lines, redoflow, row, write

CREATE = ddl("create table s.t (n number(9) primary key)")


def journaled(replica):
    return [int(number) for (number,) in replica.values('SELECT "N" FROM "S.T.journal" ORDER BY _change')]


def committed(number, scn, xid=XID_A):
    return [insert({"N": number}, xid=xid, SCN=scn - 1), commit(xid, SCN=scn)]


def with_own_commit(*numbers):
    return [insert({"N": number}, SCN=200 + number // 2, COMMIT_SCN=300) for number in numbers]


@pytest.mark.parametrize("size", [1, 3000])
def test_a_failure_keeps_every_transaction_before_it_and_none_of_its_own(replica, size):
    failing = [insert({"N": number, "NEW": 1}) for number in range(10, 10 + size)]
    rows = transactions(CREATE, insert({"N": 1}), insert({"N": 2}), [*failing, row(1, "insert into nonsense")])
    outcome = replica.replay(*rows, options=["--memory-limit", "64K"], exit=1)
    assert "holds whole transactions, up to commit SCN 106" in outcome.errors
    assert "ends inside" not in outcome.errors
    assert journaled(replica) == [1, 2]
    assert replica.table("S.T") == [{"N": 1}, {"N": 2}]
    assert replica.state["status"] == "failed"
    assert replica.state["last_error"] in outcome.errors

    for _ in range(2):
        replica.replay(*rows, options=["--on-error", "skip"], exit=3)
        assert journaled(replica) == [1, 2, *range(10, 10 + size)]


def test_overlapping_dumps_and_commits_that_share_an_scn(replica):
    first, second, third = committed(1, 110), committed(2, 120), committed(3, 120, XID_B)
    replica.replay(*first, *second, *first)
    replica.replay(*second, *third, *third)
    assert journaled(replica) == [1, 2, 3]


@pytest.mark.parametrize("older", [committed(2, 105), committed(2, 115), committed(2, 110), committed(1, 110, XID_B)])
def test_an_older_change_that_was_never_seen_is_refused(replica, older):
    replica.replay(*committed(1, 110), *committed(3, 120))
    assert "never had this change" in replica.replay(*older, exit=1).errors
    assert journaled(replica) == [1, 3]


@pytest.mark.parametrize("options", [[], ["--state", "state"]])
@pytest.mark.parametrize("rest", [(3, 4, 5), (2, 3, 4, 5), (0, 1, 2, 3, 4, 5)])
def test_a_transaction_cut_between_two_dumps_is_completed(replica, options, rest):
    for name, numbers in [("first", (0, 1, 2)), ("second", rest)] * 2:
        redoflow("replay", write(name, json_lines(*with_own_commit(*numbers))), "-o", replica.target, *options)
    replica.replay(*with_own_commit(*range(6)))
    assert replica.values('SELECT _seq, "N" FROM "S.T.journal" ORDER BY _change') == [(n, str(n)) for n in range(6)]
    assert replica.state["transactions"] == 1


@pytest.mark.parametrize("again", [(0, 1), (2, 3, 4, 5)])
def test_the_start_of_a_transaction_cannot_follow_its_end(replica, again):
    replica.replay(*with_own_commit(3) if 3 in again else with_own_commit(4, 5))
    assert "out of order" in replica.replay(*with_own_commit(*again), exit=1).errors
    assert journaled(replica) == ([3] if 3 in again else [4, 5])


def test_equal_changes_each_count(replica):
    for times in (2, 3, 3):
        replica.replay(*with_own_commit(*[1] * times))
        assert journaled(replica) == [1] * times


def test_a_state_that_is_ahead_of_the_replica_is_refused():
    replica, options = Sqlite(), ["--state", "state"]
    replica.replay(*committed(1, 110), options=options)
    shutil.copy("replica.db", "backup.db")
    replica.replay(*committed(2, 120), options=options)
    shutil.move("backup.db", "replica.db")
    assert "it has been restored" in replica.replay(*committed(3, 130), options=options, exit=1).errors
    Path("replica.db").unlink()
    assert "another output" in replica.replay(*committed(3, 130), options=options, exit=1).errors


def test_a_newer_format_is_refused(replica):
    replica.replay(*committed(1, 110))
    replica.execute("UPDATE redoflow_state SET format = 3")
    assert "has format 3" in replica.replay(*committed(2, 120), exit=1).errors
    assert journaled(replica) == [1]


def test_a_table_of_someone_else_is_left_alone(replica):
    replica.execute('CREATE TABLE "S.T" AS SELECT 7 AS mine')
    outcome = replica.replay(*transactions(CREATE, insert({"N": 1})), exit=1)
    assert "already exists" in outcome.errors
    assert replica.table("S.T") == [{"mine": 7}]
    assert (replica.state["status"], replica.state["changes"]) == ("failed", 0)


def test_a_dictionary_with_another_key_is_refused(replica):
    replica.replay(*transactions(CREATE, insert({"N": 1})))
    options = ["--dictionary", write("tables.sql", "create table s.t (n number(9), m number primary key);")]
    assert "another key" in replica.replay(*committed(2, 120), options=options, exit=1).errors


def test_a_dump_without_scns_is_refused():
    dump = "".join(json.dumps(each) + "\n" for each in transactions(insert({"N": 1})))
    assert "no SCN" in redoflow("replay", "-o", Sqlite.target, stdin=dump, exit=1).errors


@pytest.mark.parametrize(
    "arguments",
    [
        "parse",
        "replay --assume-committed",
        "replay --format raw",
        "replay --no-events",
        "replay --unsupported text",
        "replay --operations insert,select_for_update",
        "replay --journal-only --merge-interval 1s",
        "replay --merge-interval 1s --merge-schedule @daily",
        "replay --merge-schedule 61_*_*_*_*",
        "replay --merge-schedule 0_0_30_FEB_*",
        "replay --merge-schedule 0_0_0_?_*_1",
        "replay --column-type S.T.V=blob",
        "replay --reader-role readers",
        "replay --baseline-scn 7",
        "replay --baseline S.T=missing.csv --baseline-scn 7",
        "replay --key S.T",
        "replay --key S.T=A,",
    ],
)
def test_options_that_cannot_be_followed(arguments):
    redoflow(
        *(each.replace("_", " ") if "*" in each else each for each in arguments.split()), "-o", Sqlite.target, exit=2
    )
    assert not list(Path().iterdir())


def test_targets_that_cannot_be_used():
    assert "need -o sqlite" in redoflow("replay", "--key", "S.T=N", exit=2).errors
    redoflow("replay", "-o", "sqlite:", exit=2)
    redoflow("replay", "-o", "sqlite:missing/replica.db", exit=2)
    write("notes", "not a database\n" * 20)
    assert "not a database" in redoflow("replay", "-o", "sqlite:notes", exit=1).errors
    assert Path("notes").read_text() == "not a database\n" * 20


@pytest.mark.parametrize(
    ("password", "exit"), [("Secret", 1), ("Secret%zz", 2), ("a@Secret", 2), ("Secret/a", 2), ("Secret Secret%", 2)]
)
def test_no_message_holds_a_password(postgresql, password, exit):
    outcome = redoflow("replay", "-o", postgresql.target.replace(PASSWORD, password), exit=exit)
    assert "Cure" in outcome.errors
    assert "Secret" not in outcome.errors


@pytest.mark.parametrize(
    "target",
    [
        "postgresql:/u:Secret@HOST/db",
        "Postgres:u:Secret@HOST",
        "postgresql//u:Secret@HOST/db",
        "u:Secret@HOST/db",
        "host=127.0.0.1 password = Secret",
        "host=127.0.0.1 password=Secret://",
        "postgresql://HOST/db&password=Secret",
        "postgresql://HOST/db?sslmode=disable?password=Secret",
        "postgresql://HOST&password=Secret",
        "postgresql://127.0.0.1:Secret/db",
    ],
)
def test_a_mistyped_url_is_refused_and_not_shown(server, target):
    outcome = redoflow("replay", "-o", target.replace("HOST", f"127.0.0.1:{server.port}"), exit=2)
    assert "Cure" in outcome.errors
    assert "Secret" not in outcome.errors
    assert not list(Path().iterdir())


def test_a_file_may_be_named_like_an_address():
    redoflow("replay", "-o", "./a:b@c")
    assert Path("a:b@c").exists()


def test_no_file_holds_the_password(postgresql):
    target = postgresql.target.replace("postgresql:", "postgres:")
    redoflow("replay", "-o", target, "--state", "state", "--stats", "stats", stdin=json_lines(*committed(1, 110)))
    assert journaled(postgresql) == [1]
    assert not [path for path in Path().rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "slip",
    [
        ["replay", "-o"],
        ["replay", "--state", "state", "-o"],
        ["replay", "--on-error", "skip", "--rejects"],
        ["replay", "--stats"],
        ["undo", "--xid", XID_B, "-o"],
    ],
    ids=" ".join,
)
def test_a_replica_that_is_named_as_a_plain_file_is_not_overwritten(slip):
    inputs = [ORDERS / "redo.csv", "--dictionary", ORDERS / "columns.csv"]
    redoflow("replay", *inputs, "-o", "sqlite:shop.db")
    before = Path("shop.db").read_bytes()
    assert "-o sqlite:shop.db" in redoflow(*slip, "shop.db", *inputs, exit=2).errors
    assert Path("shop.db").read_bytes() == before
