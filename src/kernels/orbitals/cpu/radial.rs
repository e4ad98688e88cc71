//! The radial part of every shell at one point. A vector runs across consecutive shells.
//!
//! Neighbouring shells sit on neighbouring atoms, so most vectors need only their most diffuse
//! primitives, or none. That holds for one point as for a million, and needs no sorting.

use std::f64::consts::{LN_2, LOG2_E};

use super::stream::Background;
use crate::backend::cpu::simd::{Aligned, Vector};
use crate::error::Result;
use crate::kernels::orbitals::screening::Primitive;
use crate::kernels::orbitals::shells::BasisSet;

/// Vectors at the head of a pack: x, y and z of the centres, and the Laplacian's constant.
const HEAD: usize = 4;
/// Vectors for each depth of primitives: reach, -exponent log2(e), and weight.
const DEPTH: usize = 3;

pub(super) struct Radial {
    /// For each pack of shells: its head, its depths, and a reach of 0 that ends them.
    table: Aligned,
    /// Where each pack starts in the table.
    packs: Vec<usize>,
}

impl Radial {
    pub(super) fn new(lanes: usize, basis: &BasisSet, primitives: &[Vec<Primitive>]) -> Result<Self> {
        let (mut packs, mut len) = (Vec::new(), 0);
        for pack in primitives.chunks(lanes) {
            packs.push(len);
            len += lanes * (HEAD + DEPTH * pack.iter().map(Vec::len).max().unwrap_or(0) + 1);
        }
        let mut table = Aligned::zeroed(len, "the basis")?;
        for (number, (shell, primitives)) in basis.shells.iter().zip(primitives).enumerate() {
            let [x, y, z] = shell.centre;
            let head = [x, y, z, (4 * shell.ang_mom + 6) as f64 * LN_2];
            let depths = primitives.iter().flat_map(|it| [it.reach, (-it.exponent * LOG2_E).max(f64::MIN), it.weight]);
            let lane = table[packs[number / lanes] + number % lanes..].iter_mut().step_by(lanes);
            lane.zip(head.into_iter().chain(depths)).for_each(|(slot, value)| *slot = value);
        }
        Ok(Self { table, packs })
    }

    pub(super) fn pack_count(&self) -> usize {
        self.packs.len()
    }

    /// Writes R for each shell at `out`. With `VGL` it also writes, `stride` and twice `stride` further on,
    /// R1 and R2 such that the gradient of P R is `R grad P + P R1 (x, y, z)` and its Laplacian is `R lap P + P R2`.
    ///
    /// # Safety
    /// The table was made for `V::LANES`, and each row of `out` has room for that many times the pack count.
    #[inline(always)]
    pub(super) unsafe fn evaluate<V: Vector, const VGL: bool>(
        &self,
        point: [V; 3],
        mut out: *mut f64,
        stride: usize,
        background: &mut impl Background,
    ) {
        for &pack in &self.packs {
            // SAFETY: a pack's depths end with a reach of 0, at which the loop stops; `out` is the caller's promise.
            unsafe {
                let head = self.table.as_ptr().add(pack);
                let x = point[0] - V::load(head);
                let y = point[1] - V::load(head.add(V::LANES));
                let z = point[2] - V::load(head.add(2 * V::LANES));
                let r2 = x.mul_add(x, y.mul_add(y, z * z));

                let [mut sum, mut first_moment, mut second_moment] = [V::splat(0.0); 3];
                let mut depth = head.add(HEAD * V::LANES);
                loop {
                    let in_reach = r2.less(V::load(depth));
                    if V::bits(in_reach) == 0 {
                        break;
                    }
                    let exponent = V::load(depth.add(V::LANES));
                    let gaussian = V::exp2_of_product(exponent, r2.keep(in_reach));
                    let weight = V::load(depth.add(2 * V::LANES)).keep(in_reach);
                    sum = weight.mul_add(gaussian, sum);
                    if VGL {
                        let weight = weight * exponent;
                        first_moment = weight.mul_add(gaussian, first_moment);
                        second_moment = (weight * exponent).mul_add(gaussian, second_moment);
                    }
                    depth = depth.add(DEPTH * V::LANES);
                }

                sum.store(out);
                if VGL {
                    (first_moment * V::splat(2.0 * LN_2)).store(out.add(stride));
                    let constant_part = first_moment * V::load(head.add(3 * V::LANES));
                    (r2 * V::splat(4.0 * LN_2 * LN_2)).mul_add(second_moment, constant_part).store(out.add(2 * stride));
                }
                out = out.add(V::LANES);
                background.step::<V>();
            }
        }
    }
}
