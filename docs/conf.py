"""Sphinx settings: the README as the home page, and a reference generated from the docstrings."""

from __future__ import annotations

import inspect
import re
import shutil
import sys
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.addnodes import pending_xref
from sphinx.ext.autodoc.mock import mock

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS))

import public_api  # noqa: E402

import actparse  # noqa: E402

project = html_title = "actparse"
author = project_copyright = "The actparse authors"
release = actparse.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_copy_source = False
myst_heading_anchors = 3
default_role = "code"

autodoc_default_options = {"members": True, "inherited-members": "BaseException, tuple, Enum"}
autodoc_mock_imports = ["torch"]
autodoc_member_order = "groupwise"
# Docstrings give the types, with their shapes and units.
autodoc_typehints = "none"
autodoc_preserve_defaults = True
add_module_names = False
toc_object_entries_show_parents = "hide"
napoleon_google_docstring = False
napoleon_use_ivar = True


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("builder-inited", _write_reference)
    app.connect("source-read", _begin_with_readme)
    app.connect("autodoc-skip-member", _skip_member)
    app.connect("doctree-read", _unlink_axes)


def _begin_with_readme(app, page, source):
    """The README's links start at the repository's root, and a page's in docs/."""

    def relinked(link):
        return link[0].removeprefix("docs/") if link[0].startswith("docs/") else f"../{link[0]}"

    if page == "index":
        readme = (DOCS.parent / "README.md").read_text("utf-8")
        readme = re.sub(r"(?<=\]\()(?!https?:|#)[^)]+", relinked, readme)
        source[0] = f"{readme}\n{source[0]}"


def _skip_member(app, what, name, value, skip, options):
    # A named tuple's docstring describes its fields better than Python's own line for each.
    is_field = str(value.__doc__).startswith("Alias for field number")
    return True if is_field or name in public_api.INTERNAL else None


def _unlink_axes(app, doctree):
    """In a type such as "(frames, actions) array", the words name axes and not attributes."""
    for link in list(doctree.findall(pending_xref)):
        if link.get("refspecific") and link["reftarget"].islower():
            link.replace_self(link.children)


@mock(autodoc_mock_imports)
def _write_reference(app):
    """One page for each public module. What two of them export is described under the first."""
    folder, homes = DOCS / "reference", {}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for module in public_api.MODULES:
        parts = [
            _title(module),
            f".. automodule:: {module}\n   :no-members:\n   :no-inherited-members:",
        ]
        for name, value in sorted(public_api.members(module).items(), key=_reading_order):
            if value in homes:
                parts.append(f":py:obj:`{homes[value]}` is also exported here.")
            else:
                homes[value] = f"{module}.{name}"
                parts.append(_entry(homes[value], value))
        (folder / f"{module}.rst").write_text("\n\n".join(parts), "utf-8")
    parts = [_title("Other names")]
    for path, value in public_api.others().items():
        parts += [f"In ``{path.rpartition('.')[0]}``:", _entry(path, value)]
    (folder / "others.rst").write_text("\n\n".join(parts), "utf-8")


def _title(text):
    return f"{text}\n{'=' * len(text)}"


def _reading_order(member):
    """Functions, then classes, then errors."""
    name, value = member
    return inspect.isclass(value) and 1 + issubclass(value, Exception), name


def _entry(path, value):
    if not inspect.isclass(value):
        return f".. autofunction:: {path}"
    if issubclass(value, Exception):
        return f".. autoexception:: {path}"
    return f".. autoclass:: {path}" + ("" if public_api.is_constructed(value) else "()")
