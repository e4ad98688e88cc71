//! `ferry vmc`: the energy of a TREXIO file's wave function, by variational Monte Carlo.

mod interrupt;
mod population;
mod progress;
mod report;
mod statistics;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ferry::sys::ferry_wavefunction_info;
use ferry::{Basis, Device, DeviceInfo, WaveFunction};
use indicatif::HumanDuration;
use population::Population;
use progress::Progress;
use report::{Report, energy_with_error};
use statistics::{Estimate, Statistics};

use crate::{counted, note};

const DEFAULT_STEPS: u64 = 1000;
/// Beyond this many electrons, fewer walkers fill a device, and each one's equilibration costs more.
const MANY_ELECTRONS: i64 = 50;

const EXAMPLES: &str = "Examples:
  ferry vmc water.h5 --error 0.003
  ferry vmc water.h5 --steps 10000 --walkers 1024 --seed 7 --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Options {
    /// A TREXIO HDF5 file or text directory. Its Jastrow factor is used if it has one
    file: PathBuf,
    /// Run until the error of the energy is at most this
    #[arg(long, value_name = "HARTREE", value_parser = positive, allow_hyphen_values = true)]
    error: Option<f64>,
    /// Run this many steps, each a sweep and an energy of every walker. With --error, it is a limit [default: 1000]
    #[arg(long, value_name = "N", value_parser = count)]
    steps: Option<u64>,
    /// How many walkers [default: 256 on a CPU and 4096 on a GPU; a quarter of that beyond 50 electrons]
    #[arg(long, value_name = "N", value_parser = count)]
    walkers: Option<u64>,
    /// The same seed gives the same result, on any number of threads
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The time step of a move, in atomic units [default: tuned during the equilibration]
    #[arg(long, value_name = "TIME", value_parser = positive, allow_hyphen_values = true)]
    time_step: Option<f64>,
    /// Sweeps to discard after the tuning [default: enough for 30 atomic units of time, and at least 100]
    #[arg(long, value_name = "N")]
    equilibration: Option<u64>,
    /// Correct the MOs' cusps within this radius of each nucleus that has no pseudopotential
    #[arg(long, value_name = "BOHR", value_parser = positive, allow_hyphen_values = true)]
    cusp: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: crate::DeviceChoice,
    #[command(flatten)]
    accuracy: crate::accuracy::Options,
    /// Skip a pseudopotential's non-local term where it is below this; 0 skips none [default: 1e-5]
    #[arg(long, value_name = "HARTREE", value_parser = not_negative, allow_hyphen_values = true, help_heading = "Accuracy")]
    ecp_tolerance: Option<f64>,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    not_negative(text).ok().filter(|&value| value > 0.0).ok_or("it must be a number above 0, such as 0.01 or 1e-3")
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    let is_allowed = |value: &f64| value.is_finite() && *value >= 0.0;
    text.parse().ok().filter(is_allowed).ok_or("it must be 0 or a number above, such as 1e-5")
}

fn count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("it must be a whole number above 0, in digits")
}

pub fn run(options: &Options) -> Result<()> {
    let (device, device_info) = options.device.resolve()?;
    let (psi, bare_charge) = read(options, device)?;
    let info = psi.info()?;
    let walker_num = options.walkers.unwrap_or_else(|| default_walkers(&device_info, &info)) as usize;
    let mut population = Population::new(&psi, device, walker_num, options.seed)
        .with_context(|| format!("--walkers {walker_num} cannot be used"))?;
    let device = crate::describe(&device_info);

    interrupt::catch();
    note(format_args!(
        "{}: {} up and {} down electrons, {}, {} Jastrow factor\nequilibrating {} on {device}",
        options.file.display(),
        info.electron_up_num,
        info.electron_dn_num,
        counted(info.determinant_num as u64, "determinant"),
        if info.has_jastrow != 0 { "a" } else { "no" },
        counted(walker_num as u64, "walker"),
    ));
    population.equilibrate(bare_charge, options.equilibration, options.time_step)?;
    let mut report = Report {
        file: &options.file,
        device,
        psi: info,
        walker_num,
        seed: options.seed,
        time_step: population.time_step,
        equilibration_sweeps: population.sweeps,
        estimate: Statistics::new(walker_num).estimate(),
        acceptance: f64::NAN,
        seconds: 0.0,
        interrupted: false,
    };
    // The samples from before a failure are still good.
    let outcome = sample(options, &mut population, &mut report);
    if outcome.is_ok() || report.estimate.steps > 0 {
        warn_about(options, &report);
        if options.json { report.print_json() } else { report.print_text() }
    }
    outcome.map(|()| interrupt::pass_on())
}

/// Returns the wave function, and the largest charge of a nucleus that has no pseudopotential.
fn read(options: &Options, device: Device) -> Result<(WaveFunction, f64)> {
    let file = &options.file;
    let mut psi = WaveFunction::read_trexio(device, file)?;
    let info = psi.info()?;
    ensure!(info.determinant_num > 0, "{} has no determinant, so its wave function cannot be sampled", file.display());
    ensure!(info.electron_up_num + info.electron_dn_num > 0, "{} has no electrons", file.display());
    options.accuracy.apply_to_wave_function(&mut psi)?;
    options.ecp_tolerance.map_or(Ok(()), |tolerance| psi.set_ecp_tolerance(tolerance))?;

    let basis = Basis::read_trexio(Device::HOST, file)?;
    crate::orbitals::orthonormality::check(file, &basis);
    let nuclei = basis.nuclei()?;
    let mut bare_charges: Vec<_> = nuclei.iter().map(|&(_, charge, _)| charge).collect();
    for term in basis.ecp_terms()?.iter().filter(|term| term.coefficient != 0.0) {
        bare_charges[term.nucleus as usize] = 0.0;
    }
    let lacks_its_ecp = |&at: &usize| bare_charges[at] > 0.0 && bare_charges[at] <= f64::from(nuclei[at].0 - 1);
    if let Some(at) = (0..nuclei.len()).find(lacks_its_ecp) {
        note(format_args!(
            "warning: {}: nucleus {} has the atomic number {} and the charge {}, but the file has no pseudopotential \
             for it. The energy will be that of a bare charge; add the ecp group to the file",
            file.display(),
            at + 1,
            nuclei[at].0,
            bare_charges[at]
        ));
    }
    let largest = bare_charges.iter().copied().fold(0.0, f64::max);
    if let Some(radius) = options.cusp {
        ensure!(largest > 0.0, "every nucleus has a pseudopotential, so there is no cusp to correct; leave out --cusp");
        let radii: Vec<_> = bare_charges.iter().map(|&charge| if charge > 0.0 { radius } else { 0.0 }).collect();
        psi.set_cusp(&radii).with_context(|| format!("--cusp {radius} cannot be used"))?;
    }
    Ok((psi, largest))
}

/// The count depends on neither the threads nor the memory that is free, so that a seed always gives one result.
fn default_walkers(device: &DeviceInfo, psi: &ferry_wavefunction_info) -> u64 {
    let usual = if device.facts.is_gpu != 0 { 4096 } else { 256 };
    let wanted = if psi.electron_up_num + psi.electron_dn_num > MANY_ELECTRONS { usual / 4 } else { usual };
    (device.facts.memory / 2 / psi.walker_bytes.max(1) as u64).clamp(1, wanted)
}

/// Takes steps until the run is done or interrupted, and keeps `report` up to date.
fn sample(options: &Options, population: &mut Population, report: &mut Report) -> Result<()> {
    let limit = options.steps.unwrap_or(if options.error.is_some() { u64::MAX } else { DEFAULT_STEPS });
    if !interrupt::has_come() {
        note(format_args!("sampling after {} sweeps, at a time step of {}", population.sweeps, population.time_step));
    }
    let (mut statistics, mut progress, start) =
        (Statistics::new(report.walker_num), Progress::new(), population.moves()?);
    while report.estimate.steps < limit
        && !options.error.is_some_and(|it| report.estimate.reaches(it, report.acceptance))
    {
        if interrupt::has_come() {
            report.interrupted = true;
            break;
        }
        statistics.add(population.step()?);
        report.estimate = statistics.estimate();
        report.acceptance = population.moves()?.acceptance_since(start);
        report.seconds = progress.elapsed().as_secs_f64();
        progress.show(|elapsed| progress_line(&report.estimate, options.error, limit, elapsed));
    }
    Ok(())
}

fn progress_line(estimate: &Estimate, wanted_error: Option<f64>, limit: u64, elapsed: Duration) -> String {
    let needed = wanted_error.map_or(f64::INFINITY, |error| estimate.steps_for(error)).min(limit as f64);
    let left = Duration::try_from_secs_f64(elapsed.as_secs_f64() * (needed / estimate.steps as f64 - 1.0));
    let left =
        left.ok().filter(|_| needed < u64::MAX as f64).map(|left| format!(", about {} left", HumanDuration(left)));
    format!("step {}: {} hartree{}", estimate.steps, energy_with_error(estimate), left.unwrap_or_default())
}

fn warn_about(options: &Options, report: &Report) {
    let estimate = &report.estimate;
    if report.interrupted && estimate.steps == 0 {
        return note("interrupted before the first step, so there is no energy yet");
    }
    if report.interrupted {
        note(format_args!("interrupted after {}", counted(estimate.steps, "step")));
    } else if let Some(wanted) = options.error.filter(|&wanted| estimate.error > wanted) {
        note(format_args!("warning: the error is still above {wanted} after {}", counted(estimate.steps, "step")));
    }
    if !estimate.is_reliable(report.acceptance) {
        note(
            "warning: the run is short beside its correlation time, so the error may be too small; take more steps, or 32 walkers or more",
        );
    }
}
