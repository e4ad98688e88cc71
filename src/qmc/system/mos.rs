//! Molecular orbitals: their coefficients, spins, occupations and energies.

pub(crate) const MAX_MOS: usize = 1 << 20;
/// The most that a file may hold, which is 34 GB.
pub(crate) const MAX_MO_COEFFICIENTS: usize = 1 << 32;

/// Spin 0 is up, and spin 1 is down.
pub(crate) const SPIN_NAMES: [&str; 2] = ["up", "down"];

pub(crate) struct MolecularOrbitals {
    /// `[mo][ao]`.
    pub(crate) coefficients: Vec<f64>,
    pub(crate) properties: MoProperties,
}

/// What is known of each MO beside its coefficients.
#[derive(Default)]
pub(crate) struct MoProperties {
    pub(crate) occupations: Option<Vec<f64>>,
    /// In hartree.
    pub(crate) energies: Option<Vec<f64>>,
    /// Each MO's spin in an unrestricted wave function. `None` in a restricted one, whose MOs serve both spins.
    pub(crate) spins: Option<Vec<i32>>,
}

impl MoProperties {
    /// The properties of the given MOs, in that order.
    pub(crate) fn select(&self, mos: &[usize]) -> Self {
        fn pick<T: Copy>(values: Option<&[T]>, mos: &[usize]) -> Option<Vec<T>> {
            values.map(|values| mos.iter().map(|&mo| values[mo]).collect())
        }
        Self {
            occupations: pick(self.occupations.as_deref(), mos),
            energies: pick(self.energies.as_deref(), mos),
            spins: pick(self.spins.as_deref(), mos),
        }
    }

    /// Whether an electron of this spin can occupy the MO.
    pub(crate) fn serves(&self, mo: usize, spin: usize) -> bool {
        self.spins.as_ref().is_none_or(|spins| spins[mo] as usize == spin)
    }

    /// The occupations when the electrons of each spin fill its first MOs.
    pub(crate) fn lowest_filled(&self, mo_num: usize, electrons: [usize; 2]) -> Vec<f64> {
        let mut occupations = vec![0.0; mo_num];
        for (spin, count) in electrons.into_iter().enumerate() {
            (0..mo_num).filter(|&mo| self.serves(mo, spin)).take(count).for_each(|mo| occupations[mo] += 1.0);
        }
        occupations
    }
}
