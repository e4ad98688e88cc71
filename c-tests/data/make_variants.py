#!/usr/bin/env python3
"""Writes the small TREXIO files in variants/. Run it in this folder, with the packages h5py and trexio 2.6.1."""

import os
import shutil

import h5py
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
    "r_power": {"basis_r_power": [2, 1]},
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
    "terse": {"basis_type": "G", "ao_normalization": None},
}
TEXT_ONLY = {
    "jastrow": {
        "nucleus_num": 2,
        "nucleus_charge": [1.0, 1.0],
        "nucleus_coord": [[0.0, 0.0, 0.0], [0.0, 0.0, 1.5]],
        "jastrow_type": "CHAMP",
        "jastrow_ee_num": 3,
        "jastrow_ee": [0.5, 1.5, -0.25],
        "jastrow_ee_scaling": 0.75,
        "jastrow_en_num": 5,
        "jastrow_en": [1.0, 2.0, 3.0, 4.0, 5.0],
        "jastrow_en_nucleus": [0, 1, 0, 1, 0],
        "jastrow_en_scaling": [0.5, 0.625],
        "jastrow_een_num": 2,
        "jastrow_een": [6.0, 7.0],
        "jastrow_een_nucleus": [1, 1],
    },
    # The occupations are the ground state's, as some converters leave them.
    "excited": {
        "mo_occupation": [2.0, 0.0],
        "electron_up_num": 1,
        "electron_dn_num": 1,
        "state_num": 2,
        "state_id": 1,
        "determinant_list": [[1, 1], [2, 1]],
        "determinant_coefficient": [0.6, -0.8],
    },
}
# TREXIO cannot write these, so h5py puts each in place of a field of a plain file.
DAMAGED = {
    "ao_num_array": ("ao_num", {"data": [4] * 100}),
    "many_mos": ("mo_num", {"data": 1 << 40}),
    "transposed": ("mo_coefficient", {"data": [[1.0, 0.0]] * 4}),
    "never_written": ("mo_coefficient", {"shape": (2, 4), "dtype": "f8"}),
    "enormous": ("basis_exponent", {"shape": (1 << 40,), "dtype": "f8"}),
    "text_for_numbers": ("nucleus_charge", {"data": [b"two"]}),
}


def write(path, back_end, changes):
    with trexio.File(path, "w", back_end) as file:
        for name, value in {**PLAIN, **changes}.items():
            if name.startswith("determinant"):
                getattr(trexio, "write_" + name)(file, 0, len(value), value)
            elif value is not None:
                getattr(trexio, "write_" + name)(file, value)


shutil.rmtree("variants", ignore_errors=True)
os.mkdir("variants")
for name, changes in {**HDF5_AND_TEXT, **HDF5_ONLY}.items():
    write(f"variants/{name}.h5", trexio.TREXIO_HDF5, changes)
for name, changes in {**HDF5_AND_TEXT, **TEXT_ONLY}.items():
    write(f"variants/{name}.dir", trexio.TREXIO_TEXT, changes)
for name, (field, dataset) in DAMAGED.items():
    write(f"variants/{name}.h5", trexio.TREXIO_HDF5, {})
    with h5py.File(f"variants/{name}.h5", "r+") as file:
        group = file[field.split("_")[0]]
        if field in group.attrs:
            group.attrs[field] = dataset["data"]
        else:
            del group[field]
            group.create_dataset(field, **dataset)
