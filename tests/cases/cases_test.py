"""Runs scripts/check-cases on tests/data, and on the folders in TESSERA_CASES and TESSERA_MORE_CASES."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

if __name__ == "__main__":
    more = os.environ.get("TESSERA_MORE_CASES", "").split(":")
    folders = filter(None, [str(ROOT / "tests/data"), os.environ.get("TESSERA_CASES"), *more])
    checker = [sys.executable, str(ROOT / "scripts/check-cases"), os.environ["TESSERA_PROGRAM"]]
    sys.exit(max(abs(subprocess.call([*checker, folder])) for folder in folders))
