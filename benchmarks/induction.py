"""How well induced grammars predict held-out label sequences, in nats per label (lower is better).

Each set is cross-validated over its groups. `--show` also prints the grammar of each whole set.
"""

import argparse
import csv
import time
from collections import defaultdict

from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.grammar.induction import from_exemplars, induce, smoothed_transitions, task_network
from actparse.grammar.induction.selection import HeldOutScore
from benchmarks import datasets

SETS = ("toy_assembly", "utkinect", "arm_gestures", "gtea", "50salads", "breakfast", "cmu_mmac")
LEARNERS = (induce, smoothed_transitions, task_network, from_exemplars)


def sequences(name):
    """Each recording's group and labels."""
    if name == "cmu_mmac":
        return _cmu_mmac()
    segments, groups = datasets.labels(name)
    return [
        (groups[key], tuple(label for label, _, _ in found if label not in (BACKGROUND, UNKNOWN)))
        for key, found in segments.items()
    ]


def _cmu_mmac():
    """Actions are verb and noun. Four groups keep subjects apart."""
    videos = defaultdict(list)
    with (datasets.DATA / "cmu_mmac" / "segments.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            group = int(row["participant_id"][1:]) % 4
            step = (int(row["start_frame"]), f"{row['verb']}_{row['noun']}")
            videos[group, row["video_id"]].append(step)
    return [(group, tuple(x for _, x in sorted(steps))) for (group, _), steps in videos.items()]


def cross_entropy(learner, data):
    """Nats per held-out label."""
    trial = HeldOutScore(learner)
    for held in sorted({group for group, _ in data}):
        trial.add([x for group, x in data if group != held], [x for g, x in data if g == held])
    return -trial.likelihood


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    print(f"{'':14}{'induce':>8}{'transit.':>10}{'network':>10}{'exemplars':>10}   arcs  CPU s")
    for name in arguments.sets:
        data = sequences(name)
        first, *others = (cross_entropy(learner, data) for learner in LEARNERS)
        began = time.process_time()
        grammar = induce([labels for _, labels in data])
        cost = f"{len(grammar.graph.arc_action):7}{time.process_time() - began:7.2f}"
        print(f"{name:14}{first:8.3f}{''.join(f'{x:10.3f}' for x in others)}{cost}", flush=True)
        if arguments.show:
            print(grammar)


if __name__ == "__main__":
    main()
