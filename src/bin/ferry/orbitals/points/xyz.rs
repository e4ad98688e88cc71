//! Reads XYZ files, in angstrom. Each frame has a count, a comment, and a line for each atom.

use anyhow::{Context, Result, ensure};

use super::header::{ANGSTROM, Unit, check_unit, columns, names, stated_unit};
use super::line::{Line, number, point};

/// Whether the text starts as an XYZ file does. A table with a count and a header can look the same.
pub fn recognises(text: &str, is_named_xyz: bool, flag: Option<Unit>) -> Result<bool> {
    let start: Vec<_> = Line::all(text).skip_while(|line| line.text.trim().is_empty()).take(3).collect();
    let [count, comment, atom] = start[..] else { return Ok(false) };
    let width = atom.data.split_whitespace().count();
    let numbers = atom.data.split_whitespace().filter_map(number).count();
    if count.text.trim().parse::<usize>().is_err() || !(is_atom(atom) || is_named_xyz && width > 3 && numbers >= 3) {
        return Ok(false);
    }
    let names = names(comment.text.trim_start_matches([' ', '#', '!']));
    let Some(xyz) = columns(&names).filter(|_| names.len() == width) else { return Ok(true) };
    let has_unit = flag.is_some() || stated_unit(&names).with_context(|| comment.place())?.is_some();
    let is_xyz =
        is_named_xyz && is_atom(atom) && xyz == [1, 2, 3] && width == 4 && check_unit(comment.text, ANGSTROM).is_ok();
    let doubt = "it may be a header, for points in bohr, or the comment of an XYZ file, in angstrom";
    ensure!(is_xyz || has_unit, "{}: {doubt}; write \"z (bohr)\", or pass --angstrom", comment.place());
    Ok(is_xyz)
}

/// The atoms of all frames, in bohr.
pub fn read(text: &str) -> Result<Vec<[f64; 3]>> {
    let (mut lines, mut points) = (Line::all(text), Vec::new());
    while let Some(start) = lines.find(|line| !line.text.trim().is_empty()) {
        let advice = "an XYZ frame starts with its number of atoms; correct the count above, or remove the line";
        let count: usize = start.text.trim().parse().ok().with_context(|| format!("{}: {advice}", start.place()))?;
        let is_short =
            || format!("line {} announces {count} atoms, but fewer follow; is the XYZ file whole?", start.number);
        let comment = lines.next().with_context(is_short)?;
        ensure!(!is_atom(comment), "{}: an XYZ file has a comment here; put a blank line above it", comment.place());
        check_unit(comment.text, ANGSTROM).with_context(|| comment.place())?;
        let is_extended = comment.text.contains("=species:S:1:pos:R:3:");
        for _ in 0..count {
            let line = lines.next().with_context(is_short)?;
            let fields: Vec<_> = line.data.split_whitespace().collect();
            let advice =
                "an atom of an XYZ file is an element, x, y and z; name any other columns in a header on line 2";
            ensure!(fields.len() == 4 || is_extended && fields.len() > 4, "{}: {advice}", line.place());
            points.push(point([fields[1], fields[2], fields[3]], ANGSTROM.1).with_context(|| line.place())?);
        }
    }
    Ok(points)
}

/// A symbol such as `H`, `cl` or `O12`, and then three numbers.
fn is_atom(line: Line) -> bool {
    let mut fields = line.data.split_whitespace();
    let symbol = fields.next().unwrap_or_default().trim_end_matches(char::is_numeric);
    (1..=2).contains(&symbol.len()) && symbol.chars().all(char::is_alphabetic) && fields.filter_map(number).count() >= 3
}
