"""Running Python as on Windows with no extras, where two of TensorFlow's packages are missing."""

import subprocess
import sys

_PROGRAM = """
import runpy, sys
sys.modules.update(tensorflow_text=None, tensorflow_serving=None)  # so that importing them fails
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def run_module(module, *arguments):
    """`python -m module arguments`, which must succeed."""
    subprocess.run([sys.executable, "-c", _PROGRAM, module, *arguments], check=True)
