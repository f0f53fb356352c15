"""The rows of the main benchmark. Each makes a job from a size, of which 1 is usual."""

from functools import cache, partial
from importlib.util import find_spec
from tempfile import mkdtemp

import numpy as np

import actparse as ap
from actparse import io, report, simulate
from actparse.data.segments import BACKGROUND
from actparse.grammar.induction import induce
from benchmarks import engine
from benchmarks.weak import with_marks, with_steps

METHODS = ("default", "sin", "fosapt", "cpd", "tsc")


@cache
def shift(size):
    """One worker building lamps: about 10,000 frames, or 6 minutes, at size 1."""
    return simulate.assembly(1, seed=1, cycles=round(10 * size))[0]


@cache
def demonstrations(size):
    return simulate.assembly(max(round(10 * size), 2))


@cache
def model(method="default"):
    return ap.fit(demonstrations(1), method=method)


def levels(frames, actions, mean, channels, rate, seed=0):
    """A cycle of actions, each a noisy level of its own in every channel."""
    rng = np.random.default_rng(seed)
    lengths = rng.normal(mean, mean / 6, 2 * frames // mean + 2).clip(1).astype(int)
    truth = np.repeat(np.arange(len(lengths)) % actions, lengths)[:frames]
    centres = np.random.default_rng(0).normal(size=(actions, channels))
    values = centres[truth] + rng.normal(size=(frames, channels))
    return ap.Recording(values, rate=rate, labels=[f"step{index}" for index in truth])


# Actions, their mean frames, channels and rate.
SHAPES = {
    "300 short actions": (300, 6, 12, 30.0),
    "3 very long actions": (3, 3000, 6, 30.0),
    "120 Hz": (10, 400, 30, 120.0),
    "2,048 channels": (10, 100, 2048, 15.0),
}


def shaped(shape, size, seed=0):
    frames = 2000 if "channels" in shape else 20_000
    return levels(round(frames * size), *SHAPES[shape], seed)


@cache
def shaped_model(shape):
    return ap.fit([shaped(shape, 1, seed) for seed in range(3)])


def engine_rows():
    def query(ask, make_work=engine.any_to_any):
        def make(size):
            work = make_work(round(10_000 * size))
            parser, evidence = work.parser(), ap.Evidence(work.actions, work.scores)
            return lambda: ask(parser.parse(evidence))

        return make

    queries = {
        "segments": lambda parse: parse.segments,
        "log_evidence": lambda parse: parse.log_evidence,
        "frame_probabilities": lambda parse: parse.frame_probabilities,
        "start and end": lambda parse: (parse.start("a0"), parse.end("a0")),
        "active": lambda parse: parse.active("a0"),
        "happens": lambda parse: parse.happens("a0"),
        "100 samples": lambda parse: parse.sample(100, 0),
    }
    for name, ask in queries.items():
        yield f"Parse {name}", query(ask)
    joint = query(lambda parse: parse.joint("a0"))
    yield "Parse joint (quadratic by nature)", lambda size: joint(size / 10)

    def both(parse):
        return parse.segments, parse.frame_probabilities

    shapes = {
        "sharp scores": {"sharpness": 1000},
        "300 short actions": {"count": 300, "means": (4, 8), "longest": 16},
        "3 very long actions": {"count": 3, "means": (2000, 4000), "longest": 8000},
    }
    for name, shape in shapes.items():
        yield f"Parser, {name}", query(both, partial(engine.any_to_any, **shape))

    def wide(size):
        names = [f"a{index}" for index in range(8)]
        grammar = ap.Grammar.from_text(f"Task -> ({' & '.join(names)})+")
        parser = ap.Parser(grammar, dict.fromkeys(names, ap.Duration.around(20)))
        scores = np.random.default_rng(0).normal(size=(round(3000 * size), 8))
        return lambda: both(parser.parse(ap.Evidence(names, scores)))

    def intervals(size):
        work = engine.any_to_any(round(2000 * size), count=10, means=(40, 80), longest=160)
        sums = np.vstack([np.zeros(10), np.cumsum(work.scores, axis=0)]).T
        scorers = {
            name: lambda starts, ends, total=total: total[ends] - total[starts, None]
            for name, total in zip(work.actions, sums, strict=True)
        }
        parser = work.parser()
        evidence = ap.Evidence(work.actions, intervals=scorers, length=len(work.scores))
        return lambda: both(parser.parse(evidence))

    yield "Parser, 8 actions in any order", wide
    yield "Parser, interval evidence", intervals


def grammar_rows():
    def compiling(size):
        text = "Task -> " + " ".join(f"(a{n} & b{n} & c{n}?)" for n in range(round(50 * size)))
        return lambda: ap.Grammar.from_text(text).graph

    def inducing(size):
        rng = np.random.default_rng(0)
        orders = [simulate.grammar().sample(rng) for _ in range(round(30 * size))]
        return lambda: induce(orders)

    yield "Grammar compilation", compiling
    yield "Grammar induction", inducing


def steps_and_deviations(fitted, recording):
    parse = fitted.parse(recording)
    return parse.segments, parse.deviations


def follow(fitted, recording, forecast_every=0):
    tracker = fitted.track()
    for number, frame in enumerate(recording.values):
        tracker.update(frame)
        if forecast_every and number % forecast_every == 0:
            forecast = tracker.forecast()
            _ = [forecast.start(action) for action in fitted.actions if action != BACKGROUND]


def model_rows(folder):
    def features(size):
        return lambda: np.asarray(model().detector.scores(shift(size).values).frames[:])

    def reporting(size):
        recording = shift(size)
        return lambda: report.write_report(
            folder / "r.html", [report.describe(recording, model().parse(recording))]
        )

    yield "Features and detector", features
    yield "Tracking", lambda size: partial(follow, model(), shift(size / 3 + 0.1))
    yield (
        "Tracking, a forecast each second",
        lambda size: partial(follow, model(), shift(size / 3 + 0.1), 30),
    )
    yield "Report", reporting
    for method in METHODS:
        yield (
            f"fit, {method}",
            lambda size, m=method: partial(ap.fit, demonstrations(size), method=m),
        )
        yield (
            f"Model.parse, {method}",
            lambda size, m=method: partial(steps_and_deviations, model(m), shift(size)),
        )
    for shape in SHAPES:
        yield (
            f"fit, {shape}",
            lambda size, s=shape: partial(ap.fit, [shaped(s, size, seed) for seed in range(3)]),
        )
        yield (
            f"Model.parse, {shape}",
            lambda size, s=shape: partial(
                steps_and_deviations, shaped_model(s), shaped(s, size, 9)
            ),
        )


def observing(fitted, recording):
    """An event for each step, two seconds late, and a snapshot every minute."""
    tracker = fitted.track()
    steps = {start + 70: label for label, start, _ in recording.labels if label != BACKGROUND}
    for number, frame in enumerate(recording.values):
        state = tracker.update(frame)
        if number in steps:
            tracker.observe(steps[number], time=state.time - 2)
        if number % 1800 == 0:
            tracker.snapshot()


def knowing_rows(folder):
    """Facts, weak labels and studies."""

    def with_facts(change):
        def make(size):
            known = change(shift(size)).known
            return lambda: model().parse(shift(size), known=known).segments

        return make

    def weak_fit(size):
        timed, rest = demonstrations(1)[:3], simulate.assembly(max(round(7 * size), 1), seed=2)
        return partial(ap.fit, [*timed, *map(with_steps, rest)])

    def studying(size):
        return lambda: ap.study.Study.of(model(), [shift(size)]).write(folder / "s.xlsx")

    yield "Model.parse, a mark in each step", with_facts(with_marks)
    yield "Model.parse, a list of steps", with_facts(with_steps)
    yield "fit, three timed and the rest as lists", weak_fit
    yield "Time study", studying
    yield (
        "Tracking, with events and snapshots",
        lambda size: partial(observing, model(), shift(size / 3 + 0.1)),
    )


def loss_rows():
    def backward(size):
        import torch

        from actparse.nn import GrammarLoss

        grammar, known = simulate.grammar(), [with_steps(demonstrations(1)[0]).known]
        durations = dict.fromkeys(grammar.actions, ap.Duration.around(100))
        loss, count = GrammarLoss(ap.Parser(grammar, durations)), round(10 * size)
        scores = torch.randn(count, 1000, len(loss.actions), requires_grad=True)
        return lambda: loss(scores, known * count).backward()

    if find_spec("torch"):
        yield "GrammarLoss, forward and backward", backward


def file_rows(folder):
    @cache
    def signal(size):
        io.write_recording(path := folder / f"shift{round(10 * size)}.csv", shift(size))
        return path

    @cache
    def demos(size):
        (path := folder / f"demos{round(10 * size)}").mkdir()
        for recording in demonstrations(size):
            io.write_recording(path / f"{recording.name}.csv", recording)
        return path

    @cache
    def task():
        model().save(path := folder / "task.actparse")
        return path

    def labels(size):
        return signal(size).with_suffix(".labels.csv")

    yield "Reading CSV", lambda size: partial(ap.read_recording, signal(size))
    commands = {
        "fit": lambda size: [demos(size), "-o", folder / "fitted.actparse"],
        "parse": lambda size: [task(), signal(size)],
        "parse --report": lambda size: [folder / "r.html", "--force", task(), signal(size)],
        "parse --study": lambda size: [folder / "s.xlsx", "--force", task(), signal(size)],
        "parse --known": lambda size: [labels(size), task(), signal(size)],
        "track": lambda size: [task(), signal(size)],
        "track --state": lambda size: [mkdtemp(dir=folder), task(), signal(size)],
        "evaluate": lambda size: [demos(size / 2)],
        "score": lambda size: [labels(size), labels(size)],
        "check": lambda size: [demos(size)],
        "convert": lambda size: [labels(size), "-o", folder / "steps.eaf", "--force"],
        "grammar learn": lambda size: [demos(size)],
    }
    for name, arguments in commands.items():
        yield f"actparse {name}", lambda size, n=name, a=arguments: [*n.split(), *a(size)]


def all_rows(folder):
    """(name, a function from size to job)."""
    parts = grammar_rows(), engine_rows(), model_rows(folder), knowing_rows(folder), loss_rows()
    return [row for part in (*parts, file_rows(folder)) for row in part]
