"""What compaction would keep when rows move onto each other's keys."""

import pytest
from support import XID_A, XID_B, commit, row

WARNING = "may have a tombstone on a key that is in use"


def move(name, old, new, xid=XID_A):
    row_id = {"ROW_ID": "AAAX4kAAMAAAB+7AA" + name} if name else {}
    return row(3, f"""update "S"."T" set "N" = '{new}' where "N" = '{old}';""", xid, **row_id)


def live_keys(topics):
    last = {each["key"]: each["value"] for each in topics.messages()}
    return {int(key.strip('{"N:}')) for key, value in last.items() if value}


@pytest.mark.parametrize("through_worker", [False, True], ids=["replay", "worker"])
def test_the_keys_in_use_are_those_without_a_tombstone(topics, through_worker):
    upwards = [move("A", 1, 2), move("B", 2, 3), move("C", 3, 4)]
    downwards = [move("D", 13, 14), move("E", 12, 13)]
    swap = [move("F", 21, 22), move("G", 22, 21)]
    one_row_twice = [move("H", 31, 32), move("H", 32, 33)]
    shift_and_leave = [move("I", 41, 42), move("J", 42, 43), move("I", 42, 49)]
    # The table was reorganised between the two.
    new_row_id = [move("K", 51, 52), commit(), move("L", 52, 53, XID_B), commit(XID_B)]
    rows = upwards + downwards + swap + one_row_twice + shift_and_leave + new_row_id
    assert WARNING not in topics.publish(through_worker, rows, "--no-events").errors
    assert live_keys(topics) == {2, 3, 4, 13, 14, 21, 22, 33, 43, 49, 53}


@pytest.mark.parametrize("through_worker", [False, True], ids=["replay", "worker"])
@pytest.mark.parametrize(
    ("form", "names", "cause"), [("json", [None] * 2, "no ROW_ID"), ("debezium", "AB", "delete record")]
)
def test_what_cannot_be_made_right_is_told(topics, through_worker, form, names, cause):
    rows = [move(names[0], 1, 2), move(names[1], 2, 3), commit()]
    errors = topics.publish(through_worker, rows, "--no-events", "--format", form).errors
    assert f"{topics.prefix}.S.T {WARNING}" in errors
    assert cause in errors
    assert live_keys(topics) == {3}


def test_too_many_keys_to_watch(topics):
    rows = [*(move("A", number, -number) for number in range(1, 200_002)), commit()]
    assert "too many keys" in topics.publish(False, rows, "--no-events").errors
