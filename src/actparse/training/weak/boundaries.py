"""Moving guessed boundaries to where the timed labels would have put them."""

from __future__ import annotations

from dataclasses import replace

from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import UNKNOWN, Segment
from actparse.data.supervision import named_labels
from actparse.model.default import DefaultModel
from actparse.training.weak.orders import steps_of


def with_refined_boundaries(
    model: DefaultModel, reach: int, job: tuple[Recording, Recording]
) -> Recording:
    """`job` is a recording as given and as aligned. Its boundaries move by up to `reach` frames.

    Alignment works in cells, and drifts to where the signal changes most. `model` has learned only
    from real labels, which may put a boundary before or after that.
    """
    given, aligned = job
    if given.labels is not None or aligned.labels is None or UNKNOWN in named_labels(aligned):
        return aligned
    facts, cores = given.known or Known(), []
    for label, start, end in aligned.labels:
        margin = min(reach, (end - start - 1) // 2)
        cores.append(Segment(label, start + margin, end - margin))
    known = Known([*cores, *facts.spans], facts.marks, steps_of(aligned.labels))
    return replace(aligned, labels=model.parse(given, known=known).spans)
