"""One fold of the papers' experiments. benchmarks/papers runs them whole."""

import actparse as ap
from benchmarks import datasets
from benchmarks.papers.common import pooled


def first_fold(name, method, grammar=False):
    data = datasets.load(name)
    train, tests = next(data.folds())
    model = ap.fit(train, ap.Grammar.from_text(data.grammar) if grammar else None, method=method)
    return pooled((test, model.parse(test).spans) for test in tests)


def test_sin_reaches_its_papers_accuracy_on_toy_assembly(shared):
    assert first_fold("toy_assembly", "sin", grammar=True).accuracy > 91.8


def test_fosapt_beats_a_timetable_on_utkinect(shared):
    assert first_fold("utkinect_fosapt", "fosapt").segment_accuracy > 75
