"""One self-contained HTML page about parsed recordings."""

from actparse.report.entry import Entry, describe
from actparse.report.writing import check_target, write_report

__all__ = ["Entry", "check_target", "describe", "write_report"]
