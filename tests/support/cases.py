"""The conformance cases of fixtures/cases, as parameters for pytest."""

import base64
import json

import pytest
from support import ROOT, read_json

CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted((ROOT / "fixtures" / "cases").glob("*.json"))
    for case in read_json(path.read_bytes())
]


def content_of(spec):
    if isinstance(spec, str):
        return spec
    if "rows" in spec:
        return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in spec["rows"])
    return base64.b64decode(spec["base64"])
