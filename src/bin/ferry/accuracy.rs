//! The options that choose how accurately orbitals are evaluated.

use ferry::{Basis, Precision, WaveFunction};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Arithmetic {
    Double,
    Single,
}

#[derive(clap::Args)]
#[group(id = "accuracy")]
pub struct Options {
    /// The arithmetic of the orbital kernels. Results are doubles either way
    #[arg(long, value_enum, default_value_t = Arithmetic::Double, help_heading = "Accuracy")]
    precision: Arithmetic,
    /// Drop terms smaller than this; a negative number drops nothing [default: 1e-12]
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true, help_heading = "Accuracy")]
    tolerance: Option<f64>,
}

impl Options {
    pub fn precision(&self) -> Precision {
        match self.precision {
            Arithmetic::Double => Precision::Double,
            Arithmetic::Single => Precision::Single,
        }
    }

    pub fn apply(&self, basis: &mut Basis) -> ferry::Result<()> {
        self.tolerance.map_or(Ok(()), |tolerance| basis.set_tolerance(tolerance))?;
        basis.set_precision(self.precision())
    }

    pub fn apply_to_wave_function(&self, psi: &mut WaveFunction) -> ferry::Result<()> {
        self.tolerance.map_or(Ok(()), |tolerance| psi.set_tolerance(tolerance))?;
        psi.set_precision(self.precision())
    }
}
