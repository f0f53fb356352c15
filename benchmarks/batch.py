"""`actparse parse` on a batch, with one core and with two. The target is 1.7 times as fast."""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks import datasets, fitted
from benchmarks.measure import one_core, seconds
from benchmarks.startup import python


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=4, help="of the toy assembly recordings")
    copies = parser.parse_args().copies
    model, train, test = next(fitted.folds("toy_assembly", with_grammar=True))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        model.save(folder / "toy.actparse")
        (folder / "in").mkdir()
        for recording in train + test:
            source = datasets.DATA / "toy_assembly" / f"{recording.name}.csv"
            for copy in range(copies):
                shutil.copy(source, folder / "in" / f"{copy}_{source.name}")
        parse = ["-m", "actparse", "parse", folder / "toy.actparse"]
        batch = [*parse, folder / "in", "-o", folder / "out", "--jobs"]
        python(*parse, source)
        with one_core():
            one = seconds(lambda: python(*batch, 1), 2, warm=False)
        two = seconds(lambda: python(*batch, 2), 2, warm=False)
    print(f"{copies * len(train + test)} recordings, start-up included:")
    print(f"  one core {one:.1f} s, two cores {two:.1f} s, {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
