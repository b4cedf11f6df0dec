"""What is needed to carry on from the samples in fixtures/ that an earlier build wrote."""

import base64
import json
import shutil
from collections import defaultdict

from captures import insert
from support import ROOT, read_lines, redoflow

FIXTURES = ROOT / "fixtures"

# The input of the replicas and topics. The earlier build read `before.jsonl`, and `after.jsonl` overlaps its end.
DUMPS = FIXTURES / "two-dumps"
BEFORE, AFTER = DUMPS / "before.jsonl", DUMPS / "after.jsonl"
REPLAY = ["replay", "--dictionary", DUMPS / "tables.sql"]


def changes_of(*dumps):
    """From an undisturbed run."""
    return redoflow(*REPLAY, "--no-events", *dumps).records


def load_topics(topics, sample):
    """Puts the messages of a file in fixtures/kafka-1 under the test's prefix."""
    by_topic = defaultdict(list)
    for message in read_lines((FIXTURES / "kafka-1" / sample).read_bytes()):
        by_topic[topics.prefix + message.pop("topic")].append(message)
    for topic, messages in by_topic.items():
        topics.broker.ask("create", topic, 1)
        topics.broker.ask("import", topic, base64.b64encode(json.dumps(messages).encode()).decode())
        assert topics.broker.ask("count", topic) == len(messages)


def copy_sample(name, to):
    shutil.copytree(FIXTURES / name, to)


# The stand-in gives the same SCNs, XIDs and ROWIDs for the same calls. So each of these functions brings a new database
# to where a sample was taken, and must not change. Each gives the transaction that is still open.


def play_until_open_transaction(oracle, table):
    insert(oracle, table, 1)
    still_open = oracle.begin()
    still_open.insert(table, ID=2, NOTE="open at the checkpoint")
    savepoint = still_open.savepoint()
    still_open.insert(table, ID=99)
    still_open.roll_back_to(savepoint)
    insert(oracle, table, 3)
    oracle.tick()
    return still_open


def play_until_snapshot(oracle, table):
    oracle.load(table, ({"ID": each} for each in range(12_000)))
    still_open = oracle.begin()
    still_open.insert(table, ID=12_000)
    oracle.tick()
    return still_open
