"""Made-up performances, and the scores that a good detector would give them."""

import numpy as np

from actparse import Grammar, Recording, Segment, StepScores
from actparse.training.task.learning import learn_task

GRAMMAR = Grammar.from_text("Task -> Start (c & d) e? f\nStart -> a b")
ACTIONS = ("a", "b", "c", "d", "e", "f", "background")
USUAL = 20


def performance(text, rng=None):
    """Segments from words such as `a b:40 -`. `-` is background; `a:8+50+12` has a pause."""
    segments, pauses, now = [], [], 0
    for word in text.split():
        label, _, given = word.partition(":")
        parts = [int(part) for part in given.split("+")] if given else [USUAL]
        if rng is not None and not given:
            parts = [round(USUAL * rng.lognormal(sigma=0.15))]
        if len(parts) == 3:
            pauses.append((now + parts[0], now + parts[0] + parts[1]))
        segments.append(Segment("background" if label == "-" else label, now, now + sum(parts)))
        now += sum(parts)
    return segments, pauses


def scores_of(text, actions=ACTIONS, phases=2, strength=1.5):
    segments, pauses = performance(text)
    length = segments[-1].end
    frames = np.full((length, len(actions), phases), -strength, np.float32)
    starts = np.full((length, len(actions)), -2 * strength, np.float32)
    pause, unknown = np.full((2, length), -strength)
    moving = np.ones(length, bool)
    for start, end in pauses:
        moving[start:end], pause[start:end] = False, strength
    for label, start, end in segments:
        if label not in actions:
            unknown[start:end] = strength
            continue
        own = start + np.flatnonzero(moving[start:end])
        phase = np.arange(len(own)) * phases // len(own) * (label != "background")
        frames[own, actions.index(label), phase] = strength
        starts[start, actions.index(label)] = 2 * strength
    return StepScores(frames, starts, pause=pause, unknown=unknown)


def learned(texts=("- a b c d e f -", "- a b d c f -") * 5, grammar=GRAMMAR, phases=2, **options):
    rng = np.random.default_rng(0)
    labels = [performance(text, rng)[0] for text in texts]
    return learn_task(labels, options.pop("actions", ACTIONS), grammar, phases=phases, **options)


def network_outputs(count, seed, form="probabilities", named=True):
    """Labelled recordings of a made-up network, whose errors last for a few frames each."""
    rng, recordings = np.random.default_rng(seed), []
    for _ in range(count):
        segments = performance(" ".join(["-", *GRAMMAR.sample(rng), "-"]), rng)[0]
        truth = [ACTIONS.index(label) for label, start, end in segments for _ in range(start, end)]
        errors = np.repeat(rng.normal(size=(len(truth) // 3 + 1, len(ACTIONS))), 3, axis=0)
        values = 2.2 * np.eye(len(ACTIONS))[truth] + errors[: len(truth)]
        if form == "probabilities":
            values = np.exp(values) / np.exp(values).sum(axis=1, keepdims=True)
        elif form == "labels":
            values = np.eye(len(ACTIONS))[values.argmax(axis=1)]
        recordings.append(Recording(values, ACTIONS if named else (), 10.0, segments))
    return recordings
