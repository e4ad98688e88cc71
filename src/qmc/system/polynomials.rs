//! The angular part of each AO, as a homogeneous polynomial in x, y and z.

use std::collections::BTreeMap;

/// The powers of x, y and z.
pub(crate) type Monomial = [usize; 3];

/// Monomials with their coefficients.
pub(crate) type Polynomial = Vec<(Monomial, f64)>;

/// The monomials of one degree, in the order of a Cartesian shell: xx xy xz yy yz zz.
pub(crate) fn monomials(degree: usize) -> impl Iterator<Item = Monomial> {
    (0..=degree).rev().flat_map(move |a| (0..=degree - a).rev().map(move |b| [a, b, degree - a - b]))
}

/// The polynomial of each AO of a shell, in TREXIO's order.
pub(crate) fn of_shell(l: usize, spherical: bool) -> Vec<Polynomial> {
    if !spherical {
        return monomials(l).map(|monomial| vec![(monomial, 1.0)]).collect();
    }
    // The order is m = 0, +1, -1, +2, -2 and so on.
    (0..=2 * l).map(|index| solid_harmonic(l, index.div_ceil(2), index > 0 && index % 2 == 0)).collect()
}

/// The real regular solid harmonic of the cosine or the sine kind, with Racah's normalisation
/// and no Condon-Shortley sign: Q(z, r^2) times the real or imaginary part of (x + iy)^m.
fn solid_harmonic(l: usize, m: usize, sine: bool) -> Polynomial {
    let factorial = |n: usize| (1..=n as i128).product::<i128>();
    let choose = |n: usize, k: usize| factorial(n) / (factorial(k) * factorial(n - k));
    let sign = |n: usize| if n.is_multiple_of(2) { 1 } else { -1 };

    // The coefficients are whole numbers, so that terms which cancel do so exactly.
    let mut terms = BTreeMap::<Monomial, i128>::new();
    for k in 0..=(l - m) / 2 {
        let legendre =
            sign(k) * choose(l, k) * choose(2 * l - 2 * k, l) * factorial(l - 2 * k) / factorial(l - 2 * k - m);
        for [a, b, c] in monomials(k) {
            let in_r_squared = factorial(k) / (factorial(a) * factorial(b) * factorial(c));
            for y_power in (usize::from(sine)..=m).step_by(2) {
                let monomial = [2 * a + m - y_power, 2 * b + y_power, 2 * c + l - 2 * k - m];
                *terms.entry(monomial).or_default() += legendre * in_r_squared * sign(y_power / 2) * choose(m, y_power);
            }
        }
    }
    let norm =
        (if m == 0 { 1.0 } else { 2.0 } * factorial(l - m) as f64 / factorial(l + m) as f64).sqrt() / f64::from(1 << l);
    terms
        .into_iter()
        .filter(|&(_, count)| count != 0)
        .map(|(monomial, count)| (monomial, count as f64 * norm))
        .collect()
}

pub(crate) fn derivative(polynomial: &Polynomial, axis: usize) -> Polynomial {
    let lower = |&(mut monomial, coefficient): &(Monomial, f64)| {
        let power = monomial[axis];
        monomial[axis] = power.checked_sub(1)?;
        Some((monomial, coefficient * power as f64))
    };
    polynomial.iter().filter_map(lower).collect()
}

/// The Laplacian of a Cartesian AO's monomial. That of a solid harmonic is 0.
pub(crate) fn laplacian(polynomial: &Polynomial) -> Polynomial {
    (0..3).flat_map(|axis| derivative(&derivative(polynomial, axis), axis)).collect()
}

/// Multiplies by x^2 + y^2 + z^2.
pub(crate) fn times_r2(polynomial: &Polynomial) -> Polynomial {
    let mut terms = BTreeMap::<Monomial, f64>::new();
    for &([a, b, c], coefficient) in polynomial {
        for monomial in [[a + 2, b, c], [a, b + 2, c], [a, b, c + 2]] {
            *terms.entry(monomial).or_default() += coefficient;
        }
    }
    terms.into_iter().collect()
}

/// The name of one AO of a shell: "xy" for a Cartesian one, and its m for a spherical one.
pub(crate) fn component_name(l: usize, spherical: bool, component: usize) -> String {
    match monomials(l).nth(component).filter(|_| !spherical) {
        Some([a, b, c]) => ["x".repeat(a), "y".repeat(b), "z".repeat(c)].concat(),
        None if component == 0 => "m=0".into(),
        None => format!("m={}{}", if component % 2 == 1 { '+' } else { '-' }, component.div_ceil(2)),
    }
}
