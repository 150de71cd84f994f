"""Runs scripts/check-cases on tests/data, and on the folder in TESSERA_CASES if that is set."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

if __name__ == "__main__":
    folders = filter(None, [str(ROOT / "tests/data"), os.environ.get("TESSERA_CASES")])
    checker = [sys.executable, str(ROOT / "scripts/check-cases"), os.environ["TESSERA_PROGRAM"]]
    sys.exit(max(abs(subprocess.call([*checker, folder])) for folder in folders))
