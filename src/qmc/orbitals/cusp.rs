//! The cusp correction of MOs. Near a nucleus, a cubic in r replaces the part of each MO that comes from its s shells.
//!
//! The cubic joins that part with two continuous derivatives, and gives the whole MO Kato's slope at the nucleus.

use std::collections::BTreeSet;

use super::Job;
use crate::base::error::{Result, fail};
use crate::base::headroom;
use crate::qmc::system::basis_set::{BasisSet, check_each};
use crate::qmc::system::pseudopotentials::Pseudopotentials;

/// It keeps the direction finite for a point exactly on a nucleus.
const TINY_R2: f64 = 1e-300;
/// The doubles that describe a nucleus, at the start of a table.
const HEAD: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Cusp {
    pub(crate) nucleus: usize,
    radius: f64,
    charge: f64,
}

/// The corrections of some MOs, as `gpu/device/cusp.h` reads them too. After the number of nuclei, each has its position,
/// its radius, the offset of its data and its number of primitives. The data is `cubic[4][mo]`, and then for each
/// primitive its exponent, its power of r and `weight[mo]`.
pub(crate) struct CuspTable {
    pub(crate) values: Vec<f64>,
    pub(super) mo_num: usize,
}

/// The nuclei whose radius is not 0.
pub(crate) fn checked(radii: &[f64], charges: &[f64], ecp: Option<&Pseudopotentials>) -> Result<Vec<Cusp>> {
    if radii.len() != charges.len() {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "r_cusp has {} radii, but there are {} nuclei; give each one",
            radii.len(),
            charges.len()
        );
    }
    check_each(radii, "r_cusp", 0, "from 0 to 1000 bohr", |radius| (0.0..=1e3).contains(&radius))?;
    check_each(charges, "charge", 0, "finite", f64::is_finite)?;
    let all =
        radii.iter().zip(charges).enumerate().map(|(nucleus, (&radius, &charge))| Cusp { nucleus, radius, charge });
    let cusps: Vec<_> = all.filter(|cusp| cusp.radius > 0.0).collect();
    let with_ecp: BTreeSet<_> =
        ecp.iter().flat_map(|ecp| &ecp.terms).filter(|term| term.coefficient != 0.0).map(|term| term.nucleus).collect();
    for &Cusp { nucleus, radius, charge } in &cusps {
        if with_ecp.contains(&nucleus) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "r_cusp[{nucleus}] is {radius}, but that nucleus has a pseudopotential, and so no cusp; make it 0"
            );
        }
        if (radius * charge - 3.0).abs() < 1e-6 || radius < 1e-9 {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "r_cusp[{nucleus}] is {radius}, where no cubic fits, since it is tiny or 3 / Z; about 0.2 / Z is usual"
            );
        }
    }
    Ok(cusps)
}

/// r^`power` exp(-`exponent` r^2), and its first and second derivatives.
fn primitive(exponent: f64, power: f64, r: f64) -> [f64; 3] {
    let (value, slope) = (r.powi(power as i32) * (-exponent * r * r).exp(), power / r - 2.0 * exponent * r);
    [value, slope * value, (slope * slope - power / (r * r) - 2.0 * exponent) * value]
}

impl CuspTable {
    /// `coefficients` is `[mo][ao]`.
    pub(super) fn new(basis: &BasisSet, coefficients: &[f64], cusps: &[Cusp]) -> Result<Self> {
        let mos = || coefficients.chunks(basis.ao_num());
        let (mo_num, mut values) = (mos().len(), vec![0.0; 1 + HEAD * cusps.len()]);
        values[0] = cusps.len() as f64;
        for (index, &Cusp { nucleus, radius, charge }) in cusps.iter().enumerate() {
            let centre = basis.nuclei[nucleus];
            let is_own = |shell: usize| basis.shells[shell].ang_mom == 0 && basis.shells[shell].centre == centre;
            let own = || (0..basis.shells.len()).filter(|&shell| is_own(shell)).map(|shell| &basis.shells[shell]);
            let (start, primitives) = (values.len(), own().map(|shell| shell.primitives.len()).sum::<usize>());
            headroom::ensure(
                16 * (start + (4 + primitives) * (2 + mo_num)) + 8 * basis.ao_num(),
                "the cusp correction",
            )?;
            values[1 + HEAD * index..][..HEAD].copy_from_slice(&[
                centre[0],
                centre[1],
                centre[2],
                radius,
                start as f64,
                primitives as f64,
            ]);
            values.resize(start + 4 * mo_num, 0.0);

            let mut at_radius = vec![[0.0; 3]; mo_num];
            for (shell, &(exponent, weight)) in
                own().flat_map(|shell| shell.primitives.iter().map(move |it| (shell, it)))
            {
                let (ao, derivatives) = (shell.aos.start, primitive(exponent, shell.r_power as f64, radius));
                values.extend([exponent, shell.r_power as f64]);
                for (mo, sums) in mos().zip(&mut at_radius) {
                    let weight = weight * basis.ao_factor[ao] * mo[ao];
                    values.push(weight);
                    sums.iter_mut().zip(derivatives).for_each(|(sum, derivative)| *sum += weight * derivative);
                }
            }
            let others: Vec<_> =
                basis.aos().map(|ao| if is_own(ao.0) { 0.0 } else { basis.ao_value(ao, centre) }).collect();
            for (at, (mo, [s, slope, curvature])) in mos().zip(at_radius).enumerate() {
                let rest: f64 = mo.iter().zip(&others).map(|(coefficient, ao)| coefficient * ao).sum();
                // The parabola that matches at the radius, to which a multiple of (r - radius)^3 is added.
                let parabola = [
                    s - slope * radius + curvature * radius * radius / 2.0,
                    slope - curvature * radius,
                    curvature / 2.0,
                    0.0,
                ];
                let multiple =
                    -(parabola[1] + charge * (parabola[0] + rest)) / (radius * radius * (3.0 - charge * radius));
                for (power, cube) in
                    [-radius.powi(3), 3.0 * radius * radius, -3.0 * radius, 1.0].into_iter().enumerate()
                {
                    values[start + power * mo_num + at] = parabola[power] + multiple * cube;
                }
            }
        }
        Ok(Self { values, mo_num })
    }

    /// Corrects the MOs that a job has just evaluated on the CPU.
    ///
    /// # Safety
    /// The job's arrays are host memory of the sizes that it implies.
    pub(super) unsafe fn correct(&self, job: &Job) {
        let (mo_num, rows) = (self.mo_num, if job.with_derivatives { 5 } else { 1 });
        for point in 0..job.points {
            // SAFETY: the caller's promise.
            let (position, out) = unsafe {
                let coordinate =
                    |axis| (job.coord as *const f64).add(point * job.point_stride + axis * job.axis_stride).read();
                (
                    [0, 1, 2].map(coordinate),
                    std::slice::from_raw_parts_mut((job.out as *mut f64).add(point * rows * mo_num), rows * mo_num),
                )
            };
            for head in self.values[1..].chunks(HEAD).take(self.values[0] as usize) {
                let offset = [0, 1, 2].map(|axis| position[axis] - head[axis]);
                let r2 = offset.iter().map(|it| it * it).sum::<f64>() + TINY_R2;
                if r2 < head[3] * head[3] {
                    self.correct_point(&self.values[head[4] as usize..], head[5] as usize, offset, r2.sqrt(), out);
                }
            }
        }
    }

    fn correct_point(&self, data: &[f64], primitives: usize, offset: [f64; 3], r: f64, out: &mut [f64]) {
        let mo_num = self.mo_num;
        let mut add = |weights: &[f64], [value, slope, curvature]: [f64; 3]| {
            let factors = [
                value,
                slope * offset[0] / r,
                slope * offset[1] / r,
                slope * offset[2] / r,
                curvature + 2.0 * slope / r,
            ];
            for (row, factor) in out.chunks_mut(mo_num).zip(factors) {
                row.iter_mut().zip(weights).for_each(|(mo, weight)| *mo += weight * factor);
            }
        };
        let powers = [[1.0, 0.0, 0.0], [r, 1.0, 0.0], [r * r, 2.0 * r, 2.0], [r * r * r, 3.0 * r * r, 6.0 * r]];
        data.chunks(mo_num).zip(powers).for_each(|(weights, power)| add(weights, power));
        for row in data[4 * mo_num..].chunks(2 + mo_num).take(primitives) {
            add(&row[2..], primitive(row[0], row[1], r).map(|it| -it));
        }
    }
}
