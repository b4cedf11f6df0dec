"""What is a repeat and what is not, and what a run that fails leaves committed."""

import pytest
from support import commit, insert, json_lines, read_json, redoflow, row, write


def transaction(scn, *numbers):
    xid = f"{scn:016X}"
    return [*(insert(number, xid, SCN=scn - 1) for number in numbers), commit(xid, SCN=scn)]


def large(size, xid):
    return row(1, f"""insert into "S"."T"("N","C") values ('0','{"x" * size}');""", xid, SCN=15)


def test_only_what_was_published_is_a_repeat(topics):
    first, between, last = transaction(10, 1, 2), transaction(20, 3), transaction(30, 4)
    topics.replay(first + last)
    for rows in (transaction(5, 0), between, first + between + last):
        errors = topics.replay(rows, exit=1).errors
        assert "is not among those that were published" in errors
        assert "--from-scn 31" in errors
    for rows in (transaction(10, 1, 9), transaction(10, 1, 2, 9), transaction(10, 0, 1, 2)):
        assert "was published with other changes" in topics.replay(rows, exit=1).errors
    assert "only its first or last could be compared" in topics.replay(transaction(10, 2)).errors

    same_scn = [insert(5, SCN=29), commit(SCN=30)]
    outcome = topics.replay(last + same_scn + transaction(40, 6), "--stats", "stats.json")
    assert "1 row was in an earlier input too" in outcome.errors
    with open("stats.json") as stats:
        assert read_json(stats.read())["rows"]["emitted"] == 2
    assert topics.numbers() == [1, 2, 4, 5, 6]


def test_a_state_that_is_ahead_of_the_topics_is_refused(topics):
    first, later = (write(str(scn), json_lines(*transaction(scn, scn))) for scn in (10, 20))
    redoflow("replay", first, "--state", "state", "-o", topics.url + "other")
    errors = redoflow("replay", first, later, "--state", "state", "-o", topics.url, exit=1).errors
    assert "the state folder has gone past changes" in errors
    assert topics.numbers() == []


def test_repeats_are_found_far_back(topics):
    rows = [each for number in range(1, 70_001) for each in transaction(10 * number, number)]
    topics.replay(rows)
    written = topics.written()
    topics.replay(rows[40_000:40_010] + rows[100:] + rows[:2])
    assert "is not among" in topics.replay(rows[:1000] + transaction(5005, 0), exit=1).errors
    assert topics.written() <= written + 1  # The last marker may have been on its way.


def test_commits_out_of_order_are_published_once(topics):
    rows = transaction(10, 1) + transaction(30, 2) + transaction(20, 3) + transaction(40, 4)
    assert "a commit at SCN 20 after one at SCN 30" in topics.replay(rows[:6]).errors
    topics.replay(rows)
    assert topics.numbers() == [1, 2, 3, 4]


@pytest.mark.parametrize("state", [(), ("--state", "state")], ids=["alone", "state"])
def test_a_transaction_that_is_cut_between_dumps(topics, state):
    # Without --state, only a later SCN shows that a row is later.
    rows = [insert(n, SCN=10 + (0 if state else n), COMMIT_SCN=50) for n in range(1, 7)]
    for number, part in enumerate([rows[:2], rows[2:4], rows[2:4]]):
        redoflow("replay", write(f"{number}.jsonl", json_lines(*part)), "-o", topics.url, *state)
    assert topics.numbers() == [1, 2, 3, 4]
    for _ in range(2):
        topics.replay(rows)
    assert topics.numbers() == [1, 2, 3, 4, 5, 6]


# The larger is more than the producer queues, so a part of it must reach the broker before the abort purges the rest.
@pytest.mark.parametrize("size", [3, 60_000], ids=["held", "streamed"])
def test_a_failure_commits_all_before_its_transaction_and_none_of_it(topics, size):
    bad = transaction(20, *range(100, 100 + size))
    bad.insert(-1, row(1, "insert into nonsense", bad[0]["XID"], SCN=19))
    rows = transaction(10, 1, 2) + bad + transaction(30, 3)
    errors = topics.replay(rows, exit=1).errors
    assert "as far as SCN 10." in errors
    assert "ends inside" not in errors
    assert topics.numbers() == [1, 2]
    assert (topics.written() > 1000) == (size > 1000)
    topics.replay(rows, "--on-error", "skip", exit=3)
    assert topics.numbers() == [1, 2, *range(100, 100 + size), 3]


def test_a_message_over_the_limit_and_its_cure(topics):
    big = transaction(20, 2)
    big.insert(1, large(2_000_000, big[0]["XID"]))
    rows = transaction(10, 1) + big + transaction(30, 3)
    errors = topics.replay(rows, exit=1).errors
    assert f"bytes to {topics.prefix}.S.T" in errors
    assert "Cure: raise the topic's max.message.bytes" in errors
    assert "xxx" not in errors
    assert topics.numbers() == [1]
    topics.broker.ask("configure", f"{topics.prefix}.S.T", "max.message.bytes", 3_000_000)
    topics.replay(rows)
    assert topics.numbers() == [1, 2, 0, 3]


def test_a_second_run_fences_the_first(topics):
    first = topics.start("replay")
    first.stdin.write(json_lines(*transaction(10, 1)).encode())
    topics.await_more_than(1)
    topics.replay(transaction(10, 1) + transaction(20, 2))
    first.communicate(json_lines(*transaction(20, 2)).encode())
    assert first.returncode == 1
    assert topics.numbers() == [1, 2]


def test_a_position_that_is_gone_or_foreign_is_refused(topics):
    topics.replay(transaction(10, 1))
    topics.await_more_than(1, "-position")
    topics.broker.ask("empty", f"{topics.prefix}-position")
    assert "has deleted the position" in topics.replay(transaction(10, 1), exit=1).errors
    topics.broker.ask("send", f"{topics.prefix}-position", "hello")
    assert "is no position" in topics.replay(transaction(10, 1), exit=1).errors
    assert topics.numbers() == [1]


def test_without_commits_there_is_no_position(topics):
    assert "a rerun publishes every change again" in topics.replay([insert(1)], "--assume-committed").errors
    assert "a rerun publishes" in redoflow("parse", "-e", insert(1)["SQL_REDO"], "-o", topics.url).errors
    assert "has no SCN" in topics.replay([insert(2, SCN=None), commit(SCN=None)], exit=1).errors
    assert topics.numbers() == [1, 1]
