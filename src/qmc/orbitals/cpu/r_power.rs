//! The factor r^n that a few basis sets put in a shell's radial part. They are rare, so this is scalar code.

/// Multiplies a radial part by r^`r_power`, where `r_power` is at least 1.
///
/// The part is given as R, R1 and R2, such that the gradient of P R is `R grad P + P R1 (x, y, z)` and its Laplacian
/// is `R lap P + P R2`, for a polynomial P of degree `ang_mom`. On the nucleus, 1 / r counts as 0.
#[cold]
pub(super) fn multiply(r_power: usize, ang_mom: usize, r2: f64, [value, slope, laplacian]: [f64; 3]) -> [f64; 3] {
    let inverse_r = if r2 > 0.0 { 1.0 / r2.sqrt() } else { 0.0 };
    // This is r^(n - 2).
    let lowered = if r_power % 2 == 1 { inverse_r } else { 1.0 } * r2.powi((r_power as i32 - 1) / 2);
    let (power, derivative) = (lowered * r2, lowered * r_power as f64);
    let cross_terms = 2.0 * r2 * slope + (r_power + 1 + 2 * ang_mom) as f64 * value;
    [power * value, power * slope + derivative * value, power * laplacian + derivative * cross_terms]
}
