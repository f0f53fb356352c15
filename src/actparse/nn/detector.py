"""A trained network in the place of a model's detector."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.data.step_scores import StepScores
from actparse.errors import EvidenceError, UsageError, listed
from actparse.nn._torch import to_array, torch
from actparse.nn.inputs import held
from actparse.storage import Stored

# The logit of background, under the frame's best, for a network that has no column for it.
_NO_BACKGROUND = 30.0
# How far a causal network's scores may differ between a whole recording and a stream.
_STREAM_TOLERANCE = 1e-2


class NetworkDetector:
    """A trained network as the `detector` of `fit` and `load`.

    Missing values are filled as by `pad_recordings`. A frame with no measured value says nothing.

    Parameters
    ----------
    network : torch.nn.Module
        It maps (batch, frames, channels) values to (batch, frames, actions) logits, or to a tuple
        of the `scores`, `starts` and `ends` that `GrammarLoss` takes. The detector keeps a copy in
        evaluation mode, on the same device, and never trains it.
    actions : sequence of str
        The name of each column, such as `GrammarLoss.actions`.

    Examples
    --------
    >>> import numpy as np, torch
    >>> detector = NetworkDetector(torch.nn.Linear(4, 3), ["mix", "background", "cut"])
    >>> detector.scores(np.zeros((90, 4))).frames.shape
    (90, 3)
    """

    def __init__(self, network: torch.nn.Module, actions: Sequence[str]) -> None:
        self._network, self._columns = copy.deepcopy(network).eval(), tuple(actions)
        self._actions = (*sorted(set(self._columns) - {BACKGROUND}), BACKGROUND)

    def fit(self, recordings: Sequence[Recording], actions: Sequence[str]) -> None:
        """Check that the network suits a model. `actparse.fit` calls this, and it learns nothing.

        Parameters
        ----------
        recordings : sequence of Recording
            The model's training recordings.
        actions : sequence of str
            The model's actions.

        Raises
        ------
        UsageError
            If the network has other actions, or a causal one looks outside its receptive field.
        """
        if odd := sorted(set(actions) ^ set(self._actions)):
            raise UsageError(
                f"The network and the model differ in the actions {listed(odd)}. "
                "Give fit the grammar that the network was trained with."
            )

    def scores(self, values: Floats) -> StepScores:
        """Run the network on a whole recording.

        Parameters
        ----------
        values : (frames, channels) array
            NaN where nothing was measured.

        Returns
        -------
        StepScores
            Log ratios against an even guess, with the actions sorted and background last.
        """
        return _step_scores(self._run(held(values)), values)

    def _run(self, values: Floats) -> list[Floats | None]:
        """Frame, start and end scores in the model's order."""
        like = next(self._network.parameters(), torch.zeros(0))
        with torch.inference_mode():
            outputs = self._network(like.new_tensor(values[None]))
        parts = outputs if isinstance(outputs, tuple) else (outputs,)
        frames, *edges = (None if part is None else self._table(part, values) for part in parts)
        if frames is None:
            raise EvidenceError("The first of the network's outputs must be its frame scores.")
        best = frames.max(axis=1, keepdims=True)
        frames = self._in_order(frames - best, -_NO_BACKGROUND)
        frames += math.log(frames.shape[1]) - np.logaddexp.reduce(frames, axis=1, keepdims=True)
        return [frames, *(None if edge is None else self._in_order(edge, 0.0) for edge in edges)]

    def _table(self, output: torch.Tensor, values: Floats) -> Floats:
        if output.shape != (expected := (1, len(values), len(self._columns))):
            raise EvidenceError(
                f"The network's output has shape {tuple(output.shape)}, but needs {expected}: "
                "(batch, frames, actions)."
            )
        if output.isnan().any():
            raise EvidenceError("The network's output has NaN. Its training may have diverged.")
        return to_array(output[0])

    def _in_order(self, table: Floats, absent: float) -> Floats:
        padded = np.pad(table, ((0, 0), (0, 1)), constant_values=absent)
        return padded[:, [(*self._columns, BACKGROUND).index(name) for name in self._actions]]


class CausalNetworkDetector(NetworkDetector):
    """A `NetworkDetector` whose network never looks ahead, and so serves `model.track()` too.

    Live, the network runs once for each frame, on the latest `receptive_field` frames.

    Parameters
    ----------
    network : torch.nn.Module
        As in `NetworkDetector`.
    actions : sequence of str
        The name of each column.
    receptive_field : int
        On how many frames an output depends: its own and those before it.

    Raises
    ------
    UsageError
        If `receptive_field` is under 1.
    """

    def __init__(
        self, network: torch.nn.Module, actions: Sequence[str], receptive_field: int
    ) -> None:
        super().__init__(network, actions)
        if receptive_field < 1:
            raise UsageError(f"A receptive field has 1 frame or more, not {receptive_field}.")
        self._field = receptive_field

    def fit(self, recordings: Sequence[Recording], actions: Sequence[str]) -> None:
        super().fit(recordings, actions)
        values = held(max(recordings, key=len).values[: 4 * self._field + 64])
        whole = np.asarray(self._run(values)[0])
        for frame in np.linspace(0, len(values) - 1, 5).astype(int):
            alone = np.asarray(self._run(values[: frame + 1][-self._field :])[0])
            if not np.allclose(alone[-1], whole[frame], _STREAM_TOLERANCE, _STREAM_TOLERANCE):
                raise UsageError(
                    f"The network's output depends on more than its own frame and the "
                    f"{self._field - 1} before it. Give its full receptive field, or use "
                    "NetworkDetector if it looks ahead."
                )

    def stream(self) -> _Stream:
        """Start scoring frames one at a time.

        Returns
        -------
        object
            Its `update(frame)` gives the next row of `scores`, and a tracker can save it.
        """
        return _Stream(self)


class _Stream:
    def __init__(self, detector: CausalNetworkDetector) -> None:
        self._detector = detector
        self._latest: Floats = np.empty((0, 0))

    def update(self, frame: Floats) -> StepScores:
        values = np.vstack([self._latest.reshape(-1, len(frame)), frame])
        self._latest = held(values)[-self._detector._field :]
        tables = self._detector._run(self._latest)
        return _step_scores(
            [None if table is None else table[-1:] for table in tables], frame[None]
        )

    def snapshot(self) -> Stored:
        return {"latest": self._latest.copy()}

    def restore(self, snapshot: Stored) -> None:
        self._latest = np.array(snapshot["latest"], dtype=float)


def _step_scores(tables: Sequence[Floats | None], values: Floats) -> StepScores:
    unseen = np.isnan(values).all(axis=1, keepdims=True)
    frames, *edges = (None if table is None else np.where(unseen, 0.0, table) for table in tables)
    starts, ends = (*edges, None, None)[:2]
    return StepScores(np.asarray(frames), starts, ends)
