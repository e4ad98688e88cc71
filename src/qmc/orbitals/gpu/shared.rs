//! What the host shares with the kernels. `device/job.h` explains each constant and field.

use macro_rules_attribute::apply;

use crate::launch::layout::{defined, shared_struct};

pub(super) const HEADER: &str = include_str!("device/job.h");

pub(super) const THREADS: usize = defined(HEADER, "THREADS");
pub(super) const SECTION: usize = defined(HEADER, "SECTION");
pub(super) const WARP: usize = defined(HEADER, "WARP");
pub(super) const MAX_PIECE_WIDTH: usize = defined(HEADER, "MAX_PIECE_WIDTH");
pub(super) const VALUE_TILE_POINTS: usize = defined(HEADER, "VALUE_TILE_POINTS");
pub(super) const VGL_TILE_POINTS: usize = defined(HEADER, "VGL_TILE_POINTS");
pub(super) const SINGLE_MO_VGL_TILE_POINTS: usize = defined(HEADER, "SINGLE_MO_VGL_TILE_POINTS");
pub(super) const AXIS_BITS: usize = defined(HEADER, "AXIS_BITS");
pub(super) const INDEX_BITS: usize = defined(HEADER, "INDEX_BITS");
pub(super) const MAX_SORT_THREADS: usize = defined(HEADER, "MAX_SORT_THREADS");

/// The type of a precision's arithmetic.
pub(super) trait Real: Copy {
    /// What fills the room of one such number after a `u32`.
    type Padding: Copy + Default;

    fn nearest(value: f64) -> Self;
}

impl Real for f64 {
    type Padding = u32;

    fn nearest(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    type Padding = ();

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

#[apply(shared_struct!)]
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) z: f64,
    pub(super) cutoff_r2: f32,
    pub(super) width: u8,
    pub(super) r_power: u8,
    pub(super) terms: u16,
    pub(super) first_primitive: i32,
    pub(super) first_term: i32,
    pub(super) first_ao: i32,
    pub(super) primitives: i32,
}

#[apply(shared_struct!)]
#[derive(Clone, Copy)]
pub(super) struct PackedPrimitive<R: Real> {
    pub(super) exponent: R,
    pub(super) weight: R,
    pub(super) next_cutoff_r2: R,
    pub(super) unused: R,
}

#[apply(shared_struct!)]
#[derive(Clone, Copy)]
pub(super) struct Term<R: Real> {
    pub(super) coefficient: R,
    pub(super) shape: u32,
    pub(super) padding: R::Padding,
}

#[apply(shared_struct!)]
#[derive(Clone, Copy)]
pub(super) struct Coordinates {
    pub(super) values: usize,
    pub(super) point_stride: usize,
    pub(super) axis_stride: usize,
    pub(super) points: usize,
}

#[apply(shared_struct!)]
#[derive(Clone, Copy)]
pub(super) struct Evaluation {
    pub(super) pieces: usize,
    pub(super) primitives: usize,
    pub(super) terms: usize,
    pub(super) section_starts: usize,
    pub(super) coefficients: usize,
    pub(super) order: usize,
    pub(super) coord: Coordinates,
    pub(super) out: usize,
    pub(super) piece_num: i32,
    pub(super) ao_num: i32,
    pub(super) mo_num: i32,
    pub(super) column_blocks: i32,
    pub(super) splits: i32,
    pub(super) unused: i32,
}

#[apply(shared_struct!)]
#[derive(Clone, Copy)]
pub(super) struct SortJob {
    pub(super) coord: Coordinates,
    pub(super) order: usize,
    pub(super) corner: [f64; 3],
    pub(super) cells_per_bohr: f64,
    pub(super) run: usize,
}

#[test]
fn the_structures_are_laid_out_as_in_the_header() {
    let layouts = [
        Piece::layout("Piece"),
        PackedPrimitive::<f64>::layout("Primitive<double>"),
        PackedPrimitive::<f32>::layout("Primitive<float>"),
        Term::<f64>::layout("Term<double>"),
        Term::<f32>::layout("Term<float>"),
        Coordinates::layout("Coordinates"),
        Evaluation::layout("Job"),
        SortJob::layout("SortJob"),
    ];
    crate::launch::layout::compare(HEADER, &layouts).unwrap();
}
