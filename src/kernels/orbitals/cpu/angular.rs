//! From radial parts to AOs. A vector runs across consecutive AOs of one atom, so results land in
//! their final order, and each lane's polynomial is just its coefficients in a table. Atoms of one
//! element share a table, and Cartesian and spherical AOs share the code.

use std::collections::{BTreeMap, HashMap};
use std::mem::MaybeUninit;

use super::stream::Background;
use crate::backend::cpu::simd::{Aligned, Vector};
use crate::capi::types::FERRY_MAX_ANG_MOM;
use crate::error::Result;
use crate::kernels::orbitals::polynomials::{self, Monomial, Polynomial};
use crate::kernels::orbitals::shells::BasisSet;

const MAX_MONOMIALS: usize = monomials_below(FERRY_MAX_ANG_MOM as usize + 1);

pub(super) struct Angular {
    groups: Vec<Group>,
    /// The groups from here on would run past the end of a row with a whole vector.
    first_tail: usize,
    /// For each shape of group: the lanes' shell selectors, then coefficients.
    coefficients: Aligned,
    /// For groups above degree 2, five lists: the number of terms, then each one's monomial.
    terms: Vec<u16>,
    ao_num: usize,
}

/// Up to a vector of AOs with one centre.
struct Group {
    centre: [f64; 3],
    first_shell: u32,
    first_ao: u32,
    coefficients: usize,
    terms: u32,
    degree: u32,
}

const fn monomials_below(degree: usize) -> usize {
    degree * (degree + 1) * (degree + 2) / 6
}

/// The place of a monomial among all, by degree and then in a Cartesian shell's order.
fn monomial_number([a, b, c]: Monomial) -> usize {
    monomials_below(a + b + c) + (b + c) * (b + c + 1) / 2 + c
}

impl Angular {
    /// `selectors` has the vector's selector of each lane.
    pub(super) fn new(selectors: &[u64], basis: &BasisSet) -> Result<Self> {
        let lanes = selectors.len();
        let aos: Vec<_> = basis.aos().collect();
        let (mut groups, mut coefficients, mut terms) = (Vec::new(), Vec::new(), Vec::new());
        let mut known_shapes = HashMap::new();
        let mut first_ao = 0;
        let atoms = aos.chunk_by(|a, b| basis.shells[a.0].centre == basis.shells[b.0].centre);
        for group in atoms.flat_map(|atom| atom.chunks(lanes)) {
            let first_shell = group[0].0;
            let degree = group.iter().map(|ao| basis.shells[ao.0].ang_mom).max().unwrap_or(0);
            // A polynomial's address stands for its place in its shell.
            let shape: Vec<_> =
                group.iter().map(|&(shell, factor, it)| (shell - first_shell, factor.to_bits(), it.as_ptr())).collect();
            let &mut (at, terms_at) = known_shapes.entry(shape).or_insert_with(|| {
                let start = (coefficients.len(), terms.len() as u32);
                let selector = |lane: usize| selectors[group.get(lane).map_or(0, |ao| ao.0 - first_shell)];
                coefficients.extend((0..lanes).map(|lane| f64::from_bits(selector(lane))));
                tabulate(group, lanes, degree, basis.spherical, &mut coefficients, &mut terms);
                start
            });
            let (centre, degree) = (basis.shells[first_shell].centre, degree as u32);
            groups.push(Group {
                centre,
                first_shell: first_shell as u32,
                first_ao,
                coefficients: at,
                terms: terms_at,
                degree,
            });
            first_ao += group.len() as u32;
        }
        let first_tail = groups.partition_point(|group| group.first_ao as usize + lanes <= aos.len());
        Ok(Self {
            groups,
            first_tail,
            coefficients: Aligned::copy_of(&coefficients, "the basis")?,
            terms,
            ao_num: aos.len(),
        })
    }

    pub(super) fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// Writes one point's AOs at `out`, and with `VGL` the four derivatives, each `out_stride` further on.
    ///
    /// # Safety
    /// The tables were made for `V`. `radial` is what `Radial::evaluate` wrote, with a vector of
    /// padding after each row. Each row of `out` has room for the AOs.
    #[inline(always)]
    pub(super) unsafe fn evaluate<V: Vector, const VGL: bool>(
        &self,
        point: [V; 3],
        (radial, radial_stride): (*const f64, usize),
        (out, out_stride): (*mut f64, usize),
        background: &mut impl Background,
    ) {
        let (whole, tail) = self.groups.split_at(self.first_tail);
        let rows = if VGL { 5 } else { 1 };
        // SAFETY: the caller's promise. A whole vector may spill into the next group's AOs, which are written after it.
        unsafe {
            for group in whole {
                let results = self.evaluate_group::<V, VGL>(group, point, radial, radial_stride);
                for (row, result) in results[..rows].iter().enumerate() {
                    result.store(out.add(row * out_stride + group.first_ao as usize));
                }
                background.step::<V>();
            }
            for group in tail {
                let results = self.evaluate_group::<V, VGL>(group, point, radial, radial_stride);
                for (row, result) in results[..rows].iter().enumerate() {
                    result.store_first(
                        out.add(row * out_stride + group.first_ao as usize),
                        self.ao_num - group.first_ao as usize,
                    );
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::evaluate`].
    #[inline(always)]
    unsafe fn evaluate_group<V: Vector, const VGL: bool>(
        &self,
        group: &Group,
        point: [V; 3],
        radial: *const f64,
        stride: usize,
    ) -> [V; 5] {
        let x = point[0] - V::splat(group.centre[0]);
        let y = point[1] - V::splat(group.centre[1]);
        let z = point[2] - V::splat(group.centre[2]);
        // SAFETY: `tabulate` wrote what each degree reads, and a group's shells lie within a vector of its first.
        unsafe {
            let table = self.coefficients.as_ptr().add(group.coefficients);
            let (selectors, table) = (V::load(table), table.add(V::LANES));
            let radial = radial.add(group.first_shell as usize);
            let r = V::load(radial).select(selectors);
            let [p, px, py, pz, laplacian] = match group.degree {
                0 | 1 => linear(table, [x, y, z]),
                2 => quadratic(table, [x, y, z]),
                degree => {
                    general::<V, VGL>(table, self.terms.as_ptr().add(group.terms as usize), degree as usize, [x, y, z])
                }
            };
            if !VGL {
                return [p * r; 5];
            }
            let slope = p * V::load(radial.add(stride)).select(selectors);
            let curvature = p * V::load(radial.add(2 * stride)).select(selectors);
            [
                p * r,
                px.mul_add(r, slope * x),
                py.mul_add(r, slope * y),
                pz.mul_add(r, slope * z),
                laplacian.mul_add(r, curvature),
            ]
        }
    }
}

/// Appends what `linear`, `quadratic` or `general` reads for this group.
fn tabulate(
    group: &[(usize, f64, &Polynomial)],
    lanes: usize,
    degree: usize,
    spherical: bool,
    coefficients: &mut Vec<f64>,
    terms: &mut Vec<u16>,
) {
    let by_monomial = |of: &dyn Fn(&Polynomial) -> Polynomial| {
        let mut vectors = BTreeMap::new();
        for (lane, &(_, factor, polynomial)) in group.iter().enumerate() {
            for (monomial, coefficient) in of(polynomial) {
                vectors.entry(monomial_number(monomial)).or_insert_with(|| vec![0.0; lanes])[lane] +=
                    factor * coefficient;
            }
        }
        vectors
    };
    let value = by_monomial(&Polynomial::clone);
    let laplacian = by_monomial(&|polynomial| if spherical { Vec::new() } else { polynomials::laplacian(polynomial) });
    if degree <= 2 {
        let dense = (0..monomials_below(degree.max(1) + 1)).map(|monomial| value.get(&monomial));
        for vector in dense.chain((degree == 2).then(|| laplacian.get(&0))) {
            coefficients.extend((0..lanes).map(|lane| vector.map_or(0.0, |vector| vector[lane])));
        }
        return;
    }
    let [x, y, z] = [0, 1, 2].map(|axis| by_monomial(&|polynomial| polynomials::derivative(polynomial, axis)));
    for vectors in [value, x, y, z, laplacian] {
        terms.push(vectors.len() as u16);
        terms.extend(vectors.keys().map(|&monomial| monomial as u16));
        coefficients.extend(vectors.into_values().flatten());
    }
}

/// # Safety
/// `table` holds `N` vectors.
#[inline(always)]
unsafe fn load<V: Vector, const N: usize>(table: *const f64) -> [V; N] {
    let mut vectors = [V::splat(0.0); N];
    for (at, vector) in vectors.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *vector = unsafe { V::load(table.add(at * V::LANES)) };
    }
    vectors
}

/// The polynomial, its gradient and its Laplacian.
///
/// # Safety
/// `table` is `tabulate`'s, for this degree.
#[inline(always)]
unsafe fn linear<V: Vector>(table: *const f64, [x, y, z]: [V; 3]) -> [V; 5] {
    // SAFETY: the caller's promise.
    let [one, cx, cy, cz] = unsafe { load::<V, 4>(table) };
    [cx.mul_add(x, cy.mul_add(y, cz.mul_add(z, one))), cx, cy, cz, V::splat(0.0)]
}

/// # Safety
/// As for [`linear`].
#[inline(always)]
unsafe fn quadratic<V: Vector>(table: *const f64, [x, y, z]: [V; 3]) -> [V; 5] {
    // SAFETY: the caller's promise.
    let [one, cx, cy, cz, xx, xy, xz, yy, yz, zz, laplacian] = unsafe { load::<V, 11>(table) };
    let along_x = xx.mul_add(x, xy.mul_add(y, xz.mul_add(z, cx)));
    let along_y = yy.mul_add(y, yz.mul_add(z, cy));
    let along_z = zz.mul_add(z, cz);
    [
        along_x.mul_add(x, along_y.mul_add(y, along_z.mul_add(z, one))),
        xx.mul_add(x, along_x),
        yy.mul_add(y, xy.mul_add(x, along_y)),
        zz.mul_add(z, xz.mul_add(x, yz.mul_add(y, along_z))),
        laplacian,
    ]
}

/// # Safety
/// `table` and `terms` are `tabulate`'s, for this degree.
#[inline(always)]
unsafe fn general<V: Vector, const VGL: bool>(
    mut table: *const f64,
    mut terms: *const u16,
    degree: usize,
    [x, y, z]: [V; 3],
) -> [V; 5] {
    let mut monomials = MaybeUninit::<[V; MAX_MONOMIALS]>::uninit();
    let monomials = monomials.as_mut_ptr().cast::<V>();
    let mut results = [V::splat(0.0); 5];
    // SAFETY: each degree is built from the one before, and the terms name only monomials up to `degree`.
    unsafe {
        monomials.write(V::splat(1.0));
        let mut next = monomials.add(1);
        for lower in 0..degree {
            // Each of the lower degree times x, those without x times y, and the last one times z.
            let end = next;
            for (factor, count) in [(x, (lower + 1) * (lower + 2) / 2), (y, lower + 1), (z, 1)] {
                for back in (1..=count).rev() {
                    next.write(end.sub(back).read() * factor);
                    next = next.add(1);
                }
            }
        }
        for result in &mut results[..if VGL { 5 } else { 1 }] {
            for _ in 0..terms.read() {
                terms = terms.add(1);
                *result = V::load(table).mul_add(monomials.add(terms.read().into()).read(), *result);
                table = table.add(V::LANES);
            }
            terms = terms.add(1);
        }
    }
    results
}
