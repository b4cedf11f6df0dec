"""The topics under one prefix, as a read-committed Java consumer sees them."""

import subprocess
from collections import defaultdict

from support import PROGRAM, json_lines, read_json, redoflow, wait_until, write


class Topics:
    def __init__(self, broker, prefix, started):
        self.broker = broker
        self.prefix = prefix
        self.url = f"kafka://{broker.address}/{prefix}"
        self.started = started

    def replay(self, rows, *options, exit=0):
        return redoflow("replay", "-o", self.url, *options, stdin=json_lines(*rows), exit=exit)

    def work(self, *options, exit=0):
        # A commit reaches the partitions just after it is granted, and until then a worker finds nothing to read.
        self.broker.ask("count", self.prefix + "-raw")
        return redoflow("parse", self.url, "-o", self.url, "--stop-when-idle", "1ms", *options, exit=exit)

    def publish(self, through_worker, rows, *options):
        """Changes to S.T, whose key is N."""
        dictionary = ("--dictionary", write("tables.sql", "create table S.T (N number(9) primary key);"))
        if not through_worker:
            return self.replay(rows, *dictionary, *options)
        self.replay(rows, *dictionary, "--format", "raw", "--kafka-partitions", 1)
        return self.work(*options)

    def start(self, *arguments, **options):
        command = [PROGRAM, *map(str, arguments), "-o", self.url]
        self.started.append(subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, **options))
        return self.started[-1]

    def messages(self, ending=r"\..*"):
        return self.broker.ask("read", self.prefix + ending)

    def written(self, ending=r"\..*"):
        """Counts what is not committed too, and Kafka's markers."""
        return self.broker.ask("written", self.prefix + ending)

    def await_more_than(self, count, ending=r"\..*"):
        wait_until(lambda: self.written(ending) > count)

    def numbers(self):
        """Of the inserts of support.insert."""
        return [int(read_json(each["value"])["after"]["N"]) for each in self.messages()]

    def partitions(self):
        found = defaultdict(list)
        for message in self.messages():
            found[message["topic"], message["partition"]].append(message)
        return found
