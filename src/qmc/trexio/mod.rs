//! Reads a TREXIO file into plain data, through the TREXIO library.

mod file;
mod hdf5;
mod symbols;
mod text;

use std::path::Path;

use file::File;

use crate::base::error::{Error, Result, fail};
use crate::base::status::{FERRY_ERROR_FILE, FERRY_ERROR_INVALID_ARGUMENT};
use crate::qmc::system::basis_set::{BasisSet, Description, MAX_AOS, MAX_NUCLEI, MAX_PRIMITIVES, check_each};
use crate::qmc::system::{MAX_MOS, MolecularOrbitals, Molecule, System};

/// Fields that change the orbitals unless they are absent or zero, and what they then mean.
const MUST_BE_ZERO: [(&str, &str); 5] = [
    ("basis_r_power", "radial parts with a power of r"),
    ("basis_exponent_im", "complex exponents"),
    ("basis_coefficient_im", "complex contraction coefficients"),
    ("basis_oscillation_arg", "oscillating primitives"),
    ("mo_coefficient_im", "complex MOs"),
];

pub(crate) fn read(path: &Path) -> Result<System> {
    let read = || {
        // HDF5 does not survive every failed allocation.
        crate::base::headroom::ensure(8 << 20, "the TREXIO library")?;
        read_contents(&File::open(path)?)
    };
    // What would be a bad argument from a caller is here a bad file.
    read().map_err(|error: Error| {
        let status = if error.status() == FERRY_ERROR_INVALID_ARGUMENT { FERRY_ERROR_FILE } else { error.status() };
        Error::new(status, format!("{}: {error}", path.display()))
    })
}

fn read_contents(file: &File) -> Result<System> {
    refuse_unsupported(file)?;
    let nuclei = file.size("nucleus_num", MAX_NUCLEI)?;
    let shells = file.size("basis_shell_num", MAX_AOS)?;
    let primitives = file.size("basis_prim_num", MAX_PRIMITIVES)?;
    let aos = file.size("ao_num", MAX_AOS)?;
    let set = BasisSet::new(&Description {
        // Writers store any number but 0 for true.
        spherical: file.number("ao_cartesian")? == 0,
        index_base: 0,
        nucleus_coord: file.array("nucleus_coord", 3 * nuclei)?.as_chunks().0,
        shell_nucleus: &file.array("basis_nucleus_index", shells)?,
        shell_ang_mom: &file.array("basis_shell_ang_mom", shells)?,
        shell_factor: &file.array("basis_shell_factor", shells)?,
        prim_shell: &file.array("basis_shell_index", primitives)?,
        exponent: &file.array("basis_exponent", primitives)?,
        coefficient: &file.array("basis_coefficient", primitives)?,
        prim_factor: &file.array("basis_prim_factor", primitives)?,
        ao_factor: &file.array("ao_normalization", aos)?,
        tolerance: 0.0,
    })?;
    let ao_shell = file.optional_array::<i32>("ao_shell", aos)?;
    if ao_shell.is_some_and(|listed| !listed.iter().map(|&shell| shell as usize).eq(set.aos().map(|(shell, ..)| shell)))
    {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "ao_shell does not list the AOs shell by shell, from 0, as ferry needs them; write the file again with AOs in shell order"
        );
    }

    let charges = file.optional_array::<f64>("nucleus_charge", nuclei)?;
    crate::base::headroom::ensure(16 * nuclei, "the atomic numbers")?;
    // With a pseudopotential, the stored charge lacks the core electrons.
    let core = file.optional_array::<i32>("ecp_z_core", nuclei)?.unwrap_or_else(|| vec![0; nuclei]);
    let atomic_numbers = charges
        .as_ref()
        .map(|charges| charges.iter().zip(core).map(|(&z, core)| (z + f64::from(core)).round() as i32).collect());
    let electrons =
        file.optional_number("electron_up_num")?.zip(file.optional_number("electron_dn_num")?).map(<[i64; 2]>::from);
    let mos = file.has("mo_coefficient")?.then(|| read_mos(file, aos, electrons)).transpose()?;
    Ok(System { basis_set: set, molecule: Molecule { charges, atomic_numbers, electrons }, mos })
}

fn refuse_unsupported(file: &File) -> Result<()> {
    let kind = file.text("basis_type")?;
    if !kind.eq_ignore_ascii_case("Gaussian") {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "basis_type is {kind}, and ferry evaluates only Gaussian orbitals; redo the calculation in a Gaussian basis"
        );
    }
    if file.optional_number("pbc_periodic")?.is_some_and(|periodic| periodic != 0) {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "the system is periodic (pbc_periodic is set), and ferry evaluates only molecules; use a cluster model"
        );
    }
    for (field, meaning) in MUST_BE_ZERO {
        if file.has_nonzero(field)? {
            fail!(
                FERRY_ERROR_UNSUPPORTED,
                "{field} is not zero, so the file has {meaning}, and ferry evaluates only real, plain Gaussian orbitals"
            );
        }
    }
    Ok(())
}

fn read_mos(file: &File, aos: usize, electrons: Option<[i64; 2]>) -> Result<MolecularOrbitals> {
    let mos = file.size("mo_num", MAX_MOS)?;
    crate::base::headroom::ensure(32 * mos, "the occupations")?;
    let spins = file.optional_array::<i32>("mo_spin", mos)?.filter(|spins| spins.contains(&1));
    let filled_in_order = |mut left: [i64; 2]| {
        let mut take = |spin: usize| {
            left[spin] = left[spin].saturating_sub(1);
            f64::from(u8::from(left[spin] >= 0))
        };
        (0..mos)
            .map(|mo| if let Some(spins) = &spins { take(usize::from(spins[mo] == 1)) } else { take(0) + take(1) })
            .collect()
    };
    let occupations = file.optional_array("mo_occupation", mos)?.or_else(|| electrons.map(filled_in_order));
    let coefficients = file.array("mo_coefficient", mos * aos)?;
    check_each(&coefficients, "coefficient", 0, "finite", f64::is_finite)?;
    Ok(MolecularOrbitals { coefficients, occupations })
}
