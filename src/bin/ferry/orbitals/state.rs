//! The electronic state that a file describes: which MOs its electrons occupy.

use anyhow::{Context, Result, bail, ensure};
use ferry::Basis;
use ferry::sys::{FERRY_ERROR_INVALID_ARGUMENT, ferry_basis_info};

/// Occupations or energies that differ by less than this are equal.
const TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Spin {
    #[value(alias = "alpha")]
    Up,
    #[value(aliases = ["dn", "beta"])]
    Down,
}

impl Spin {
    pub const BOTH: [Self; 2] = [Self::Up, Self::Down];

    pub fn name(self) -> &'static str {
        ["up", "down"][self as usize]
    }
}

/// MOs count from 0 here, and from 1 in all that the user reads or types.
pub struct State {
    pub info: ferry_basis_info,
    /// `None` if every MO serves both spins.
    pub spins: Option<Vec<i32>>,
    pub energies: Option<Vec<f64>>,
    occupations: Option<Vec<f64>>,
    pub determinants: ferry::Result<Determinants>,
}

pub struct Determinants {
    pub coefficients: Vec<f64>,
    /// `[determinant][electron]`, with the up electrons first.
    occupied: Vec<i32>,
    electrons: [usize; 2],
}

impl Determinants {
    /// The MOs that a determinant's electrons of one spin occupy, in increasing order.
    pub fn occupied(&self, determinant: usize, spin: Spin) -> impl Iterator<Item = usize> {
        let [up, down] = self.electrons;
        let own = &self.occupied[determinant * (up + down)..][..up + down];
        if spin == Spin::Up { &own[..up] } else { &own[up..] }.iter().map(|&mo| mo as usize)
    }

    /// The first determinant with the largest coefficient, and its share of the wave function.
    pub fn leading(&self) -> (usize, f64) {
        let size = |index: usize| self.coefficients[index].abs();
        let leading = (0..self.coefficients.len()).fold(0, |best, it| if size(it) > size(best) { it } else { best });
        (leading, 1.0 / self.coefficients.iter().map(|it| (it / size(leading)).powi(2)).sum::<f64>())
    }
}

impl State {
    pub fn of(basis: &Basis) -> Result<Self> {
        let info = basis.info()?;
        let electrons = [info.electron_up_num, info.electron_dn_num].map(|count| count.max(0) as usize);
        // Some converters fill mo_energy with one placeholder.
        let are_known = |energies: &Vec<f64>| energies.len() == 1 || energies.iter().any(|&it| it != energies[0]);
        Ok(Self {
            info,
            spins: (info.unrestricted != 0).then(|| basis.spins()).transpose()?,
            energies: (info.has_energies != 0).then(|| basis.energies()).transpose()?.filter(are_known),
            occupations: (info.has_occupations != 0).then(|| basis.occupations()).transpose()?,
            determinants: basis.determinants().map(|(coefficients, occupied)| Determinants {
                coefficients,
                occupied,
                electrons,
            }),
        })
    }

    /// Why the file's list of determinants cannot be used, if it has such a list.
    pub fn unusable_list(&self) -> Option<String> {
        let error = self.determinants.as_ref().err().filter(|error| error.status() != FERRY_ERROR_INVALID_ARGUMENT);
        error.cloned().map(crate::explain)
    }

    /// The MOs that an electron of this spin can occupy; all of them for `None`.
    pub fn mos_of(&self, spin: Option<Spin>) -> Vec<usize> {
        let serves = |&mo: &usize| self.spins.as_ref().zip(spin).is_none_or(|(spins, spin)| spins[mo] == spin as i32);
        (0..self.info.mo_num as usize).filter(serves).collect()
    }

    /// The mean number of electrons in each MO: those of one spin, or of both for `None`. The determinants come
    /// first, since converters often leave the occupations of the ground state beside those of another.
    pub fn occupations(&self, spin: Option<Spin>) -> Result<Vec<f64>> {
        let mut occupations = vec![0.0; self.info.mo_num as usize];
        if let Ok(determinants) = &self.determinants {
            let (leading, share) = determinants.leading();
            for (index, coefficient) in determinants.coefficients.iter().enumerate() {
                let weight = share * (coefficient / determinants.coefficients[leading]).powi(2);
                let spins = Spin::BOTH.into_iter().filter(|&it| spin.is_none_or(|spin| spin == it));
                spins.flat_map(|spin| determinants.occupied(index, spin)).for_each(|mo| occupations[mo] += weight);
            }
            return Ok(occupations);
        }
        let totals = self.occupations.as_ref().context(
            "the file does not say which MOs are occupied; write mo_occupation, or electron_up_num and electron_dn_num, into it",
        )?;
        let Some(spin) = spin else { return Ok(totals.clone()) };
        let (up, down) = (self.info.electron_up_num, self.info.electron_dn_num);
        if self.spins.is_some() {
            self.mos_of(Some(spin)).into_iter().for_each(|mo| occupations[mo] = totals[mo]);
        } else if up >= 0 && up == down {
            // A state of pure spin with as many up as down electrons has no spin density.
            occupations = totals.iter().map(|total| total / 2.0).collect();
        } else if up < 0 && are_whole(totals) {
            occupations = totals.iter().map(|total| (total - spin as i32 as f64).clamp(0.0, 1.0)).collect();
        } else {
            bail!("the file's occupations do not tell the spins apart; write mo_spin or the determinants into it");
        }
        Ok(occupations)
    }

    /// The MOs that hold any electron of this spin, or of either for `None`.
    pub fn occupied(&self, spin: Option<Spin>) -> Result<Vec<usize>> {
        let occupations = self.occupations(spin)?;
        let occupied: Vec<_> = (0..occupations.len()).filter(|&mo| occupations[mo] != 0.0).collect();
        ensure!(!occupied.is_empty(), "the file has no occupied {}MO", prefix(spin));
        Ok(occupied)
    }

    /// Whether the leading determinant leaves an MO empty below one that it fills, in order and in any known energy.
    pub fn is_excited(&self) -> bool {
        let Ok(determinants) = &self.determinants else { return false };
        let leading = determinants.leading().0;
        Spin::BOTH.into_iter().any(|spin| {
            let filled: Vec<_> = determinants.occupied(leading, spin).collect();
            let empty = self.mos_of(Some(spin)).into_iter().filter(|mo| filled.binary_search(mo).is_err());
            let highest = self.energies.as_ref().map(|it| filled.iter().fold(f64::MIN, |most, &mo| most.max(it[mo])));
            let is_lower =
                |mo: usize| self.energies.as_ref().zip(highest).is_none_or(|(it, top)| it[mo] < top - TOLERANCE);
            empty.take_while(|mo| Some(mo) < filled.last()).any(is_lower)
        })
    }

    /// The MO that `--orbital` and `--spin` name.
    pub fn find_orbital(&self, name: &str, spin: Option<Spin>) -> Result<usize> {
        let mos = self.mos_of(spin);
        match name.to_lowercase().as_str() {
            frontier @ ("homo" | "lumo") => self.frontier_orbital(frontier == "homo", name, spin),
            number => {
                let number: i64 =
                    number.parse().ok().with_context(|| format!("--orbital {name} is not a number, homo or lumo"))?;
                let (count, kind) = (mos.len() as i64, prefix(spin.filter(|_| self.spins.is_some())));
                ensure!(
                    (1..=count).contains(&number),
                    "--orbital {name} is MO {number}, but the file's {kind}MOs are 1 to {count}"
                );
                Ok(mos[number as usize - 1])
            }
        }
    }

    /// The highest occupied MO or the lowest empty one. The MOs' order decides if the occupied ones come first, in one
    /// series; otherwise their energies must.
    fn frontier_orbital(&self, is_highest: bool, name: &str, spin: Option<Spin>) -> Result<usize> {
        let occupations = match &self.determinants {
            Ok(determinants) if determinants.coefficients.len() > 1 => {
                ensure!(
                    !self.is_excited(),
                    "--orbital {name} is unclear, as the state is excited; give the MO's number"
                );
                let (mut filled, leading) = (vec![0.0; self.info.mo_num as usize], determinants.leading().0);
                determinants.occupied(leading, spin.unwrap_or(Spin::Up)).for_each(|mo| filled[mo] = 1.0);
                filled
            }
            _ => self.occupations(spin)?,
        };
        ensure!(
            are_whole(&occupations),
            "--orbital {name} is unclear, as the occupations are fractional; give the MO's number"
        );
        let (filled, empty): (Vec<_>, Vec<_>) = self.mos_of(spin).into_iter().partition(|&mo| occupations[mo] > 0.5);
        ensure!(!filled.is_empty() || !is_highest, "the file has no occupied {}MO", prefix(spin));
        let has_gap = empty.first().is_some_and(|first| Some(first) < filled.last());
        if self.energies.is_none() && has_gap {
            let advice = if self.spins.is_some() && spin.is_none() { "--spin, or " } else { "" };
            bail!(
                "--orbital {name} is unclear, as the occupied MOs ({}) are not the first ones, and the file has no \
                 energies; give {advice}the MO's number",
                ranges(&filled)
            );
        }
        // Among MOs of one energy, the last filled one or the first empty one is taken.
        let energies = self.energies.as_ref().filter(|_| has_gap || self.spins.is_some() && spin.is_none());
        let energy = |mo: usize| energies.map_or(0.0, |energies| energies[mo]);
        let found = match is_highest {
            true => filled
                .into_iter()
                .rev()
                .reduce(|best, mo| if energy(mo) > energy(best) + TOLERANCE { mo } else { best }),
            false => empty.into_iter().reduce(|best, mo| if energy(mo) < energy(best) - TOLERANCE { mo } else { best }),
        };
        found.with_context(|| {
            format!("--orbital {name} does not exist, as all the file's {}MOs are occupied", prefix(spin))
        })
    }
}

fn are_whole(occupations: &[f64]) -> bool {
    occupations.iter().all(|occupation| (occupation - occupation.round()).abs() < TOLERANCE)
}

/// "up ", "down ", or nothing.
pub fn prefix(spin: Option<Spin>) -> String {
    spin.map_or(String::new(), |spin| format!("{} ", spin.name()))
}

/// Lists MOs that are in increasing order, as "1-5, 26".
pub fn ranges(mos: &[usize]) -> String {
    let name = |run: &[usize]| match (run[0] + 1, run[run.len() - 1] + 1) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    let names: Vec<_> = mos.chunk_by(|a, b| a + 1 == *b).map(name).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
