"""The raw topic of fixtures/kafka-1, which an earlier build wrote, is parsed and carries on."""

from samples import AFTER, BEFORE, REPLAY, changes_of, load_topics
from support import read_json, redoflow


def parsed(topics):
    topics.work("--no-events", "--kafka-partitions", 1)
    return [read_json(each["value"]) for each in topics.messages() if each["value"]]


def test_a_worker_parses_the_old_rows_and_then_the_new(topics):
    load_topics(topics, "raw.jsonl")
    assert parsed(topics) == changes_of(BEFORE)
    publish = [*REPLAY, "--format", "raw", "-o", topics.url]
    old_rows = topics.messages("-raw")
    redoflow(*publish, BEFORE)
    assert topics.messages("-raw") == old_rows
    redoflow(*publish, BEFORE, AFTER)
    assert parsed(topics) == changes_of(BEFORE, AFTER)
