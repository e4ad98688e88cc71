"""Has PySCF write TREXIO files, and judge ferry's overlap integrals and its densities of each spin."""
# mypy: disable-error-code="import-untyped, import-not-found, no-untyped-call"

import ctypes
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trexio
from ase.io.cube import read_cube
from ase.units import Bohr
from harness import Ferry, Finding
from pyscf import dft, fci, gto, mcscf, scf
from pyscf.tools.trexio import to_trexio

# No symmetry hides a wrong order or sign of components.
RADICAL = "N 0.1 0.2 -0.1; H 0.9 -0.3 0.4; H -0.5 0.8 0.5"


def in_trexio_order(molecule: gto.Mole) -> list[int]:
    """PySCF's AO at each of TREXIO's places. PySCF's spherical shells run from m = -l to +l, but p is x, y, z."""
    order: list[int] = []
    for shell in range(molecule.nbas):
        ang_mom = molecule.bas_angular(shell)
        if molecule.cart:
            own = list(range((ang_mom + 1) * (ang_mom + 2) // 2))
        elif ang_mom == 1:
            own = [2, 0, 1]
        else:
            own = [ang_mom] + [ang_mom + sign * m for m in range(1, ang_mom + 1) for sign in (1, -1)]
        for _ in range(molecule.bas_nctr(shell)):
            order += [len(order) + component for component in own]
    return order


def write(path: Path, molecule: gto.Mole, **fields: object) -> Path:
    path.unlink(missing_ok=True)
    to_trexio(molecule, str(path))
    with trexio.File(str(path), "u") as file:
        for name, value in fields.items():
            place = (0, np.shape(np.asarray(value))[0]) if name.startswith("determinant") else ()
            getattr(trexio, f"write_{name}")(file, *place, value)
    return path


def overlap(ferry: Ferry, path: Path, ao_num: int) -> np.ndarray:
    # cargo puts the library beside the program, and CMake in lib.
    places = [Path(ferry.program).parent / folder / "libferry.so" for folder in (".", "../lib")]
    library = ctypes.CDLL(str(next(filter(Path.exists, places))))
    basis, matrix = ctypes.c_uint64(), np.full((ao_num, ao_num), np.nan)
    library.ferry_basis_read_trexio(bytes(path), -1, ctypes.byref(basis))
    library.ferry_basis_get_overlap(basis, ctypes.c_void_p(matrix.ctypes.data), ctypes.c_int64(matrix.size))
    library.ferry_basis_destroy(basis)
    return matrix


def overlaps(ferry: Ferry) -> Iterator[Finding]:
    up_to_l_7 = [[ang_mom, [1.9, 0.4], [0.6 + 0.1 * ang_mom, 0.7]] for ang_mom in range(8)]
    for cartesian in (True, False):
        kind = "Cartesian" if cartesian else "spherical"
        for name, basis in (("cc-pVQZ", "cc-pvqz"), ("shells up to l = 7", up_to_l_7)):
            molecule = gto.M(atom=RADICAL, spin=1, basis=basis, cart=cartesian, verbose=0)
            order = in_trexio_order(molecule)
            exact = molecule.intor("int1e_ovlp")[np.ix_(order, order)]
            error = np.abs(overlap(ferry, write(ferry.folder / "basis.h5", molecule), molecule.nao) - exact).max()
            yield f"the {kind} overlap of {name} is PySCF's", error, 1e-12

        molecule = gto.M(atom=RADICAL, spin=1, basis=up_to_l_7[:4], cart=cartesian, verbose=0)
        powers = np.arange(molecule.nbas) % 3
        grid = dft.gen_grid.Grids(molecule)
        grid.atom_grid, grid.prune = (75, 974), None
        grid.build(sort_grids=False)
        distances = np.linalg.norm(grid.coords[:, None] - molecule.atom_coords(), axis=2)
        factors = distances[:, [molecule.bas_atom(shell) for shell in range(molecule.nbas)]] ** powers
        aos = molecule.eval_gto("GTOval", grid.coords) * np.repeat(factors, np.diff(molecule.ao_loc), axis=1)
        aos = aos[:, in_trexio_order(molecule)]
        given = overlap(ferry, write(ferry.folder / "basis.h5", molecule, basis_r_power=powers), molecule.nao)
        error = np.abs(given - aos.T @ (grid.weights[:, None] * aos)).max()
        yield f"the {kind} overlap with powers of r is that on PySCF's grid", error, 1e-6


def densities(ferry: Ferry, name: str, path: Path, molecule: gto.Mole, matrices: np.ndarray) -> Iterator[Finding]:
    up, down = matrices
    subjects = {"--density": up + down, "--density --spin up": up, "--density --spin down": down}
    for subject, matrix in {**subjects, "--spin-density": up - down}.items():
        with ferry.write(path, *subject.split(), "--spacing", "0.5", "--margin", "2", "--cube").open() as file:
            cube = read_cube(file)
        steps = np.indices(cube["data"].shape).reshape(3, -1).T
        aos = molecule.eval_gto("GTOval", (cube["origin"] + steps @ cube["spacing"]) / Bohr)
        exact = ((aos @ matrix) * aos).sum(axis=1)
        error = (np.abs(cube["data"].ravel() - exact) / np.maximum(0.01, np.abs(exact))).max()
        yield f"{name}: {subject} is PySCF's", error, 2e-5


def spin_densities(ferry: Ferry) -> Iterator[Finding]:
    molecule = gto.M(atom=RADICAL, spin=1, basis="cc-pvdz", verbose=0)
    order, path = in_trexio_order(molecule), ferry.folder / "radical.h5"

    solved = scf.UHF(molecule).run()
    mos, spins = np.hstack(solved.mo_coeff)[order].T, np.repeat([0, 1], molecule.nao)
    write(path, molecule, mo_num=len(mos), mo_coefficient=mos, mo_spin=spins, mo_occupation=np.ravel(solved.mo_occ))
    yield from densities(ferry, "UHF", path, molecule, solved.make_rdm1())

    solved = scf.ROHF(molecule).run()
    mos = solved.mo_coeff[order].T
    write(path, molecule, mo_num=len(mos), mo_coefficient=mos, mo_occupation=solved.mo_occ)
    yield from densities(ferry, "ROHF", path, molecule, solved.make_rdm1())

    # These MOs are far from the state's natural orbitals, so the determinants' cross terms count.
    active = mcscf.CASCI(solved, 5, (3, 2)).state_specific_(2).run()
    core = (1 << active.ncore) - 1
    up, down = (fci.cistring.make_strings(range(5), count) << active.ncore | core for count in (3, 2))
    pairs, coefficients = [[int(a), int(b)] for a in up for b in down], active.ci.ravel()
    write(
        path,
        molecule,
        mo_num=len(mos),
        mo_coefficient=mos,
        determinant_list=pairs,
        determinant_coefficient=coefficients,
    )
    yield from densities(ferry, "an excited CASCI state", path, molecule, active.make_rdm1s())
