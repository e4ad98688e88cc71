//! A basis in the form that the kernels read.

use std::cmp::Reverse;
use std::ops::Range;

use super::shared::{MAX_PIECE_WIDTH, PackedPrimitive, Piece, Real, SECTION, Term, WARP};
use crate::base::error::{Result, try_filled};
use crate::qmc::orbitals::accuracy::Precision;
use crate::qmc::orbitals::screening::Primitive;
use crate::qmc::system::basis_set::BasisSet;
use crate::runtime::Device;
use crate::runtime::pool::Buffer;

/// A shell without primitives gets this one, so that a NaN coordinate still gives NaN.
const NOTHING: Primitive = Primitive { exponent: 1.0, weight: 0.0, cutoff_r2: 0.0 };

pub(super) struct Buffers {
    pub(super) pieces: Buffer,
    pub(super) primitives: Buffer,
    pub(super) terms: Buffer,
    pub(super) piece_num: usize,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Atomic { section_starts: Buffer, most_pieces_in_a_section: usize },
    Molecular { coefficients: Buffer },
}

impl Buffers {
    /// Makes the buffers for MOs if `coefficients` (`[mo][ao]`) is given, and otherwise for AOs.
    pub(super) fn new(
        device: &'static Device,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        coefficients: Option<&[f64]>,
        precision: Precision,
    ) -> Result<Self> {
        match precision {
            Precision::Double => Self::of::<f64>(device, basis, primitives, coefficients),
            Precision::Single => Self::of::<f32>(device, basis, primitives, coefficients),
        }
    }

    fn of<R: Real>(
        device: &'static Device,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        coefficients: Option<&[f64]>,
    ) -> Result<Self> {
        // The MO kernels make their own sections, of the AOs that are live.
        let section = if coefficients.is_some() { basis.ao_num() } else { SECTION };
        let (mut pieces, primitives, terms) = cut_into_pieces::<R>(basis, primitives, section);
        let section_of = |piece: &Piece| piece.first_ao as usize / section;
        // A warp takes several pieces at once, and its lanes stay busy if those have loops of the same lengths.
        pieces.sort_by_key(|it| (section_of(it), Reverse((it.terms, it.primitives))));

        let kind = if let Some(coefficients) = coefficients {
            Kind::Molecular { coefficients: Buffer::from_slice(device, &in_slabs::<R>(coefficients, basis.ao_num())?)? }
        } else {
            let start = |number| pieces.partition_point(|piece| section_of(piece) < number) as u32;
            let starts: Vec<_> = (0..=basis.ao_num().div_ceil(SECTION)).map(start).collect();
            let most = starts.windows(2).map(|ends| ends[1] - ends[0]).fold(0, u32::max);
            Kind::Atomic {
                section_starts: Buffer::from_slice(device, &starts)?,
                most_pieces_in_a_section: most as usize,
            }
        };
        Ok(Self {
            pieces: Buffer::from_slice(device, &pieces)?,
            primitives: Buffer::from_slice(device, &primitives)?,
            terms: Buffer::from_slice(device, &terms)?,
            piece_num: pieces.len(),
            kind,
        })
    }
}

/// The pieces in the order of the AOs, with the primitives and the terms that they refer to.
fn cut_into_pieces<R: Real>(
    basis: &BasisSet,
    screened: &[Vec<Primitive>],
    section: usize,
) -> (Vec<Piece>, Vec<PackedPrimitive<R>>, Vec<Term<R>>) {
    let (mut pieces, mut primitives, mut terms) = (Vec::new(), Vec::new(), Vec::new());
    let mut aos = basis.aos();
    for (shell, screened) in basis.shells.iter().zip(screened) {
        // The weights take the size of the AOs' factors, so a tiny one and a huge one meet before they are rounded.
        let scale = basis.ao_factor[shell.aos.clone()].iter().fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()));
        let first_primitive = primitives.len() as i32;
        let screened = if screened.is_empty() { &[NOTHING] } else { &screened[..] };
        let next_cutoffs = screened[1..].iter().map(|next| next.cutoff_r2).chain([0.0]);
        let pack = |(it, next_cutoff_r2): (&Primitive, f64)| {
            let [exponent, weight, next_cutoff_r2, unused] =
                [it.exponent, it.weight * scale, next_cutoff_r2, 0.0].map(R::nearest);
            PackedPrimitive { exponent, weight, next_cutoff_r2, unused }
        };
        primitives.extend(screened.iter().zip(next_cutoffs).map(pack));
        let nearest_cutoff = screened[0].cutoff_r2 as f32;
        let cutoff_r2 =
            if f64::from(nearest_cutoff) < screened[0].cutoff_r2 { nearest_cutoff.next_up() } else { nearest_cutoff };

        let [x, y, z] = shell.centre;
        for part in parts(shell.aos.clone(), section) {
            let first_term = terms.len();
            for (_, factor, polynomial) in aos.by_ref().take(part.len()) {
                terms.extend(polynomial.iter().enumerate().map(|(at, &([a, b, c], coefficient))| Term {
                    coefficient: R::nearest(factor / scale * coefficient),
                    shape: u32::from_le_bytes([a as u8, b as u8, c as u8, u8::from(at == 0)]),
                    padding: Default::default(),
                }));
            }
            pieces.push(Piece {
                x,
                y,
                z,
                cutoff_r2,
                width: part.len() as u8,
                r_power: shell.r_power as u8,
                terms: (terms.len() - first_term) as u16,
                first_primitive,
                first_term: first_term as i32,
                first_ao: part.start as i32,
                primitives: screened.len() as i32,
            });
        }
    }
    (pieces, primitives, terms)
}

/// Cuts a shell's AOs evenly into pieces, none of which crosses a multiple of `section`.
fn parts(mut aos: Range<usize>, section: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let (start, left) = (aos.start, aos.len().min(section - aos.start % section));
        (left > 0).then(|| {
            aos.start += left.div_ceil(left.div_ceil(MAX_PIECE_WIDTH));
            start..aos.start
        })
    })
}

/// Rearranges `[mo][ao]` as `[slab][1 + ao][place]`, which `device/mo.h` describes. Zeros fill the rest.
fn in_slabs<R: Real>(coefficients: &[f64], ao_num: usize) -> Result<Vec<R>> {
    let (groups, slab_len) = (coefficients.chunks(WARP * ao_num), WARP * (1 + ao_num));
    let mut slabs = try_filled(R::nearest(0.0), groups.len() * slab_len, "the MO coefficients")?;
    for (slab, mos) in slabs.chunks_mut(slab_len).zip(groups) {
        for (ao, row) in slab.chunks_mut(WARP).skip(1).enumerate() {
            for (mo, &coefficient) in mos[ao..].iter().step_by(ao_num).enumerate() {
                row[4 * (mo % 8) + mo / 8] = R::nearest(coefficient);
            }
        }
    }
    Ok(slabs)
}
