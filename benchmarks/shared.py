"""Where the real data, which is not part of this project, is found."""

import os
from pathlib import Path

SHARED = Path(os.environ.get("ACTPARSE_SHARED", Path(__file__).resolve().parents[2] / "shared"))
