"""Checks `ferry orbitals` with public tools that share no code or reference values with it. `run` starts this."""
# mypy: disable-error-code="import-untyped, import-not-found, no-untyped-call"

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from ase.io.cube import read_cube
from ase.units import Bohr
from harness import DATA, Ferry, Finding
from pyscf import dft, gto, scf
from wave_functions import overlaps, spin_densities


def molecule(system: str, basis: str = "sto-3g") -> gto.Mole:
    with h5py.File(DATA / f"{system}.h5", "r") as file:
        charges, positions = file["nucleus/nucleus_charge"][:], file["nucleus/nucleus_coord"][:]
        cartesian = bool(file["ao"].attrs["ao_cartesian"])
    atoms = [(round(charge), position) for charge, position in zip(charges, positions, strict=True)]
    return gto.M(atom=atoms, unit="bohr", basis=basis, cart=cartesian, verbose=0)


def on_a_quadrature_grid(ferry: Ferry, system: str) -> Iterator[Finding]:
    grid = dft.gen_grid.Grids(molecule(system))
    grid.atom_grid, grid.prune = (100, 590), None
    grid.build(sort_grids=False)
    np.save(ferry.folder / "grid.npy", grid.coords)
    vgl = np.load(ferry.write(system, "--mo", "--vgl", "--points", ferry.folder / "grid.npy", "--output"))

    def integral(left: int, right: int) -> np.ndarray:
        return np.asarray(vgl[:, left].T @ (grid.weights[:, None] * vgl[:, right]))

    count = vgl.shape[2]
    yield f"{system}: the overlap of {count} MOs is the identity", np.abs(integral(0, 0) - np.eye(count)).max(), 1e-6
    by_parts = integral(0, 4) + sum(integral(axis, axis) for axis in (1, 2, 3))
    yield f"{system}: Laplacians and gradients give one kinetic energy", np.abs(by_parts).max(), 1e-4


def in_cube_files(ferry: Ferry, system: str, basis: str) -> Iterator[Finding]:
    water = molecule(system, basis)
    solved = scf.RHF(water).run(conv_tol=1e-12)

    with ferry.write(system, "--density", "--spacing", "0.1", "--margin", "4", "--cube").open() as file:
        cube = read_cube(file)
    yield f"{system}: ASE finds the elements", np.abs(cube["atoms"].numbers - water.atom_charges()).max(), 0
    yield f"{system}: ASE finds their places", np.abs(cube["atoms"].positions / Bohr - water.atom_coords()).max(), 1e-6
    electrons = cube["data"].sum() * np.linalg.det(cube["spacing"] / Bohr)
    # An even grid cannot follow oxygen's core closely.
    yield f"{system}: the density holds {electrons:.3f} of 10 electrons", abs(electrons - water.nelectron), 0.1

    for subject in (["--density"], ["--orbital", "homo"], ["--orbital", "lumo"]):
        with ferry.write(system, *subject, "--spacing", "0.4", "--cube").open() as file:
            cube = read_cube(file)
        steps = np.indices(cube["data"].shape).reshape(3, -1).T
        mos = water.eval_gto("GTOval", (cube["origin"] + steps @ cube["spacing"]) / Bohr) @ solved.mo_coeff
        values = cube["data"].ravel()
        if subject == ["--density"]:
            expected = mos**2 @ solved.mo_occ
        else:
            expected = mos[:, water.nelectron // 2 - (subject[1] == "homo")]
            expected = expected * np.sign(expected @ values)
        error = (np.abs(values - expected) / np.maximum(1, np.abs(expected))).max()
        yield f"{system}: {' '.join(subject)} is that of PySCF's own Hartree-Fock", error, 2e-5


def findings(ferry: Ferry) -> Iterator[Finding]:
    for system in ("h2o_ccpvdz", "hf_ccpvqz", "h2o_ccpvtz_sph"):
        yield from on_a_quadrature_grid(ferry, system)
    yield from in_cube_files(ferry, "h2o_ccpvdz", "cc-pvdz")
    yield from in_cube_files(ferry, "h2o_ccpvtz_sph", "cc-pvtz")
    yield from overlaps(ferry)
    yield from spin_densities(ferry)


def main() -> int:
    passes = failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for claim, error, limit in findings(Ferry(sys.argv[1], Path(folder))):
            holds = error <= limit
            passes += holds
            failures += not holds
            print(f"{'ok    ' if holds else 'FAILED'} {claim}: off by {error:.1e}, and the limit is {limit:.0e}")
    print(f"{passes} passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
