"""Writes staged protocols as other programs' users have them, with few steps, and the systems that they run on.

Each function fills a folder and returns the settings files in their order. tests/data/settings/make_settings.py runs
GROMACS and sander on the same files.
"""

import gzip
import re
from dataclasses import dataclass
from pathlib import Path

from beads import write_gro

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data/settings"
SYSTEMS = {"membrane": ROOT / "examples/membrane", "peptide": ROOT / "tests/data/amber/dipeptide"}
SHIFT = (0.3, -0.2, 0.5)  # angstroms from the coordinates to the reference, so that restraints have an energy
STEPS = 10

# For each stage of a membrane: the constants of head groups and of dihedrals in kcal/mol, the step in fs, and whether
# the pressure is held.
MEMBRANE_STAGES = [(2.5, 250, 1, False), (2.5, 100, 1, False), (1, 50, 1, True), (0.5, 50, 2, True), (0.1, 25, 2, True),
                   (0, 0, 2, True)]  # fmt: skip


def unpacked(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode()


@dataclass
class Molecules:
    """An Amber system, with lengths in angstroms."""

    prmtop: str
    labels: list[tuple[int, str, str]]  # residue number, residue name and atom name
    points: list[list[float]]
    box: list[float]

    @staticmethod
    def read(name: str) -> "Molecules":
        prmtop = unpacked(SYSTEMS[name] / "system.prmtop.gz")

        def section(flag: str, width: int) -> list[str]:
            lines = prmtop.split(f"%FLAG {flag} ")[1].split("%FLAG")[0].splitlines()[2:]
            return [line[n : n + width].strip() for line in lines for n in range(0, len(line.rstrip()), width)]

        names, firsts = section("ATOM_NAME", 4), [int(n) - 1 for n in section("RESIDUE_POINTER", 8)]
        spans = zip(section("RESIDUE_LABEL", 4), firsts, [*firsts[1:], len(names)], strict=True)
        labels = [(n, residue, atom) for n, (residue, a, b) in enumerate(spans, 1) for atom in names[a:b]]
        lines = unpacked(SYSTEMS[name] / "system.rst7.gz").splitlines()[2:]
        numbers = [float(line[n : n + 12]) for line in lines for n in range(0, len(line.rstrip()), 12)]
        return Molecules(prmtop, labels, [numbers[3 * n : 3 * n + 3] for n in range(len(names))], numbers[-6:-3])

    def placed(self, shifted: bool) -> list[list[float]]:
        return [[x + shifted * d for x, d in zip(point, SHIFT, strict=True)] for point in self.points]

    def write_amber(self, folder: Path) -> None:
        (folder / "system.prmtop").write_text(self.prmtop)
        for name, shifted in (("start", False), ("reference", True)):
            fields = [f"{x:12.7f}" for point in self.placed(shifted) for x in point]
            rows = ["".join(fields[n : n + 6]) for n in range(0, len(fields), 6)]
            box = "".join(f"{x:12.7f}" for x in (*self.box, 90, 90, 90))
            (folder / f"{name}.rst7").write_text("\n".join([name, f"{len(self.points):6}", *rows, box, ""]))

    def write_gromacs(self, folder: Path, name: str) -> None:
        (folder / "topol.top").write_text(unpacked(DATA / f"{name}.top.gz"))
        a, b, c = (edge / 10 for edge in self.box)
        labels = [(n, "SOL" if residue == "WAT" else residue, atom) for n, residue, atom in self.labels]
        for file, shifted in (("start", False), ("reference", True)):
            points = [(x / 10, y / 10, z / 10) for x, y, z in self.placed(shifted)]
            write_gro(folder / f"{file}.gro", points, ((a, 0, 0), (0, b, 0), (0, 0, c)), labels)

    def write_pdb(self, path: Path, marked: set[int]) -> None:
        """The B column is 1 for the marked atoms, which count from one."""
        lines = [
            f"ATOM  {n:5} {atom:<4} {residue:<4} {number:4}    {x:8.3f}{y:8.3f}{z:8.3f}  0.00{n in marked:6.2f}"
            for n, ((number, residue, atom), (x, y, z)) in enumerate(zip(self.labels, self.points, strict=True), 1)
        ]
        path.write_text("\n".join([*lines, "END", ""]))

    def atoms(self, residues: str, names: str = ".*") -> list[int]:
        """Those whose names fit the regular expressions, from one."""
        found = enumerate(self.labels, 1)
        return [n for n, (_, residue, atom) in found if re.fullmatch(residues, residue) and re.fullmatch(names, atom)]


def lipid_dihedrals() -> list[tuple[list[int], float, float]]:
    """The atoms, the angle and the half-width of a flat bottom."""
    rows = [line.split() for line in (SYSTEMS["membrane"] / "dihedrals.txt").read_text().splitlines()[1:]]
    return [([int(n) for n in row[:4]], float(row[4]), float([*row, "0"][5])) for row in rows]


def write_index(folder: Path, groups: dict[str, list[int]]) -> None:
    text = "".join(f"[ {name} ]\n" + "".join(f"{n}\n" for n in atoms) for name, atoms in groups.items())
    (folder / "index.ndx").write_text(text)


def write_all(folder: Path, texts: dict[str, str]) -> list[str]:
    for name, text in texts.items():
        (folder / name).write_text(text)
    return list(texts)


def membrane_mdp(folder: Path) -> list[str]:
    """In the style of CHARMM-GUI."""
    system = Molecules.read("membrane")
    system.write_gromacs(folder, "membrane")
    lipids, everything = system.atoms("PA|PC|OL"), system.atoms(".*")
    write_index(folder, {"MEMB": lipids, "SOLV": sorted(set(everything) - set(lipids)), "SYSTEM": everything})
    forces = """cutoff-scheme = Verlet
nstlist = 20
rlist = 1.2
vdwtype = Cut-off
vdw-modifier = Force-switch
rvdw_switch = 1.0
rvdw = 1.2
coulombtype = PME
rcoulomb = 1.2
constraints = h-bonds
constraint_algorithm = LINCS
"""

    def define(head: float, dihedral: float) -> str:
        return (
            f"define = -DPOSRES -DPOSRES_FC_BB=0.0 -DPOSRES_FC_LIPID={400 * head} -DDIHRES -DDIHRES_FC={4 * dihedral}\n"
        )

    def dynamics(step: int, thermostat: str, barostat: str) -> str:
        text = (
            f"integrator = md\ndt = 0.00{step}\nnsteps = {STEPS}\nnstxout-compressed = 5\nnstvout = 10\nnstfout = 0\n"
        )
        text += "nstcalcenergy = 5\nnstenergy = 5\nnstlog = 5\n;\n" + forces
        text += f"tcoupl = {thermostat}\ntc_grps = MEMB SOLV\ntau_t = 1.0 1.0\nref_t = 303.15 303.15\n"
        text += "nstcomm = 100\ncomm_mode = linear\ncomm_grps = MEMB SOLV\n"
        if barostat:
            text += f"pcoupl = {barostat}\npcoupltype = semiisotropic\ntau_p = 5.0\ncompressibility = 4.5e-5  4.5e-5\n"
            text += "ref_p = 1.0     1.0\nrefcoord_scaling = com\n"
        return text

    texts = {"step6.0_minimization.mdp": f"{define(2.5, 250)}integrator = steep\nemtol = 1000.0\nnsteps = 60\n{forces}"}
    for number, (head, dihedral, step, holds_pressure) in enumerate(MEMBRANE_STAGES, 1):
        text = define(head, dihedral) + dynamics(step, "berendsen", "berendsen" if holds_pressure else "")
        start = "gen-vel = yes\ngen-temp = 303.15\ngen-seed = -1\n" if number == 1 else "continuation = yes\n"
        texts[f"step6.{number}_equilibration.mdp"] = text + start
    texts["step7_production.mdp"] = dynamics(2, "Nose-Hoover", "Parrinello-Rahman") + "continuation = yes\n"
    return write_all(folder, texts)


def protein_mdp(folder: Path) -> list[str]:
    """In the style of the GROMACS tutorial on lysozyme."""
    Molecules.read("peptide").write_gromacs(folder, "peptide")
    forces = """cutoff-scheme\t= Verlet\t; lists with a buffer
ns_type\t= grid
nstlist\t= 10
coulombtype\t= PME
rcoulomb\t= 1.0\t; nm
rvdw\t= 1.0
pbc\t= xyz
"""
    dynamics = f"""title = A peptide in water
integrator = md
nsteps = {STEPS}
dt = 0.002
nstenergy = 5
nstlog = 5
constraint_algorithm = lincs
constraints = h-bonds
lincs_iter = 1
lincs_order = 4
{forces}DispCorr = EnerPres
pme_order = 4
fourierspacing = 0.16
tcoupl = V-rescale
tc-grps = Protein Non-Protein
tau_t = 0.1     0.1
ref_t = 300     300
"""
    pressure = (
        "pcoupl = Parrinello-Rahman\npcoupltype = isotropic\ntau_p = 2.0\nref_p = 1.0\ncompressibility = 4.5e-5\n"
    )
    held = f"define = -DPOSRES ; the peptide stays in place\n{dynamics}nstxout = 5\nnstvout = 5\n"
    going_on = "continuation = yes\ngen_vel = no\n"
    texts = {
        "em.mdp": f"; parts overlaps\nintegrator = steep\nemtol = 1000.0\nemstep = 0.01\nnsteps = 100\n{forces}",
        "nvt.mdp": f"{held}pcoupl = no\ncontinuation = no\ngen_vel = yes\ngen_temp = 300\ngen_seed = -1\n",
        "npt.mdp": f"{held}{pressure}refcoord_scaling = com\n{going_on}",
        "md.mdp": f"{dynamics}{pressure}nstxout = 0\nnstxout-compressed = 5\ncompressed-x-grps = System\n{going_on}",
    }
    return write_all(folder, texts)


def varied_mdp(folder: Path) -> list[str]:
    """No protocol, but the forms of the potential that the protocols leave out."""
    system = Molecules.read("peptide")
    system.write_gromacs(folder, "peptide")
    groups = {"System": system.atoms(".*"), "A": system.atoms("ACE"), "B": [7, 8, 9], "C": [11, 12], "D": [15, 16, 17]}
    write_index(folder, groups)
    pull = "coulombtype = PME\npull = yes\npull-ngroups = 4\n"
    pull += "".join(f"pull-group{n}-name = {name}\n" for n, name in enumerate("ABCD", 1))

    def pulled(*coordinates: str) -> str:
        lines = [f"pull-coord{n}-{item.strip()}\n" for n, text in enumerate(coordinates, 1) for item in text.split(",")]
        return f"{pull}pull-ncoords = {len(coordinates)}\n" + "".join(lines)

    texts = {
        "defaults.mdp": "nsteps = 0\n",
        "reaction-field.mdp": "coulombtype = reaction-field\nepsilon_rf = 54\n"
        "rcoulomb = 0.9\nrvdw = 0.9\nDispCorr = Ener\n",
        "switch.mdp": "coulombtype = pme\nrvdw = 0.9\nvdw-modifier = potential-switch\n"
        "rvdw-switch = 0.7\nDispCorr = AllEnerPres\n",
        "pull-distances.mdp": pulled(
            "groups = 1 4, k = 1000, init = 0.2",
            "groups = 1 3, k = 500, init = 0.1, start = yes, dim = Y N Y",
            "groups = 2 4, k = 700, init = 0.1, type = flat-bottom",
            "groups = 2 3, k = 900, init = 0.6, type = flat-bottom-high",
            "groups = 2 3, k = 900, init = 0.6, type = flat-bottom",
        ),
        "pull-directions.mdp": pulled(
            "groups = 1 4, geometry = direction, vec = 0 -1 0, k = 300, init = 0.3",
            "groups = 1 3, geometry = direction, vec = 2 0 0, k = 40, type = constant-force",
            "groups = 0 2, geometry = direction, vec = 0 0 1, origin = 0 0 0.8, k = 200, init = 0.1",
            "groups = 0 3, geometry = direction, vec = 0 0 -1, origin = 0 0 0.8, k = 100, init = 0.1",
            "groups = 0 4, origin = 1 1 1, k = 150, init = 0.05",
        ),
        "pull-angles.mdp": pulled(
            "groups = 2 1 2 3, geometry = angle, k = 80, init = 60",
            "groups = 1 2 2 3 3 4, geometry = dihedral, k = 20, init = 40",
        ),
    }  # fmt: skip
    return write_all(folder, texts)


def membrane_mdin(folder: Path) -> list[str]:
    """In the style of CHARMM-GUI."""
    system = Molecules.read("membrane")
    system.write_amber(folder)

    def mdin(name: str, keys: str, head: float, dihedral: float) -> str:
        text = f"A stage of a membrane\n &cntrl\n{keys}    cut=9.0,  ! angstroms\n!   ntwv=-1,\n    ntxo=2,\n"
        text += "    watnam='WAT',  ! the waters' residues\n    owtnm='O',\n"
        if not head:
            return text + " /\n"
        restraints = [
            f" &rst iat={','.join(map(str, atoms))}, r1={angle - 170}, r2={angle - width}, r3={angle + width},\n"
            f"      r4={angle + 170}, rk2={dihedral}, rk3={dihedral}, /\n"
            for atoms, angle, width in lipid_dihedrals()
        ]
        (folder / f"{name}.rest").write_text("# handedness and double bonds\n" + "".join(restraints))
        text += "    ntr=1,\n    nmropt=1,\n /\n\n &wt\n    type='END'\n /\n"
        text += f"DISANG={name}.rest\nLISTIN=POUT\nLISTOUT=POUT\n&end\n"
        text += f"The first lipids\n{4 * head}\nRES 1 3 4 6\nEND\n"
        return text + f"Head groups\n{head}\nFIND\nP31 * * PC\nSEARCH\nRES 1 {system.labels[-1][0]}\nEND\nEND\n"

    def dynamics(step: int, is_first: bool, barostat: int) -> str:
        keys = "    irest=0, ntx=1, tempi=303.15,\n" if is_first else "    irest=1, ntx=5,\n"
        keys += f"    imin=0, ntt=3, gamma_ln=1.0, temp0=303.15,\n    nstlim={STEPS}, dt=0.00{step}, ntc=2, ntf=2,\n"
        keys += "    ntpr=5, ntwx=5, ntwr=10, ioutfm=1, iwrap=0,\n"
        if barostat:
            keys += (
                f"    barostat={barostat}, ntp=3, pres0=1.0, taup=1.0,\n    csurften=3, gamma_ten=0.0, ninterface=2,\n"
            )
        return keys

    stages = {"step6.0_minimization": ("    imin=1, maxcyc=60, ncyc=30, ntpr=10,\n", 2.5, 250.0)}
    for number, (head, dihedral, step, holds_pressure) in enumerate(MEMBRANE_STAGES, 1):
        stages[f"step6.{number}_equilibration"] = (dynamics(step, number == 1, int(holds_pressure)), head, dihedral)
    stages["step7_production"] = (dynamics(2, False, 2), 0, 0)
    return write_all(folder, {f"{name}.mdin": mdin(name, *stage) for name, stage in stages.items()})


def protein_mdin(folder: Path) -> list[str]:
    """In the style of Amber's tutorial on relaxation."""
    Molecules.read("peptide").write_amber(folder)

    def mdin(keys: str, mask: str, weight: float, tail: str = "") -> str:
        if weight:
            keys += f", ntr = 1, restraintmask = {mask}, restraint_wt = {weight}"
        return (
            "relaxation\n &cntrl\n" + "".join(f"  {key},\n" for key in f"{keys}, cut = 8.0".split(", ")) + f" /\n{tail}"
        )

    minimization = (
        "imin = 1, ncyc = 30, maxcyc = 60, ntmin = 2, ntx = 1, ntc = 2, ntf = 2, ntb = 1, ntp = 0, ntwr = 500"
    )
    dynamics = f"imin = 0, nstlim = {STEPS}, dt = 0.001, ig = -1, temp0 = 298.0, ntc = 2, ntf = 2, tol = 0.00001"
    dynamics += ", ntwx = 5, ntwe = 0, ntwr = 5, ntpr = 5, iwrap = 0, ntt = 3, gamma_ln = 1., nscm = 0, ioutfm = 1"
    pressure = f"{dynamics}, ntb = 2, ntp = 1, barostat = 2"
    going_on, solute, backbone = f"{pressure}, irest = 1, ntx = 5", "':1-3'", '"@CA,N,C"'
    ramp = f" &wt TYPE='TEMP0', ISTEP1=0, ISTEP2={STEPS}, VALUE1=100., VALUE2=298.,\n /\n &wt TYPE='END' /\n"
    texts = {
        "1min.in": mdin(minimization, solute, 100),
        "2mdheat.in": mdin(f"{dynamics}, irest = 0, ntx = 1, tempi = 100.0, ntb = 1, nmropt = 1", solute, 100, ramp),
        "3md.in": mdin(going_on, solute, 100),
        "4md.in": mdin(going_on, solute, 10),
        "5min.in": mdin(minimization, backbone, 10),
        "6md.in": mdin(f"{pressure}, irest = 0, ntx = 1, tempi = 298.0", backbone, 10),
        "7md.in": mdin(going_on, backbone, 1),
        "8md.in": mdin(going_on, backbone, 0.1),
        "9md.in": mdin(going_on, "", 0),
    }
    return write_all(folder, texts)


def varied_mdin(folder: Path) -> list[str]:
    """No protocol, but the masks and restraints that the protocols leave out."""
    Molecules.read("peptide").write_amber(folder)
    (folder / "tails.rst").write_text(
        """ &rst iat=2,19, r1=1, r2=2, r3=2.5, r4=3, rk2=5, rk3=7, &end
 &rst iat=5,17,0, r1=7, r2=8, r3=9, r4=10, /
 &rst iat(1)=5, iat(2)=7, iat(3)=9, r1=0., r2=60., r3=70., r4=180., rk2=0, rk3=30 /
 &rst iat=5,7,9,15, r1=-140, r2=40, r3=50, r4=230, rk2=3, rk3=4 /
 &rst iresid=1, iat=1,2, atnam='O','CB', r1=0, r2=1, r3=1, r4=99, rk2=2, rk3=2 /
 &rst iat=0 /
"""
    )

    def masked(mask: str) -> str:
        return f"mask\n &cntrl ntr=1 restraint_wt=2.0d0 restraintmask='{mask}' /\n"

    texts = {
        "defaults.in": "nothing is stated\n &cntrl\n /\n",
        "no-correction.in": "\n &CNTRL CUT=9.5 /\n &ewald vdwmeth=0 /\n",
        "tails.in": "NMR\n &cntrl nmropt=1 /\n &wt type='REST', value1=0.5, value2=0.5 /\n"
        " &wt type='END' /\nDISANG=tails.rst\n",
        "heavy.in": masked("!:WAT & !@H="),
        "lists.in": masked(":ala,NME@C=,N | (:5-7,20 & @O) | @1-2,4"),
        "groups.in": "groups\n &cntrl ntr=1 /\nsome\n3.0\nATOM 1 5 9 9\nRES 10 12\nEND\n"
        "others\n0.5\nRES 12 14\nEND\nEND\n",
    }  # fmt: skip
    return write_all(folder, texts)


NAMD_COMMON = """set temp 303.15;
outputName $outputname;    # the prefix of this stage
restartfreq 10;
dcdfreq 5;
dcdUnitCell yes;
xstFreq 5;
outputEnergies 5;
outputTiming 5;
exclude scaled1-4          # as the force field has it
pairlistdist 16.0;
stepspercycle 10;
pairlistsPerCycle 2;
rigidBonds all;
nonbondedFreq 1;
fullElectFrequency 1;
wrapWater on;
wrapAll on;
PME yes;
PMEInterpOrder 6;
PMEGridSpacing 1.0;
useGroupPressure yes;
langevin on
langevinDamping 1.0
langevinTemp $temp
langevinHydrogen off
"""
NAMD_CELL = """exec tr "\\[:upper:\\]" "\\[:lower:\\]" < assembly.str | sed -e "s/ =//g" > input.str
source input.str
temperature $temp;
if { $boxtype == "hexa" } {
   set b [expr {$a / 2 * sqrt(3)}]
   set d [expr {$a / 2}]
} else {
   set d 0.0
}
cellBasisVector1 $a 0.0 0.0;
cellBasisVector2 $d $b 0.0;
cellBasisVector3 0.0 0.0 $c;
cellOrigin 0.0 0.0 $zcen;
"""
NAMD_PISTON = """langevinPiston on
langevinPistonTarget 1.01325
langevinPistonPeriod 50.0
langevinPistonDecay 25.0
langevinPistonTemp $temp
"""
NAMD_REASSIGN = "reassignFreq 500;\nreassignTemp $temp;\n"


def namd_stages(folder: Path, system: str, box: list[float], stages: dict[str, str]) -> list[str]:
    a, b, c = box
    (folder / "assembly.str").write_text(
        f" SET BOXTYPE = RECT\n SET A = {a}\n SET B = {b}\n SET C = {c}\n SET ZCEN = 0.0\n"
    )
    texts, before = {}, ""
    for name, own in stages.items():
        start = f"source input.str\nset inputname {before};\n"
        start += "binCoordinates $inputname.coor;\nbinVelocities $inputname.vel;\n"
        start += f"extendedSystem $inputname.xsc;\nfirsttimestep {STEPS * len(texts)};\n"
        steps = f"{'' if before else 'minimize 60'}\nnumsteps 90000000\nrun {STEPS}\n"
        texts[f"{name}.inp"] = (
            f"{system}set outputname {name};\n{NAMD_COMMON}{start if before else NAMD_CELL}{own}{steps}"
        )
        before = name
    return write_all(folder, texts)


def membrane_namd(folder: Path) -> list[str]:
    """In the style of CHARMM-GUI, with an Amber force field."""
    system = Molecules.read("membrane")
    system.write_amber(folder)
    (folder / "restraints").mkdir()
    heads = sorted(system.atoms("PC", "P31"), key=lambda n: system.points[n - 1][2])
    middle = round(sum(system.points[n - 1][2] for n in heads) / len(heads))
    colvars = "Colvarstrajfrequency 5\nColvarsrestartfrequency 100\n"
    for name, atoms in (("lower", heads[:16]), ("upper", heads[16:])):
        system.write_pdb(folder / f"restraints/{name}.ref", set(atoms))
        centre = round(sum(system.points[n - 1][2] for n in atoms) / len(atoms))
        colvars += f"colvar {{\n name {name}\n distanceZ {{\n"
        colvars += f"  ref {{\n   dummyAtom ( 0.000, 0.000, {middle} )\n  }}\n"
        colvars += (
            f"  main {{\n   atomsFile restraints/{name}.ref\n   atomsCol B\n   atomsColValue 1.0\n  }}\n }}\n}}\n"
        )
        colvars += f"harmonic {{\n colvars {name}\n centers {centre - middle}\n forceConstant $fc\n}}\n"
    (folder / "heads.colvar.str").write_text(colvars)
    rows = [f"{'IMPROPER' if width else 'DIHEDRAL'} {' '.join(str(n - 1) for n in atoms)} $FC {angle}\n"
            for atoms, angle, width in lipid_dihedrals()]  # fmt: skip
    (folder / "restraints/dihe.txt").write_text("".join(rows))

    pressure = f"useFlexibleCell yes;\nuseConstantRatio yes;\n{NAMD_PISTON}"
    stages = {}
    for number, (head, dihedral, step, holds_pressure) in enumerate(MEMBRANE_STAGES, 1):
        stages[f"step6.{number}_equilibration"] = f"""timestep {step}.0;
{NAMD_REASSIGN}{pressure if holds_pressure else ""}
exec sed -e "s/Constant \\$fc/Constant {2 * head}/g" heads.colvar.str > restraints/$outputname.col
colvars on
colvarsConfig restraints/$outputname.col
exec sed -e "s/\\$FC/{2 * dihedral}/g" restraints/dihe.txt > restraints/$outputname.dihe
extraBonds yes
extraBondsFile restraints/$outputname.dihe
"""
    stages["step7_production"] = f"timestep 2.0;\n{pressure}"
    files = (
        "amber on\nparmfile system.prmtop\nambercoor start.rst7\nreadexclusions yes\nscnb 2.0\n1-4scaling 0.833333333\n"
    )
    return namd_stages(folder, f"{files}switching off\ncutoff 9.0;\n", system.box, stages)


def protein_namd(folder: Path) -> list[str]:
    """In the style of CHARMM-GUI, for a CHARMM peptide and a few waters in a box."""
    for name in ("system.psf", "system.pdb", "toppar.str"):
        (folder / name).write_text(unpacked(ROOT / f"tests/data/charmm/peptide/{name}.gz"))
    weights = {"N": 1, "CA": 1, "C": 1, "CB": 0.5}
    atoms = [line for line in (folder / "system.pdb").read_text().splitlines() if line.startswith(("ATOM", "HETATM"))]
    (folder / "posres.ref").write_text("".join(f"{a[:60]}{weights.get(a[12:16].strip(), 0):6.2f}\n" for a in atoms))
    files = "structure system.psf\ncoordinates system.pdb\nparaTypeCharmm on;\nparameters toppar.str\n1-4scaling 1.0\n"
    files += "switching on\nvdwForceSwitching on;\ncutoff 12.0;\nswitchdist 10.0;\ntimestep 2.0;\n"
    held = "constraints on\nconsexp 2\nconsref posres.ref\nconskfile posres.ref\nconskcol B\nconstraintScaling 1.0\n"
    stages = {"step4_equilibration": NAMD_REASSIGN + held, "step5_production": f"useFlexibleCell no;\n{NAMD_PISTON}"}
    return namd_stages(folder, files, [40, 40, 40], stages)


WITH_REFERENCES = [membrane_mdp, protein_mdp, varied_mdp, membrane_mdin, protein_mdin, varied_mdin]
