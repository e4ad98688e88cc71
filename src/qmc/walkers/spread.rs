//! The electrons' first positions.

use super::job::{SPREAD_DRAW_BIT, first_draw};
use crate::base::error::{Result, try_filled};
use crate::launch::random::normal;
use crate::qmc::wavefunction::Particles;

/// The standard deviation of each coordinate about its nucleus, in bohr.
const WIDTH: f64 = 0.7;

/// Returns `[walker][electron][3]`. Each nucleus gets a share of each spin that follows its charge.
pub(super) fn around_nuclei(molecule: &Particles, walkers: std::ops::Range<u64>, seed: u64) -> Result<Vec<f64>> {
    let homes = homes(molecule)?;
    let mut coord =
        try_filled(0.0, 3 * homes.len() * (walkers.end - walkers.start) as usize, "the walkers' first positions")?;
    for (walker, points) in walkers.zip(coord.chunks_mut(3 * homes.len())) {
        for (at, x) in points.iter_mut().enumerate() {
            let draw = 1 << SPREAD_DRAW_BIT | (first_draw(0, homes.len(), at / 3) + at as u64 % 3);
            *x = homes[at / 3][at % 3] + WIDTH * normal(seed, walker, draw);
        }
    }
    Ok(coord)
}

/// Each electron's nucleus. The two spins are staggered, so that neighbouring hydrogens get opposite spins.
fn homes(Particles { centres, charges, electrons, .. }: &Particles) -> Result<Vec<[f64; 3]>> {
    let mut homes = try_filled([0.0; 3], electrons[0] + electrons[1], "the walkers' first positions")?;
    let (up, down) = homes.split_at_mut(electrons[0]);
    let total: f64 = charges.iter().sum();
    for (homes, stagger) in [(up, 0.25), (down, 0.75)] {
        let (share, mut nucleus, mut passed) = (total / homes.len() as f64, 0, 0.0);
        for (electron, home) in homes.iter_mut().enumerate() {
            while nucleus + 1 < centres.len() && passed + charges[nucleus] < (electron as f64 + stagger) * share {
                (passed, nucleus) = (passed + charges[nucleus], nucleus + 1);
            }
            *home = centres.get(nucleus).copied().unwrap_or_default();
        }
    }
    Ok(homes)
}
