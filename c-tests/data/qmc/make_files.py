#!/usr/bin/env python3
"""Writes hydrogen.h5 and h2o_ecp.basis.txt. Run it in this folder, with the package trexio 2.6.1."""

import math
from pathlib import Path

import trexio

# One Gaussian, exp(-a r^2). Its energy, 3 a / 2 - 2 sqrt(2 a / pi), is least at this exponent, and is -4 / (3 pi).
EXPONENT = 8 / (9 * math.pi)
HYDROGEN = {
    "nucleus_num": 1,
    "nucleus_charge": [1.0],
    "nucleus_coord": [[0.0, 0.0, 0.0]],
    "nucleus_label": ["H"],
    "electron_up_num": 1,
    "electron_dn_num": 0,
    "basis_type": "Gaussian",
    "basis_shell_num": 1,
    "basis_prim_num": 1,
    "basis_nucleus_index": [0],
    "basis_shell_ang_mom": [0],
    "basis_shell_factor": [1.0],
    "basis_shell_index": [0],
    "basis_exponent": [EXPONENT],
    "basis_coefficient": [1.0],
    "basis_prim_factor": [(2 * EXPONENT / math.pi) ** 0.75],
    "ao_cartesian": 1,
    "ao_num": 1,
    "ao_shell": [0],
    "ao_normalization": [1.0],
    "mo_num": 1,
    "mo_coefficient": [[1.0]],
    "mo_occupation": [1.0],
}
WATER_FIELDS = [
    *("nucleus_charge", "nucleus_coord", "basis_nucleus_index", "basis_shell_ang_mom", "basis_shell_factor"),
    *("basis_shell_index", "basis_exponent", "basis_coefficient", "basis_prim_factor", "ao_normalization"),
    *("ecp_max_ang_mom_plus_1", "ecp_nucleus_index", "ecp_ang_mom", "ecp_power", "ecp_exponent", "ecp_coefficient"),
]

Path("hydrogen.h5").unlink(missing_ok=True)
with trexio.File("hydrogen.h5", "w", trexio.TREXIO_HDF5) as file:
    for name, value in HYDROGEN.items():
        getattr(trexio, "write_" + name)(file, value)

with trexio.File("h2o_ecp.h5", "r", trexio.TREXIO_HDF5) as file, open("h2o_ecp.basis.txt", "w") as text:
    records = {name: getattr(trexio, "read_" + name)(file) for name in WATER_FIELDS}
    records["mo_coefficient"] = trexio.read_mo_coefficient(file)[: trexio.read_electron_up_num(file)]
    for name, array in records.items():
        print(name, array.size, file=text)
        print(*array.ravel().tolist(), file=text)
