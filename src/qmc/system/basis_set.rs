//! A basis set, checked, with its primitives gathered by shell.

use std::ops::Range;
use std::sync::Arc;

use super::polynomials::{self, Polynomial};
use crate::base::error::{Result, fail};
use crate::base::headroom;
use crate::base::types::FERRY_MAX_ANG_MOM;

pub(crate) const MAX_NUCLEI: usize = 1 << 20;
pub(crate) const MAX_AOS: usize = 1 << 20;
pub(crate) const MAX_PRIMITIVES: usize = 1 << 22;
/// With [`FAR`], this keeps the tenth power of any distance finite.
const MAX_NUCLEUS_COORD: f64 = 1e15;
/// A point's coordinates are clamped to this, where every AO is 0.
pub(crate) const FAR: f64 = 1e30;

/// A basis set as `ferry_basis_desc` gives it, which has the meaning of each field.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "they are those of the C structure")]
pub struct Description<'a> {
    pub spherical: bool,
    pub index_base: i32,
    pub nucleus_coord: &'a [[f64; 3]],
    pub shell_nucleus: &'a [i32],
    pub shell_ang_mom: &'a [i32],
    pub shell_factor: &'a [f64],
    pub prim_shell: &'a [i32],
    pub exponent: &'a [f64],
    pub coefficient: &'a [f64],
    pub prim_factor: &'a [f64],
    pub ao_factor: &'a [f64],
    pub tolerance: f64,
}

#[derive(Clone)]
pub(crate) struct BasisSet {
    pub(crate) nuclei: Vec<[f64; 3]>,
    /// In the order of the AOs. A shell whose AOs are not consecutive appears once for each run of them.
    pub(crate) shells: Vec<Shell>,
    /// The numbers of shells and of primitives, as they were given.
    pub(crate) shell_num: usize,
    pub(crate) prim_num: usize,
    pub(crate) ao_factor: Vec<f64>,
    pub(crate) spherical: bool,
    /// For each angular momentum, the polynomial of each component of a shell.
    pub(crate) polynomials: Vec<Vec<Polynomial>>,
    pub(crate) given: Arc<Given>,
}

/// The arrays of a description that cannot be recovered from the shells. Indices count from 0.
pub(crate) struct Given {
    pub(crate) shell_nucleus: Vec<i32>,
    pub(crate) shell_factor: Vec<f64>,
    pub(crate) prim_shell: Vec<i32>,
    pub(crate) exponent: Vec<f64>,
    pub(crate) coefficient: Vec<f64>,
    pub(crate) prim_factor: Vec<f64>,
}

/// Consecutive AOs that share a radial part. They are usually a whole shell.
#[derive(Clone)]
pub(crate) struct Shell {
    /// The shell's index, as it was given.
    pub(crate) number: usize,
    pub(crate) centre: [f64; 3],
    pub(crate) ang_mom: usize,
    /// The radial part has the factor r^`r_power`. With `ang_mom`, it is at most `FERRY_MAX_ANG_MOM`.
    pub(crate) r_power: usize,
    pub(crate) aos: Range<usize>,
    /// Which of the shell's components the first of these AOs is.
    pub(crate) first_component: usize,
    /// Each primitive's exponent, and its coefficient times the primitive's and the shell's factors.
    pub(crate) primitives: Vec<(f64, f64)>,
}

impl Shell {
    pub(crate) fn components(&self) -> Range<usize> {
        self.first_component..self.first_component + self.aos.len()
    }
}

/// Checks that a size is positive and within a limit.
pub(crate) fn checked_size(value: i64, name: &str, limit: usize) -> Result<usize> {
    match usize::try_from(value) {
        Ok(0) | Err(_) => fail!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is {value}; it must be positive"),
        Ok(size) if size > limit => fail!(FERRY_ERROR_LIMIT, "{name} is {value}; the limit is {limit}. Was it set?"),
        Ok(size) => Ok(size),
    }
}

pub(crate) fn check_index_base(index_base: i32) -> Result<()> {
    if !(0..=1).contains(&index_base) {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "index_base is {index_base}; use 0 for C's indices or 1 for Fortran's");
    }
    Ok(())
}

/// Refuses the first value that is not `valid`. Positions count from `base`, as the caller's do.
pub(crate) fn check_each<T: Copy + std::fmt::Debug>(
    values: &[T],
    name: &str,
    base: i32,
    rule: &str,
    valid: impl Fn(T) -> bool,
) -> Result<()> {
    match values.iter().position(|&value| !valid(value)) {
        Some(index) => {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{name}[{}] is {:?}; it must be {rule}",
                index + base as usize,
                values[index]
            )
        }
        None => Ok(()),
    }
}

impl BasisSet {
    /// Arrays that share a count in `ferry_basis_desc` have the same length.
    pub(crate) fn new(description: &Description) -> Result<Self> {
        description.check()?;
        let sizes = [description.nucleus_coord.len(), description.exponent.len(), description.ao_factor.len()];
        headroom::ensure(80 * sizes.iter().sum::<usize>() + 192 * description.shell_nucleus.len(), "a basis")?;
        let Description { spherical, index_base: base, nucleus_coord, ao_factor, .. } = *description;
        let max_ang_mom = description.shell_ang_mom.iter().copied().max().unwrap_or(0) as usize;
        let polynomials: Vec<_> = (0..=max_ang_mom).map(|l| polynomials::of_shell(l, spherical)).collect();

        let mut ao_num = 0;
        let shell = |(number, (&nucleus, &ang_mom)): (usize, (&i32, &i32))| {
            let (first_ao, ang_mom) = (ao_num, ang_mom as usize);
            ao_num += polynomials[ang_mom].len();
            let (centre, aos) = (nucleus_coord[(nucleus - base) as usize], first_ao..ao_num);
            Shell { number, centre, ang_mom, r_power: 0, aos, first_component: 0, primitives: Vec::new() }
        };
        let mut shells: Vec<_> =
            description.shell_nucleus.iter().zip(description.shell_ang_mom).enumerate().map(shell).collect();
        for (index, &shell) in description.prim_shell.iter().enumerate() {
            let shell = (shell - base) as usize;
            let weight =
                description.shell_factor[shell] * description.prim_factor[index] * description.coefficient[index];
            if !weight.is_finite() {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "coefficient[{}] times its prim_factor and shell_factor overflows",
                    index + base as usize
                );
            }
            shells[shell].primitives.push((description.exponent[index], weight));
        }
        let (shell_num, prim_num) = (shells.len(), description.exponent.len());
        let (nuclei, ao_factor) = (nucleus_coord.into(), ao_factor.into());
        let from_zero = |indices: &[i32]| indices.iter().map(|index| index - base).collect();
        let given = Arc::new(Given {
            shell_nucleus: from_zero(description.shell_nucleus),
            shell_factor: description.shell_factor.into(),
            prim_shell: from_zero(description.prim_shell),
            exponent: description.exponent.into(),
            coefficient: description.coefficient.into(),
            prim_factor: description.prim_factor.into(),
        });
        Ok(Self { nuclei, shells, shell_num, prim_num, ao_factor, spherical, polynomials, given })
    }

    /// Gives each shell its power of r.
    pub(crate) fn set_r_powers(&mut self, r_powers: &[i32]) -> Result<()> {
        for shell in &mut self.shells {
            let (r_power, most) = (r_powers[shell.number], FERRY_MAX_ANG_MOM - shell.ang_mom as i32);
            if !(0..=most).contains(&r_power) {
                fail!(
                    FERRY_ERROR_LIMIT,
                    "basis_r_power[{}] is {r_power}; for a shell with l = {}, ferry takes 0 to {most}",
                    shell.number,
                    shell.ang_mom
                );
            }
            shell.r_power = r_power as usize;
        }
        Ok(())
    }

    /// Puts the AOs of a new basis set in another order. `ao_shell` has each AO's shell, as a valid index, and the
    /// AOs that name one shell are its components in turn. `ao_factor` is taken to be in the new order already.
    pub(crate) fn set_ao_order(&mut self, ao_shell: &[i32]) -> Result<()> {
        let runs = || ao_shell.chunk_by(|a, b| a == b).map(|run| (&self.shells[run[0] as usize], run.len()));
        let primitives: usize = runs().map(|(shell, _)| shell.primitives.len()).sum();
        if primitives > MAX_PRIMITIVES {
            fail!(
                FERRY_ERROR_LIMIT,
                "ao_shell splits the shells into runs with {primitives} primitives in all; the limit is {MAX_PRIMITIVES}"
            );
        }
        headroom::ensure(256 * runs().count() + 16 * primitives, "a basis")?;
        let (mut shells, mut listed, mut first_ao) = (Vec::new(), vec![0; self.shell_num], 0);
        for (shell, len) in runs() {
            shells.push(Shell {
                aos: first_ao..first_ao + len,
                first_component: listed[shell.number],
                ..shell.clone()
            });
            listed[shell.number] += len;
            first_ao += len;
        }
        if let Some((Shell { number, ang_mom, aos, .. }, listed)) =
            self.shells.iter().zip(listed).find(|(shell, listed)| shell.aos.len() != *listed)
        {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "ao_shell lists {listed} AOs for shell {number}, which has l = {ang_mom} and so {}; write the file again",
                aos.len()
            );
        }
        self.shells = shells;
        Ok(())
    }

    pub(crate) fn ao_num(&self) -> usize {
        self.ao_factor.len()
    }

    /// Checks that the host has room for one set of tables, beside their MO coefficients. The sizes are generous.
    pub(crate) fn check_room_for_tables(&self) -> Result<()> {
        let primitives: usize = self.shells.iter().map(|shell| shell.primitives.len()).sum();
        let terms: usize = self.aos().map(|(.., polynomial)| polynomial.len()).sum();
        headroom::ensure(1024 * self.shells.len() + 512 * primitives + 128 * terms, "a basis's tables")
    }

    /// The polynomial of each of a shell's AOs.
    pub(crate) fn polynomials_of(&self, shell: &Shell) -> &[Polynomial] {
        &self.polynomials[shell.ang_mom][shell.components()]
    }

    /// The value at one point of an item of [`Self::aos`].
    pub(crate) fn ao_value(&self, (shell, factor, polynomial): (usize, f64, &Polynomial), point: [f64; 3]) -> f64 {
        let shell = &self.shells[shell];
        let offset = [0, 1, 2].map(|axis| point[axis] - shell.centre[axis]);
        let r2: f64 = offset.iter().map(|it| it * it).sum();
        let radial: f64 = shell.primitives.iter().map(|(exponent, weight)| weight * (-exponent * r2).exp()).sum();
        let monomial = |powers: &[usize; 3]| (0..3).map(|axis| offset[axis].powi(powers[axis] as i32)).product::<f64>();
        let angular: f64 = polynomial.iter().map(|(powers, weight)| weight * monomial(powers)).sum();
        factor * radial * r2.sqrt().powi(shell.r_power as i32) * angular
    }

    /// For each AO in order: the index of its entry in `shells`, its factor and its polynomial.
    pub(crate) fn aos(&self) -> impl Iterator<Item = (usize, f64, &Polynomial)> {
        self.shells.iter().enumerate().flat_map(move |(index, shell)| {
            let parts = self.ao_factor[shell.aos.clone()].iter().zip(self.polynomials_of(shell));
            parts.map(move |(&factor, polynomial)| (index, factor, polynomial))
        })
    }
}

impl Description<'_> {
    /// Checks the angular momenta, and that they make `ao_num` AOs.
    pub(crate) fn check_ao_num(&self, ao_num: usize) -> Result<()> {
        check_index_base(self.index_base)?;
        let rule = format!("from 0 to {FERRY_MAX_ANG_MOM}");
        check_each(self.shell_ang_mom, "shell_ang_mom", self.index_base, &rule, |l| {
            (0..=FERRY_MAX_ANG_MOM).contains(&l)
        })?;
        let in_shell = |&l: &i32| if self.spherical { 2 * l + 1 } else { (l + 1) * (l + 2) / 2 } as usize;
        let held: usize = self.shell_ang_mom.iter().map(in_shell).sum();
        if held != ao_num {
            let kind = if self.spherical { "spherical" } else { "Cartesian" };
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "ao_num is {ao_num}, but the shells hold {held} {kind} AOs; check shell_ang_mom and spherical"
            );
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let base = self.index_base;
        self.check_ao_num(self.ao_factor.len())?;
        let check_indices = |indices: &[i32], name: &str, count: usize| {
            let range = base..base + count as i32;
            check_each(
                indices,
                name,
                base,
                &format!("from {base} to {}, as index_base is {base}", range.end - 1),
                |index| range.contains(&index),
            )
        };
        check_indices(self.shell_nucleus, "shell_nucleus", self.nucleus_coord.len())?;
        check_indices(self.prim_shell, "prim_shell", self.shell_nucleus.len())?;
        check_each(self.exponent, "exponent", base, "positive and finite", |value| value.is_finite() && value > 0.0)?;
        let coord_rule = format!("finite, and within {MAX_NUCLEUS_COORD:e} bohr");
        check_each(self.nucleus_coord, "nucleus_coord", base, &coord_rule, |position| {
            position.iter().all(|x| x.abs() <= MAX_NUCLEUS_COORD)
        })?;
        let factors = [
            (self.shell_factor, "shell_factor"),
            (self.coefficient, "coefficient"),
            (self.prim_factor, "prim_factor"),
            (self.ao_factor, "ao_factor"),
        ];
        factors.into_iter().try_for_each(|(values, name)| check_each(values, name, base, "finite", f64::is_finite))
    }
}
