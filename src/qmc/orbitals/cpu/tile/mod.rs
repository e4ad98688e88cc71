//! Evaluates the AOs at a tile of points, with one point in each lane.
//!
//! Every lane is masked by its own distance, so no result depends on the tile's other points.

mod angular;
mod radial;
mod window;

use std::ops::Range;

use angular::{Cursor, Kind};
use radial::{AtomAtTile, Contraction, Radial};
use window::Window;

use super::order::Key;
use super::{Job, rows};
use crate::backend::cpu::simd::{LINE, Lanes, Level, Pair, Vector, Vectorised};
use crate::qmc::orbitals::accuracy::Precision;
use crate::qmc::orbitals::screening::Primitive;
use crate::qmc::system::basis_set::BasisSet;
use crate::qmc::system::polynomials::Polynomial;

const MAX_POINTS: usize = 2 * LINE;
/// An atom with this many AOs is split where the angular momentum changes, so that its parts fit in the cache.
const LARGE_ATOM_AOS: usize = 32;

pub(super) struct Tables {
    level: Level,
    precision: Precision,
    /// The windows for values alone, and those for values with derivatives.
    windows: [Windows; 2],
    atoms: Vec<Atom>,
    shells: Vec<Shell>,
    radial: Radial,
    ao_factor: Vec<f64>,
    spherical: bool,
    has_r_powers: bool,
    polynomials: Vec<Vec<Polynomial>>,
}

/// The atoms, divided into windows. A window's AOs are computed together, and then flushed to the output.
struct Windows {
    atoms: Vec<Range<usize>>,
    /// The vectors of scratch that the radial pass needs.
    radial_vectors: usize,
    /// The vectors of scratch that both passes need.
    vectors: usize,
}

/// Consecutive shells with one centre.
struct Atom {
    centre: [f64; 3],
    exponents: Range<usize>,
    shells: Range<usize>,
    aos: Range<usize>,
}

struct Shell {
    kind: Kind,
    contraction: Contraction,
}

/// Finite points, and the first output row of each. A partial tile repeats its last point.
#[repr(C, align(64))]
struct Tile {
    axes: [[f64; MAX_POINTS]; 3],
    out: [*mut f64; MAX_POINTS],
}

/// Where a tile's AOs go.
#[derive(Clone, Copy)]
pub(super) struct Target<FirstRow> {
    /// Gives a point's first row, from its lane and its index in the job.
    pub(super) first_row: FirstRow,
    /// The distance between a point's rows.
    pub(super) stride: usize,
    pub(super) is_streamed: bool,
}

/// The number of points in a tile. Values alone take so little arithmetic that two vectors share each branch.
const fn points(lanes: usize, vgl: bool) -> usize {
    if vgl { lanes } else { 2 * lanes }
}

impl Tables {
    pub(super) fn new(level: Level, basis: &BasisSet, primitives: &[Vec<Primitive>], precision: Precision) -> Self {
        let (mut atoms, mut shells, mut radial) = (Vec::new(), Vec::new(), Radial::default());
        while let Some(first) = basis.shells.get(shells.len()) {
            let rest = &basis.shells[shells.len()..];
            let is_split = |pair: &[crate::qmc::system::basis_set::Shell]| {
                let is_large = pair[0].aos.end - first.aos.start >= LARGE_ATOM_AOS;
                pair[1].centre != first.centre || is_large && pair[1].ang_mom != pair[0].ang_mom
            };
            let own = &rest[..rest.windows(2).position(is_split).map_or(rest.len(), |last| last + 1)];
            let indices = shells.len()..shells.len() + own.len();
            let (exponents, contractions) = radial.append(&primitives[indices.clone()]);
            shells.extend(
                own.iter()
                    .zip(contractions)
                    .map(|(shell, contraction)| Shell { kind: Kind::new(basis, shell), contraction }),
            );
            let aos = first.aos.start..own[own.len() - 1].aos.end;
            atoms.push(Atom { centre: first.centre, exponents, shells: indices, aos });
        }
        let windows = [false, true].map(|vgl| {
            let capacity = window::capacity(points(level.lanes(), vgl), rows(vgl));
            let (mut windows, mut first) = (Vec::new(), 0);
            for end in 1..=atoms.len() {
                if atoms[end - 1].aos.end - atoms[first].aos.start >= capacity || end == atoms.len() {
                    windows.push(first..end);
                    first = end;
                }
            }
            let largest =
                |size: &dyn Fn(&[Atom]) -> usize| windows.iter().map(|it| size(&atoms[it.clone()])).max().unwrap_or(0);
            let radial_vectors = largest(&radial::vectors);
            let aos = largest(&|atoms| atoms.iter().map(|atom| atom.aos.len()).sum());
            Windows { atoms: windows, radial_vectors, vectors: radial_vectors + window::vectors(aos, rows(vgl)) }
        });
        Self {
            level,
            precision,
            windows,
            atoms,
            shells,
            radial,
            ao_factor: basis.ao_factor.clone(),
            spherical: basis.spherical,
            has_r_powers: basis.shells.iter().any(|shell| shell.r_power > 0),
            polynomials: basis.polynomials.clone(),
        }
    }

    /// The number of points in a whole tile.
    #[inline]
    pub(super) fn points(&self, vgl: bool) -> usize {
        points(self.level.lanes(), vgl)
    }

    /// The fewest points for which tiles are faster. On a large molecule, a few points lie far apart and need different
    /// atoms.
    #[inline]
    pub(super) fn min_points(&self, vgl: bool) -> usize {
        self.points(vgl) / 2 + 1 + self.atoms.len() / 8
    }

    /// The number of doubles of scratch that `evaluate` needs, in whole cache lines.
    pub(super) fn scratch_len(&self, vgl: bool) -> usize {
        (self.windows[usize::from(vgl)].vectors * self.points(vgl)).next_multiple_of(LINE)
    }

    /// Writes the AOs of each key's point in one row, or with `VGL` in five.
    ///
    /// # Safety
    /// There are from one to [`Self::points`] keys, from sorting the job's points from `first` on. The rows have room
    /// for the AOs. `scratch` starts on a cache line and has [`Self::scratch_len`] doubles. If the output is streamed,
    /// all the points' rows have the same offset within a cache line, and the caller then calls `finish_streaming`.
    #[inline]
    pub(super) unsafe fn evaluate<const VGL: bool>(
        &self,
        job: &Job,
        first: usize,
        keys: &[Key],
        Target { first_row, stride, is_streamed }: Target<impl Fn(usize, usize) -> *mut f64>,
        scratch: &mut [f64],
    ) {
        let mut tile = Tile { axes: [[0.0; MAX_POINTS]; 3], out: [std::ptr::null_mut(); MAX_POINTS] };
        for lane in 0..self.points(VGL).min(MAX_POINTS) {
            let own = lane.min(keys.len() - 1);
            let index = first + keys[own].index();
            // SAFETY: each key names one of the job's points.
            [tile.axes[0][lane], tile.axes[1][lane], tile.axes[2][lane]] = unsafe { job.clamped_position(index) };
            tile.out[lane] = first_row(own, index);
        }
        let (windows, points, scratch) = (&self.windows[usize::from(VGL)], self.points(VGL), scratch.as_mut_ptr());
        let buffer = scratch.wrapping_add(windows.radial_vectors * points);
        let mut window = Window::<VGL>::new(buffer, &tile.out, stride, self.ao_factor.len(), is_streamed);
        if is_streamed {
            window.prefetch_edges(points);
        }
        for atoms in &windows.atoms {
            let atoms = &self.atoms[atoms.clone()];
            let (tables, tile, out) = (self, &tile, window.staging(points));
            self.level.run(Work::<VGL, true> { tables, tile, atoms, scratch, out });
            if self.has_r_powers {
                self.level.run(Work::<VGL, false, true> { tables, tile, atoms, scratch, out });
            } else {
                self.level.run(Work::<VGL, false> { tables, tile, atoms, scratch, out });
            }
            // SAFETY: the caller provides the rows, and the two passes have just computed these AOs.
            self.level.run(unsafe { window.flush(atoms[atoms.len() - 1].aos.end) });
        }
    }
}

/// One of the two passes over a window's atoms: first their exponentials, and then their AOs.
struct Work<'a, const VGL: bool, const IS_RADIAL: bool, const R_POWERS: bool = false> {
    tables: &'a Tables,
    tile: &'a Tile,
    atoms: &'a [Atom],
    scratch: *mut f64,
    out: *mut f64,
}

impl<const VGL: bool, const IS_RADIAL: bool, const R_POWERS: bool> Vectorised for Work<'_, VGL, IS_RADIAL, R_POWERS> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        if VGL { self.run_in::<V>() } else { self.run_in::<Pair<V>>() }
    }
}

impl<const VGL: bool, const IS_RADIAL: bool, const R_POWERS: bool> Work<'_, VGL, IS_RADIAL, R_POWERS> {
    /// `L` has a lane for each of the tile's points.
    #[inline(always)]
    fn run_in<L: Lanes>(self) {
        let Self { tables, tile, atoms, scratch, out } = self;
        // SAFETY: only `Tables::evaluate` makes a `Work`, and its caller sized the scratch. Every range in the tables
        // lies within them.
        unsafe {
            if IS_RADIAL {
                let [x, y, z] = tile.axes.each_ref().map(|axis| axis.as_ptr().cast::<L>());
                return tables.radial.compute_exponentials(
                    atoms,
                    [x.read(), y.read(), z.read()],
                    tables.precision,
                    scratch.cast(),
                );
            }
            let mut cursor = Cursor { factor: tables.ao_factor.as_ptr().add(atoms[0].aos.start), out: out.cast::<L>() };
            for (atom, at_tile) in
                atoms.iter().zip(std::slice::from_raw_parts(scratch.cast::<AtomAtTile<L>>(), atoms.len()))
            {
                if at_tile.count == 0 {
                    cursor.out.write_bytes(0, atom.aos.len() * rows(VGL));
                    cursor = Cursor {
                        factor: cursor.factor.add(atom.aos.len()),
                        out: cursor.out.add(atom.aos.len() * rows(VGL)),
                    };
                    continue;
                }
                for shell in tables.shells.get_unchecked(atom.shells.clone()) {
                    let sums = tables.radial.contract::<L, VGL>(at_tile, shell.contraction);
                    cursor = angular::write::<L, VGL, R_POWERS>(tables, &shell.kind, at_tile, sums, cursor);
                }
            }
        }
    }
}
