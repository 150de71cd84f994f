"""Finds a Python that has the packages which a script needs."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from lib.scaling.report import SET_UP_PYTHONS

# Where scripts/test installs alchemlyb.
ANALYSIS_PYTHON = Path(__file__).resolve().parents[2] / ".tools/analysis/bin/python3"


def restart_until_found(module: str, package: str, *more_pythons: Path) -> None:
    """Starts the script again under the next Python that the set-up scripts know, until one has the module."""
    if find_spec(module):
        return
    tried = int(os.environ.get("TESSERA_PYTHONS_TRIED", "0"))
    for python in list(filter(Path.exists, [*more_pythons, *SET_UP_PYTHONS]))[tried:]:
        os.execve(python, [str(python), *sys.argv], {**os.environ, "TESSERA_PYTHONS_TRIED": str(tried + 1)})
    script = Path(sys.argv[0]).name
    sys.exit(f"error: scripts/{script} needs {package}; install it with pip, conda or your system's packages")
