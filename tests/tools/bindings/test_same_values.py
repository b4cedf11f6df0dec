"""The conformance cases give the same values through C, C++ and Java as through the command line.

The command line runs each case and tells which statements it read or refused. Each program of programs/ then gets
these as lines of "verb argument...", and answers in lines too. All text in both is hex.

    new | option NAME VALUE | dictionary PATH | ddl SQL OWNER PDB | sql SQL PDB | parse
    change OPERATION SCHEMA TABLE ROWID REPAIRED | before|after NAME KIND TEXT PARTS | changed NAME | refused WHY
"""

import calendar
import contextlib
import json
import re
import subprocess
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import pytest
from cases import content_of
from installed import PROGRAMS, run
from support import PROGRAM, ROOT, write

OPERATIONS = ["insert", "update", "delete", "select_for_update"]
NULL, DECIMAL, BINARY_FLOAT, BOOLEAN, NON_FINITE, TEXT, BYTES, DATE, TIMESTAMP, ZONED, MONTHS, SECONDS, UNAVAILABLE = (
    range(13)
)
PARSER_OPTIONS = ["db-time-zone", "db-charset", "year-pivot"]
# They shape the JSON, which a binding does not write. The number is how many values each takes.
OUTPUT_OPTIONS = {"--decimals": 1, "--unsupported": 1, "--no-events": 0, "--include-sql": 0}
WITHOUT_A_STATEMENT = [
    "empty input is no error",
    "changes with no transaction end at all stop the run",
    "an unknown option is bad usage",
    "an input file that cannot be opened",
    "a dictionary that cannot be opened",
]


class Number(str):
    """A JSON number as it was spelled."""


@dataclass
class Case:
    name: str
    requests: list = field(default_factory=list)
    wanted: list = field(default_factory=list)
    has_ddl: bool = False

    def ask(self, verb, *texts):
        self.requests.append(" ".join([verb, *(str(text).encode().hex() for text in texts)]))


def run_command_line(spec):
    arguments = list(spec["args"])
    for option, count in OUTPUT_OPTIONS.items():
        if option in arguments:
            del arguments[arguments.index(option) : arguments.index(option) + 1 + count]
    for name, content in spec.get("files", {}).items():
        write(name, content_of(content))
    write("rejects", "")
    command = [PROGRAM, *arguments, "--include-sql", "--on-error", "skip", "--rejects", "rejects"]
    output = subprocess.run(command, input=spec.get("stdin", "").encode(), capture_output=True).stdout
    lines = (output + Path("rejects").read_bytes()).splitlines()
    return [json.loads(line, parse_float=Number, parse_int=Number) for line in lines]


def prepare(name, spec):
    case = Case(name)
    records = [each for each in run_command_line(spec) if each.get("op") != "schema"]
    case.ask("new")
    for option, value in zip(spec["args"], [*spec["args"][1:], ""], strict=True):
        if option == "--repair-quotes":
            case.ask("option", "repair-quotes", "true")
        elif option[2:] in PARSER_OPTIONS:
            case.ask("option", option[2:], value)
        elif option == "--dictionary":
            case.ask("dictionary", Path(value).absolute())
    for record in records:
        if record.get("op") == "ddl":
            case.has_ddl = True
            case.ask("parse")
            case.ask("ddl", record["sql"], record.get("schema", ""), record.get("pdb", ""))
        else:
            case.ask("sql", record.get("sql") or record["SQL_REDO"], record.get("pdb", ""))
            case.wanted.append(record)
    case.ask("parse")
    return case


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    prepared = []
    for group in ("core", "dialect", "ddl"):
        for spec in json.loads((ROOT / "fixtures" / "cases" / f"{group}.json").read_text()):
            with contextlib.chdir(tmp_path_factory.mktemp("case")):
                prepared.append(prepare(f"{group}: {spec['name']}", spec))
    return prepared


def build(language, prefix, jar):
    if language == "java":
        run("javac", "-d", ".", "-cp", jar, PROGRAMS / "Answer.java")
        return ["java", "-Xcheck:jni", "-cp", f"{jar}:.", "Answer"]
    run("cmake", "-S", PROGRAMS, "-B", ".", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", ".", "--target", f"answer_{language}")
    return [f"./answer_{language}"]


def unhex(text):
    return bytes.fromhex(text).decode()


def read_answers(lines):
    answers = []
    for verb, *words in (line.split(" ") for line in lines):
        if verb == "refused":
            answers.append({"refused": unhex(words[0])})
        elif verb == "change":
            schema, table, row_id = map(unhex, words[1:4])
            head = {"op": OPERATIONS[int(words[0])], "schema": schema, "table": table, "row_id": row_id}
            answers.append({**head, "repaired": words[4] == "1", "before": [], "after": [], "changed": []})
        elif verb == "changed":
            answers[-1][verb].append(unhex(words[0]))
        else:
            answers[-1][verb].append((unhex(words[0]), int(words[1]), unhex(words[2]), words[3]))
    return answers


def parts_of(kind, text):
    """What the language's own typed value must hold."""
    sign = -1 if text.startswith("-") else 1
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    if kind == MONTHS:
        return [sign * (numbers[0] * 12 + numbers[1]), 0, 0]
    if kind == SECONDS:
        days, hours, minutes, seconds, nanoseconds = numbers
        return [0, sign * (((days * 24 + hours) * 60 + minutes) * 60 + seconds), sign * nanoseconds]
    offset = [int(f"{text[-6]}1") * (numbers[7] * 60 + numbers[8])] if kind == ZONED else []
    return [sign * numbers[0], *[*numbers, 0][1:7], *offset]


def check_parts(kind, text, parts):
    if kind == DECIMAL:
        assert Decimal(parts).as_tuple() == Decimal(text).as_tuple()
    elif kind in (BINARY_FLOAT, NON_FINITE):
        single = parts.startswith("float:")
        assert float(parts.removeprefix("float:")) == pytest.approx(float(text), 6e-8 if single else 0, 0, True)
    elif kind in (BOOLEAN, BYTES):
        assert parts == text
    elif parts == "julian":
        year, *day = parts_of(kind, text)[:3]
        assert (day, calendar.isleap(year)) == ([2, 29], False)
    elif DATE <= kind <= SECONDS:
        assert [int(each) for each in parts.split(",")] == parts_of(kind, text)


def as_json(kind, text):
    if kind in (DECIMAL, BINARY_FLOAT):
        return Number(text)
    return {NULL: None, BOOLEAN: text == "true"}.get(kind, text)


def check(answer, record):
    if "error" in record:
        assert answer["refused"].endswith(record["error"][record["error"].index("byte offset") :])
        return
    assert (answer["op"], answer["table"]) == (record["op"], record["table"])
    # Where the statement has none, the command line takes these from the dump's row.
    for key in ("schema", "row_id"):
        assert answer[key] == record.get(key, "") or (answer[key] == "" and record[key] not in record["sql"])
    assert (answer["changed"], answer["repaired"]) == (record.get("changed", []), record.get("repaired", False))
    for image in ("before", "after"):
        given = [(name, as_json(kind, text)) for name, kind, text, _ in answer[image] if kind != UNAVAILABLE]
        assert given == list(record.get(image, {}).items())
        assert [type(value) for _, value in given] == list(map(type, record.get(image, {}).values()))
        for _, *value in answer[image]:
            check_parts(*value)
    described = answer["before" if record["op"] == "delete" else "after"]
    assert [name for name, kind, *_ in described if kind == UNAVAILABLE] == record.get("unavailable", [])


def test_only_these_core_cases_have_no_statement_to_compare(cases):
    empty = [case.name for case in cases if case.name.startswith("core: ") and not case.wanted]
    assert len(empty) == len(WITHOUT_A_STATEMENT), empty
    assert all(start in name for start, name in zip(WITHOUT_A_STATEMENT, empty, strict=True))


@pytest.mark.parametrize("language", ["c", "cpp", "java"])
def test_same_values(language, cases, prefix, jar):
    # In C++, following DDL is the pipeline's job.
    chosen = [case for case in cases if case.wanted and not (language == "cpp" and case.has_ddl)]
    assert not any(case.has_ddl for case in cases if case.name.startswith("core: "))
    requests = "".join(f"{line}\n" for case in chosen for line in case.requests)
    outputs = run(*build(language, prefix, jar), input=requests).split("new\n")[1:]
    kinds = set()
    for case, output in zip(chosen, outputs, strict=True):
        print(case.name)
        for answer, record in zip(read_answers(output.splitlines()), case.wanted, strict=True):
            check(answer, record)
            kinds |= {kind for _, kind, *_ in answer.get("after", [])}
    assert kinds | {BOOLEAN} == set(range(13))
