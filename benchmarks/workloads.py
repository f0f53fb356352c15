"""The rows of `benchmarks.job`, one to a process. They use only what release 0.1 has too.

python -m benchmarks.workloads ROW FOLDER prints the row's figures as JSON. FOLDER holds the models.
"""

import json
import logging
import os
import resource
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import actparse as ap
from actparse import io
from benchmarks.measure import run_command
from benchmarks.shared import SHARED

TOY = SHARED / "data" / "toy_assembly"
MOST_BYTES = 6 << 30


def timed(call, repeats=1):
    """The least CPU seconds of some calls."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        call()
        times.append(time.process_time() - began)
    return min(times)


def whole_job(model, recording):
    parse = model.parse(recording)
    return parse.segments, parse.deviations


def follow(model, values):
    tracker = model.track()
    for frame in values:
        tracker.update(frame)


def toy(*, held_out):
    return [each for each in io.read_recordings(TOY) if each.name.startswith("s2") == held_out]


def toy_frames(count):
    """The held-out recordings end to end, over and over."""
    recordings = toy(held_out=True)
    values = np.concatenate([each.values for each in recordings])
    values = values[np.arange(count) % len(values)]
    return ap.Recording(values, recordings[0].channels, recordings[0].rate)


def performed(grammar, frames, rate, seed):
    """A simulated order of the grammar, each step a noisy level of about so many frames."""
    rng, actions = np.random.default_rng(seed), sorted(grammar.actions)
    steps = [actions.index(step) for step in grammar.sample(rng)]
    lengths = rng.normal(1, 1 / 8, len(steps))
    truth = np.repeat(steps, np.round(lengths * frames / lengths.mean()).astype(int))
    centres = np.random.default_rng(0).normal(size=(len(actions), 8))
    values = centres[truth] + rng.normal(size=(len(truth), 8))
    return ap.Recording(values, rate=rate, labels=[actions[step] for step in truth])


def simulated(grammar, frames, rate, *, live=False, examples=6):
    """Fit on a few performances, then parse another. The first parse also expands the grammar."""
    test, *train = (performed(grammar, frames, rate, seed) for seed in range(examples + 1))
    began = time.process_time()
    model = ap.fit(train, grammar=grammar)
    figures = {"fit": time.process_time() - began, "parse": timed(lambda: whole_job(model, test))}
    return figures | ({"live": timed(lambda: follow(model, test.values))} if live else {})


def first_run(folder):
    """Run with an empty cache of kernels, and then with a full one."""
    began = time.process_time()
    model = ap.fit(ap.simulate.assembly(2))
    recording = ap.simulate.assembly(1, seed=1)[0]
    whole_job(model, recording)
    follow(model, recording.values)
    return {"seconds": time.process_time() - began}


def fit(folder):
    grammar = ap.Grammar.from_text(TOY.with_suffix(".grammar").read_text(encoding="utf-8"))
    recordings, began = toy(held_out=False), time.process_time()
    model = ap.fit(recordings, grammar=grammar)
    seconds = time.process_time() - began
    model.save(folder / "toy.actparse")
    return {"seconds": seconds}


def hour(folder):
    model = ap.load(folder / "toy.actparse")
    whole_job(model, toy_frames(2000))
    recording = toy_frames(round(3600 * model.rate))
    return {"seconds": timed(lambda: whole_job(model, recording), 2)}


def peer(folder):
    import torch

    from benchmarks import mstcn

    torch.set_num_threads(1)
    model = ap.load(folder / "toy.actparse")
    network = mstcn.network(len(model.channels), len(model.actions))
    signal = torch.randn(1, len(model.channels), 3600 * 15)
    with torch.inference_mode():
        return {"seconds": timed(lambda: network(signal), 2)}


def live(folder):
    model, values = ap.load(folder / "toy.actparse"), toy_frames(4000).values
    follow(model, values[:300])
    seconds = timed(lambda: follow(model, values), 3) / len(values)
    return {"microseconds": 1e6 * seconds, "times real time": 1 / seconds / model.rate}


def gap(folder):
    """From a file of 1,325 rows to steps and deviations, without and with a gap of 16 hours."""
    model, recording = ap.load(folder / "toy.actparse"), toy_frames(1325)
    figures, rows = {}, np.arange(len(recording))
    for name, hours in (("no gap", 0), ("gap", 16)):
        times = rows / recording.rate + 3600 * hours * (rows > len(rows) // 2)
        header, path = ",".join(["time", *recording.channels]), folder / "gap.csv"
        table = np.column_stack([times, recording.values])
        np.savetxt(path, table, "%.6f", ",", header=header, comments="")
        figures[name] = timed(partial(whole_job, model, path), 3)
        runs = [run_command("parse", folder / "toy.actparse", path) for _ in range(2)]
        figures[f"command, {name}"] = min(runs)[0]
    return figures


def any_order(folder):
    grammar = ap.Grammar.from_text("Task -> " + " & ".join(f"s{n}" for n in range(12)))
    return simulated(grammar, 90, 30.0, live=True)


def recipe_grammars():
    from benchmarks import precedence

    grammars = [recipe.grammar() for recipe in precedence.recipes()]
    return sorted(grammars, key=lambda grammar: len(grammar.graph.arc_action))


def recipes(folder):
    """Each of CaptainCook4D's 24 precedence graphs cleans 15 minutes of labels at 1 Hz."""
    times = []
    for grammar in recipe_grammars():
        frames = 900 / len(grammar.actions)
        model = ap.from_grammar(grammar, dict.fromkeys(grammar.actions, frames), rate=1.0)
        labels = performed(grammar, frames, 1.0, 0).frame_labels()
        times.append(timed(partial(whole_job, model, labels)))
    return {"parsed": len(times), "median": np.median(times), "slowest": max(times)}


def largest_recipe(folder):
    """The largest of them, fitted to signals."""
    grammar = recipe_grammars()[-1]
    return simulated(grammar, 900 / len(grammar.actions), 1.0)


def slow_steps(folder):
    """Eight steps of four minutes at 100 Hz."""
    grammar = ap.Grammar.from_text("Task -> " + " ".join(f"s{n}" for n in range(8)))
    return simulated(grammar, 24_000, 100.0, examples=3)


_ON_TOY = fit, hour, peer, live, gap
_SIMULATED = any_order, recipes, largest_recipe, slow_steps
ROWS = {row.__name__: row for row in (first_run, *_ON_TOY, *_SIMULATED)}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    figures = ROWS[sys.argv[1]](Path(sys.argv[2]))
    figures["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(json.dumps(figures))
