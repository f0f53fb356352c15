"""How long the command line takes to start, beside the imports that it cannot avoid."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import datasets, fitted
from benchmarks.measure import seconds

LIBRARIES = ("numpy", "scipy", "numba", "lark", "pandas", "pyarrow", "typer", "rich", "joblib")


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def libraries_of(*arguments):
    """Those of the product's libraries that a command does import."""
    lines = python("-X", "importtime", *arguments).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    return [name for name in LIBRARIES if name in imported]


def compare(title, arguments, libraries, target):
    statement = f"import {', '.join(libraries)}"
    ours, floor = (seconds(lambda x=x: python(*x), 7) for x in (arguments, ["-c", statement]))
    print(f"{title}: {ours:.2f} s. {statement}: {floor:.2f} s.")
    print(f"  {ours / floor:.2f} times as long (target: at most {target})")


def main():
    compare("actparse --help", ["-m", "actparse", "--help"], ["pandas"], 1)
    model, _, test = next(fitted.folds("toy_assembly", with_grammar=True))
    with tempfile.TemporaryDirectory() as folder:
        model.save(file := Path(folder) / "toy.actparse")
        recording = datasets.DATA / "toy_assembly" / f"{test[0].name}.csv"
        parse = ["-m", "actparse", "parse", file, recording]
        compare("actparse parse, one toy assembly recording", parse, libraries_of(*parse), 2)


if __name__ == "__main__":
    main()
