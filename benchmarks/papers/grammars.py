"""SIN 7.2 and 7.3: exemplar and N-part grammars, exponents, and activity classification.

The paper's features could not be had, so all inputs here are others than its own:

- GTEA (Fathi, Ren and Rehg 2011): the SVM margins of Lea, Flynn, Vidal, Reiter and Hager (2017)
  for segmentation, and a third party's MS-TCN labels, whose recipes are known, for classification;
- CMU-MMAC (De la Torre et al. 2009), labelled at the University of Rostock: simulated words.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

import actparse as ap
from actparse.grammar.induction import from_parts
from actparse.methods.examples import step_sequences
from actparse.methods.sin.training.selection import train_sin
from actparse.model.schema import Schema
from benchmarks import datasets
from benchmarks.papers.common import arguments, one_out, pooled, show
from benchmarks.shared import SHARED

PARTS = (1, 4, 8, 16, 32)
GTEA_POWERS = (1, 2, 10, 50)
CMU_POWERS = (10, 50, 100, 300)

BROWNIES = 13  # as many as the paper has
CMU_STRIDE = 30  # one frame a second
WORDS = 64
WORDS_PER_FRAME = 24


def brownies():
    """Real orders and timings, with simulated words.

    A step's words mix those of its verb, its noun, its recording and chance.
    """
    table = pd.read_csv(SHARED / "data/cmu_mmac/segments.csv")
    table = table[table.video_id.str.endswith("Brownie")]
    rng = np.random.default_rng(0)
    topics = defaultdict(lambda: rng.dirichlet(np.full(WORDS, 0.3)))
    channels, recordings = [f"word_{word}" for word in range(WORDS)], []
    for name, steps in list(table.groupby("video_id"))[:BROWNIES]:
        spans = (steps[["start_frame", "stop_frame"]] - steps.start_frame.min()) // CMU_STRIDE
        labels = np.full(spans.stop_frame.max(), "background", dtype=object)
        rates = np.tile(topics["background"], (len(labels), 1))
        for (start, end), verb, noun in zip(spans.values, steps.verb, steps.noun, strict=True):
            labels[start:end] = f"{verb} {noun}"
            sources = topics[verb], topics[noun], topics[name], topics[name, start]
            rates[start:end] = np.average(sources, axis=0, weights=[2, 2, 1, 3])
        counts = rng.poisson(WORDS_PER_FRAME * rates)
        recordings.append(ap.Recording(counts, channels, 30 / CMU_STRIDE, list(labels), name))
    return recordings


def sweep(folds, powers, **options):
    """Frame accuracy by grammar and exponent. The true grammar is the test's own order."""
    found = defaultdict(list)
    for train, tests in folds:
        # A test's true grammar may hold actions that training lacks. They have no detector.
        actions = sorted(
            {step.label for r in (*train, *tests) for step in r.labels} | {"background"}
        )
        schema = Schema(tuple(actions), train[0].channels, train[0].rate)
        orders = step_sequences(train)
        grammars = {f"N = {parts}": from_parts(orders, parts) for parts in PARTS}
        models = [
            train_sin(train, schema, grammars["N = 1"], power=power, **options) for power in powers
        ]
        parsers = {name: models[0].with_grammar(each).parser for name, each in grammars.items()}
        for test in tests:
            truth = models[0].with_grammar(from_parts(step_sequences([test]), 1)).parser
            for power, model in zip(powers, models, strict=True):
                evidence = model.evidence(test.values)
                for name, parser in (parsers | {"true": truth}).items():
                    found[name, power].append((test, parser.parse(evidence).labels()))
    rows = [
        [n, *(pooled(found[n, power]).accuracy for power in powers)] for n in (*grammars, "true")
    ]
    show(["Grammar", *(f"M = {power}" for power in powers)], rows)


def classify(data):
    """How many recordings the top rule of the exemplar grammar gives to the right recipe."""
    recipes = {recording.name: recording.name.split("_")[1] for recording in data.recordings}
    rows = []
    for power in GTEA_POWERS[1:3]:
        right = 0
        for train, tests in data.folds():
            options = {"evidence": "boundaries", "power": power, "activities": recipes}
            model = ap.fit(train, method="sin", **options)
            right += sum(next(iter(model.parse(t).activities)) == recipes[t.name] for t in tests)
        rows.append([power, f"{right} of {len(recipes)}"])
    show(["Exponent", "Recipes named right"], rows)


def by_default(folds):
    pairs = []
    for train, tests in folds:
        model = ap.fit(train)
        pairs += [(test, model.parse(test).spans) for test in tests]
    show(["Method", "Frame accuracy"], [["default", pooled(pairs).accuracy]])


def main():
    default = arguments(__doc__).default
    gtea = list(datasets.load("tcn_scores/gtea/svm").folds())
    cmu = [(train, [test]) for train, test in one_out(brownies())]
    print("GTEA, from SVM margins\n")
    by_default(gtea) if default else sweep(gtea, GTEA_POWERS, evidence="boundaries")
    print("Brownies, from simulated words\n")
    by_default(cmu) if default else sweep(
        cmu, CMU_POWERS, evidence="words", normalise=True, null="mean"
    )
    if not default:
        classify(datasets.load("gtea"))


if __name__ == "__main__":
    main()
