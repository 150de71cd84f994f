"""Makes the GROMACS topologies in this folder, and references.json: the energies that GROMACS and sander give at step 0
for each file of tests/support/staged_protocols.py. Needs gmx, sander and ParmEd.

Only the number of steps, the start and the accuracy of the mesh are changed in those files.
"""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import parmed

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "support"))
import staged_protocols as protocols  # noqa: E402

GROMACS_TERMS = {
    "Bond": "bond", "Angle": "angle", "Proper Dih.": "torsion", "Per. Imp. Dih.": "torsion", "LJ-14": "lj",
    "LJ (SR)": "lj", "Disper. corr.": "lj", "Coulomb-14": "coulomb", "Coulomb (SR)": "coulomb",
    "Coul. recip.": "coulomb", "Position Rest.": "restraint", "Dih. Rest.": "restraint", "COM Pull En.": "external",
}  # fmt: skip
SANDER_TERMS = {
    "BOND": "bond", "ANGLE": "angle", "DIHED": "torsion", "1-4 NB": "lj", "VDWAALS": "lj", "1-4 EEL": "coulomb",
    "EELEC": "coulomb", "RESTRAINT": "restraint",
}  # fmt: skip
STEP_ZERO = {"integrator": "md", "nsteps": 0, "continuation": "yes", "gen-vel": "no", "ewald-rtol": 1e-7,
             "fourierspacing": 0.06, "pme-order": 8}  # fmt: skip


def run(folder: Path, command: str, answer: str = "") -> None:
    done = subprocess.run(command.split(), cwd=folder, input=answer, capture_output=True, text=True, check=False)
    if done.returncode:
        report = "".join(path.read_text() for path in folder.glob("zero.out"))
        sys.exit(f"{command}\n{done.stdout}\n{done.stderr}\n{report}")


def write_topology(name: str, folder: Path) -> None:
    """The first kind of molecule gets restraints, which macros turn on."""
    system = protocols.Molecules.read(name)
    system.write_amber(folder)
    structure = parmed.load_file(str(folder / "system.prmtop"), str(folder / "start.rst7"))
    for residue in structure.residues:
        residue.name = residue.name.replace("WAT", "SOL")
    structure.save(str(folder / f"{name}.top"))
    lines = [line for line in (folder / f"{name}.top").read_text().splitlines() if not line.startswith(";")]
    if name == "peptide":
        rows = [f"{n} 1 1000 1000 1000" for n in system.atoms("ACE|ALA|NME", "[^H].*")]
        restraints = ["#ifdef POSRES", "[ position_restraints ]", *rows, "#endif"]
    else:
        rows = [
            f"{' '.join(map(str, a))} 1 {angle} {width} DIHRES_FC" for a, angle, width in protocols.lipid_dihedrals()
        ]
        head = f"{system.atoms('PC', 'P31')[0]} 1 0 0 POSRES_FC_LIPID"
        restraints = ["#ifdef POSRES", "[ position_restraints ]", head, "#endif"]
        restraints += ["#ifdef DIHRES", "[ dihedral_restraints ]", *rows[:2], "#endif"]
    second = [n for n, line in enumerate(lines) if line == "[ moleculetype ]"][1]
    text = "\n".join([*lines[:second], *restraints, *lines[second:], ""])
    (HERE / f"{name}.top.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def summed(values: dict[str, float], terms: dict[str, str], factor: float) -> dict[str, float]:
    found = {ours: sum(values.get(theirs, 0) for theirs in terms if terms[theirs] == ours) for ours in terms.values()}
    return {name: round(factor * value, 4) for name, value in found.items()}


def gromacs_energies(folder: Path, name: str) -> dict[str, float]:
    lines = (folder / name).read_text().splitlines()
    kept = [line for line in lines if line.split("=")[0].strip().replace("_", "-") not in STEP_ZERO]
    (folder / "zero.mdp").write_text("\n".join([*kept, *(f"{key} = {value}" for key, value in STEP_ZERO.items()), ""]))
    index = "-n index.ndx" if (folder / "index.ndx").exists() else ""
    run(folder, f"gmx -nobackup grompp -f zero.mdp -c start.gro -r reference.gro {index} -o zero.tpr -maxwarn 9")
    run(folder, "gmx -nobackup mdrun -deffnm zero -nt 1")
    run(folder, "gmx -nobackup energy -f zero.edr -o zero.xvg", " ".join(map(str, range(1, 17))) + "\n\n")
    table = (folder / "zero.xvg").read_text()
    names, numbers = re.findall(r'@ s\d+ legend "(.*)"', table), map(float, table.splitlines()[-1].split()[1:])
    values = dict(zip(names, numbers, strict=True))
    energies = summed(values, GROMACS_TERMS, 1)
    assert abs(sum(energies.values()) - values["Potential"]) < 1e-6 * max(map(abs, energies.values())) + 0.01, values
    return energies


def sander_energies(folder: Path, name: str) -> dict[str, float]:
    text = (folder / name).read_text().replace("\n&end\n", "\n")  # sander would take that line for a group's title
    mesh = " order=6, nfft1=60, nfft2=60, nfft3=120, dsum_tol=1e-7, skinnb=1 /"
    end = "\n imin=0, nstlim=1, irest=0, ntx=1, ntpr=1, ntwx=0, ntt=0, gamma_ln=0, tempi=0, ntb=1, ntp=0, csurften=0 /"
    text = text.replace("/", end if "&ewald" in text else f"{end}\n &ewald{mesh}", 1).replace(
        "vdwmeth=0 /", f"vdwmeth=0,{mesh}"
    )
    (folder / "zero.in").write_text(text)
    run(folder, "sander -O -i zero.in -o zero.out -p system.prmtop -c start.rst7 -ref reference.rst7")
    block = (folder / "zero.out").read_text().split("NSTEP =")[1].split("-----")[0]
    values = {term: float(re.findall(rf"\s{term}\s*=\s*(\S+)", block)[0]) for term in SANDER_TERMS}
    return summed(values, SANDER_TERMS, 4.184)


def write_fuzz_seeds(folder: Path) -> None:
    """A form feed comes before the file that a seed names."""
    for write in (protocols.varied_mdp, protocols.varied_mdin, protocols.membrane_mdp, protocols.membrane_mdin):
        write(folder)
    for write in (protocols.protein_mdin, protocols.membrane_namd, protocols.protein_namd):
        write(folder)
    seeds = {
        "pressure.mdp": ["step6.3_equilibration.mdp"],
        "directions.mdp": ["pull-directions.mdp"],
        "angles.mdp": ["pull-angles.mdp"],
        "groups.mdin": ["step6.3_equilibration.mdin", "tails.rst"],
        "ramp.mdin": ["2mdheat.in"],
        "mask.mdin": ["lists.in"],
        "colvars.namd": ["step6.3_equilibration.inp", "heads.colvar.str"],
        "start.namd": ["step4_equilibration.inp", "assembly.str"],
    }
    (HERE / "fuzz-seeds").mkdir(exist_ok=True)
    for name, parts in seeds.items():
        (HERE / "fuzz-seeds" / name).write_text("\f".join((folder / part).read_text() for part in parts))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_fuzz_seeds(Path(folder))
    for name in protocols.SYSTEMS:
        with tempfile.TemporaryDirectory() as folder:
            write_topology(name, Path(folder))
    references = {}
    for write in protocols.WITH_REFERENCES:
        energies = gromacs_energies if write.__name__.endswith("mdp") else sander_energies
        with tempfile.TemporaryDirectory() as folder:
            references[write.__name__] = {name: energies(Path(folder), name) for name in write(Path(folder))}
    groups = [
        f' "{group}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(terms)}' for name, terms in files.items()) + "\n }"
        for group, files in references.items()
    ]
    (HERE / "references.json").write_text("{\n" + ",\n".join(groups) + "\n}\n")


if __name__ == "__main__":
    main()
