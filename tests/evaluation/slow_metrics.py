"""The metrics as their definitions read, on one label per frame."""

from itertools import groupby


def runs(labels):
    found, start = [], 0
    for label, run in groupby(labels):
        end = start + len(list(run))
        if label != "background":
            found.append((label, set(range(start, end))))
        start = end
    return found


def overlap(first, second):
    return len(first[1] & second[1]) / len(first[1] | second[1]) if first[0] == second[0] else 0


def levenshtein(first, second):
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


def f1(pairs, threshold):
    hits = false = missed = 0
    for truth, predicted in pairs:
        used = set()
        for run in predicted:
            shares = [overlap(run, true) for true in truth] or [0]
            best = shares.index(max(shares))
            if shares[best] >= threshold and best not in used:
                used.add(best)
            else:
                false += 1
        hits += len(used)
        missed += len(truth) - len(used)
    return 200 * hits / (2 * hits + false + missed)


def metrics(recordings):
    known = [[pair for pair in zip(*both, strict=True) if pair[0] != "?"] for both in recordings]
    pairs = [[runs(side) for side in zip(*frames, strict=True)] for frames in known if frames]
    edits, best, delays = [], [], []
    for truth, predicted in pairs:
        distance = levenshtein([run[0] for run in truth], [run[0] for run in predicted])
        edits.append(1 - distance / max(len(truth), len(predicted), 1))
        for true in truth:
            shares = [overlap(true, run) for run in predicted] or [0]
            best.append(max(shares))
            if max(shares) > 0.4:
                match = predicted[shares.index(max(shares))]
                delays.append(max(min(match[1]) - min(true[1]), 0) / len(true[1]))
    right = [true == given for frames in known for true, given in frames]
    return {
        "accuracy": 100 * sum(right) / len(right),
        "edit": 100 * sum(edits) / len(edits),
        **{f"f1@{k}": f1(pairs, k / 100) for k in (10, 25, 50)},
        "segment_accuracy": 100 * len(delays) / len(best),
        "missing": 100 * best.count(0) / len(best),
        "earliness": 100 * sum(delays) / max(len(delays), 1),
    }
