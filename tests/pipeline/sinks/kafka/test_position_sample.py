"""The position topic of fixtures/kafka-1, which an earlier build wrote, carries on."""

from samples import AFTER, BEFORE, REPLAY, changes_of, load_topics
from support import read_json, redoflow, write


def test_only_what_the_position_lacks_is_published(topics):
    load_topics(topics, "position.jsonl")
    publish = [*REPLAY, "-o", topics.url, "--no-events", "--kafka-partitions", 1]
    redoflow(*publish, BEFORE)
    altered = write("altered.jsonl", BEFORE.read_text().replace("'one'", "'other'"))
    assert "was published with other changes" in redoflow(*publish, altered, exit=1).errors
    assert topics.messages() == []
    for _ in range(2):
        redoflow(*publish, BEFORE, AFTER)
        published = [read_json(each["value"]) for each in topics.messages() if each["value"]]
        assert changes_of(BEFORE) + published == changes_of(BEFORE, AFTER)
