"""What known facts cost: probabilities and the best parse, on simulated scores, in CPU time.

python -m benchmarks.known
"""

import time

import numpy as np

import actparse as ap

ACTIONS = [f"a{number}" for number in range(20)]
STEP_FRAMES = 30


def cpu_seconds(parser, evidence, known):
    began = time.process_time()
    parse = parser.parse(evidence, known=known)
    _ = parse.frame_probabilities, parse.segments
    return time.process_time() - began


def main():
    names = [*ACTIONS, "background"]
    grammar = ap.Grammar.from_text(f"Task -> ({' | '.join(names)})+")
    parser = ap.Parser(grammar, dict.fromkeys(names, ap.Duration.around(STEP_FRAMES)))
    rng = np.random.default_rng(0)
    print(f"{'steps':>6}{'no facts':>12}{'marks':>12}{'list':>12}")
    for turn, count in enumerate((30, 30, 100, 300, 1000)):
        steps = rng.choice(ACTIONS, count).tolist()
        truth = np.equal.outer(np.repeat(steps, STEP_FRAMES), names)
        evidence = ap.Evidence(names, truth + rng.normal(size=truth.shape))
        marks = [(step, n * STEP_FRAMES + STEP_FRAMES // 2) for n, step in enumerate(steps)]
        facts = None, ap.Known(marks=marks), ap.Known(steps=steps)
        times = [cpu_seconds(parser, evidence, known) for known in facts]
        # The first turn loads and compiles.
        if turn:
            print(f"{count:6}", *(f"{seconds * 1e3:8.0f} ms" for seconds in times), flush=True)


if __name__ == "__main__":
    main()
