//! How a call is divided among blocks. It depends on sizes alone, so a call always gives the same bits.

use super::shared::*;
use crate::backend::Properties;
use crate::qmc::orbitals::accuracy::Precision;

const WARPS: usize = THREADS / WARP;
const MAX_GRID_ROWS: usize = 65535;
/// The number of the sort's cells along an axis.
const CELLS: f64 = (1 << AXIS_BITS) as f64;
/// A run is the points that are sorted together. A longer one gives closer neighbours but takes longer to sort, which
/// pays more for MOs than for AOs.
const MO_RUN: usize = 1 << INDEX_BITS;
const AO_RUN: usize = MO_RUN / 4;
/// With less work, the sort's launch would cost more than it saves.
const MIN_SORTED_AO_POINTS: usize = 2048;
const MIN_SORTED_MO_TILES: usize = 8;
/// Each split writes all its sums out, which only pays if it has some AOs to sum.
const MIN_AOS_IN_A_SPLIT: usize = SECTION / 2;
const MAX_SPLIT_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub(super) precision: Precision,
    pub(super) aos: usize,
    /// This is `None` when AOs are evaluated.
    pub(super) mos: Option<usize>,
    pub(super) resident_blocks: usize,
}

/// How one batch of points is divided.
#[derive(PartialEq, Debug)]
pub(super) struct Plan {
    pub(super) tiles: usize,
    /// The number of blocks among which a tile's orbitals are divided.
    pub(super) column_blocks: usize,
    /// The number of blocks among which each MO's sum over the AOs is divided.
    pub(super) splits: usize,
    /// The number of points that are sorted together, which is a power of two. With `None`, they are not sorted.
    pub(super) sorted_run: Option<usize>,
    /// The scratch memory for the splits' sums, which is followed by that for the sorted points' indices.
    pub(super) split_bytes: usize,
    pub(super) order_bytes: usize,
}

/// The grid in which points are sorted.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub(super) corner: [f64; 3],
    pub(super) per_bohr: f64,
}

/// The blocks of an MO kernel that a card runs at once.
pub(super) fn resident_blocks(properties: &Properties) -> usize {
    // docs/gpu.md has the occupancies.
    properties.compute_units as usize * if properties.paired_compute_units { 3 } else { 2 }
}

impl Sizes {
    pub(super) fn tile_points(&self, with_derivatives: bool) -> usize {
        match (with_derivatives, self.mos, self.precision) {
            (false, ..) => VALUE_TILE_POINTS,
            (true, Some(_), Precision::Single) => SINGLE_MO_VGL_TILE_POINTS,
            (true, ..) => VGL_TILE_POINTS,
        }
    }

    /// The most points that one grid covers.
    pub(super) fn batch(&self, with_derivatives: bool) -> usize {
        MAX_GRID_ROWS * self.tile_points(with_derivatives)
    }

    /// The doubles of output for each point.
    pub(super) fn point_len(&self, with_derivatives: bool) -> usize {
        self.mos.unwrap_or(self.aos) * if with_derivatives { 5 } else { 1 }
    }

    /// A basis of one section is neither sorted nor split, so it takes one launch and no scratch memory.
    pub(super) fn plan(&self, with_derivatives: bool, points: usize) -> Plan {
        let (tiles, is_large) = (points.div_ceil(self.tile_points(with_derivatives)), self.aos > SECTION);
        let out_bytes = 8 * points * self.point_len(with_derivatives);
        let with_scratch = |column_blocks, splits, sorted_run: Option<usize>| {
            let (split_bytes, order_bytes) =
                (if splits > 1 { splits * out_bytes } else { 0 }, sorted_run.map_or(0, |_| 4 * points));
            Plan { tiles, column_blocks, splits, sorted_run, split_bytes, order_bytes }
        };
        let Some(mos) = self.mos else {
            let sorted_run = (is_large && points >= MIN_SORTED_AO_POINTS).then_some(AO_RUN);
            return with_scratch(self.aos.div_ceil(SECTION), 1, sorted_run);
        };
        // A small batch is divided until its blocks fill the card. Splits are preferred, since they evaluate no AO
        // twice.
        let slabs = mos.div_ceil(WARP);
        let (fewest_blocks, blocks_per_tile) = (slabs.div_ceil(WARPS), self.resident_blocks / tiles);
        let most_splits = if is_large { self.aos / MIN_AOS_IN_A_SPLIT } else { 1 };
        let affordable = MAX_SPLIT_BYTES / out_bytes;
        let splits = (blocks_per_tile / fewest_blocks).min(most_splits).min(affordable).max(1);
        let column_blocks = (blocks_per_tile / splits).clamp(fewest_blocks, slabs.div_ceil(WARPS / 2));
        let sorted_run = (is_large && tiles >= MIN_SORTED_MO_TILES).then(|| points.next_power_of_two().min(MO_RUN));
        with_scratch(column_blocks, splits, sorted_run)
    }
}

impl Cells {
    /// The cells cover the nuclei and their electrons. Where that would make them too coarse, the grid wraps around.
    pub(super) fn around(nuclei: &[[f64; 3]]) -> Self {
        const MARGIN: f64 = 4.0;
        let along = |axis: usize| nuclei.iter().map(move |nucleus| nucleus[axis]);
        let corner = [0, 1, 2].map(|axis| along(axis).fold(f64::MAX, f64::min) - MARGIN);
        let side = (0..3).flat_map(|axis| along(axis).map(move |at| at + MARGIN - corner[axis])).fold(0.0, f64::max);
        Self { corner, per_bohr: 1.0 / (side / CELLS).clamp(0.25, 2.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_walker_fills_most_of_a_card_and_no_more() {
        for (resident_blocks, precision) in [(216, Precision::Double), (90, Precision::Double), (90, Precision::Single)]
        {
            let plan = Sizes { precision, aos: 404, mos: Some(404), resident_blocks }.plan(true, 158);
            let blocks = plan.tiles * plan.column_blocks * plan.splits;
            assert!(blocks <= resident_blocks && 8 * blocks >= 7 * resident_blocks, "{plan:?}");
        }
    }

    #[test]
    fn blocks_cover_the_mos_and_splits_stay_within_their_memory() {
        for mos in [1, 33, 257, 5000, 1 << 20] {
            for points in [1, 100, 3000, 500_000] {
                let sizes = Sizes { precision: Precision::Single, aos: 1 << 20, mos: Some(mos), resident_blocks: 2000 };
                let plan = sizes.plan(true, points);
                assert!(plan.column_blocks * THREADS >= mos, "{plan:?}");
                assert!(plan.splits == 1 || plan.splits * points * 5 * mos * 8 <= 32 << 20, "{plan:?}");
            }
        }
    }
}
