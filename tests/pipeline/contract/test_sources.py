"""What every source promises. The adapters are in tests/support/contract_sources.py."""

import time


def test_changes_arrive_in_commit_order(source, history):
    for _ in range(2):
        source.add(history.extend(source.commits))
    source.catch_up()
    assert history.committed != sorted(history.committed)
    assert source.sink.keys() == history.committed


def test_the_same_command_resumes_after_kills(source, history):
    dice, sink, struck = history.random, source.sink, 0
    for kill in range(source.kills):
        source.add(history.extend(source.commits))
        before = sink.progress()
        source.start()
        if kill % 4 != 2:  # The others come while the run starts and recovers.
            sink.await_progress(before + 10)  # Past what recovery itself writes.
        time.sleep(dice.choice([0, 0.003, 0.03]) * dice.random())
        struck += sink.kill()
    assert struck > 0
    source.catch_up()
    assert sink.keys() == history.committed


def test_repeated_and_overlapping_input_arrives_once(source, history):
    first = history.extend(source.commits)
    source.add(first)
    for _ in range(2):
        source.catch_up()
        assert source.sink.keys() == history.committed
    source.add_with_overlap(history.extend(source.commits), len(first) // 2)
    source.catch_up()
    assert source.sink.keys() == history.committed


def test_a_stalled_source_loses_and_doubles_nothing(source, history):
    source.add(history.extend(source.commits))
    source.start()
    source.sink.await_progress(0)
    with source.stalled(history.extend(source.commits)):
        time.sleep(0.7)
    source.add(history.extend(source.commits))
    source.finish()
    assert source.sink.keys() == history.committed


def test_the_position_stays_behind_a_refused_commit(source, history):
    sink = source.sink
    source.add(history.extend(source.commits))
    source.catch_up()
    accepted = len(history.committed)
    source.add(history.extend(source.commits))
    with sink.refusing():
        source.catch_up(exit=1)
        assert accepted <= len(sink.keys()) < len(history.committed)
    assert sink.name_in_errors in sink.errors
    assert sink.advice in sink.errors
    source.catch_up()
    assert sink.keys() == history.committed
