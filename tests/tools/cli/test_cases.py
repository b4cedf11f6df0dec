"""The conformance cases of fixtures/cases."""

import pytest
from cases import CASES, content_of
from support import exit_code_of, redoflow, write


def with_types(value):
    """Python holds True equal to 1."""
    return (isinstance(value, bool), value)


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    for name, spec in case.get("files", {}).items():
        write(name, content_of(spec))
    outcome = redoflow(*case["args"], stdin=case.get("stdin", ""), exit=exit_code_of(case))
    if case.get("may_stop"):
        assert (outcome.changes, "Cure: " in outcome.errors) == ([], True)
        return

    said = outcome.errors.lower()
    assert [text for text in case.get("stderr", []) if text.lower() not in said] == []
    assert [text for text in case.get("stderr_lacks", []) if text.lower() in said] == []

    expects_schemas = any(record.get("op") == "schema" for record in case["records"])
    records = outcome.records if expects_schemas else outcome.changes
    for record, expected in zip(records, case["records"], strict=True):
        wanted = {key: with_types(value) for key, value in expected.items() if key != "absent"}
        assert {key: with_types(record[key]) for key in wanted if key in record} == wanted
        assert not set(expected.get("absent", [])) & set(record)
