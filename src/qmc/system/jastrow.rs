//! The parameters of a Jastrow factor in CHAMP's form, J = J_ee + J_en + J_een.

/// A part that the factor lacks has no parameters.
pub(crate) struct Jastrow {
    /// The kappa that scales the distances between electrons. It is positive, unless no part needs it.
    pub(crate) ee_scaling: f64,
    /// `b`: the two parameters of the Padé term, and then those of the powers from 2 up.
    pub(crate) ee: Vec<f64>,
    /// If this is false, `b[0]` is halved for electrons of equal spin.
    pub(crate) spin_independent: bool,
    pub(crate) nuclei: Vec<AtNucleus>,
}

#[derive(Clone, Default)]
pub(crate) struct AtNucleus {
    /// The kappa that scales an electron's distance from this nucleus. It is positive, unless no part needs it.
    pub(crate) scaling: f64,
    /// `a`, in the form of [`Jastrow::ee`].
    pub(crate) en: Vec<f64>,
    /// `c`, in the file's order, which TREXIO does not fix. Its length is that of some [`een_order`].
    pub(crate) een: Vec<f64>,
}

/// The order of an electron-electron-nucleus part that has this many terms, if there is one. It is 0 for no terms.
pub(crate) fn een_order(terms: usize) -> Option<usize> {
    let (mut order, mut total) = (1, 0);
    while total < terms {
        order += 1;
        // For each k below the order, l takes the values up to order - k that have its parity. (0, order) is no term.
        total += (0..order).map(|k| (order - k) / 2 + 1).sum::<usize>() - 1;
    }
    (total == terms).then_some(if terms == 0 { 0 } else { order })
}

#[test]
fn the_number_of_terms_gives_the_order() {
    assert_eq!([0, 2, 6, 13, 23, 37, 55].map(een_order), [0, 2, 3, 4, 5, 6, 7].map(Some));
    assert_eq!([1, 5, 24].map(een_order), [None; 3]);
}
