"""Mutation fuzzing of the compiled readers against their plain twins: python -m fuzz NAME --seconds N."""

import sys
from pathlib import Path

# The twins are imported as the tests import them.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
