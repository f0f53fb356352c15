"""`actparse grammar`: learn, show and check grammars."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from actparse.cli import console
from actparse.cli.options import Force, Ignore
from actparse.cli.reading import input_files, with_reading_options
from actparse.errors import UsageError

if TYPE_CHECKING:
    from actparse.grammar import Grammar

app = typer.Typer(help="Learn, show and check grammars.", no_args_is_help=True)

Source = Annotated[Path, typer.Argument(metavar="GRAMMAR", help="A grammar file, or a model.")]
_PICTURES = (".png", ".svg", ".pdf")


class Structure(StrEnum):
    """What `learn` may use."""

    BEST = "best"
    NETWORK = "network"
    TRANSITIONS = "transitions"


@app.command()
@with_reading_options
def learn(
    data: Annotated[list[Path], typer.Argument(help="Label files, or folders with them.")],
    reading: dict[str, Any],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it to this file.")
    ] = None,
    structure: Annotated[
        Structure,
        typer.Option(help="The best on held-out labels, a clique/chain network, or transitions."),
    ] = Structure.BEST,
    ignore: Ignore = None,
    force: Force = False,
) -> None:
    """Learn a grammar from labels alone, and print it."""
    from actparse import io
    from actparse.data.segments import BACKGROUND
    from actparse.grammar import induction

    if output is not None:
        io.outputs.check_output(output, "grammar", inputs=input_files(data, reading), force=force)
    sequences = _read_sequences(data, [BACKGROUND, *(ignore or ())], reading)
    learner = {
        Structure.BEST: induction.induce,
        Structure.NETWORK: induction.task_network,
        Structure.TRANSITIONS: induction.smoothed_transitions,
    }[structure]
    grammar = learner(sequences.values())
    if output is None:
        console.show(str(grammar).rstrip())
    else:
        io.outputs.write_text(output, str(grammar), "grammar", force=force)
    console.say(f"Learned from {_counted(len(sequences), 'recording')}: {_summary(grammar)}.")


@app.command()
def show(
    source: Source,
    sample: Annotated[
        int, typer.Option(metavar="N", min=0, help="Print N random performances instead.")
    ] = 0,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The seed of the samples.")] = 0,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as PNG, SVG or PDF.")
    ] = None,
    force: Force = False,
) -> None:
    """Print a grammar, or the one inside a model, in a form that reads back."""
    import numpy as np

    from actparse.grammar.names import spell

    grammar = _read_grammar(source)
    if picture is not None:
        _draw(grammar, picture, source, force)
    rng = np.random.default_rng(seed)
    for _ in range(sample):
        console.show(" ".join(map(spell, grammar.sample(rng))) or "()")
    if not sample:
        console.show(str(grammar).rstrip())


@app.command()
@with_reading_options
def check(
    source: Source,
    reading: dict[str, Any],
    data: Annotated[
        list[Path] | None, typer.Argument(help="Labels to compare with the grammar.")
    ] = None,
    ignore: Ignore = None,
) -> None:
    """Compile a grammar and list its actions. Given labels, say where they depart from it."""
    from actparse.data.segments import BACKGROUND, UNKNOWN
    from actparse.grammar.names import spell

    grammar = _read_grammar(source)
    console.show(f"{source}: {_summary(grammar)}.")
    console.show("Actions: " + " ".join(map(spell, grammar.actions)))
    for rule in grammar.unused_rules:
        console.warn(f"The task never uses the rule {rule}. Is its name misspelt somewhere?")
    if data:
        ignored = {BACKGROUND, UNKNOWN, *(ignore or ())} - set(grammar.actions)
        _compare(grammar, _read_sequences(data, list(ignored), reading))


def _compare(grammar: Grammar, sequences: dict[str, list[str]]) -> None:
    from actparse.grammar.alignment import align
    from actparse.grammar.names import spell

    following = 0
    for name, sequence in sequences.items():
        found = align(grammar.graph, sequence, open_start=2, open_end=2, restart=1)
        remarks = ["begins in mid-task"] * found.started_late
        remarks += [f"{e.kind} {spell(e.label)} at step {e.position + 1}" for e in found.edits]
        remarks += [f"{spell(b)} came before {spell(a)}" for a, b in found.broken]
        remarks += ["stops in mid-task"] * found.stopped_early
        following += not found.edits
        if len(found.cycles) > 1:
            remarks.insert(0, f"{len(found.cycles)} cycles")
        if remarks:
            console.show(f"{name}: {'; '.join(remarks)}")
    console.show(f"Recordings that follow the grammar: {following} of {len(sequences)}.")
    labels = {label for sequence in sequences.values() for label in sequence}
    if absent := [action for action in grammar.actions if action not in labels]:
        console.show("Never labelled: " + " ".join(map(spell, absent)))
    if foreign := sorted(labels - set(grammar.actions)):
        console.show("Not in the grammar: " + " ".join(map(spell, foreign)))


def _read_sequences(
    data: list[Path], ignored: Sequence[str], reading: dict[str, Any]
) -> dict[str, list[str]]:
    from actparse import io

    return {
        name: [label for label, _, _ in labelling.segments(**reading) if label not in ignored]
        for name, labelling in io.read_labellings(data, **reading).items()
    }


def _read_grammar(source: Path) -> Grammar:
    from actparse.grammar import Grammar

    if not zipfile.is_zipfile(source):
        return Grammar.read(source)
    from actparse.methods.fitting import load

    grammar = getattr(load(source), "grammar", None)
    if not isinstance(grammar, Grammar):
        raise UsageError(f"{source} is a model of a method that has no grammar.")
    return grammar


def _draw(grammar: Grammar, picture: Path, source: Path, force: bool) -> None:
    from actparse import io, plots

    suffix = picture.suffix.lower()
    if suffix not in _PICTURES:
        raise UsageError(f"{picture}: a picture's name must end in {', '.join(_PICTURES)}.")
    io.outputs.check_output(picture, "picture", inputs=[source], force=force)
    figure: Any = plots.grammar(grammar).figure
    with io.outputs.open_output(picture, "picture", force=force) as file:
        figure.savefig(file, format=suffix[1:], bbox_inches="tight")


def _summary(grammar: Grammar) -> str:
    rules = len(grammar.tree) - len(grammar.unused_rules)
    return (
        f"{_counted(len(grammar.actions), 'action')} and {_counted(rules, 'rule')}, "
        f"which compile to {_counted(len(grammar.graph.arc_action), 'arc')}"
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
