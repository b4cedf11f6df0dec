"""Replicas equal the model's tables while DDL takes those past the width of one row."""

import pytest
from replica_model import History
from support import sweep


@pytest.mark.parametrize(("seed", "options"), sweep([(14, []), (15, ["--merge-interval", "1h"])]))
def test_tables_that_grow_too_wide_for_one_row(replica, seed, options):
    history = History(seed, 70, ddl_share=0.35, filler=254 if replica.is_postgresql else 1845)
    replica.replay(*history.dump, options=options)
    assert replica.values("SELECT max(parts) FROM redoflow_tables") == [(2,)]
    history.check(replica)
    history.check_past(replica)
