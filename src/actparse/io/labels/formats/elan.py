"""ELAN's annotation format."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from actparse.errors import DataError
from actparse.io.labels.formats.building import Builder
from actparse.io.labels.formats.owners import Owner
from actparse.io.labels.intervals import Interval
from actparse.io.labels.labelling import Labelling
from actparse.io.names import tidy
from actparse.io.text import as_data_errors

_Span = tuple[float, float]


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, *_: object) -> None:
        # Entities can blow a small file up, and ELAN never declares any.
        raise ValueError("it has a DOCTYPE")


def read_elan(path: Path) -> list[Labelling]:
    """One labelling for each tier, in seconds of the media."""
    with as_data_errors(path, "an ELAN file"):
        root = ElementTree.parse(path, ElementTree.XMLParser(target=_NoDoctype())).getroot()
        if root.tag != "ANNOTATION_DOCUMENT":
            raise DataError(f"{path} is not an ELAN file.")
        spans = _spans(root)
        media = root.find("HEADER/MEDIA_DESCRIPTOR")
        origin = 0.0 if media is None else float(media.get("TIME_ORIGIN") or 0)
    found = []
    for tier in root.findall("TIER"):
        builder = Builder(str(path), "ELAN", Owner(keys={"tier": tidy(tier.get("TIER_ID", ""))}))
        for annotation in tier.findall("ANNOTATION/*"):
            name = annotation.get("ANNOTATION_ID", "")
            start, end = ((time + origin) / 1000 for time in spans.get(name, (math.nan,) * 2))
            label = tidy(annotation.findtext("ANNOTATION_VALUE") or "")
            builder.add(Interval(label, start, end, f"annotation {name}"))
        found.append(builder.finish("seconds"))
    return found


def format_elan(intervals: Sequence[Interval], tier: str) -> str:
    """A document with one tier, from intervals in seconds."""
    root = Element(
        "ANNOTATION_DOCUMENT",
        {
            "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
            "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
        },
        AUTHOR="actparse",
        DATE="1970-01-01T00:00:00Z",  # Required, and fixed so that equal labels give equal files.
        FORMAT="3.0",
        VERSION="3.0",
    )
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(intervals))
    order = SubElement(root, "TIME_ORDER")
    steps = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="default-lt", TIER_ID=tier)
    for number, interval in enumerate(intervals, start=1):
        slots = f"ts{2 * number - 1}", f"ts{2 * number}"
        for slot, time in zip(slots, interval[1:3], strict=True):
            SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(round(1000 * time)))
        annotation = SubElement(
            SubElement(steps, "ANNOTATION"),
            "ALIGNABLE_ANNOTATION",
            ANNOTATION_ID=f"a{number}",
            TIME_SLOT_REF1=slots[0],
            TIME_SLOT_REF2=slots[1],
        )
        SubElement(annotation, "ANNOTATION_VALUE").text = interval.label
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="default-lt", TIME_ALIGNABLE="true")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _spans(root: Element) -> dict[str, _Span]:
    """Each annotation's milliseconds. Children of one parent share its time equally."""
    slots = _slot_times(root)
    spans = {
        one.get("ANNOTATION_ID", ""): (
            slots.get(one.get("TIME_SLOT_REF1", ""), math.nan),
            slots.get(one.get("TIME_SLOT_REF2", ""), math.nan),
        )
        for one in root.iter("ALIGNABLE_ANNOTATION")
    }
    families: dict[str, list[list[str]]] = defaultdict(list)
    for tier in root.findall("TIER"):
        children = defaultdict(list)
        for one in _in_order(tier.iter("REF_ANNOTATION"), "PREVIOUS_ANNOTATION", "ANNOTATION_ID"):
            children[one.get("ANNOTATION_REF", "")].append(one.get("ANNOTATION_ID", ""))
        for parent, names in children.items():
            families[parent].append(names)
    waiting = list(spans)
    while waiting:
        start, end = spans[parent := waiting.pop()]
        for names in families.pop(parent, ()):
            edges = [start + (end - start) * k / len(names) for k in range(len(names))] + [end]
            spans.update({name: (edges[k], edges[k + 1]) for k, name in enumerate(names)})
            waiting += names
    return spans


def _slot_times(root: Element) -> dict[str, float]:
    """Slots with no value are spread evenly along their tier's chain, as ELAN shows them."""
    times = {
        slot.get("TIME_SLOT_ID", ""): float(value)
        for slot in root.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    for tier in root.findall("TIER"):
        ends = ("TIME_SLOT_REF1", "TIME_SLOT_REF2")
        annotations = _in_order(tier.iter("ALIGNABLE_ANNOTATION"), *ends)
        used = [one.get(end, "") for one in annotations for end in ends]
        chain = [slot for slot, _ in groupby(used)]
        known = [index for index, slot in enumerate(chain) if slot in times]
        for first, last in pairwise(known):
            start, end = times[chain[first]], times[chain[last]]
            for index in range(first + 1, last):
                times[chain[index]] = start + (end - start) * (index - first) / (last - first)
    return times


def _in_order(annotations: Iterable[Element], link: str, target: str) -> list[Element]:
    """Each annotation right after the one whose attribute `target` equals its own `link`."""
    given = list(annotations)
    targets = {one.get(target) for one in given} - {None}
    followers = defaultdict(list)
    for one in given:
        followers[one.get(link)].append(one)
    waiting = [one for one in reversed(given) if one.get(link) not in targets]
    ordered = []
    while waiting:
        ordered.append(one := waiting.pop())
        waiting += reversed(followers.pop(one.get(target, ""), []))
    # Those that follow each other in a circle get no time, and so a message.
    return ordered
