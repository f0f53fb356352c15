import os
import shutil
import subprocess
import sys
from pathlib import Path

import actparse

SCRIPT = """
from actparse.cli import console
from actparse.small import double
with console.library_messages():
    print(double(2))
"""


def test_only_the_first_run_compiles_though_the_package_cannot_hold_a_cache(tmp_path):
    package = tmp_path / "actparse"
    shutil.copytree(
        Path(actparse.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in the folder's place stops even root, whom permissions do not.
    (package / "__pycache__").touch()
    (package / "small.py").write_text(
        "from actparse.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    options = {"cwd": tmp_path, "env": os.environ | home, "capture_output": True, "text": True}
    first, second = (subprocess.run([sys.executable, "-c", SCRIPT], **options) for _ in range(2))
    assert first.stdout == second.stdout == "4\n"
    assert first.stderr.startswith("Compiling")
    assert not second.stderr
