//! Semi-local pseudopotentials, also called effective core potentials (ECPs).

pub(crate) const MAX_TERMS: usize = 1 << 22;

pub(crate) struct Pseudopotentials {
    /// For each nucleus, the electrons that its pseudopotential replaces.
    pub(crate) core_electrons: Vec<i32>,
    /// For each nucleus, the `ang_mom` that marks its local channel. The non-local channels are those below it, and
    /// are differences from the local one.
    pub(crate) local_ang_mom: Vec<i32>,
    /// In the file's order.
    pub(crate) terms: Vec<Term>,
}

/// `coefficient * r^power * exp(-exponent * r^2)`, in one channel of one nucleus.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub(crate) nucleus: usize,
    pub(crate) ang_mom: i32,
    /// The literal power. The tables of GAMESS and PySCF list it plus 2.
    pub(crate) power: i32,
    pub(crate) exponent: f64,
    pub(crate) coefficient: f64,
}
