//! Gaussian cube files.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use ferry::{Basis, Device, Quantity};

use super::Options;
use super::density::Density;
use super::state::{Spin, State, prefix};
use crate::output::write_file;

/// This many make a file of 13 GB, which no viewer opens.
const MAX_GRID_POINTS: f64 = 1e9;
/// The header has five columns for the number of points along a side.
const MAX_SIDE: f64 = 99_999.0;

pub(super) fn write(options: &Options, basis: &mut Basis, state: &State, device: Device, path: &Path) -> Result<()> {
    let Options { spacing, margin, .. } = *options;
    ensure!((1e-6..=1e3).contains(&spacing), "--spacing is {spacing}; it must be from 0.000001 to 1000 bohr");
    ensure!(margin >= 0.0, "--margin is {margin}; it must be 0 or more");
    // The header has six decimals, and the grid must be the one that it states.
    let as_written = |length: f64| (length * 1e6).round() / 1e6;
    let (nuclei, spacing) = (basis.nuclei()?, as_written(spacing));
    let bounds = |axis: usize| {
        nuclei
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), (.., place)| (low.min(place[axis]), high.max(place[axis])))
    };
    let sides = [0, 1, 2].map(bounds).map(|(low, high)| ((high - low + 2.0 * margin) / spacing).ceil() + 1.0);
    let total: f64 = sides.iter().product();
    ensure!(
        total <= MAX_GRID_POINTS && sides.iter().all(|&side| side <= MAX_SIDE),
        "the grid would have {total:.1e} points, and the limit is {MAX_GRID_POINTS:e}; raise --spacing or lower --margin"
    );
    let origin =
        [0, 1, 2].map(|axis| as_written((bounds(axis).0 + bounds(axis).1 - (sides[axis] - 1.0) * spacing) / 2.0));
    let [nx, ny, nz] = sides.map(|side| side as usize);

    let (subject, density) = select_subject(options, basis, state)?;
    write_file(path, &[&options.file], |file| {
        let source = options.file.display().to_string().replace(char::is_control, " ");
        writeln!(file, "{subject} of {source}\nWritten by ferry, in atomic units")?;
        let line = |file: &mut dyn Write, count: usize, values: &[f64]| {
            writeln!(file, "{count:5}{}", values.iter().map(|value| format!(" {value:11.6}")).collect::<String>())
        };
        line(file, nuclei.len(), &origin)?;
        for (axis, side) in [nx, ny, nz].into_iter().enumerate() {
            line(file, side, &[0, 1, 2].map(|along| if along == axis { spacing } else { 0.0 }))?;
        }
        for &(number, charge, [x, y, z]) in &nuclei {
            line(file, number.max(0) as usize, &[charge, x, y, z])?;
        }

        let position = |index: usize| {
            [(0, index / nz / ny), (1, index / nz % ny), (2, index % nz)]
                .map(|(axis, step)| origin[axis] + step as f64 * spacing)
        };
        let (row, mut along_z) = (density.as_ref().map_or(1, |density| density.mos.len()), 0);
        super::evaluate(basis, device, Quantity::MoValue, row, (0..nx * ny * nz).map(position), |values| {
            for mos in values.chunks(row) {
                write_value(file, density.as_ref().map_or(mos[0], |density| density.at(mos)))?;
                along_z = (along_z + 1) % nz;
                if along_z % 6 == 0 {
                    writeln!(file)?;
                }
            }
            Ok(())
        })
    })?;
    crate::note(format_args!("wrote {}: {subject}, on a grid of {nx} x {ny} x {nz}", path.display()));
    Ok(())
}

/// Keeps the MOs that the cube needs. Returns its title, and the density unless the cube is of one MO.
fn select_subject(options: &Options, basis: &mut Basis, state: &State) -> Result<(String, Option<Density>)> {
    if let Some(name) = &options.orbital {
        let mo = state.find_orbital(name, options.spin)?;
        super::select(basis, &[mo])?;
        let spin = state.spins.as_ref().map(|spins| Spin::BOTH[spins[mo] as usize]);
        return Ok((format!("{}MO {}", prefix(spin), mo + 1), None));
    }
    let (title, density) = match options.spin_density {
        true => ("spin density".into(), Density::of_spin(state)?),
        false => (format!("{}electron density", prefix(options.spin)), Density::of_electrons(state, options.spin)?),
    };
    super::select(basis, &density.mos)?;
    Ok((title, Some(density)))
}

/// Writes a value as Fortran's `ES13.5` does, which readers with fixed columns expect.
fn write_value(file: &mut dyn Write, value: f64) -> std::io::Result<()> {
    let text = format!("{:.5E}", if value.abs() < 1e-99 { 0.0 } else { value });
    let (mantissa, exponent) = text.split_once('E').unwrap_or((&text, "0"));
    write!(file, "{mantissa:>9}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
}
