"""Against the output of the SIN authors' own implementation."""

import json

import numpy as np
import pytest

import actparse as ap


def test_every_case_agrees(shared):
    files = sorted((shared / "conformance").glob("*.json"))
    assert files
    for file in files:
        case = json.loads(file.read_text())
        parser = ap.Parser(ap.Grammar.from_text(case["grammar"]), case["durations"])
        evidence = ap.Evidence(list(case["durations"]), intervals=case["interval_scores"])
        parse = parser.parse(evidence, case["start_weights"], case["end_weights"])
        assert parse.log_evidence == pytest.approx(case["log_evidence"], abs=1e-9)
        for name, queries in case["expected"].items():
            for query, expected in queries.items():
                found = getattr(parse, query)(name)
                place = f"{file.name}: {query}({name})"
                np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9, err_msg=place)
            joint = parse.joint(name)
            np.testing.assert_allclose(joint.sum(axis=1), queries["start"], rtol=0, atol=1e-9)
            np.testing.assert_allclose(joint.sum(axis=0), queries["end"], rtol=0, atol=1e-9)
