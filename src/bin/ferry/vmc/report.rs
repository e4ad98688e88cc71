//! The result of a run, as text or as JSON.

use std::path::Path;

use ferry::Walkers;
use ferry::sys::ferry_wavefunction_info;
use serde_json::{Map, Value, json};

use super::statistics::Estimate;
use crate::counted;

pub struct Report<'a> {
    pub file: &'a Path,
    pub device: String,
    pub psi: ferry_wavefunction_info,
    pub walker_num: usize,
    pub seed: u64,
    pub time_step: f64,
    pub equilibration_sweeps: u64,
    pub estimate: Estimate,
    pub acceptance: f64,
    /// The time of the sampling, without the equilibration.
    pub seconds: f64,
    pub interrupted: bool,
}

/// Formats the energy and its error, to three digits of the error.
pub fn energy_with_error(estimate: &Estimate) -> String {
    let (energy, error) = (estimate.parts[0], estimate.error);
    if !error.is_finite() {
        return format!("{energy:.6} +- an unknown error");
    }
    let digits = (2.0 - error.log10().floor()).clamp(0.0, 12.0) as usize;
    format!("{energy:.digits$} +- {error:.digits$}")
}

impl Report<'_> {
    fn speed(&self) -> f64 {
        self.estimate.samples as f64 / self.seconds
    }

    /// A figure that there are too few samples for becomes `null`.
    pub fn print_json(&self) {
        let estimate = &self.estimate;
        let parts = Walkers::ENERGY_PARTS.iter().zip(estimate.parts).skip(1);
        let parts: Map<String, Value> = parts.map(|(&name, mean)| (name.into(), mean.into())).collect();
        let object = json!({
            "energy": estimate.parts[0],
            "error": estimate.error,
            "error_is_reliable": estimate.is_reliable(self.acceptance),
            "parts": parts,
            "variance": estimate.variance,
            "correlation_time": estimate.correlation_time,
            "acceptance": self.acceptance,
            "time_step": self.time_step,
            "walkers": self.walker_num,
            "steps": estimate.steps,
            "equilibration_sweeps": self.equilibration_sweeps,
            "seed": self.seed,
            "seconds": self.seconds,
            "walker_steps_per_second": self.speed(),
            "interrupted": self.interrupted,
            "jastrow": self.psi.has_jastrow != 0,
            "file": self.file.to_string_lossy(),
            "device": self.device,
        });
        show!("{object:#}");
    }

    pub fn print_text(&self) {
        const LABELS: [&str; 6] =
            ["kinetic", "electron-electron", "electron-nucleus", "nucleus-nucleus", "local ECP", "non-local ECP"];
        let estimate = &self.estimate;
        if estimate.steps == 0 {
            return;
        }
        show!("energy       {} hartree", energy_with_error(estimate));
        let shown = if self.psi.ecp_num > 0 { LABELS.len() } else { LABELS.len() - 2 };
        for (label, mean) in LABELS.iter().zip(&estimate.parts[1..]).take(shown) {
            show!("  {label:18}{mean:14.6}");
        }
        if estimate.correlation_time.is_finite() {
            show!("variance     {:.4} hartree^2", estimate.variance);
            show!("correlation  {:.1} steps", estimate.correlation_time);
        }
        show!("acceptance   {:.1}%, at a time step of {}", 100.0 * self.acceptance, self.time_step);
        show!(
            "samples      {} of {}, with seed {}",
            counted(estimate.steps, "step"),
            counted(self.walker_num as u64, "walker"),
            self.seed
        );
        show!("speed        {:.0} walker-steps a second, for {:.1} s", self.speed(), self.seconds);
    }
}
