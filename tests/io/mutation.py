"""Seeded damage to files."""

import re

TOKENS = [
    *(b"", b"\n", b",", b'"', b"\t", b";", b"\0", b"\xff", b"<", b"{", b"[]", b"{}", b"null"),
    *(b"-1", b"0", b"1e308", b"1e-320", b"nan", b"inf", b"99999999999999999999", b"1:30", b"true"),
    *(b"START", b"label", b"time", b"2024-01-02T10:00:00Z", b"0.5", b"7"),
]


def mutated(data, rng):
    """`data` with a few of its words or lines replaced, dropped or repeated, or cut short."""
    for _ in range(rng.integers(1, 4)):
        kind = rng.integers(6)
        parts = re.split(rb"(\n)" if kind < 2 else rb"([^\w.]+)", data)
        at = rng.integers(len(parts))
        if kind == 0:
            del parts[at : at + 2]
        elif kind == 1:
            parts.insert(rng.integers(len(parts)), parts[at] + b"\n")
        elif kind == 2:
            del parts[at:]
        else:
            parts[at] = TOKENS[rng.integers(len(TOKENS))]
        data = b"".join(parts)
    return data
