#!/usr/bin/env python3
"""Writes the one-atom TREXIO files in variants/. Run it in this folder, with the trexio package, 2.6.1."""

import os
import shutil

import trexio

PLAIN = {
    "nucleus_num": 1,
    "nucleus_charge": [2.0],
    "nucleus_coord": [[0.0, 0.0, 0.0]],
    "basis_type": "Gaussian",
    "basis_shell_num": 2,
    "basis_prim_num": 2,
    "basis_nucleus_index": [0, 0],
    "basis_shell_ang_mom": [0, 1],
    "basis_shell_factor": [1.0, 1.0],
    "basis_shell_index": [0, 1],
    "basis_exponent": [1.0, 0.5],
    "basis_coefficient": [1.0, 1.0],
    "basis_prim_factor": [1.0, 1.0],
    "ao_cartesian": 1,
    "ao_num": 4,
    "ao_shell": [0, 1, 1, 1],
    "ao_normalization": [1.0, 1.0, 1.0, 1.0],
    "mo_num": 2,
    "mo_coefficient": [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]],
}

# These fields are newer than TREXIO 2.2.3, so each is written with both back ends.
HDF5_AND_TEXT = {
    "r_power": {"basis_r_power": [0, 1]},
    "exponent_im": {"basis_exponent_im": [0.0, 0.25]},
    "coefficient_im": {"basis_coefficient_im": [0.0, 0.25]},
    "oscillation": {"basis_oscillation_kind": "Cos1", "basis_oscillation_arg": [0.0, 0.25]},
    "harmless": {
        "basis_r_power": [0, 0],
        "basis_exponent_im": [0.0, 0.0],
        "basis_oscillation_arg": [0.0, 0.0],
        "mo_coefficient_im": [[0.0] * 4] * 2,
        "mo_occupation": [1.75, 0.25],
        "pbc_periodic": 0,
        "ao_cartesian": 7,
    },
}
HDF5_ONLY = {
    "no_exponents": {"basis_exponent": None},
    "aos_out_of_order": {"ao_shell": [1, 1, 1, 0]},
}


def write(path, back_end, changes):
    with trexio.File(path, "w", back_end) as file:
        for name, value in {**PLAIN, **changes}.items():
            if value is not None:
                getattr(trexio, "write_" + name)(file, value)


shutil.rmtree("variants", ignore_errors=True)
os.mkdir("variants")
for name, changes in {**HDF5_AND_TEXT, **HDF5_ONLY}.items():
    write(f"variants/{name}.h5", trexio.TREXIO_HDF5, changes)
for name, changes in HDF5_AND_TEXT.items():
    write(f"variants/{name}.dir", trexio.TREXIO_TEXT, changes)
