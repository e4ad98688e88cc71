//! The walkers of a run: their equilibration, the choice of a time step, and their energies.

use anyhow::{Result, ensure};
use ferry::{Buffer, Device, Walkers, WaveFunction};

use super::interrupt;
use super::progress::Progress;
use super::statistics::PARTS;

/// The tuning aims at this share of accepted moves.
const TARGET_ACCEPTANCE: f64 = 0.65;
const FIRST_TIME_STEP: f64 = 0.3;
/// The core electrons of a bare nucleus of charge Z stick at a time step beyond about this over Z^2. They make most of
/// the variance, and are too few to show in the acceptance.
const CORE_TIME_STEP: f64 = 4.0;
const TUNING_ROUNDS: u64 = 10;
/// An acceptance is measured over at least this many moves and sweeps.
const MOVES_IN_A_ROUND: u64 = 1000;
const SWEEPS_IN_A_ROUND: u64 = 8;
/// After the tuning, the electrons diffuse for this time, in atomic units, and for at least so many sweeps.
const SETTLING_TIME: f64 = 30.0;
const MIN_SETTLING_SWEEPS: u64 = 100;
/// A time step that gives less is refused, since the error would hardly fall.
const MIN_ACCEPTANCE: f64 = 0.01;

pub struct Population {
    walkers: Walkers,
    energies: Buffer<f64>,
    accepted: Buffer<i64>,
    /// The host's copy of `energies`.
    last_energies: Vec<f64>,
    pub time_step: f64,
    pub sweeps: u64,
}

/// The moves that all walkers have tried and made.
#[derive(Clone, Copy)]
pub struct Moves {
    tried: u64,
    made: u64,
}

impl Moves {
    pub fn acceptance_since(self, earlier: Self) -> f64 {
        (self.made - earlier.made) as f64 / (self.tried - earlier.tried) as f64
    }
}

impl Population {
    pub fn new(psi: &WaveFunction, device: Device, walker_num: usize, seed: u64) -> Result<Self> {
        let walkers = Walkers::new(psi, walker_num, seed)?;
        let energies = Buffer::zeroed(device, PARTS * walker_num)?;
        let (accepted, last_energies) = (Buffer::zeroed(device, walker_num)?, energies.to_vec()?);
        Ok(Self { walkers, energies, accepted, last_energies, time_step: FIRST_TIME_STEP, sweeps: 0 })
    }

    fn moves_in_a_sweep(&self) -> u64 {
        (self.walkers.walker_num() * self.walkers.electron_num()) as u64
    }

    pub fn moves(&mut self) -> Result<Moves> {
        self.walkers.accepted(&mut self.accepted)?;
        let made = self.accepted.to_vec()?.iter().sum::<i64>() as u64;
        Ok(Moves { tried: self.sweeps * self.moves_in_a_sweep(), made })
    }

    fn sweep(&mut self) -> Result<()> {
        self.walkers.sweep(self.time_step, 1)?;
        self.sweeps += 1;
        Ok(())
    }

    /// Sweeps once, and gives each walker's local energy.
    pub fn step(&mut self) -> Result<&[[f64; PARTS]]> {
        self.sweep()?;
        self.walkers.local_energy(None, &mut self.energies)?;
        self.energies.read(0, &mut self.last_energies)?;
        let energies = self.last_energies.as_chunks().0;
        ensure!(
            energies.iter().all(|energy: &[f64; PARTS]| energy[0].is_finite()),
            "a local energy is not finite; the wave function may be 0 everywhere, as it is if two occupied MOs are equal"
        );
        Ok(energies)
    }

    /// Sweeps `count` times or until an interrupt, and returns the acceptance.
    fn sweep_for(&mut self, count: u64, progress: &mut Progress) -> Result<f64> {
        let before = self.moves()?;
        for _ in (0..count).take_while(|_| !interrupt::has_come()) {
            self.sweep()?;
            progress.show(|_| format!("equilibrating: sweep {}, at a time step of {}", self.sweeps, self.time_step));
        }
        Ok(self.moves()?.acceptance_since(before))
    }

    /// Brings the walkers to |psi|^2, and leaves the time step at `chosen`, or else at a tuned one. Every time step
    /// samples the same distribution, so the tuned one serves here in either case, and a poor choice adds no bias.
    /// `bare_charge` is the largest charge of a nucleus that has no pseudopotential.
    pub fn equilibrate(&mut self, bare_charge: f64, settling_sweeps: Option<u64>, chosen: Option<f64>) -> Result<()> {
        let mut progress = Progress::new();
        let round = MOVES_IN_A_ROUND.div_ceil(self.moves_in_a_sweep()).max(SWEEPS_IN_A_ROUND);
        let longest = CORE_TIME_STEP / bare_charge.powi(2);
        self.time_step = two_digits(self.time_step.min(longest));
        for _ in 0..TUNING_ROUNDS {
            let acceptance = self.sweep_for(round, &mut progress)?;
            if interrupt::has_come() {
                return Ok(());
            }
            // The share of rejected moves grows about as the time step does.
            let factor = ((1.0 - TARGET_ACCEPTANCE) / (1.0 - acceptance)).clamp(0.5, 2.0);
            self.time_step = two_digits((self.time_step * factor).min(longest));
        }
        // A wave function that is 0 everywhere accepts no move, and must fail here, before the time step is trusted.
        self.step()?;
        let enough = ((SETTLING_TIME / self.time_step) as u64).max(MIN_SETTLING_SWEEPS);
        self.sweep_for(settling_sweeps.unwrap_or(enough), &mut progress)?;

        let Some(chosen) = chosen else { return Ok(()) };
        let tuned = std::mem::replace(&mut self.time_step, chosen);
        let acceptance = self.sweep_for(round, &mut progress)?;
        ensure!(
            acceptance >= MIN_ACCEPTANCE || interrupt::has_come(),
            "at --time-step {chosen}, only {:.2}% of the moves are accepted; leave it out, or try {tuned}",
            100.0 * acceptance
        );
        Ok(())
    }
}

/// Rounds to two significant digits, so that the printed time step is the one in use.
fn two_digits(value: f64) -> f64 {
    format!("{value:.1e}").parse().expect("a formatted number parses")
}
