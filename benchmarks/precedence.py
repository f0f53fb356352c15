"""Steps left out and broken precedences on CaptainCook4D (Peddi et al. 2023).

Each recipe's precedence graph becomes one `&` group. The true steps of each performance are
aligned with it, and the result is compared with a direct check of the graph.
"""

import csv
import json
import time
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from typing import NamedTuple

from actparse import Grammar
from actparse.grammar.alignment import align
from benchmarks.shared import SHARED

FOLDER = SHARED / "data" / "captaincook4d"


class Recipe(NamedTuple):
    """Steps are named after their nodes. A performance is None if it has a step twice."""

    name: str
    steps: list[str]
    edges: set[tuple[str, str]]
    repeats: bool
    performances: list[list[str] | None]

    def grammar(self):
        order = ", ".join(f"{a} < {b}" for a, b in sorted(self.edges))
        return Grammar.from_text(f"Recipe -> {' & '.join(self.steps)} where {order}")

    def implied(self):
        """The edges, and all that follows from them."""
        direct = {step: {a for a, b in self.edges if b == step} for step in self.steps}
        earlier = {}
        for step in TopologicalSorter(direct).static_order():
            earlier[step] = direct[step].union(*(earlier[other] for other in direct[step]))
        return {(a, b) for b in self.steps for a in earlier[b]}


def _rows(name):
    with (FOLDER / "annotation_csv" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def recipes():
    """All 24, with their performances."""
    done = defaultdict(list)
    for row in _rows("step_annotations.csv"):
        if (start := float(row["start_time"])) >= 0:
            done[row["recording_id"]].append((start, row["description"].strip()))
    for row in _rows("activity_idx_step_idx.csv"):
        name = row["activity_name"].lower().replace(" ", "")
        graph = json.loads((FOLDER / "task_graphs" / f"{name}.json").read_text(encoding="utf-8"))
        texts = {f"s{n}": t.strip() for n, t in graph["steps"].items() if t not in ("START", "END")}
        edges = {(f"s{a}", f"s{b}") for a, b in graph["edges"] if {f"s{a}", f"s{b}"} <= set(texts)}
        step_of = {text: step for step, text in texts.items()}
        # Two annotated steps are in no graph. They keep their text, and align as extra.
        performances = [
            [step_of.get(text, text) for _, text in sorted(steps, key=lambda step: step[0])]
            for recording, steps in done.items()
            if recording.split("_")[0] == row["activity_idx"]
        ]
        once = [steps if len(set(steps)) == len(steps) else None for steps in performances]
        yield Recipe(name, list(texts), edges, len(step_of) < len(texts), once)


def measure():
    """Counts over all recipes. `agree` should equal `checked`."""
    counts = Counter()
    for recipe in recipes():
        began = time.process_time()
        graph = recipe.grammar().graph
        counts["graphs compiled"] += 1
        if len(graph.arc_action) > counts["steps of the largest"]:
            counts["steps of the largest"] = len(graph.arc_action)
            counts["its milliseconds to compile"] = round(1000 * (time.process_time() - began))
        if recipe.repeats:
            counts["graphs set aside for a repeated step"] += 1
            counts["their performances"] += len(recipe.performances)
            continue
        counts["performances set aside for a repeated step"] += recipe.performances.count(None)
        implied = recipe.implied()
        for steps in (steps for steps in recipe.performances if steps is not None):
            found, at = align(graph, steps), {step: index for index, step in enumerate(steps)}
            left_out = sorted(set(recipe.steps) - set(steps))
            broken = sorted((a, b) for a, b in implied if a in at and b in at and at[b] < at[a])
            counts["checked"] += 1
            counts["agree"] += (sorted(found.left_out), found.broken) == (left_out, broken)
            counts["steps left out"] += len(left_out)
            counts["broken precedences"] += len(broken)
            counts["of which edges of the graph"] += len(recipe.edges.intersection(found.broken))
    return counts


if __name__ == "__main__":
    for what, count in measure().items():
        print(f"{what:45}{count:8,}")
