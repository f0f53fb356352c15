"""The review page: how many edits a simulated user needs, and how long each takes.

python -m benchmarks.review [SET...]     A simulated user labels these sets
python -m benchmarks.review --speed      Edits in Chromium, on simulated recordings
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import actparse as ap
from actparse.data.segments import BACKGROUND, to_frame_labels
from actparse.review.edits import Draw, MoveBoundary, Rename
from actparse.review.facts import UserFacts
from actparse.review.proposals import Proposer
from actparse.review.workspace import Workspace
from benchmarks import datasets
from tests.browser import chromium, visiting
from tests.review.reviewing import serving

ENOUGH = 0.95
# The user considers the edits that would mend one of the worst so many steps.
WORST_STEPS = 2
PRESS = """async (key) => {
  const [began, main] = [performance.now(), document.querySelector("main")];
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await new Promise(requestAnimationFrame); while (main.ariaBusy === "true");
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def accepted(steps):
    """What accepting writes."""
    return [step._replace(label=step.label or BACKGROUND) for step in steps]


def wrong_frames(steps, truth):
    return np.array(to_frame_labels(accepted(steps), len(truth))) != truth


def candidates(steps, labels, wrong):
    """For each of the true steps with most wrong frames: a drag, a new name, or drawing it."""
    worst = sorted(labels, key=lambda true: -wrong[true.start : true.end].sum())[:WORST_STEPS]
    for label, start, end in worst:
        if not wrong[start:end].any():
            continue
        overlaps = [min(end, step.end) - max(start, step.start) for step in steps]
        index = int(np.argmax(overlaps))
        shown = steps[index]
        if shown.label == label:
            if shown.start - start > end - shown.end and steps[index - 1].start < start:
                yield MoveBoundary(shown.start, start)
            elif shown.end < end < steps[index + 1].end:
                yield MoveBoundary(shown.end, end)
        elif shown.label and overlaps[index] > 0.9 * (shown.end - shown.start):
            yield Rename(label, shown.start, shown.end)
        yield Draw(label, start, end)


def correct(recording, proposer, edits, seconds):
    """Make the most useful edit until the recording is right enough. Returns what is accepted."""
    truth, facts = np.array(recording.frame_labels()), UserFacts()
    steps = proposer.given(facts).steps
    while (wrong := wrong_frames(steps, truth)).mean() > 1 - ENOUGH:
        outcomes = []
        for edit in candidates(steps, recording.labels, wrong):
            began, edited = time.process_time(), edit.applied(facts, steps)
            after = proposer.given(edited).steps
            if proposer.model:
                seconds.append(time.process_time() - began)
            outcomes.append((wrong_frames(after, truth).sum(), edit, edited, after))
        _, edit, facts, steps = min(outcomes, key=lambda outcome: outcome[0])
        edits[edit.__struct_config__.tag] += 1
    return accepted(steps)


def learns_after(count, growth):
    """After each of the first recordings, and then whenever their number has grown by `growth`."""
    due = 1
    while due < count:
        due = max(due + 1, round(due * growth))
    return due == count


def simulate_user(name, growth):
    waiting = datasets.load(name).recordings
    step_count = sum(step.label != BACKGROUND for one in waiting for step in one.labels)
    proposers = {one.name: Proposer(one, None) for one in waiting}
    done, edits, seconds, rights = [], Counter(), [], []
    while waiting:
        recording, before = waiting.pop(0), edits.total()
        proposer, truth = proposers.pop(recording.name), np.array(recording.frame_labels())
        at_first = 1 - wrong_frames(proposer.given(UserFacts()).steps, truth).mean()
        labels = correct(recording, proposer, edits, seconds)
        rights.append(1 - wrong_frames(labels, truth).mean())
        done.append(replace(recording, labels=labels))
        count = sum(step.label != BACKGROUND for step in recording.labels)
        print(
            f"{recording.name:16}{count:4} steps, {at_first:4.0%} right as proposed,"
            f"{edits.total() - before:4} edits",
            flush=True,
        )
        if waiting and learns_after(len(done), growth):
            model = ap.fit(done)
            proposers = {one.name: Proposer(one, model) for one in waiting}
            waiting.sort(key=lambda one: -proposers[one.name].given(UserFacts()).doubt)
    print(f"{name}: {edits.total()} edits for {step_count} steps: {dict(edits)}")
    print(f"  The accepted labels are right on {np.mean(rights):.1%} of the frames.")
    usual, slow = np.quantile(seconds, [0.5, 0.95]) * 1e3
    print(f"  Parsing after an edit: {usual:.0f} ms of CPU as a rule, {slow:.0f} ms at 95%.")


def time_page(page):
    """The CPU seconds that server and browser spend on a key, and the seconds until it is drawn."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        busy = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
        return np.array([time.process_time(), busy])

    def timed(key):
        before, waited = clocks(), page.evaluate(PRESS, key)
        return [*(clocks() - before), waited / 1e3]

    page.keyboard.press("0")
    edits = [(page.keyboard.press("ArrowDown"), timed("d"))[1] for _ in range(15)]
    zooms = [timed(key) for key in "++++----"]
    return np.median(edits, axis=0), np.median(zooms, axis=0)


def measure_speed():
    model = ap.fit(ap.simulate.assembly(6))
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        # The first turn loads the kernels.
        for cycles in (5, 5, 103):
            recording, data = ap.simulate.assembly(1, seed=1, cycles=cycles)[0], Path(folder)
            ap.io.write_recording(data / str(cycles) / "a.csv", replace(recording, labels=None))
            model.save(data / "lamp.actparse")
            workspace = Workspace(data / str(cycles), data / "lamp.actparse")
            began = time.process_time()
            with serving(workspace) as url, visiting(browser, url) as page:
                page.wait_for_selector("main[aria-busy=false] #visible-range:not(:empty)")
                opening = time.process_time() - began
                edit, zoom = (times * 1e3 for times in time_page(page))
            shutil.rmtree(data / str(cycles))
            print(
                f"{len(recording) / recording.rate / 60:3.0f} min: opening {opening:.2f} s of CPU. "
                f"An edit: {edit[0]:.0f} ms in the server, {edit[1]:.0f} in the browser, "
                f"drawn after {edit[2]:.0f}. Zooming: {zoom[1]:.0f} ms in the browser."
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["toy_assembly", "arm_gestures"])
    parser.add_argument("--growth", type=float, default=1.0, help="1 learns after each recording.")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        return measure_speed()
    for name in arguments.sets:
        simulate_user(name, arguments.growth)


if __name__ == "__main__":
    main()
