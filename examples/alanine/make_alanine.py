"""Builds alanine.prmtop.gz and alanine.rst7.gz. Needs AmberTools; running the example does not."""

import gzip
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

LEAP = """
source leaprc.protein.ff14SB
alanine = sequence {ACE ALA NME}
saveamberparm alanine alanine.prmtop alanine.rst7
quit
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["tleap", "-f", "-"], input=LEAP, text=True, cwd=scratch, check=True)
        for name in ("alanine.prmtop", "alanine.rst7"):
            (HERE / f"{name}.gz").write_bytes(gzip.compress(Path(scratch, name).read_bytes(), mtime=0))
