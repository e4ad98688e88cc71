//! What the words above the points mean: the names of columns, and units of length.

use anyhow::{Context, Result, bail, ensure};

use super::line::{separator, split, tokens};

/// Its name, and how many of it make a bohr.
pub type Unit = (&'static str, f64);
pub const BOHR: Unit = ("bohr", 1.0);
/// CODATA 2018.
pub const ANGSTROM: Unit = ("angstrom", 0.529177210903);

/// A byte that is not UTF-8 has become U+FFFD, and stays in its word.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '\u{fffd}').filter(|word| !word.is_empty())
}

fn unit_named(name: &str) -> Option<Unit> {
    match &*words(&name.to_lowercase()).collect::<String>() {
        "bohr" | "bohrs" | "au" | "a0" | "atomicunits" => Some(BOHR),
        // A small `a` is a lattice constant.
        word if word.contains("ngstr") || ["å", "ang", "angs"].contains(&word) || name == "A" => Some(ANGSTROM),
        "nm" | "nanometers" | "nanometres" => Some(("nm", ANGSTROM.1 / 10.0)),
        "pm" | "picometers" | "picometres" => Some(("pm", ANGSTROM.1 * 100.0)),
        _ => None,
    }
}

/// Free text sets no unit, but it must not speak of others alone.
pub fn check_unit(text: &str, unit: Unit) -> Result<()> {
    let text = text.replace("a.u", "au").replace("A.U", "au").replace("tomic units", "u").replace(['(', '['], " in ");
    // "A grid", "around Au", "-76.4 a.u." and "3 pm" are no lengths.
    let spoken = |(word, before): (&str, &str)| match word {
        "A" | "\u{fffd}" => ["in", "units"].contains(&before).then_some(ANGSTROM),
        "Au" | "Pm" => None,
        _ => unit_named(word).filter(|_| word.len() > 2 || word == "Å" || !before.ends_with(char::is_numeric)),
    };
    match words(&text).zip([""].into_iter().chain(words(&text))).filter_map(spoken).collect::<Vec<_>>()[..] {
        ref all @ [(name, _), ..] if !all.contains(&unit) => bail!(
            "it speaks of {name}, but the points would be read in {}; reword it, or give the unit with --angstrom or in \
             a header, as in \"z ({name})\"",
            unit.0
        ),
        _ => Ok(()),
    }
}

/// The fields of a line of words. Between spaces, a unit stays with its name, as in `x (bohr)` and `z in bohr`.
pub fn names(text: &str) -> Vec<String> {
    let separator = if text.contains("\t\t") && tokens(text).count() == 3 { b' ' } else { separator(text) };
    let mut names = split(&text.replace('[', "(").replace(']', ")"), separator, 0).unwrap_or_default();
    // The bound on a name's length keeps the time linear.
    names.dedup_by(|word, name| {
        let is_open = || name.rfind('(') > name.rfind(')') || name.ends_with('/') || name.ends_with(" in");
        let is_unit = word.starts_with(['(', '/']) || word == "in" || unit_named(word).is_some();
        (separator == b' ' && name.len() < 80 && (is_unit || is_open())).then(|| name.extend([" ", word])).is_some()
    });
    names
}

/// The axis and the unit of a name such as `X`, `pos_x`, `x_ang` or `x (bohr)`. `f_x` and `x_error` have neither.
fn axis(name: &str) -> Option<(usize, String)> {
    let (name, unit) = name.split_once(['(', '/']).or(name.split_once(" in ")).unwrap_or((name, ""));
    let mut rest = words(name).filter(|it| !["pos", "position", "coord", "coordinate"].contains(&&*it.to_lowercase()));
    let (first, suffix) = (rest.next()?, rest.collect::<String>());
    let axis = ["x", "y", "z"].iter().position(|axis| first.eq_ignore_ascii_case(axis))?;
    let unit = unit.trim_start_matches("in ").trim_matches([' ', ')']);
    (suffix.is_empty() || suffix != "A" && unit_named(&suffix).is_some()).then(|| (axis, suffix + unit))
}

/// Where x, y and z are, if the names have all three. A first word such as `columns:` makes them prose.
pub fn columns(names: &[String]) -> Option<[usize; 3]> {
    let find = |wanted| names.iter().position(|name| axis(name).is_some_and(|(axis, _)| axis == wanted));
    Some([find(0)?, find(1)?, find(2)?]).filter(|xyz| xyz.contains(&0) || !names[0].contains(':'))
}

/// The unit that the names of x, y and z state, if any. A header that leaves a doubt is refused.
pub fn stated_unit(names: &[String]) -> Result<Option<Unit>> {
    let units: Vec<_> = names.iter().filter_map(|name| Some(axis(name)?.1)).collect();
    ensure!(units.len() == 3, "it names x, y or z twice; rename the columns that are not the points");
    units.iter().filter(|name| !name.is_empty()).try_fold(None, |earlier, name| {
        let unknown =
            || format!("the unit {name:?} is unknown; use bohr, angstrom, nm or pm, in a file saved as UTF-8");
        let unit = unit_named(name).with_context(unknown)?;
        ensure!(earlier.is_none_or(|earlier| earlier == unit), "x, y and z differ in unit; convert them to one");
        Ok(Some(unit))
    })
}
