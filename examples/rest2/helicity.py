#!/usr/bin/env python3
"""Prints how much of the peptide is helical in each state of the run of rest2.ini. Needs MDTraj."""

import argparse
import itertools
from pathlib import Path

import mdtraj


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", help="the run's output prefix")
    prefix = parser.parse_args().prefix
    every_state = (f"{prefix}.r{state:03d}" for state in itertools.count())
    states = list(itertools.takewhile(lambda name: Path(f"{name}.xtc").exists(), every_state))
    if not states:
        parser.error(f"there is no {prefix}.r000.xtc")
    print("state  frames  helical")
    for state, name in enumerate(states):
        frames = mdtraj.load(f"{name}.xtc", top=f"{name}.atoms.pdb")
        frames = frames[len(frames) // 5 :]  # all walkers start as helices, and need time to forget that
        codes = mdtraj.compute_dssp(frames)[:, 1:-1]  # without the caps
        print(f"{state:5d}  {len(frames):6d}  {(codes == 'H').mean():7.0%}")


if __name__ == "__main__":
    main()
