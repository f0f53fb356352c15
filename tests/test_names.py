"""One word has one meaning."""

import ast
from collections import defaultdict
from pathlib import Path

import actparse


def test_no_class_name_is_defined_twice():
    package, places = Path(actparse.__file__).parent, defaultdict(list)
    for path in sorted(package.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(path.relative_to(package).as_posix())
    assert not {name: paths for name, paths in places.items() if len(paths) > 1}
