"""Builds system.prmtop.gz and system.rst7.gz, as tleap leaves them. Needs AmberTools; running the example does not."""

import gzip
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

LEAP = """
source leaprc.protein.ff19SB
source leaprc.water.opc
peptide = sequence {ACE ALA GLU ALA LEU PHE LYS ALA NME}
impose peptide {1 2 3 4 5 6 7 8 9} {{"N" "CA" "C" "N" -47.0} {"C" "N" "CA" "C" -57.0}}
solvateoct peptide OPCBOX 9 0.75
addionsrand peptide Na+ 3 Cl- 3
saveamberparm peptide system.prmtop system.rst7
quit
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "leap.in").write_text(LEAP)
        subprocess.run(["tleap", "-f", "leap.in"], cwd=scratch, check=True)
        for name in ("system.prmtop", "system.rst7"):
            (HERE / f"{name}.gz").write_bytes(gzip.compress(Path(scratch, name).read_bytes(), mtime=0))
