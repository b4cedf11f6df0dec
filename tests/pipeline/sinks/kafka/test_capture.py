"""Live capture as the input, from the stand-in for Oracle."""

import pytest
from support import read_json, redoflow


@pytest.mark.parametrize("through_worker", [False, True], ids=["direct", "through a worker"])
def test_a_snapshot_and_later_changes_come_once(stand_in, topics, monkeypatch, through_worker):
    with stand_in.database() as oracle:
        for name, value in oracle.environment.items():
            monkeypatch.setenv(name, value)
        table = oracle.create_table("S", "T", ID="NUMBER(9)")
        raw = ("--format", "raw") if through_worker else ()
        command = ("capture", *oracle.login(), "--snapshot", "--state", "state", "-o", topics.url, *raw)
        for numbers in ([1, 2], [3], []):
            with oracle.begin() as transaction:
                for number in numbers:
                    transaction.insert(table, ID=number)
            redoflow(*command, "--kafka-partitions", 1, "--to-scn", oracle.tick())
    if through_worker:
        topics.work()
    keyed = [each for each in topics.messages() if each["key"]]
    assert [(read_json(each["value"])["op"], each["key"]) for each in keyed] == [
        ("snapshot", '{"ID":1}'),
        ("snapshot", '{"ID":2}'),
        ("insert", '{"ID":3}'),
    ]
