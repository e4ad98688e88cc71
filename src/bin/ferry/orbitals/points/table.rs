//! Reads a table of points, or names the line that cannot be read or has two readings.

use anyhow::{Context, Result, bail, ensure};

use super::header::{BOHR, Unit, check_unit, columns, names, stated_unit, words};
use super::line::{Line, number, point, separator, split, tokens};

const PANDAS: &str = "this is how pandas names columns; change 0, 1 and 2 to x, y and z, or 0 to 0.0 if it is a point";
const NO_TITLE: &str = "it may be a header or a damaged point; name the columns x, y and z, once each, or remove the \
                        line if it is a title";

/// In bohr. `flag` is the unit that the command line gives.
pub fn read(text: &str, flag: Option<Unit>) -> Result<Vec<[f64; 3]>> {
    // The rows start at the first line with two numbers.
    let is_above = |line: &Line| tokens(line.data).filter_map(number).count() < 2;
    let (above, rows) = (Line::all(text).take_while(is_above), Line::all(text).skip_while(is_above));
    let Some(first) = rows.clone().next() else { return Ok(Vec::new()) };
    let width = if tokens(first.data).count() == 3 { 3 } else { names(first.data).len() };
    // A comment is a header only if it has a name for each column.
    let in_comment = |line: Line| Some(names(line.comment)).filter(|it| it.len() == width && columns(it).is_some());
    let top = above.clone().find(|line| columns(&names(line.data)).is_some());
    let top = top.or_else(|| above.clone().filter(|&line| is_empty(line) && in_comment(line).is_some()).last());
    let header = names(top.map_or("x y z", |top| if is_empty(top) { top.comment } else { top.data }));
    let (top, xyz) = (top.unwrap_or_default(), columns(&header).context("it has no header")?);

    let stated = stated_unit(&header).with_context(|| top.place())?;
    let unit = stated.or(flag).unwrap_or(BOHR);
    ensure!(flag.is_none_or(|flag| flag == unit), "{}: its unit is {}; leave out --angstrom", top.place(), unit.0);
    // Other columns are often in atomic units.
    let remarks = if stated.is_some() { top.comment } else { top.text }.replace("(a.u.)", "");
    check_unit(&remarks, unit).with_context(|| top.place())?;
    let mut count = None;
    for line in above.filter(|line| line.number != top.number) {
        match line.data.trim().trim_end_matches([',', ';']).parse::<usize>() {
            Ok(announced) if count.is_none() => count = Some((line.number, announced)),
            _ => ensure!(is_title(line, top.number, width), "{}: {NO_TITLE}", line.place()),
        }
        check_unit(line.text, unit).with_context(|| line.place())?;
    }
    if top.number == 0 && count.is_none() && tokens(first.data).eq(["0", "1", "2"]) {
        // People type such a point with spaces, and pandas rarely writes them.
        ensure!(separator(first.data) == b' ', "{}: {PANDAS}", first.place());
        crate::note(format_args!("warning: {}, is read as a point, but {PANDAS}", first.place()));
    }

    let shared = separator(if separator(top.data) == b' ' { first.data } else { top.data });
    let read_row = |text: &str| row(text, &header, shared, xyz, unit);
    let (mut points, mut gap) = (Vec::new(), None::<Line>);
    for line in rows {
        if !is_empty(line) {
            ensure!(gap.is_none(), "{}: the row is empty; fill it in, or remove it", gap.unwrap_or(line).place());
            points.push(read_row(line.data).with_context(|| line.place())?);
        } else if line.data.contains([',', ';']) || shared == b'\t' && line.text == "\t".repeat(header.len() - 1) {
            gap = gap.or(Some(line));
        } else if let Some(other) = in_comment(line) {
            let agrees = columns(&other) == Some(xyz) && stated_unit(&other).is_ok_and(|it| it.unwrap_or(unit) == unit);
            ensure!(agrees, "{}: it changes the columns or the unit; give all points in one form", line.place());
        }
    }
    // A label in the first column may start as a comment does.
    let labelled = Line::all(text).filter(|line| !xyz.contains(&0) && line.number > top.number && is_empty(*line));
    if let Some(line) = labelled.filter(|line| !line.comment.starts_with(' ')).find(|it| read_row(it.text).is_ok()) {
        bail!("{}: it may be a comment or a point; put a space after the #, or quote its label", line.place());
    }
    if let Some((number, count)) = count.filter(|&(_, count)| count != points.len()) {
        bail!("line {number} announces {count} points, but the file has {}; is it whole?", points.len());
    }
    Ok(points)
}

fn is_empty(line: Line) -> bool {
    tokens(line.data).next().is_none()
}

/// Whether a line above `width` columns can be neither their names nor a point. `top` is the header's line, or 0.
fn is_title(line: Line, top: usize, width: usize) -> bool {
    let text = if is_empty(line) { line.comment } else { line.data }.trim_matches([' ', '*', '=', '-']).to_lowercase();
    let (has_width, is_prose) = (names(&text).len() == width, separator(&text) == b' ');
    let is_text = words(&text).next().is_some_and(|word| !word.starts_with(char::is_numeric) && number(word).is_none());
    let mention = |axis| words(&text).position(|word| word.len() < 3 && word != "by" && word.contains(axis));
    match ['x', 'y', 'z'].map(mention) {
        _ if words(&text).next().is_none() && (is_empty(line) || line.data.contains(['-', '='])) => true,
        _ if line.number < top => is_empty(line) || is_prose || !has_width,
        [Some(x), Some(y), Some(z)] if top == 0 => x < y && y < z && !has_width,
        _ if is_empty(line) => true,
        _ => is_text && !has_width && (top == 0 || is_prose && tokens(&text).all(|token| number(token).is_none())),
    }
}

fn row(text: &str, header: &[String], shared: u8, xyz: [usize; 3], unit: Unit) -> Result<[f64; 3]> {
    // Three numbers have one reading however they are lined up, but a label may hold any separator.
    let width = header.len();
    let separator = if width > 3 { shared } else { Some(separator(text)).filter(|&it| it != b'\t').unwrap_or(b' ') };
    let tuple = text.trim().trim_end_matches(',').strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let fields = split(tuple.unwrap_or(text), separator, width)?;
    ensure!(
        fields.len() == width,
        "{width} fields are expected, and it has {}; keep numbers apart, write decimals with a point, name every \
         column in a header, even an index, as in \"label x y z\", or start the line with # if it is no point",
        fields.len()
    );
    for (name, field) in header.iter().zip(&fields) {
        let is = |text: &str, word: &str| text.trim_end_matches([':', 's']).eq_ignore_ascii_case(word);
        let is_summary = ["total", "grand total", "sum", "mean", "average"].iter().any(|word| is(field, word));
        ensure!(!is_summary, "it sums up the other lines; remove it");
        is(name, "unit").then(|| check_unit(&format!("in {field}"), unit)).transpose()?;
    }
    point(xyz.map(|column| &*fields[column]), unit.1)
}
