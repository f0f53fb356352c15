"""The report of a long simulated shift: its size, the time to write it, and how it draws.

    python -m benchmarks.report [--hours 8] [--keep FILE]

Drawing is timed in headless Chromium with no GPU, from a key press until the pixels can be read.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import actparse as ap
from actparse import report, simulate
from tests.browser import chromium, chromium_path, visiting

CYCLES_AN_HOUR = 110

# Zoom in to a few steps, move along, and zoom out again. The page draws in an animation frame, so
# callbacks queued before and after the key press enclose its work.
_DRAWING_TIMES = """async () => {
  const canvas = document.getElementById("timeline");
  const context = canvas.getContext("2d");
  const keys = [..."+".repeat(12), ...Array(12).fill("ArrowRight"), ..."-".repeat(12)];
  const frame = (work) => new Promise((done) => requestAnimationFrame(() => done(work())));
  const times = [];
  for (const key of [...keys, ...keys]) {
    const began = frame(() => performance.now());
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
    const ended = frame(() => (context.getImageData(0, 0, 1, 1), performance.now()));
    times.push((await ended) - (await began));
  }
  return times;
}"""


def measure(model, hours, path):
    shift = simulate.assembly(1, seed=1, cycles=max(round(hours * CYCLES_AN_HOUR), 1))[0]
    parse = model.parse(shift)
    steps, _ = len(parse.segments), parse.deviations
    began = time.process_time()
    report.write_report(path, [report.describe(shift, parse, model)])
    writing = time.process_time() - began
    cells = [f"{len(shift) / shift.rate / 3600:.1f}", f"{steps:,}"]
    cells += [f"{path.stat().st_size / 1e6:.2f}", f"{writing:.2f}"]
    if chromium_path():
        with chromium() as browser, visiting(browser, path.resolve().as_uri()) as page:
            page.wait_for_selector("#steps table")
            opening = page.evaluate("performance.now()") / 1000
            drawing = np.quantile(page.evaluate(_DRAWING_TIMES), [0.5, 0.95])
        cells += [f"{opening:.2f}", *(f"{milliseconds:.1f}" for milliseconds in drawing)]
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hours", type=float, default=8)
    parser.add_argument("--keep", type=Path, help="where to leave the report")
    options = parser.parse_args()
    model = ap.fit(simulate.assembly(12), simulate.grammar())
    print("| Hours | Steps | MB | Writing, CPU s | Opening, s | Redraw, median ms | 95%, ms |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for hours in (options.hours / 10, options.hours):
            measure(model, hours, options.keep or Path(folder) / "shift.html")


if __name__ == "__main__":
    main()
