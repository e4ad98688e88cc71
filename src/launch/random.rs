//! Counter-based random numbers on the host. `random.h` computes the same numbers in kernels.

use std::f64::consts::PI;

/// The kernels' side, in C and in C++. A built-in kernel lists it among its headers.
pub(crate) const HEADER: &str = include_str!("random.h");

/// The names of the functions that [`HEADER`] offers to users' kernels.
const FUNCTIONS: [&str; 3] = ["ferry_philox", "ferry_uniform", "ferry_normal"];

/// [`HEADER`] if `code` names one of its functions, and otherwise nothing, so that other kernels do not pay for it.
pub(crate) fn header_for(code: &str) -> &'static str {
    let mut words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    if words.any(|word| FUNCTIONS.contains(&word)) { HEADER } else { "" }
}

/// Philox4x32-10, by Salmon, Moraes, Dror and Shaw.
#[inline]
pub(crate) fn philox(mut block: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [low0, high0] = words(0xD251_1F53 * u64::from(block[0]));
        let [low2, high2] = words(0xCD9E_8D57 * u64::from(block[2]));
        block = [high2 ^ block[1] ^ key[0], low2, high0 ^ block[3] ^ key[1], low0];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    block
}

/// A uniform number strictly between 0 and 1.
#[inline]
pub(crate) fn uniform(seed: u64, item: u64, draw: u64) -> f64 {
    fractions(seed, item, draw)[0]
}

/// A standard normal number, by the Box-Muller transform. The draw's highest bit is flipped, so that the result is
/// independent of the uniform number with the same arguments.
#[inline]
pub(crate) fn normal(seed: u64, item: u64, draw: u64) -> f64 {
    let [u, v] = fractions(seed, item, draw ^ (1 << 63));
    (-2.0 * u.ln()).sqrt() * (PI * (v - 0.5)).sin()
}

/// (k + 1/2) / 2^52 for each half of a draw's block, where k is that half's highest 52 bits. It is exact.
#[inline]
fn fractions(seed: u64, item: u64, draw: u64) -> [f64; 2] {
    let ([item0, item1], [draw0, draw1]) = (words(item), words(draw));
    let block = philox([item0, item1, draw0, draw1], words(seed));
    [0, 2].map(|at| fraction(u64::from(block[at + 1]) << 32 | u64::from(block[at])))
}

#[inline]
fn fraction(bits: u64) -> f64 {
    ((bits >> 12) as f64 + 0.5) * f64::EPSILON
}

/// The low and the high 32 bits.
#[inline]
fn words(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::cpu_code::SharedObject;

    /// No seed that reaches the ends of the ranges is known, so this test gives the header's parts their bits directly.
    /// `c-tests/test_random.c` compares whole draws.
    #[test]
    fn the_header_agrees_with_the_host_up_to_the_ends_of_the_ranges() {
        let folder = tempfile::tempdir().unwrap();
        let (source, object) = (folder.path().join("parts.c"), folder.path().join("parts.so"));
        let parts = "void parts(unsigned long bits, double *out) {
            out[0] = ferry_random_fraction((unsigned)bits, bits >> 32);
            out[1] = ferry_random_squared_radius(out[0]), out[2] = ferry_random_sine(out[0] - 0.5);
        }";
        std::fs::write(&source, ["double sqrt(double);\n", HEADER, parts].concat()).unwrap();
        let mut compiler = std::process::Command::new("cc");
        assert!(compiler.args(["-O2", "-shared", "-fPIC", "-o"]).args([&object, &source]).status().unwrap().success());
        let object = SharedObject::load(&std::fs::read(object).unwrap()).unwrap();
        // SAFETY: that is the function's signature, and the object outlives the calls.
        let parts: extern "C" fn(u64, &mut [f64; 3]) = unsafe { object.function("parts", "parts") }.unwrap();

        let mut random = fastrand::Rng::with_seed(1);
        let small: Vec<u64> = (0..100_000).map(|at| random.u64(..) >> (at % 64)).chain([0]).collect();
        for bits in small.into_iter().flat_map(|bits| [bits, !bits, bits ^ (1 << 63)]) {
            let (u, mut given) = (fraction(bits), [0.0; 3]);
            parts(bits, &mut given);
            assert!(given[0] == u && 0.0 < u && u < 1.0, "{bits:#x}");
            for (given, expected) in [(given[1], -2.0 * u.ln()), (given[2], (PI * (u - 0.5)).sin())] {
                assert!(
                    (given - expected).abs() <= 3.0 * f64::EPSILON * expected.abs(),
                    "{bits:#x}: {given} {expected}"
                );
            }
        }
    }

    #[test]
    fn only_code_that_names_a_function_gets_the_header() {
        assert_eq!(header_for("x=ferry_normal (1,2,3);"), HEADER);
        assert_eq!(header_for("x = ferry_normal_ferry_(1) + my_ferry_uniform(2);"), "");
    }
}
