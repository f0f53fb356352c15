"""SIN 7.1: each person's ten clips joined in a random order, each person held out in turn.

The masks are the work of Blank, Gorelick, Shechtman, Irani and Basri (2005).
"""

from collections import defaultdict

import numpy as np
from scipy.io import loadmat

import actparse as ap
from actparse.video import silhouettes
from benchmarks.papers.common import arguments, one_out, pooled, show
from benchmarks.shared import SHARED

RATE = 25.0
ORDERS = 5
PAPER_OPTIONS = {"method": "sin", "evidence": "words", "power": 2, "null": "best"}


def clips():
    """Person -> action -> (frames, height, width). Of a clip filmed twice, the first is taken."""
    masks = loadmat(SHARED / "data/weizmann/original_masks.mat", simplify_cells=True)
    people = defaultdict(dict)
    for name, clip in sorted(masks["original_masks"].items()):
        person, action = name.split("_")
        action = action if action.startswith("wave") else action.rstrip("12")
        people[person].setdefault(action, clip.transpose(2, 0, 1) > 0)
    return people


def join(pieces, rng):
    """The pieces in a random order, and a label for each frame."""
    order = rng.permutation(sorted(pieces)).tolist()
    labels = [action for action in order for _ in pieces[action]]
    return np.concatenate([pieces[action] for action in order]), labels


def paper_grammar(actions):
    """Thirty slots, each any action or empty."""
    return ap.Grammar.from_text(f"S -> A{{30}}\nA -> {' | '.join(sorted(actions))} | ()")


def main():
    default = arguments(__doc__).default
    rng, joined = np.random.default_rng(0), {}
    for person, masks in clips().items():
        pieces = {
            a: np.array(list(map(silhouettes.shape_features, clip))) for a, clip in masks.items()
        }
        orders = (join(pieces, rng) for _ in range(ORDERS))
        joined[person] = [ap.Recording(x, silhouettes.CHANNELS, RATE, y, person) for x, y in orders]

    grammar = paper_grammar(pieces)
    settings = (
        {"default": {}}
        if default
        else {
            "SIN as in 7.1": {"grammar": grammar, **PAPER_OPTIONS, "motion": False},
            "the same, with motion in the words": {"grammar": grammar, **PAPER_OPTIONS},
            "SIN with no options": {"method": "sin"},
        }
    )
    rows = []
    for name, options in settings.items():
        pairs = []
        for others, person in one_out(list(joined)):
            model = ap.fit([joined[other][0] for other in others], **options)
            pairs += [(test, model.parse(test).spans) for test in joined[person]]
        counts = pooled(pairs)
        rows.append([name, counts.accuracy, counts.f1(50)])
    show(["Method", "Frame accuracy", "F1@50"], rows)


if __name__ == "__main__":
    main()
