//! What `ferry orbitals` prints of a file.

use std::path::Path;

use anyhow::Result;
use ferry::Basis;

use super::state::{Spin, State, ranges};

/// MOs with a smaller occupation are listed only as the first empty ones.
const LEAST_LISTED_OCCUPATION: f64 = 1e-3;
const LISTED_EMPTY_MOS: usize = 2;

/// `overlap` is the result of the check of orthonormality, if it ran.
pub fn print(file: &Path, basis: &Basis, state: &State, overlap: Option<String>) -> Result<()> {
    let info = state.info;
    let kind = if info.spherical != 0 { "spherical" } else { "Cartesian" };
    show!("{}", file.display());
    show!("  basis      {} shells, {} primitives, up to l = {}", info.shell_num, info.prim_num, info.max_ang_mom);
    show!("  AOs        {} ({kind})", info.ao_num);
    show!("  MOs        {}{}", info.mo_num, describe_occupied(state));
    if info.electron_up_num >= 0 {
        show!("  electrons  {} up, {} down", info.electron_up_num, info.electron_dn_num);
    }
    print_nuclei(basis, state)?;
    if state.spins.is_some() {
        let [up, down] = Spin::BOTH.map(|spin| ranges(&state.mos_of(Some(spin))));
        show!("  spins      unrestricted: MOs {up} are up, and {down} are down");
    }
    if let Some(description) = describe_state(state) {
        show!("  state      {description}");
    }
    if let Some(overlap) = overlap {
        show!("  overlap    {overlap}");
    }
    print_mos(state)
}

fn describe_occupied(state: &State) -> String {
    let word = if state.info.determinant_num > 1 { "wholly or partly occupied" } else { "occupied" };
    state.occupied(None).map(|mos| format!(" ({} {word}: {})", mos.len(), ranges(&mos))).unwrap_or_default()
}

fn describe_state(state: &State) -> Option<String> {
    let excited = state.is_excited();
    let determinants = match (&state.determinants, state.unusable_list()) {
        (Ok(determinants), _) => {
            let (leading, share) = determinants.leading();
            let [up, down] = Spin::BOTH.map(|spin| ranges(&determinants.occupied(leading, spin).collect::<Vec<_>>()));
            let subject = match determinants.coefficients.len() {
                1 => format!("one {}determinant", if excited { "excited " } else { "" }),
                count => format!(
                    "{count} determinants; the leading one has {:.1}% of the weight{}",
                    100.0 * share,
                    if excited { ", and is excited" } else { "" }
                ),
            };
            Some(format!("{subject} (up: {up}; down: {down})"))
        }
        (_, Some(why)) => Some(format!("determinants that cannot be used: {why}")),
        _ => None,
    };
    let number = (state.info.state > 0).then(|| format!("excited state {}", state.info.state));
    number.into_iter().chain(determinants).reduce(|number, determinants| format!("{number}: {determinants}"))
}

fn print_nuclei(basis: &Basis, state: &State) -> Result<()> {
    let found = basis.ecp();
    let ecp = found.as_ref().ok().filter(|_| state.info.ecp_num > 0);
    let ecp_titles = if ecp.is_some() { format!(" {:>6} {:>8}", "core", "local l") } else { String::new() };
    show!("  nuclei     {}", state.info.nucleus_num);
    show!("  {:>8} {:>8} {:>14} {:>14} {:>14}{ecp_titles}  (bohr)", "Z", "charge", "x", "y", "z");
    for (nucleus, (number, charge, [x, y, z])) in basis.nuclei()?.into_iter().enumerate() {
        let ecp = ecp.map_or(String::new(), |ecp| format!(" {:>6} {:>8}", ecp[nucleus].0, ecp[nucleus].1));
        show!("  {number:>8} {charge:>8.2} {x:>14.6} {y:>14.6} {z:>14.6}{ecp}");
    }
    if let Some(ecp) = ecp {
        let core: i64 = ecp.iter().map(|&(z_core, _)| i64::from(z_core)).sum();
        show!("  ECPs       {} terms, which replace {core} core electrons", state.info.ecp_num);
    }
    if let Err(why) = found {
        show!("  ECPs       cannot be used: {}", crate::explain(why));
    }
    Ok(())
}

/// Lists the occupied MOs and the first empty ones, unless the lines above have said all that is known of them.
fn print_mos(state: &State) -> Result<()> {
    let occupations = state.occupations(None).ok();
    let is_plain = occupations.iter().flatten().all(|&occupation| occupation == 0.0 || occupation == 2.0);
    if is_plain && state.energies.is_none() && state.spins.is_none() {
        return Ok(());
    }
    show!("  {:>8} {:>8} {:>14} {:>14}  (hartree)", "MO", "spin", "occupation", "energy");
    let cell = |values: &Option<Vec<f64>>, mo: usize| values.as_ref().map_or("-".into(), |it| format!("{:.6}", it[mo]));
    let mut empty_listed = [0; 2];
    for mo in 0..state.info.mo_num as usize {
        let spin = state.spins.as_ref().map(|spins| Spin::BOTH[spins[mo] as usize]);
        let is_empty = occupations.as_ref().is_some_and(|it| it[mo].abs() < LEAST_LISTED_OCCUPATION);
        let listed = &mut empty_listed[spin.unwrap_or(Spin::Up) as usize];
        *listed += usize::from(is_empty);
        if !is_empty || *listed <= LISTED_EMPTY_MOS {
            let (occupation, energy) = (cell(&occupations, mo), cell(&state.energies, mo));
            show!("  {:>8} {:>8} {occupation:>14} {energy:>14}", mo + 1, spin.map_or("both", Spin::name));
        }
    }
    Ok(())
}
