"""A robot keeps the right bins on a bench with two places, for a simulated worker.

Run it with: python examples/robot.py
"""

import actparse as ap
from actparse import assist, simulate


def main():
    recordings = simulate.assembly(13, seed=0)
    demonstrations, shift = recordings[:-1], recordings[-1]
    model = ap.fit(demonstrations, simulate.grammar())
    cell = assist.Cell(simulate.ACTION_BINS, places=2, fetch=1.5, clear=1.5)

    guided = assist.replay(shift, cell, assist.ByForecast(cell, model), bench=["metal"])
    lines = [(time, f"the robot goes to {move.kind} {move.bin}") for time, move in guided.moves]
    lines += [
        (start, f"THE WORKER WAITS {end - start:.1f} s for {name}")
        for start, end, name in guided.stalls
    ]
    for time, line in sorted(lines):
        print(f"{time:5.1f} s  {line}")

    print(f"\nBy forecast, the worker waited {guided.waiting:.1f} s.")
    baselines = {
        "On demand": assist.OnDemand(cell, demonstrations, keep_free=True),
        "By timetable": assist.ByTimetable(cell, demonstrations),
    }
    for name, policy in baselines.items():
        print(f"{name}, {assist.replay(shift, cell, policy, bench=['metal']).waiting:.1f} s.")


if __name__ == "__main__":
    main()
