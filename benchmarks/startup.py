"""How long the command line takes to start, beside the imports that it cannot avoid.

The targets are once for `--help`, and twice for a warm `parse`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import datasets, fitted
from benchmarks.measure import seconds

LIBRARIES = ("numpy", "scipy", "numba", "lark", "pandas", "pyarrow", "typer", "rich", "joblib")


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    # An installed package has its bytecode, so a checkout must be allowed to keep its own.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.run(command, capture_output=True, text=True, check=True, env=environment)


def library_modules(*arguments):
    """The modules of the product's libraries that a command loads, in that order."""
    lines = python("-X", "importtime", *arguments).stderr.splitlines()
    imported = [line.rpartition("|")[2].strip() for line in lines]
    return [name for name in imported if name.partition(".")[0] in LIBRARIES]


def importing(modules):
    # The log also lists imports that were tried and failed.
    attempt = "for name in sys.argv[1:]:\n with contextlib.suppress(ImportError): __import__(name)"
    return ["-c", f"import contextlib, sys\n{attempt}", *modules]


def compare(title, arguments, floors):
    ours = seconds(lambda: python(*arguments), 7)
    print(f"{title}: {ours:.2f} s")
    for name, modules in floors.items():
        floor = seconds(lambda modules=modules: python(*importing(modules)), 7)
        print(f"  {ours / floor:.2f} times importing {name} ({floor:.2f} s)")


def main():
    compare("actparse --help", ["-m", "actparse", "--help"], {"pandas": ["pandas"]})
    model, _, test = next(fitted.folds("toy_assembly", with_grammar=True))
    with tempfile.TemporaryDirectory() as folder:
        model.save(file := Path(folder) / "toy.actparse")
        recording = datasets.DATA / "toy_assembly" / f"{test[0].name}.csv"
        parse = ["-m", "actparse", "parse", file, recording]
        loaded = library_modules(*parse)
        tops = [name for name in LIBRARIES if name in loaded]
        floors = {"the library modules that it loads": loaded, f"only {', '.join(tops)}": tops}
        compare("actparse parse, one toy assembly recording", parse, floors)


if __name__ == "__main__":
    main()
