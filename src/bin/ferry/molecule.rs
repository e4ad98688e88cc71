//! A made-up copper complex, with the sizes and the kinds of shell of a real one in a double-zeta
//! basis: 38 nuclei, 177 shells, 648 primitives, 404 AOs and 158 electrons.

use fastrand::Rng;
use ferry::Description;

pub const ELECTRONS: usize = 158;
pub const WALKERS: usize = 100;

/// Angular momentum, primitives, the smallest exponent, and the ratio from each to the next.
type ShellKind = (i32, i32, f64, f64);

const COPPER: [(ShellKind, usize); 7] = [
    ((0, 19, 0.08, 2.5), 5),
    ((0, 1, 0.036, 1.0), 1),
    ((1, 15, 0.13, 2.3), 4),
    ((1, 1, 0.044, 1.0), 1),
    ((2, 7, 0.55, 2.6), 2),
    ((2, 1, 0.19, 1.0), 1),
    ((3, 2, 1.26, 4.0), 1),
];
const CARBON: [(ShellKind, usize); 5] = [
    ((0, 8, 0.65, 3.7), 2),
    ((0, 1, 0.2, 1.0), 1),
    ((1, 3, 0.65, 4.1), 1),
    ((1, 1, 0.18, 1.0), 1),
    ((2, 1, 0.7, 1.0), 1),
];
const HYDROGEN: [(ShellKind, usize); 3] = [((0, 3, 0.44, 5.4), 1), ((0, 1, 0.12, 1.0), 1), ((1, 1, 0.73, 1.0), 1)];

#[derive(Default)]
pub struct Molecule {
    nuclei: Vec<[f64; 3]>,
    /// The nucleus that each electron stays near.
    homes: Vec<usize>,
    shell_nucleus: Vec<i32>,
    shell_ang_mom: Vec<i32>,
    prim_shell: Vec<i32>,
    exponent: Vec<f64>,
    coefficient: Vec<f64>,
    prim_factor: Vec<f64>,
    /// As many as there are AOs, which is more than there are shells.
    ones: Vec<f64>,
}

fn distance_squared(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum()
}

fn step_from(centre: [f64; 3], length: f64, random: &mut Rng) -> [f64; 3] {
    let (z, angle) = (2.0 * random.f64() - 1.0, std::f64::consts::TAU * random.f64());
    let across = (1.0 - z * z).sqrt();
    [centre[0] + length * across * angle.cos(), centre[1] + length * across * angle.sin(), centre[2] + length * z]
}

impl Molecule {
    pub fn generate() -> Self {
        let (mut molecule, mut random) = (Self::default(), Rng::with_seed(38));
        let mut backbone = vec![[0.0; 3]];
        molecule.add_atom([0.0; 3], &COPPER, 29);
        while molecule.nuclei.len() < 38 {
            let is_heavy = backbone.len() < 18 && (molecule.nuclei.len() % 2 == 1 || molecule.nuclei.len() > 35);
            let parent = backbone[random.usize(..backbone.len())];
            let position = step_from(parent, if is_heavy { 2.8 } else { 2.05 }, &mut random);
            if molecule.nuclei.iter().any(|&other| other != parent && distance_squared(other, position) < 3.4 * 3.4) {
                continue;
            }
            if is_heavy {
                molecule.add_atom(position, &CARBON, if backbone.len() <= 7 { 7 } else { 6 });
                backbone.push(position);
            } else {
                molecule.add_atom(position, &HYDROGEN, 1);
            }
        }
        molecule
    }

    fn add_atom(&mut self, position: [f64; 3], shells: &[(ShellKind, usize)], electrons: usize) {
        for (copy, (l, count, smallest, ratio)) in
            shells.iter().flat_map(|&(kind, copies)| (0..copies).map(move |copy| (copy, kind)))
        {
            for step in 0..count {
                let exponent = smallest * ratio.powi(step);
                self.prim_shell.push(self.shell_nucleus.len() as i32);
                self.exponent.push(exponent);
                // Each copy of a shell has one more node, and tight primitives have little weight.
                self.coefficient.push((f64::from(step) * copy as f64 * 0.5).cos() * 0.6f64.powi(step));
                self.prim_factor.push(
                    (2.0 * exponent / std::f64::consts::PI).powf(0.75) * (4.0 * exponent).powf(f64::from(l) / 2.0),
                );
            }
            self.shell_nucleus.push(self.nuclei.len() as i32);
            self.shell_ang_mom.push(l);
            self.ones.extend(std::iter::repeat_n(1.0, ((l + 1) * (l + 2) / 2) as usize));
        }
        self.homes.extend(std::iter::repeat_n(self.nuclei.len(), electrons));
        self.nuclei.push(position);
    }

    pub fn description(&self) -> Description<'_> {
        Description {
            spherical: false,
            index_base: 0,
            nucleus_coord: &self.nuclei,
            shell_nucleus: &self.shell_nucleus,
            shell_ang_mom: &self.shell_ang_mom,
            shell_factor: &self.ones[..self.shell_nucleus.len()],
            prim_shell: &self.prim_shell,
            exponent: &self.exponent,
            coefficient: &self.coefficient,
            prim_factor: &self.prim_factor,
            ao_factor: &self.ones,
            tolerance: 0.0,
        }
    }

    pub fn electrons(&self, count: usize) -> Vec<[f64; 3]> {
        scatter(self.homes.iter().map(|&home| self.nuclei[home]), count)
    }

    /// Every AO at one point as `[5][ao]`, straight from the definition and with nothing dropped.
    pub fn plain_vgl(&self, point: [f64; 3]) -> Vec<f64> {
        let mut aos = Vec::new();
        for (shell, (&nucleus, &l)) in self.shell_nucleus.iter().zip(&self.shell_ang_mom).enumerate() {
            let offset = [0, 1, 2].map(|axis| point[axis] - self.nuclei[nucleus as usize][axis]);
            for powers in (0..=l).rev().flat_map(|a| (0..=l - a).rev().map(move |b| [a, b, l - a - b])) {
                let mut vgl = [0.0; 5];
                for at in (0..self.prim_shell.len()).filter(|&at| self.prim_shell[at] as usize == shell) {
                    // A Cartesian Gaussian is a product of three in one dimension.
                    let [x, y, z] =
                        [0, 1, 2].map(|axis| one_dimensional(offset[axis], powers[axis], self.exponent[at]));
                    let terms = [
                        x[0] * y[0] * z[0],
                        x[1] * y[0] * z[0],
                        x[0] * y[1] * z[0],
                        x[0] * y[0] * z[1],
                        x[2] * y[0] * z[0] + x[0] * y[2] * z[0] + x[0] * y[0] * z[2],
                    ];
                    vgl.iter_mut()
                        .zip(terms)
                        .for_each(|(sum, term)| *sum += self.coefficient[at] * self.prim_factor[at] * term);
                }
                aos.push(vgl);
            }
        }
        (0..5).flat_map(|row| aos.iter().map(move |vgl| vgl[row])).collect()
    }
}

/// x^n exp(-a x^2), and its first two derivatives.
fn one_dimensional(x: f64, n: i32, a: f64) -> [f64; 3] {
    let (power, count) = (|shift: i32| if n + shift < 0 { 0.0 } else { x.powi(n + shift) }, f64::from(n));
    let second = count * (count - 1.0) * power(-2) - 2.0 * a * (2.0 * count + 1.0) * power(0) + 4.0 * a * a * power(2);
    [power(0), count * power(-1) - 2.0 * a * power(1), second].map(|factor| factor * (-a * x * x).exp())
}

/// `count` electrons, about a bohr from their homes. Each walker takes the homes in a new order.
pub fn scatter(homes: impl Iterator<Item = [f64; 3]>, count: usize) -> Vec<[f64; 3]> {
    let (mut homes, mut random): (Vec<_>, _) = (homes.collect(), Rng::with_seed(158));
    let place = |number: usize| {
        if number.is_multiple_of(homes.len()) {
            random.shuffle(&mut homes);
        }
        let length = -0.4 * (0..3).map(|_| (1.0 - random.f64()).ln()).sum::<f64>();
        step_from(homes[number % homes.len()], length, &mut random)
    };
    (0..count).map(place).collect()
}

/// The measure of every accuracy figure: the largest |value - exact| / max(1, |exact|). NaN counts as infinite.
pub fn worst_error(values: &[f64], exact: &[f64]) -> f64 {
    let error =
        |(value, exact): (&f64, &f64)| Some((value - exact).abs() / exact.abs().max(1.0)).filter(|it| !it.is_nan());
    values.iter().zip(exact).map(|pair| error(pair).unwrap_or(f64::INFINITY)).fold(0.0, f64::max)
}
