"""The known ways in which a reader of LogMiner loses changes, one test for each."""

import re
from datetime import timedelta

import pytest
from captures import CONTENTS, START, both_modes, insert
from stand_in.faults import Disconnect, OracleError


def test_redo_that_is_flushed_late_is_not_passed(oracle, table, capture):
    capture.start()
    insert(oracle, table, 1)
    oracle.threads[1].is_held = True
    insert(oracle, table, 2)
    oracle.scn += 1000
    capture.idle()
    capture.wait(lambda: capture.ids == [1])
    oracle.threads[1].is_held = False
    capture.finish()
    assert capture.ids == [1, 2]


@both_modes
@pytest.mark.parametrize("restarts", [False, True])
def test_an_scn_that_is_flushed_in_parts_gives_each_commit_once(oracle, table, capture, mode, restarts):
    capture.options = mode
    capture.start()
    oracle.threads[1].is_held = True
    with oracle.one_scn():
        for each in (1, 2, 3):
            insert(oracle, table, each)
    oracle.flush(records=5)  # The first transaction, and the second but for its commit.
    capture.wait(lambda: capture.ids == [1])
    if restarts:
        capture.stop()
        capture.start()
    oracle.threads[1].is_held = False
    capture.finish()
    assert capture.ids == [1, 2, 3]


@both_modes
@pytest.mark.database(threads=2)
def test_a_slow_thread_holds_the_others_back(oracle, table, capture, mode):
    capture.start(*mode)
    oracle.threads[2].is_held = True
    insert(oracle, table, 1, thread=2)
    insert(oracle, table, 2, thread=1)
    capture.idle()
    oracle.threads[2].is_held = False
    capture.finish()
    assert capture.ids == [1, 2]


@pytest.mark.database(threads=2)
def test_threads_that_tie_at_the_newest_scn_keep_their_own_places(oracle, table, capture):
    oracle.switch_log(1)  # So that its RS_IDs are the higher ones.
    capture.start()
    oracle.threads[2].is_held = True
    with oracle.one_scn():
        for each, thread in [(1, 2), (2, 1), (3, 2)]:
            insert(oracle, table, each, thread=thread)
    oracle.flush(2, records=3)
    capture.wait(lambda: len(capture.ids) == 2)
    oracle.threads[2].is_held = False
    capture.finish()
    assert sorted(capture.ids) == [1, 2, 3]


@pytest.mark.database(threads=2)
def test_a_thread_that_has_archived_less_is_mined_from_its_online_logs(oracle, table, capture):
    capture.catch_up()
    for each in range(1, 9):
        insert(oracle, table, each, thread=1 + each % 2)
        if each % 2 == 0:
            oracle.reuse_online_logs(1)
        elif each < 4:
            oracle.switch_log(2, archives=False)
    capture.catch_up()
    assert capture.ids == list(range(1, 9))


@pytest.mark.database(threads=2)
def test_a_closed_thread_holds_nothing_back_and_is_mined_when_it_opens(oracle, table, capture):
    capture.start()
    with oracle.lock:
        insert(oracle, table, 1, thread=2)
        oracle.close_thread(2)
        insert(oracle, table, 2, thread=1)
    capture.wait(lambda: capture.ids == [1, 2])
    with oracle.lock:
        oracle.open_thread(2)
        insert(oracle, table, 3, thread=2)
    capture.finish()
    assert capture.ids == [1, 2, 3]


@pytest.mark.parametrize("fate", ["closed", "failed", "disabled", "dropped", "reopened", "enabled", "enabled twice"])
@pytest.mark.database(threads=2)
def test_a_thread_that_went_away_while_the_capture_was_stopped(oracle, table, capture, fate):
    capture.catch_up()
    thread, last_scn_before = oracle.threads[2], oracle.scn - 5
    oracle.switch_log(2)
    insert(oracle, table, 1, thread=2)
    oracle.close_thread(2, disables=fate not in ("closed", "failed", "reopened"))
    insert(oracle, table, 2)
    if fate == "failed":
        thread.last_scn = last_scn_before
    elif fate == "dropped":
        del oracle.threads[2]
        for log in oracle.logs:
            log.is_online &= log.thread != 2
        oracle.switch_log(1)
    elif fate not in ("closed", "disabled"):
        oracle.open_thread(2)
    if fate == "enabled twice":
        thread.disabled_at = 0  # All that V$THREAD tells is of the last time.
    insert(oracle, table, 3, thread=2 if thread.is_open else 1)
    capture.catch_up("--session-window", 3)
    assert (capture.ids, capture.errors) == ([1, 2, 3], "")


@pytest.mark.database(threads=2)
def test_a_closed_threads_deleted_log_matters_only_if_it_is_unmined(oracle, table, capture):
    capture.catch_up()
    insert(oracle, table, 1, thread=2)
    oracle.close_thread(2)
    log = oracle.threads[2].current
    log.is_online, log.is_deleted = False, True
    capture.catch_up(exit=1)
    assert "thread 2" in capture.errors
    log.is_deleted = False
    capture.catch_up()
    log.is_deleted = True
    insert(oracle, table, 2)
    capture.catch_up()
    assert capture.ids == [1, 2]


@pytest.mark.parametrize("restarts", [False, True])
def test_redo_that_reaches_the_log_after_later_scns(oracle, table, capture, restarts):
    capture.start()
    thread = oracle.threads[1]
    with oracle.lock:
        thread.is_held = True
        late = oracle.begin()
        late.insert(table, ID=2)
        private, thread.waiting, thread.is_held = thread.waiting, [], False
        insert(oracle, table, 1)
    capture.wait(lambda: capture.ids == [1])
    if restarts:
        capture.stop()
        capture.start()
    with oracle.lock:
        thread.waiting += private
        late.insert(table, ID=3)
    capture.idle()
    late.commit()
    capture.finish()
    assert (capture.ids, capture.errors) == ([1, 2, 3], "")


def test_a_rollback_with_no_address_ends_its_transaction(oracle, table, capture):
    capture.start("--stats", "stats.json")
    oracle.threads[1].is_held = True
    transaction = oracle.begin()
    transaction.insert(table, ID=1)
    with oracle.one_scn():
        insert(oracle, table, 2)
        transaction.roll_back(has_address=False)
    oracle.flush(records=5)
    capture.wait(lambda: capture.ids == [2])
    oracle.threads[1].is_held = False
    capture.finish()
    assert (capture.ids, capture.stats["transactions"]["rolled_back"]) == ([2], 1)


@pytest.mark.parametrize("tells", [True, False], ids=["ORA-00310", "no error"])
@pytest.mark.parametrize("at", ["ADD_LOGFILE", CONTENTS])
def test_an_online_log_that_is_reused_during_a_window(oracle, table, capture, tells, at):
    capture.catch_up()
    insert(oracle, table, 1, 2)
    oracle.switch_log()
    insert(oracle, table, 3)
    oracle.tells_of_reuse = tells
    trap = oracle.on(at, oracle.reuse_online_logs)
    capture.catch_up()
    assert (capture.ids, trap.sprung) == ([1, 2, 3], 1)


@pytest.mark.parametrize("at", [r"FROM V\$LOG l JOIN", r"V\$ARCHIVED_LOG"])
def test_logs_that_are_archived_while_they_are_listed(oracle, table, capture, at):
    def go_on():
        for each in range(2, 6):
            insert(oracle, table, each)
            oracle.switch_log()

    capture.catch_up()
    oracle.switch_log()
    insert(oracle, table, 1)
    oracle.on(at, go_on)
    capture.start()
    capture.finish()
    assert (capture.ids, capture.errors) == ([1, 2, 3, 4, 5], "")


@pytest.mark.parametrize("hidden", [0, 1, 2], ids=["first", "middle", "last"])
@pytest.mark.database(threads=2)
def test_a_log_that_is_in_no_list_for_a_moment_is_waited_for(oracle, table, capture, hidden):
    capture.catch_up()
    logs = []
    for each in range(3):
        insert(oracle, table, each, thread=2)
        logs.append(oracle.switch_log(2) if each < 2 else oracle.threads[2].current)
    logs[hidden].is_listed = False
    capture.launch()
    capture.wait(lambda: "is in no list of logs" in capture.errors, ticks=True)
    logs[hidden].is_listed = True
    capture.finish()
    assert capture.ids == [0, 1, 2]


@both_modes
@pytest.mark.parametrize("fault", [OracleError(3113), OracleError(1291), Disconnect()], ids=repr)
def test_an_error_in_mid_fetch_within_one_scn(oracle, table, capture, mode, fault):
    capture.options = [*mode, "--fetch-size", "100"]
    capture.catch_up()
    with oracle.one_scn():
        for first in range(0, 400, 10):
            insert(oracle, table, *range(first, first + 10))
    trap = oracle.on(CONTENTS, fault, fetch=2)
    capture.catch_up()
    assert (capture.ids, trap.sprung) == (list(range(400)), 1)


@pytest.mark.parametrize("window", [[], ["--session-window", "100"]], ids=["adaptive", "limited"])
def test_a_leap_of_the_scn_takes_few_windows(oracle, table, capture, window):
    capture.catch_up()
    insert(oracle, table, 1)
    oracle.scn += 10**12
    insert(oracle, table, 2)
    capture.catch_up(*window)
    assert capture.ids == [1, 2]
    assert len([each for each in capture.statements if re.search(START, each)]) < 15


def test_an_old_and_large_transaction_is_spilled_and_never_given_up(oracle, table, capture):
    capture.options = ["--memory-limit", "1M", "--stats", "stats.json"]
    capture.catch_up()
    old = oracle.begin()
    for each in range(1000):
        old.insert(table, ID=each, NOTE=f"{each:03}" * 1000)
    capture.catch_up()
    assert capture.stats["bytes"]["spilled"] > 0
    oracle.now += timedelta(days=30)
    oracle.reuse_online_logs()
    capture.catch_up()
    oracle.purge()
    old.commit()
    capture.catch_up()
    assert [change["after"] for change in capture.changes] == [{"ID": n, "NOTE": f"{n:03}" * 1000} for n in range(1000)]


@both_modes
def test_a_restart_keeps_the_transaction_that_is_open_across_the_last_commit(oracle, table, capture, mode):
    capture.options = mode
    capture.start()
    first = oracle.begin()
    first.insert(table, ID=1)
    insert(oracle, table, 2)
    capture.wait(lambda: capture.ids == [2])
    capture.kill()
    first.commit()
    capture.catch_up()
    assert capture.ids == [2, 1]


def test_an_undo_whose_change_lies_before_the_session_is_matched_by_its_slot(oracle, table, capture):
    capture.start()
    transaction = oracle.begin()
    transaction.insert(table, ID=1)
    savepoint = transaction.savepoint()
    transaction.insert(table, ID=2)
    oracle.switch_log()
    capture.finish()
    transaction.roll_back_to(savepoint)
    transaction.commit()
    capture.catch_up()
    assert [(change["after"]["ID"], change["user"]) for change in capture.changes] == [(1, "APP")]
