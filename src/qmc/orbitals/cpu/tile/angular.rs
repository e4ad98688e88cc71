//! Multiplies a shell's radial part by its angular polynomials, at a tile of points. Shells up to f are unrolled.

use super::Tables;
use super::radial::AtomAtTile;
use crate::backend::cpu::simd::Lanes;
use crate::base::types::FERRY_MAX_ANG_MOM;
use crate::qmc::orbitals::cpu::{r_power, rows};
use crate::qmc::system::basis_set::{BasisSet, Shell};
use crate::qmc::system::polynomials::Monomial;

const ROOT_3: f64 = 1.7320508075688772;
const ROOT_15: f64 = 3.872983346207417;
const ROOT_3_8: f64 = 0.6123724356957945;
const ROOT_5_8: f64 = 0.7905694150420949;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    S,
    P,
    D,
    F,
    SphericalP,
    SphericalD,
    SphericalF,
    /// A shell above f, one with a power of r, or some of a shell's components.
    General {
        ang_mom: u8,
        r_power: u8,
        first_component: u8,
        components: u8,
    },
}

impl Kind {
    pub(super) fn new(basis: &BasisSet, shell: &Shell) -> Self {
        let unrolled = match basis.spherical {
            false => [Self::S, Self::P, Self::D, Self::F],
            true => [Self::S, Self::SphericalP, Self::SphericalD, Self::SphericalF],
        };
        let is_ordinary = shell.r_power == 0 && shell.aos.len() == basis.polynomials[shell.ang_mom].len();
        unrolled.get(shell.ang_mom).copied().filter(|_| is_ordinary).unwrap_or(Self::General {
            ang_mom: shell.ang_mom as u8,
            r_power: shell.r_power as u8,
            first_component: shell.first_component as u8,
            components: shell.aos.len() as u8,
        })
    }
}

/// Points to the next AO's factor and to its output.
#[derive(Clone, Copy)]
pub(super) struct Cursor<V> {
    pub(super) factor: *const f64,
    pub(super) out: *mut V,
}

/// Writes one shell's AOs in turn. It holds the powers of the offset that are below `POWERS`.
struct Writer<V, const VGL: bool, const POWERS: usize> {
    powers: [[V; POWERS]; 3],
    /// The factor of the polynomial in each row. The first is also the factor of the polynomial's derivatives.
    radial: [V; 5],
    /// The AO's polynomial, its gradient and its Laplacian, where they are not 0.
    sums: [Option<V>; 5],
    cursor: Cursor<V>,
}

/// Adds a monomial to a writer's AO. The Laplacian of a harmonic polynomial is 0.
/// It is a macro so that derivatives that vanish generate no code.
macro_rules! add_term {
    ($writer:ident, [$a:expr, $b:expr, $c:expr], $coefficient:expr, $harmonic:expr) => {
        $writer.add(0, [$a, $b, $c], $coefficient);
        add_term!(@derivatives $writer, [$a, $b, $c], $coefficient, $harmonic, 0, $a);
        add_term!(@derivatives $writer, [$a, $b, $c], $coefficient, $harmonic, 1, $b);
        add_term!(@derivatives $writer, [$a, $b, $c], $coefficient, $harmonic, 2, $c);
    };
    (@derivatives $writer:ident, $monomial:expr, $coefficient:expr, $harmonic:expr, $axis:literal, $power:expr) => {
        if VGL && $power != 0 {
            let (mut lowered, power): (Monomial, f64) = ($monomial, f64::from($power as u8));
            lowered[$axis] -= 1;
            $writer.add(1 + $axis, lowered, $coefficient * power);
            if $power != 1 && !$harmonic {
                lowered[$axis] -= 1;
                $writer.add(4, lowered, $coefficient * power * (power - 1.0));
            }
        }
    };
}

/// Writes a shell's AOs as `[ao][row]`, and returns the next shell's cursor. `sums` come from `Radial::contract`.
/// Powers of r count only with `R_POWERS`: the call that applies them would cost the other shells their registers.
///
/// # Safety
/// The shell belongs to `tables`, the cursor is at its first AO, and the output has room for its AOs.
#[inline(always)]
pub(super) unsafe fn write<V: Lanes, const VGL: bool, const R_POWERS: bool>(
    tables: &Tables,
    kind: &Kind,
    at_tile: &AtomAtTile<V>,
    sums: [V; 3],
    cursor: Cursor<V>,
) -> Cursor<V> {
    // Each AO is a list of monomials with their coefficients.
    macro_rules! unrolled {
        ($degree:literal, $harmonic:literal: $([$($coefficient:expr => $a:literal $b:literal $c:literal),+])+) => {{
            let mut writer = Writer::<V, VGL, 4>::new(at_tile, radial_part(at_tile, sums, $degree), $degree, cursor);
            $(
                $(add_term!(writer, [$a, $b, $c], $coefficient, $harmonic);)+
                // SAFETY: the cursor started at the shell's first AO, and the shell has one AO for each list.
                unsafe { writer.write() };
            )+
            writer.cursor
        }};
    }
    macro_rules! cartesian {
        ($degree:literal: $($a:literal $b:literal $c:literal),+) => { unrolled!($degree, false: $([1.0 => $a $b $c])+) };
    }
    match *kind {
        Kind::S => cartesian!(0: 0 0 0),
        Kind::P => cartesian!(1: 1 0 0, 0 1 0, 0 0 1),
        Kind::SphericalP => cartesian!(1: 0 0 1, 1 0 0, 0 1 0),
        Kind::D => cartesian!(2: 2 0 0, 1 1 0, 1 0 1, 0 2 0, 0 1 1, 0 0 2),
        Kind::F => cartesian!(3: 3 0 0, 2 1 0, 2 0 1, 1 2 0, 1 1 1, 1 0 2, 0 3 0, 0 2 1, 0 1 2, 0 0 3),
        Kind::SphericalD => unrolled! { 2, true:
            [1.0 => 0 0 2, -0.5 => 2 0 0, -0.5 => 0 2 0]
            [ROOT_3 => 1 0 1]
            [ROOT_3 => 0 1 1]
            [0.5 * ROOT_3 => 2 0 0, -0.5 * ROOT_3 => 0 2 0]
            [ROOT_3 => 1 1 0]
        },
        Kind::SphericalF => unrolled! { 3, true:
            [1.0 => 0 0 3, -1.5 => 2 0 1, -1.5 => 0 2 1]
            [4.0 * ROOT_3_8 => 1 0 2, -ROOT_3_8 => 3 0 0, -ROOT_3_8 => 1 2 0]
            [4.0 * ROOT_3_8 => 0 1 2, -ROOT_3_8 => 2 1 0, -ROOT_3_8 => 0 3 0]
            [0.5 * ROOT_15 => 2 0 1, -0.5 * ROOT_15 => 0 2 1]
            [ROOT_15 => 1 1 1]
            [ROOT_5_8 => 3 0 0, -3.0 * ROOT_5_8 => 1 2 0]
            [3.0 * ROOT_5_8 => 2 1 0, -ROOT_5_8 => 0 3 0]
        },
        Kind::General { ang_mom, r_power, first_component, components } => {
            const POWERS: usize = FERRY_MAX_ANG_MOM as usize + 1;
            let mut radial = radial_part(at_tile, sums, ang_mom);
            if R_POWERS && r_power > 0 {
                radial = times_r_power(r_power, ang_mom, at_tile.r2, radial);
            }
            let mut writer = Writer::<V, VGL, POWERS>::new(at_tile, radial, ang_mom, cursor);
            for polynomial in &tables.polynomials[ang_mom as usize][first_component.into()..][..components.into()] {
                for &([a, b, c], coefficient) in polynomial {
                    add_term!(writer, [a, b, c], coefficient, tables.spherical);
                }
                // SAFETY: the cursor started at the shell's first AO, and the shell has one AO for each polynomial.
                unsafe { writer.write() };
            }
            writer.cursor
        }
    }
}

/// Turns the sums from `Radial::contract` into R, R1 and R2, as [`r_power::multiply`] defines them.
#[inline(always)]
fn radial_part<V: Lanes>(at_tile: &AtomAtTile<V>, [value, slope, curvature]: [V; 3], degree: u8) -> [V; 3] {
    [value, slope, at_tile.r2.mul_add(curvature, slope * V::splat((2 * degree + 3).into()))]
}

/// Applies [`r_power::multiply`] in each lane.
#[inline(always)]
fn times_r_power<V: Lanes>(r_power: u8, ang_mom: u8, r2: V, mut radial: [V; 3]) -> [V; 3] {
    let lanes = size_of::<V>() / size_of::<f64>();
    let (r2, rows) = ((&raw const r2).cast::<f64>(), radial.as_mut_ptr().cast::<f64>());
    for lane in 0..lanes {
        let places = [0, 1, 2].map(|row| rows.wrapping_add(row * lanes + lane));
        // SAFETY: a `V` is its lanes' doubles, so each place is within `radial`, and the lane is within `r2`.
        unsafe {
            let parts = places.map(|place| place.read());
            let products = r_power::multiply(r_power.into(), ang_mom.into(), r2.add(lane).read(), parts);
            places.into_iter().zip(products).for_each(|(place, product)| place.write(product));
        }
    }
    radial
}

impl<V: Lanes, const VGL: bool, const POWERS: usize> Writer<V, VGL, POWERS> {
    #[inline(always)]
    fn new(
        &AtomAtTile { offset, .. }: &AtomAtTile<V>,
        [value, slope, laplacian]: [V; 3],
        degree: u8,
        cursor: Cursor<V>,
    ) -> Self {
        let mut powers = [[V::splat(1.0); POWERS]; 3];
        for power in 1..usize::from(degree) + 1 {
            powers[0][power] = powers[0][power - 1] * offset[0];
            powers[1][power] = powers[1][power - 1] * offset[1];
            powers[2][power] = powers[2][power - 1] * offset[2];
        }
        let radial = [value, slope * offset[0], slope * offset[1], slope * offset[2], laplacian];
        Self { powers, radial, sums: [None; 5], cursor }
    }

    /// Adds a coefficient times a monomial to a row's sum.
    #[inline(always)]
    fn add(&mut self, row: usize, [a, b, c]: Monomial, coefficient: f64) {
        let (monomial, coefficient) =
            (self.powers[0][a] * self.powers[1][b] * self.powers[2][c], V::splat(coefficient));
        self.sums[row] = Some(match self.sums[row] {
            None => monomial * coefficient,
            Some(sum) => monomial.mul_add(coefficient, sum),
        });
    }

    /// Writes the AO whose terms were added, and begins the next.
    ///
    /// # Safety
    /// The shell has this AO, and there is room for it.
    #[inline(always)]
    unsafe fn write(&mut self) {
        let (zero, sums) = (V::splat(0.0), std::mem::take(&mut self.sums));
        // SAFETY: the caller's promise.
        unsafe {
            let factor = V::splat(self.cursor.factor.read());
            let (scaled_polynomial, scaled_radial) = (sums[0].unwrap_or(zero) * factor, self.radial[0] * factor);
            // Adding 0 turns -0 into +0, which is what an atom gives when the whole tile is beyond its cutoff.
            self.cursor.out.write(scaled_polynomial.mul_add(self.radial[0], zero));
            macro_rules! derivatives {
                ($($row:literal)*) => {$(
                    let result = scaled_polynomial.mul_add(self.radial[$row], zero);
                    self.cursor.out.add($row).write(match sums[$row] {
                        Some(derivative) => derivative.mul_add(scaled_radial, result),
                        None => result,
                    });
                )*};
            }
            if VGL {
                derivatives!(1 2 3 4);
            }
            (self.cursor.factor, self.cursor.out) = (self.cursor.factor.add(1), self.cursor.out.add(rows(VGL)));
        }
    }
}
