"""Cross-validation folds with their models, kept until the package's source changes.

To keep them whatever the source, give them a name in `ACTPARSE_FITS`.
"""

import hashlib
import os
from pathlib import Path

import actparse as ap
from benchmarks import datasets

# Only these decide what a fit gives.
_LEARNING = ("data", "detectors", "features", "grammar", "inference", "model", "training")


def _source_digest():
    package, digest = Path(ap.__file__).parent, hashlib.sha256()
    for part in _LEARNING:
        for file in sorted((package / part).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def folds(name, *, with_grammar=False):
    """Yields (default model, training recordings, test recordings) for each fold of a data set."""
    data = datasets.load(name)
    grammar = ap.Grammar.from_text(data.grammar) if with_grammar and data.grammar else None
    folder = datasets.CACHE / "models" / (os.environ.get("ACTPARSE_FITS") or _source_digest())
    folder.mkdir(parents=True, exist_ok=True)
    for number, (train, test) in enumerate(data.folds()):
        path = (
            folder
            / f"{name.replace('/', '-')}-{number}-{'given' if grammar else 'learned'}.actparse"
        )
        if not path.exists():
            ap.fit(train, grammar=grammar).save(path)
        yield ap.load(path), train, test
