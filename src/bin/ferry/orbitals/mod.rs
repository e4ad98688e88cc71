//! `ferry orbitals`: what a TREXIO file holds, and its orbitals on points or on a grid.

mod cube;
mod density;
pub mod orthonormality;
pub mod points;
mod state;
mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ferry::{Basis, Buffer, Device, Quantity};
use indicatif::{ProgressBar, ProgressStyle};
use npyz::WriterBuilder;
use state::{Spin, State};

use crate::output::write_file;

/// The most results that are held at a time, in doubles.
const BATCH_VALUES: usize = 4 << 20;

const EXAMPLES: &str = "Examples:
  ferry orbitals water.h5
  ferry orbitals water.h5 --mo --vgl --points electrons.txt -o mo.npy
  ferry orbitals water.h5 --orbital homo --cube homo.cube
  ferry orbitals radical.h5 --spin-density --cube spin.cube";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(group = clap::ArgGroup::new("at_points").multiple(true).conflicts_with("on_grid")
    .args(["points", "ao", "mo", "vgl", "occupied", "angstrom", "output"]))]
#[command(group = clap::ArgGroup::new("on_grid").multiple(true).args(["cube", "orbital", "density", "spin_density", "spacing", "margin"]))]
#[command(group = clap::ArgGroup::new("subject").args(["orbital", "density", "spin_density"]))]
#[command(group = clap::ArgGroup::new("has_spin").args(["mo", "orbital", "density"]))]
#[command(group = clap::ArgGroup::new("kind").args(["ao", "mo"]))]
pub struct Options {
    /// A TREXIO HDF5 file or text directory. With no other option, prints what it holds
    file: PathBuf,
    /// Take only this spin: its MOs with --mo or --orbital, and its electrons with --density
    #[arg(long, requires = "has_spin", conflicts_with_all = ["ao", "spin_density"], ignore_case = true)]
    spin: Option<Spin>,

    /// Evaluate at these points: x y z on each line of a text file, an XYZ file, or a .npy of shape (n, 3)
    #[arg(long, value_name = "FILE", requires_all = ["output", "kind"], help_heading = "Values at points")]
    points: Option<PathBuf>,
    /// Evaluate the atomic orbitals
    #[arg(long, requires = "points", help_heading = "Values at points")]
    ao: bool,
    /// Evaluate the molecular orbitals
    #[arg(long, requires = "points", help_heading = "Values at points")]
    mo: bool,
    /// Add the gradient and the Laplacian: the shape is (point, 5, orbital), not (point, orbital)
    #[arg(long, requires = "points", help_heading = "Values at points")]
    vgl: bool,
    /// Keep only the occupied MOs
    #[arg(long, requires = "points", conflicts_with = "ao", help_heading = "Values at points")]
    occupied: bool,
    /// The points are in angstrom, not bohr. Not needed if their header says so, or for XYZ. Results stay in atomic units
    #[arg(long, requires = "points", help_heading = "Values at points")]
    angstrom: bool,
    /// The .npy file to write. A cube file is named by --cube instead
    #[arg(short, long, value_name = "FILE", requires = "points", help_heading = "Values at points")]
    output: Option<PathBuf>,

    /// Write a Gaussian cube file, for VMD or Avogadro
    #[arg(long, value_name = "FILE", requires = "subject", help_heading = "Cube files")]
    cube: Option<PathBuf>,
    /// Of this MO: its number, counted from 1, or homo or lumo
    #[arg(long, value_name = "MO", requires = "cube", help_heading = "Cube files")]
    orbital: Option<String>,
    /// Of the electron density
    #[arg(long, requires = "cube", help_heading = "Cube files")]
    density: bool,
    /// Of the density of the up electrons minus that of the down electrons
    #[arg(long, requires = "cube", help_heading = "Cube files")]
    spin_density: bool,
    /// The distance between grid points
    #[arg(long, value_name = "BOHR", default_value_t = 0.2, requires = "cube", help_heading = "Cube files")]
    spacing: f64,
    /// The distance from the outermost nuclei to the edge of the grid
    #[arg(long, value_name = "BOHR", default_value_t = 5.0, requires = "cube", help_heading = "Cube files")]
    margin: f64,

    #[command(flatten)]
    accuracy: crate::accuracy::Options,
    #[command(flatten)]
    device: crate::DeviceChoice,
}

pub fn run(options: &Options) -> Result<()> {
    let (device, _) = options.device.resolve()?;
    let mut basis = Basis::read_trexio(device, &options.file)?;
    options.accuracy.apply(&mut basis)?;
    let (state, file) = (State::of(&basis)?, &options.file);
    let (has_mos, needs_mos) = (state.info.mo_num > 0, options.mo || options.cube.is_some());
    ensure!(has_mos || !needs_mos, "{} has no MOs; --ao with --points evaluates its AOs", file.display());
    let overlap = if has_mos && !options.ao { orthonormality::check(file, &basis) } else { None };
    if let Some(why) = state.unusable_list().filter(|_| !options.ao) {
        crate::note(format_args!("warning: {}: its determinants are left out: {why}", file.display()));
    }
    match (&options.points, &options.output, &options.cube) {
        (Some(points), Some(output), _) => at_points(options, &mut basis, &state, device, points, output),
        (.., Some(cube)) => cube::write(options, &mut basis, &state, device, cube),
        _ => summary::print(file, &basis, &state, overlap),
    }
}

/// Keeps only these MOs.
fn select(basis: &mut Basis, mos: &[usize]) -> Result<()> {
    Ok(basis.select_mos(&mos.iter().map(|&mo| mo as i64).collect::<Vec<_>>())?)
}

fn at_points(
    options: &Options,
    basis: &mut Basis,
    state: &State,
    device: Device,
    points_file: &Path,
    output: &Path,
) -> Result<()> {
    let points = points::read(points_file, options.angstrom)?;
    if options.occupied {
        select(basis, &state.occupied(options.spin)?)?;
    } else if options.spin.is_some() {
        let mos = state.mos_of(options.spin);
        ensure!(!mos.is_empty(), "the file has no {}MO", state::prefix(options.spin));
        select(basis, &mos)?;
    }
    let (quantity, orbitals) = match (options.mo, options.vgl) {
        (false, false) => (Quantity::AoValue, basis.info()?.ao_num),
        (false, true) => (Quantity::AoVgl, basis.info()?.ao_num),
        (true, false) => (Quantity::MoValue, basis.info()?.mo_num),
        (true, true) => (Quantity::MoVgl, basis.info()?.mo_num),
    };
    let shape: Vec<_> =
        [points.len() as u64].into_iter().chain(options.vgl.then_some(5)).chain([orbitals as u64]).collect();
    write_file(output, &[&options.file, points_file], |file| {
        let mut npy = npyz::WriteOptions::<f64>::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
        let row = shape[1..].iter().product::<u64>() as usize;
        evaluate(basis, device, quantity, row, points.iter().copied(), |values| {
            Ok(npy.extend(values.iter().copied())?)
        })?;
        Ok(npy.finish()?)
    })?;
    crate::note(format_args!("wrote {}, of shape {shape:?}", output.display()));
    Ok(())
}

/// Gives `take` the results in batches, `row` values to a point. A terminal sees the progress of long work.
fn evaluate(
    basis: &Basis,
    device: Device,
    quantity: Quantity,
    row: usize,
    mut points: impl ExactSizeIterator<Item = [f64; 3]>,
    mut take: impl FnMut(&[f64]) -> Result<()>,
) -> Result<()> {
    let batch = (BATCH_VALUES / row).clamp(1, 1 << 16).min(points.len());
    let (mut coord, mut out, mut values) =
        (Buffer::zeroed(device, 3 * batch)?, Buffer::zeroed(device, row * batch)?, vec![0.0; row * batch]);
    let progress = ProgressBar::new(points.len() as u64)
        .with_style(ProgressStyle::with_template("{wide_bar} {percent}% of {len} points, {eta} left")?);
    while points.len() > 0 {
        let positions: Vec<_> = points.by_ref().take(batch).collect();
        coord.write(0, positions.as_flattened())?;
        basis.evaluate(quantity, positions.len(), &coord, &mut out)?;
        out.read(0, &mut values[..row * positions.len()])?;
        take(&values[..row * positions.len()])?;
        progress.inc(positions.len() as u64);
    }
    progress.finish_and_clear();
    Ok(())
}
