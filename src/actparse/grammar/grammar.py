"""The public `Grammar`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from actparse import display
from actparse.caching import cached_property
from actparse.errors import GrammarError, LimitError
from actparse.grammar.analysis import Analysis
from actparse.grammar.automata import transition_rules
from actparse.grammar.compiler import CompiledGrammar, compile_rules
from actparse.grammar.graph import Graph
from actparse.grammar.limits import MAX_CHARACTERS, MAX_SAMPLE_LENGTH
from actparse.grammar.printing import print_rules
from actparse.grammar.tree import Action, LocatedError, Place, Rules, is_helper, walk


class Grammar:
    """The orders in which the actions of a task can come, and how likely each is.

    Make one with `from_text`, `read` or `from_transitions`, or learn one with `induce`.
    `str(grammar)` is text that reads back as the same grammar.

    Parameters
    ----------
    tree : dict of str to expression
        Each rule's body (see `actparse.grammar.tree`), the task first.
    text, source, places : optional
        For error messages: the text that the rules were read from, its name, and the line and
        column of each rule.

    Attributes
    ----------
    actions, rules : tuple of str
        The names that the task uses, in the order of the text. Helper rules are left out.
    tree : dict of str to expression
        As given.

    Raises
    ------
    GrammarError
        If the task has no actions, can never finish, can loop without an action, or has
        recursion other than tail recursion.
    LimitError
        If the grammar is too large.

    Examples
    --------
    >>> grammar = Grammar.from_text("Tea -> boil (milk? & bag) pour")
    >>> grammar.actions
    ('boil', 'milk', 'bag', 'pour')
    >>> Grammar.from_text(str(grammar)) == grammar
    True
    """

    def __init__(
        self,
        tree: Rules,
        *,
        text: str = "",
        source: str = "Grammar",
        places: Mapping[str, Place] | None = None,
    ) -> None:
        self.tree = tree
        self._text, self._source = text, source
        with _explained(text, source):
            self._analysis = Analysis(tree, places or {})
            used = self._analysis.used
            found = walk(*(tree[name] for name in used))
            self.actions = tuple(dict.fromkeys(x.name for x in found if isinstance(x, Action)))
            if not self.actions:
                raise LocatedError("The task has no actions.", (places or {}).get(used[0]))
        self.rules = tuple(name for name in used if not is_helper(name))

    @classmethod
    def from_text(cls, text: str, *, source: str = "Grammar") -> Grammar:
        """Read a grammar from text.

        Parameters
        ----------
        text : str
            Rules such as `Task -> cut (mix & heat) serve?`, the task first. NLTK's PCFGs read too.
        source : str
            What error messages call the text.

        Returns
        -------
        Grammar

        Raises
        ------
        GrammarError
            With the line and column of the mistake.
        LimitError
            If the text or the grammar is too large.
        """
        from actparse.grammar.reading import read_rules

        if not isinstance(text, str):
            raise GrammarError(
                f"Expected grammar text, not {type(text).__name__}. For a file, use Grammar.read."
            )
        if len(text) > MAX_CHARACTERS:
            raise LimitError(f"{source}: a grammar may have at most {MAX_CHARACTERS:,} characters.")
        text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        with _explained(text, source):
            tree, places = read_rules(text)
        return cls(tree, text=text, source=source, places=places)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Grammar:
        """Read a grammar from a file.

        Parameters
        ----------
        path : str or path
            A UTF-8 file of the text that `from_text` takes.

        Returns
        -------
        Grammar

        Raises
        ------
        GrammarError
            If the file cannot be read, or has a mistake.
        """
        try:
            with Path(path).open(encoding="utf-8") as file:
                text = file.read(MAX_CHARACTERS + 1)
        except OSError as error:
            raise GrammarError(f"{path}: cannot read the grammar: {error.strerror}.") from None
        except ValueError:
            raise GrammarError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
        return cls.from_text(text, source=str(path))

    @classmethod
    def from_transitions(
        cls, actions: Sequence[str], initial: ArrayLike, transitions: ArrayLike
    ) -> Grammar:
        """The grammar of a hidden semi-Markov model, with one state for each of A actions.

        The weights are not logs, and are used as given. Any action may end the task, with weight 1.

        Parameters
        ----------
        actions : sequence of str
            The A names.
        initial : (A,) array_like
            The weight of beginning with each action.
        transitions : (A, A) array_like
            The weight of going from the row's action to the column's.

        Returns
        -------
        Grammar

        Raises
        ------
        GrammarError
            If a name comes twice, a shape is wrong, or a weight is negative or not finite.

        Examples
        --------
        >>> Grammar.from_transitions(["sit", "walk"], [1, 0], [[0, 1], [1, 0]]).actions
        ('sit', 'walk')
        """
        return cls(transition_rules(actions, initial, transitions))

    @property
    def unused_rules(self) -> tuple[str, ...]:
        """Rules that the task never calls, often because of a misspelt name."""
        used = set(self._analysis.used)
        return tuple(name for name in self.tree if name not in used)

    @cached_property
    def compiled(self) -> CompiledGrammar:
        """The graph, with the decisions in the text that its weights stand for."""
        with _explained(self._text, self._source):
            return compile_rules(self._analysis, self.actions, self.rules)

    @property
    def graph(self) -> Graph:
        """The weighted graph that the engine runs on. It is compiled on first use."""
        return self.compiled.graph

    def sample(self, rng: np.random.Generator | int | None = None) -> list[str]:
        """Draw one performance of the task.

        Parameters
        ----------
        rng : numpy.random.Generator or int, optional
            A generator or a seed.

        Returns
        -------
        list of str
            The action of each step, in order.

        Raises
        ------
        LimitError
            If a loop goes on for a million steps.
        """
        rng, graph = np.random.default_rng(rng), self.graph
        arc_at, first_link = self._ways_out
        node, drawn = 0, []
        while node != graph.final:
            first, last = first_link[node], first_link[node + 1]
            if first == last:
                drawn.append(graph.actions[graph.arc_action[arc_at[node]]])
                node = graph.arc_exit[arc_at[node]]
                if len(drawn) > MAX_SAMPLE_LENGTH:
                    raise LimitError(
                        f"A sample passed {MAX_SAMPLE_LENGTH:,} actions. "
                        "Give the way out of the grammar's loop more weight."
                    )
                continue
            if last - first > 1:
                totals = np.exp(graph.link_weight[first:last]).cumsum()
                first += int(totals[:-1].searchsorted(rng.random() * totals[-1], side="right"))
            node = graph.link_target[first]
        return drawn

    @cached_property
    def _ways_out(self) -> tuple[dict[int, int], list[int]]:
        graph = self.graph
        arc_at = {node: arc for arc, node in enumerate(graph.arc_entry.tolist())}
        return arc_at, graph.link_source.searchsorted(np.arange(graph.node_count + 1)).tolist()

    def __str__(self) -> str:
        return print_rules(self.tree)

    def __repr__(self) -> str:
        return f"<Grammar {next(iter(self.tree))}: {len(self.actions)} actions>"

    def _repr_html_(self) -> str:
        return display.html("grammar", self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grammar) and [*self.tree.items()] == [*other.tree.items()]

    def __hash__(self) -> int:
        return hash((self.actions, self.rules))

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes get the rules alone; the rest follows from them.
        return Grammar, (self.tree,)


@contextmanager
def _explained(text: str, source: str) -> Iterator[None]:
    """Turn a located error into one that names the place and points at it."""
    try:
        yield
    except LocatedError as fault:
        message = f"{source}: {fault}"
        if fault.place and text:
            line, column = fault.place
            start = max(column - 61, 0)
            excerpt = text.split("\n", line)[line - 1][start : start + 100]
            shown = "".join(letter if letter.isprintable() else " " for letter in excerpt)
            pointer = " " * (column - 1 - start) + "^"
            message = f"{source}, line {line}, column {column}: {fault}\n  {shown}\n  {pointer}"
        raise (LimitError if fault.limit else GrammarError)(message) from None
