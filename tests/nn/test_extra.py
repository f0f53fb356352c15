import subprocess
import sys

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from actparse import *
try:
    nn.GrammarLoss
except MissingExtraError as error:
    print(error)
"""


def test_only_the_loss_needs_pytorch_and_it_names_its_extra():
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True)
    assert 'pip install ".[torch]"' in done.stdout, done.stderr
