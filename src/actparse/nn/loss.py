"""The negative log probability of what is known, as a PyTorch module."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.data.durations import Duration
from actparse.data.known import Known
from actparse.data.segments import Segment
from actparse.errors import EvidenceError, UsageError
from actparse.inference.parser import Parser
from actparse.nn._torch import to_array, torch
from actparse.nn.batch import Batch, SampleLoss, Wanted

_REDUCTIONS = ("mean", "sum", "none")


class GrammarLoss(torch.nn.Module):
    """The negative log probability of what is `Known`, under a grammar with durations.

    It is the loss of a semi-Markov conditional random field, summed over all that the facts leave
    open. Each sample is one whole parse of the grammar. The engine runs on the CPU in float64,
    on `torch.get_num_threads()` samples at a time.

    Parameters
    ----------
    parser : Parser
        The grammar and durations. It is never changed.
    actions : sequence of str, optional
        The name of each column of the scores. The default is `parser.actions`.
    reduction : {"mean", "sum", "none"}
        Over the samples. No loss is divided by its length.
    zero_infinity : bool
        Whether a sample whose facts are impossible gets a loss and gradient of 0, as in
        `torch.nn.CTCLoss`. By default it is an error.
    learn_durations, learn_weights : bool
        Whether to have the parameters `duration_offsets` and `weight_offsets`.

    Attributes
    ----------
    actions : tuple of str
        The columns.
    duration_offsets : (len(parser.actions), longest table) Parameter or None
        Added to the log of each entry of each duration's table, from 0. The last entry of a table
        scales its tail too, and a length that was impossible stays so.
    weight_offsets : (links,) Parameter or None
        Added to the log weight of each link of `parser.graph`, from 0.

    Raises
    ------
    UsageError
        If `actions` lacks an action of the grammar, or `reduction` is none of the three.

    Examples
    --------
    >>> import actparse as ap, torch
    >>> half = [0, 0.5, 0.5]
    >>> parser = ap.Parser(ap.Grammar.from_text("Task -> cut mix"), {"cut": half, "mix": half})
    >>> scores = torch.zeros(1, 3, 2, requires_grad=True)
    >>> loss = GrammarLoss(parser)(scores, [ap.Known(marks=[("mix", 1)])])
    >>> loss.backward()
    >>> round(loss.item(), 3), scores.grad[0, 1].tolist()
    (0.693, [0.5, -0.5])
    """

    def __init__(
        self,
        parser: Parser,
        *,
        actions: Sequence[str] | None = None,
        reduction: str = "mean",
        zero_infinity: bool = False,
        learn_durations: bool = False,
        learn_weights: bool = False,
    ) -> None:
        super().__init__()
        if not isinstance(parser, Parser):
            raise UsageError("GrammarLoss needs an actparse.Parser(grammar, durations).")
        if reduction not in _REDUCTIONS:
            raise UsageError(f"The reduction must be one of {_REDUCTIONS}, not {reduction!r}.")
        self.actions = parser.actions if actions is None else tuple(actions)
        if absent := [action for action in parser.actions if action not in self.actions]:
            raise UsageError(f"actions lacks {absent[0]!r}. Give every action a column.")
        self.reduction, self.zero_infinity = reduction, zero_infinity
        # A lenient parser would weigh the facts by other rules than the total that divides them.
        self._given = Parser(parser.graph, parser.durations, labels=parser.labels)
        self._sizes = [len(duration.table) for duration in parser.durations.values()]
        self.duration_offsets = _zeros(learn_durations, len(self._sizes), max(self._sizes))
        self.weight_offsets = _zeros(learn_weights, len(parser.graph.link_weight))

    @property
    def parser(self) -> Parser:
        """A parser with the durations and weights as learned so far. They need not sum to 1."""
        if self.duration_offsets is None and self.weight_offsets is None:
            return self._given
        graph, durations = self._given.graph, self._given.durations
        if self.weight_offsets is not None:
            graph = replace(graph, link_weight=graph.link_weight + to_array(self.weight_offsets))
        if self.duration_offsets is not None:
            rows = zip(durations.items(), np.exp(to_array(self.duration_offsets)), strict=True)
            durations = {
                action: Duration(given.table * factors[: len(given.table)], given.decay)
                for (action, given), factors in rows
            }
        return Parser(graph, durations, labels=self._given.labels)

    def forward(
        self,
        scores: torch.Tensor,
        known: Sequence[Known],
        lengths: Sequence[int] | torch.Tensor | None = None,
        *,
        starts: torch.Tensor | None = None,
        ends: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """The loss of a padded batch.

        Parameters
        ----------
        scores : (batch, frames, actions) Tensor
            Logits or log probabilities, of any float type and on any device. Minus infinity is
            impossible. NaN counts as 0, and gets no gradient.
        known : sequence of Known
            One for each sample. Timed labels are `Known(spans=labels)`.
        lengths : (batch,) ints, optional
            Each sample's frames. Whatever follows them is ignored.
        starts, ends : (batch, frames, actions) Tensor, optional
            The score of a step having that frame as its first, or as its last.

        Returns
        -------
        Tensor
            In nats, with the type and device of `scores`. One number, or (batch,).

        Raises
        ------
        NoParseError
            If a sample's facts are impossible, unless `zero_infinity` is set. It names the sample.
        EvidenceError
            If a shape or a length is wrong, a score is plus infinity, or a sample is all NaN.
        UsageError
            If there is not one `Known` for each sample, or a fact names no action.
        """
        batch = self._batch(scores, starts, ends, lengths, known)
        inputs: list[Any] = [scores, starts, ends, self.duration_offsets, self.weight_offsets]
        needed = [torch.is_grad_enabled() and x is not None and x.requires_grad for x in inputs]
        wanted = Wanted(any(needed[:3]), self._sizes if needed[3] else None, needed[4])
        losses = batch.each(partial(batch.loss, wanted=wanted, zero_infinity=self.zero_infinity))
        gradients = [
            _stacked(batch, losses, kind, tensor.shape) if needed[kind] else None
            for kind, tensor in enumerate(inputs)
        ]
        values = _WithGradients.apply([loss.value for loss in losses], gradients, *inputs)
        return values if self.reduction == "none" else getattr(values, self.reduction)()

    def decode(
        self,
        scores: torch.Tensor,
        lengths: Sequence[int] | torch.Tensor | None = None,
        *,
        known: Sequence[Known] | None = None,
        starts: torch.Tensor | None = None,
        ends: torch.Tensor | None = None,
    ) -> list[list[Segment]]:
        """The best parse of each sample.

        Parameters
        ----------
        scores, lengths, starts, ends
            As in `forward`.
        known : sequence of Known, optional
            Facts that the parses keep. With lists of steps, this is forced alignment.

        Returns
        -------
        list of list of Segment
            Each sample's steps, in frames.

        Raises
        ------
        NoParseError
            If a sample has no parse. It names the sample.
        """
        known = [Known()] * len(scores) if known is None else known
        batch = self._batch(scores, starts, ends, lengths, known)
        return batch.each(lambda sample: batch.parse(sample, batch.known[sample]).segments)

    def _batch(self, scores: Any, starts: Any, ends: Any, lengths: Any, known: Any) -> Batch:
        _check_scores(scores, "scores", self.actions)
        for name, tensor in (("starts", starts), ("ends", ends)):
            if tensor is not None:
                _check_scores(tensor, name, self.actions)
                if tensor.shape != scores.shape:
                    raise EvidenceError(f"{name} must have the shape {tuple(scores.shape)}.")
        count, frames, _ = scores.shape
        listed = list(known) if np.iterable(known) else []
        if len(listed) != count or not all(isinstance(facts, Known) for facts in listed):
            raise UsageError(
                f"known must be a list of {count} actparse.Known, one for each sample."
            )
        given = torch.as_tensor([frames] * count if lengths is None else lengths).cpu()
        if (
            given.shape != (count,)
            or not ((given >= 1) & (given <= frames) & (given % 1 == 0)).all()
        ):
            raise EvidenceError(
                f"lengths must be {count} whole numbers from 1 to {frames}, not {given.tolist()}."
            )
        tables = [None if tensor is None else to_array(tensor) for tensor in (scores, starts, ends)]
        sizes = given.long().tolist()
        return Batch(self.parser, self.actions, tables, sizes, listed, torch.get_num_threads())


class _WithGradients(torch.autograd.Function):
    """Joins values to their inputs, given each value's gradient by each input."""

    @staticmethod
    def forward(context: Any, values: list[float], gradients: list[Any], *inputs: Any) -> Any:
        context.save_for_backward(
            *(
                None if gradient is None else tensor.new_tensor(gradient)
                for gradient, tensor in zip(gradients, inputs, strict=True)
            )
        )
        return inputs[0].new_tensor(values)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, by_value: Any) -> Any:
        def chained(gradient: Any) -> Any:
            return gradient * by_value.to(gradient).reshape(-1, *[1] * (gradient.ndim - 1))

        found = [None if each is None else chained(each) for each in context.saved_tensors]
        shared = [None if each is None else each.sum(dim=0) for each in found[3:]]
        return None, None, *found[:3], *shared


def _stacked(batch: Batch, losses: Sequence[SampleLoss], kind: int, shape: Any) -> Floats:
    """Each sample's gradient by input number `kind`: frames, starts, ends, durations or links."""
    if kind >= 3:
        shared = (loss.durations if kind == 3 else loss.links for loss in losses)
        return np.stack([np.zeros(shape) if gradient is None else gradient for gradient in shared])
    stacked = np.zeros(shape)
    columns = [batch.actions.index(action) for action in batch.parser.actions]
    for rows, loss, length in zip(stacked, losses, batch.lengths, strict=True):
        if loss.scores is not None:
            rows[:length, columns] = loss.scores[kind]
    stacked[~np.isfinite(np.asarray(batch.tables[kind]))] = 0.0
    return stacked


def _check_scores(tensor: Any, name: str, actions: Sequence[str]) -> None:
    if not (torch.is_tensor(tensor) and tensor.is_floating_point()):
        raise EvidenceError(f"{name} must be a tensor of floats.")
    if tensor.ndim != 3 or tensor.shape[2] != len(actions) or not tensor.numel():
        raise EvidenceError(
            f"{name} has shape {tuple(tensor.shape)}, but needs (batch, frames, {len(actions)}), "
            "with a column for each of the loss's actions. Transpose the output of a Conv1d."
        )


def _zeros(learned: bool, *shape: int) -> torch.nn.Parameter | None:
    return torch.nn.Parameter(torch.zeros(shape)) if learned else None
