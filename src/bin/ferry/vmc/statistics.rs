//! The mean of the walkers' local energies, and its error.
//!
//! A walker's samples are correlated, but walkers are independent. So with enough walkers, each one's whole series is
//! a block, and the scatter of the blocks gives the error whatever the correlation. With fewer, each series is cut
//! into blocks, whose length doubles as the run grows.

use ferry::Walkers;

pub const PARTS: usize = Walkers::ENERGY_PARTS.len();

/// With this many blocks, the error is itself known to 13%.
const MIN_BLOCKS: usize = 32;
/// Blocks of this many correlation times make the error about 2% too small.
const MIN_CORRELATION_TIMES: f64 = 16.0;
/// The local energy has long tails, which fewer samples are likely to have missed.
const MIN_SAMPLES_TO_STOP: u64 = 4096;
const MIN_STEPS_TO_STOP: u64 = 32;

pub struct Statistics {
    walker_num: usize,
    steps: u64,
    /// This is taken from every total before it is summed, so that the variance loses no digits.
    shift: f64,
    sums: [f64; PARTS],
    sum_of_squares: f64,
    /// `[block][walker]`: the sums of the shifted totals. The last block may be short.
    blocks: Vec<Vec<f64>>,
    block_len: u64,
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub steps: u64,
    pub samples: u64,
    /// The means, with the total first. These and the figures below are NaN where there are too few samples.
    pub parts: [f64; PARTS],
    pub error: f64,
    pub variance: f64,
    /// How many steps are worth one independent sample.
    pub correlation_time: f64,
    block_num: usize,
    /// `None` if each walker is one block.
    block_len: Option<u64>,
}

impl Statistics {
    pub fn new(walker_num: usize) -> Self {
        let block_len = if walker_num >= MIN_BLOCKS { u64::MAX } else { 1 };
        Self { walker_num, steps: 0, shift: 0.0, sums: [0.0; PARTS], sum_of_squares: 0.0, blocks: vec![], block_len }
    }

    /// Adds one sample of each walker.
    pub fn add(&mut self, energies: &[[f64; PARTS]]) {
        if self.steps == 0 {
            self.shift = energies[0][0];
        }
        if self.steps.is_multiple_of(self.block_len) {
            self.start_block();
        }
        let block = self.blocks.last_mut().expect("the first step starts a block");
        for (block, energy) in block.iter_mut().zip(energies) {
            let shifted = energy[0] - self.shift;
            *block += shifted;
            self.sums[0] += shifted;
            self.sum_of_squares += shifted * shifted;
            self.sums.iter_mut().zip(energy).skip(1).for_each(|(sum, part)| *sum += part);
        }
        self.steps += 1;
    }

    fn start_block(&mut self) {
        if self.blocks.len() == 2 * MIN_BLOCKS.div_ceil(self.walker_num) {
            let join = |pair: &[Vec<f64>]| pair[0].iter().zip(&pair[1]).map(|(a, b)| a + b).collect();
            self.blocks = self.blocks.chunks(2).map(join).collect();
            self.block_len *= 2;
        }
        self.blocks.push(vec![0.0; self.walker_num]);
    }

    pub fn estimate(&self) -> Estimate {
        let samples = self.steps * self.walker_num as u64;
        let (count, block_num) = (samples as f64, self.blocks.len() * self.walker_num);
        let mut parts = self.sums.map(|sum| sum / count);
        let (mut scatter, mut sum_of_shares, mut steps_left) = (0.0, 0.0, self.steps);
        for block in &self.blocks {
            let len = steps_left.min(self.block_len);
            steps_left -= len;
            scatter += block.iter().map(|sum| (sum - len as f64 * parts[0]).powi(2)).sum::<f64>();
            sum_of_shares += self.walker_num as f64 * (len as f64 / count).powi(2);
        }
        // For blocks of one length, the divisor is Bessel's correction.
        let error = (scatter / (1.0 - sum_of_shares)).sqrt() / count;
        let variance = (self.sum_of_squares - self.sums[0] * parts[0]) / (count - 1.0);
        parts[0] += self.shift;
        Estimate {
            steps: self.steps,
            samples,
            parts,
            error,
            variance,
            correlation_time: count * error * error / variance,
            block_num,
            block_len: (self.walker_num < MIN_BLOCKS).then_some(self.block_len),
        }
    }
}

impl Estimate {
    /// Whether the blocks are independent enough for the error to be believed. Short blocks hide the correlation time
    /// too, so they must also outlast the mean wait for an accepted move.
    pub fn is_reliable(&self, acceptance: f64) -> bool {
        let outlasts = |steps: f64| self.block_len.is_none_or(|len| len as f64 >= MIN_CORRELATION_TIMES * steps);
        self.error.is_finite() && outlasts(self.correlation_time) && outlasts(1.0 / acceptance)
    }

    /// The error plus twice its own uncertainty. A run that watched the error itself would stop whenever that came out
    /// small by chance.
    fn error_bound(&self) -> f64 {
        self.error * (1.0 + 2.0 / (2.0 * (self.block_num as f64 - 1.0)).sqrt())
    }

    pub fn reaches(&self, wanted_error: f64, acceptance: f64) -> bool {
        self.samples >= MIN_SAMPLES_TO_STOP
            && self.steps >= MIN_STEPS_TO_STOP
            && self.is_reliable(acceptance)
            && self.error_bound() <= wanted_error
    }

    /// About how many steps the whole run needs to reach an error.
    pub fn steps_for(&self, wanted_error: f64) -> f64 {
        self.steps as f64 * (self.error_bound() / wanted_error).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The series x' = m x + noise has the mean 0, and here the variance 1. Its correlation time is (1 + m) / (1 - m).
    const MEMORY: f64 = 0.9;
    const CORRELATION_TIME: f64 = 19.0;
    const RUNS: u64 = 200;

    fn run(walker_num: usize, seed: u64, mut is_done: impl FnMut(&Statistics) -> bool) -> Estimate {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut noise = move || (random.f64() - 0.5) * 12f64.sqrt();
        let mut energies: Vec<_> = (0..walker_num).map(|_| [noise(); PARTS]).collect();
        let mut statistics = Statistics::new(walker_num);
        while !is_done(&statistics) {
            for energy in &mut energies {
                energy[0] = MEMORY * energy[0] + (1.0 - MEMORY * MEMORY).sqrt() * noise();
            }
            statistics.add(&energies);
        }
        statistics.estimate()
    }

    fn mean(values: impl Iterator<Item = f64>) -> f64 {
        values.sum::<f64>() / RUNS as f64
    }

    #[test]
    fn a_small_case_gives_the_textbook_figures() {
        let mut statistics = Statistics::new(1);
        assert!(statistics.estimate().parts[0].is_nan());
        for value in [1.0, 2.0, 3.0, 6.0] {
            statistics.add(&[[1e9 + value, value, 0.0, 0.0, 0.0, 0.0, 0.0]]);
            assert_eq!(statistics.estimate().error.is_nan(), value == 1.0);
        }
        let estimate = statistics.estimate();
        assert_eq!(estimate.parts[..2], [1e9 + 3.0, 3.0]);
        assert!((estimate.variance - 14.0 / 3.0).abs() < 1e-14 && (estimate.error.powi(2) - 14.0 / 12.0).abs() < 1e-14);
        assert!(!estimate.is_reliable(1.0));
    }

    #[test]
    fn the_error_is_right_for_any_number_of_walkers() {
        for (walker_num, steps) in [(1, 20_001), (5, 4000), (31, 2100), (40, 500)] {
            let squares = (0..RUNS).map(|seed| run(walker_num, seed, |so_far| so_far.steps == steps).error.powi(2));
            let exact = CORRELATION_TIME / (walker_num as u64 * steps) as f64;
            assert!((mean(squares) / exact - 1.0).abs() < 0.08, "{walker_num} walkers");
        }
    }

    #[test]
    fn a_wanted_error_is_truly_reached() {
        const WANTED: f64 = 0.03;
        for walker_num in [1, 32] {
            let is_done = |so_far: &Statistics| so_far.steps % 8 == 7 && so_far.estimate().reaches(WANTED, 1.0);
            let true_errors =
                (0..RUNS).map(|seed| (CORRELATION_TIME / run(walker_num, seed, is_done).samples as f64).sqrt());
            assert!(mean(true_errors.map(|error| f64::from(error > WANTED))) < 0.12, "{walker_num} walkers");
        }
    }

    #[test]
    fn a_walker_that_hardly_moves_is_not_believed() {
        let estimate = run(1, 1, |so_far| so_far.steps == 40_000);
        assert!(estimate.is_reliable(0.5) && !estimate.is_reliable(0.001));
        assert!(!run(1, 1, |so_far| so_far.steps == 1000).is_reliable(0.5));
    }
}
