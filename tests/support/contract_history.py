"""The seeded history that the contract suites send through every connector.

Every change inserts a row into S.T with a key N of its own. So the list of the keys that arrive shows a change that is
lost, doubled or out of order.
"""

import random
from typing import NamedTuple

from support import commit, json_lines, row, start

DICTIONARY = "create table S.T (N number(9) primary key, NOTE varchar2(4000));"


class Step(NamedTuple):
    scn: int
    action: str  # begin, insert, commit or rollback
    transaction: int
    key: int = 0
    note: str = ""  # Random, so that compressed output grows too.


class History:
    """Three transactions at a time interleave, and one in ten rolls back."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.scn = 1000
        self.open = {}  # The keys of each open transaction.
        self.committed = []  # All keys, in the order in which they must arrive.
        self.boundaries = {0}  # The lengths of `committed` between transactions.

    def extend(self, commits):
        """Gives the steps up to that many more commits. Transactions stay open from one call to the next."""
        steps, goal = [], len(self.boundaries) + commits
        while len(self.boundaries) < goal:
            steps.append(self._step())
        return steps

    def _step(self):
        self.scn += 1
        if len(self.open) < 3:
            self.open[self.scn] = []
            return Step(self.scn, "begin", self.scn)
        transaction = self.random.choice(list(self.open))
        if not self.open[transaction] or self.random.random() < 0.7:
            self.open[transaction].append(self.scn)
            return Step(self.scn, "insert", transaction, self.scn, self.random.randbytes(100).hex())
        keys = self.open.pop(transaction)
        if self.random.random() < 0.1:
            return Step(self.scn, "rollback", transaction)
        self.committed += keys
        self.boundaries.add(len(self.committed))
        return Step(self.scn, "commit", transaction)


def dump_of(steps):
    return json_lines(*({**_row_of(step), "SCN": step.scn} for step in steps)).encode()


def _row_of(step):
    xid = f"{step.transaction:08X}00000001"
    if step.action == "insert":
        sql = f"""insert into "S"."T"("N","NOTE") values ('{step.key}','{step.note}');"""
        return row(1, sql, xid, ROW_ID=f"AAAX4k{step.key:012}")
    return {"begin": start(xid), "commit": commit(xid), "rollback": row(36, "rollback;", xid)}[step.action]
