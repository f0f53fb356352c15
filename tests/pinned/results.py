"""A compact account of what a model says about a recording, and how two accounts are compared."""

import json
from itertools import groupby

import numpy as np
import pytest

import actparse as ap

TOLERANCE = 2e-4
_FRAMES_BETWEEN_STATES = 60
_FRAMES_BETWEEN_FORECASTS = 120
_QUERIED = ("feet", "switch", "shade")


def parsed(model, recording, *, queries):
    """Segments, deviations and posteriors of the whole recording."""
    try:
        parse = model.parse(recording)
        account = {"segments": _steps(parse.segments)}
    except ap.NoParseError:
        return "no parse"
    account["deviations"] = _deviations(parse.deviations)
    account["mean probabilities"] = parse.frame_probabilities.mean(axis=0)
    for name in _QUERIED if queries else ():
        if name in model.actions:
            account[name] = _posterior(parse, name)
    for rule in ("Wiring", "Globe") if queries else ():
        if f"{rule} " in str(model.grammar):
            account[rule] = _posterior(parse, rule)
    return account


def tracked(model, recording, *, forecasts):
    """Every live label, event and deviation, and a few whole states and forecasts."""
    tracker, actions = model.track(), []
    account = {"events": [], "deviations": [], "states": [], "forecasts": []}
    for frame, values in enumerate(recording.values, start=1):
        stamp = None if recording.rate == model.rate else (frame - 1) / recording.rate
        state = tracker.update(values, stamp)
        actions.append(state.action)
        account["events"] += [
            [state.frame, one.kind, one.label, one.frame, one.time, one.probability]
            for one in state.events
        ]
        account["deviations"] += [[state.frame, *one] for one in _deviations(state.deviations)]
        if frame % _FRAMES_BETWEEN_STATES == 0:
            likeliest = np.sort(state.probabilities)[-2:]
            rules = sum(state.rules.values())
            account["states"].append([state.frame, state.time, state.progress, *likeliest, rules])
        if forecasts and frame % _FRAMES_BETWEEN_FORECASTS == 0:
            account["forecasts"].append(_forecast(tracker.forecast()))
    account["actions"] = [[action, len(list(run))] for action, run in groupby(actions)]
    account["segments"] = _steps(state.segments)
    return account


def _steps(segments):
    return [[*one, one.start_time, one.confidence] for one in segments]


def _deviations(deviations):
    return [[one.kind, one.label, one.start, one.end, one.probability] for one in deviations]


def _posterior(parse, name):
    """Sums weighted by the frame's place in the recording stand in for whole arrays."""
    curves = parse.start(name), parse.end(name), parse.active(name)
    moments = [curve @ np.linspace(0, 1, len(curve)) for curve in curves]
    return [parse.happens(name), parse.expected_count(name), *moments]


def _forecast(forecast):
    timings = forecast.start_time("sticker").to_json(), forecast.finish().to_json()
    return [
        forecast.pace,
        max(forecast.next_action().values(), default=0),
        forecast.happens("shade"),
        *(timing[key] for timing in timings for key in ("probability", "mean", "entropy")),
    ]


def plain(value):
    """`value` in JSON's types, with floats cut to five decimals."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return round(value, 5) if isinstance(value, float) else value


def write(path, accounts):
    """One account to a line, so that a change shows where it is."""
    lines = (
        f"{json.dumps(key)}:{json.dumps(plain(account), separators=(',', ':'))}"
        for key, account in accounts.items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def assert_same(found, expected, place="result", tolerance=TOLERANCE):
    """Labels and frames must be equal, and floats within `tolerance`."""
    found = plain(found)
    if isinstance(expected, dict) and isinstance(found, dict):
        assert found.keys() == expected.keys(), place
        for key, item in expected.items():
            assert_same(found[key], item, f"{place}[{key!r}]", tolerance)
    elif isinstance(expected, list) and isinstance(found, list):
        assert len(found) == len(expected), f"{place}: {found} in place of {expected}"
        for index, item in enumerate(expected):
            assert_same(found[index], item, f"{place}[{index}]", tolerance)
    else:
        wanted = expected
        if isinstance(expected, float):
            wanted = pytest.approx(expected, rel=tolerance, abs=tolerance)
        assert found == wanted, f"{place}: {found!r} in place of {expected!r}"
