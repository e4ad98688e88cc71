//! Reads a table of points as people save it, or names the line that cannot be read.

use anyhow::{Context, Result, bail, ensure};

/// What spreadsheets write for a cell that failed. They start no comment.
const CELL_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// Which fields of a line are x, y and z, and how many fields it has.
#[derive(Clone, Copy)]
struct Columns {
    xyz: [usize; 3],
    count: usize,
}

const PLAIN: Columns = Columns { xyz: [0, 1, 2], count: 3 };

/// The points as written. `in_angstrom` must agree with any unit that the header names.
pub fn read(text: &str, in_angstrom: bool) -> Result<Vec<[f64; 3]>> {
    ensure!(!text.contains('\0'), "it is neither text nor .npy; save it as CSV or plain text, or with numpy.save");
    let (mut points, mut columns, mut announced, mut may_be_prose) = (Vec::new(), PLAIN, None, false);
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let (data, comment) = split_off_comment(line);
        let fields = split(data);
        if points.is_empty() {
            if is_heading(&fields) {
                check_unit(line, in_angstrom).with_context(|| format!("line {number}"))?;
                if let Some(named) = named_columns(&if fields.is_empty() { split(comment) } else { fields.clone() }) {
                    (columns, may_be_prose) = (named, fields.is_empty() && named.xyz.is_sorted());
                }
                continue;
            }
            if let [count] = fields[..]
                && let Ok(count) = count.parse::<usize>()
            {
                announced = Some((number, count));
                continue;
            }
            // As in "# the x y z of each electron".
            if may_be_prose && fields.len() == 3 {
                columns = PLAIN;
            }
            ensure!(
                line != "0,1,2",
                "line {number} is 0,1,2, which is how pandas names columns; change it to x,y,z, or to 0.0,1,2 if it is a point"
            );
        }
        if !fields.is_empty() {
            let place = || format!("line {number}, {:?}", line.trim().chars().take(80).collect::<String>());
            points.push(read_point(&fields, columns).with_context(place)?);
        }
    }
    if let Some((number, count)) = announced.filter(|&(_, count)| count != points.len()) {
        bail!("line {number} announces {count} points, but the file has {}; is it whole?", points.len());
    }
    Ok(points)
}

fn split_off_comment(line: &str) -> (&str, &str) {
    let mut rest = line;
    while let Some(at) = rest.find(['#', '!']) {
        let Some(after) = CELL_ERRORS.iter().find_map(|error| rest[at..].strip_prefix(error)) else {
            return (&line[..line.len() - rest.len() + at], &rest[at + 1..]);
        };
        rest = after;
    }
    (line, "")
}

/// At semicolons if there are any, else at tabs, else at commas, else at spaces. Empty fields keep their places, but
/// for those at the end.
fn split(line: &str) -> Vec<&str> {
    let mut fields: Vec<_> = match [';', '\t', ','].into_iter().find(|&separator| line.trim().contains(separator)) {
        Some('\t') if line.contains(",\t") => line.split(',').collect(),
        Some(separator) => line.split(separator).collect(),
        None => line.split_whitespace().collect(),
    };
    fields
        .iter_mut()
        .for_each(|field| *field = field.trim_matches(|it: char| it.is_whitespace() || "\"'[]".contains(it)));
    // A tuple. Brackets around one number may be an accountant's minus sign.
    if let [first, .., last] = &mut fields[..]
        && let Some(bare) = first.strip_prefix('(').zip(last.strip_suffix(')'))
    {
        (*first, *last) = bare;
    }
    while fields.pop_if(|last| last.is_empty()).is_some() {}
    fields
}

/// Whether a line above the points is blank, a title or column names. One that might be a damaged point is not.
fn is_heading(fields: &[&str]) -> bool {
    let is_number = |field: &&&str| parse_number(field).is_some();
    // Fortran writes stars for a number that does not fit its field.
    let is_gap = |field: &&str| {
        field.chars().all(|it| it == '*')
            || ["NA", "N/A"].iter().chain(&CELL_ERRORS).any(|gap| field.eq_ignore_ascii_case(gap))
    };
    let starts_with_word = fields.iter().find(|field| !field.is_empty()).is_none_or(|first| !looks_numeric(first));
    let has_no_words = fields.len() >= 3 && fields.iter().all(|field| is_gap(field) || is_number(&field));
    starts_with_word && !has_no_words && fields.iter().filter(is_number).count() < 2
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric())
}

fn check_unit(heading: &str, in_angstrom: bool) -> Result<()> {
    let heading = heading.to_lowercase();
    let has = |units: &[&str]| words(&heading).any(|word| units.contains(&word));
    let angstrom = has(&["å", "ang", "angs"]) || ["ngstr", "(a)", "[a]"].iter().any(|unit| heading.contains(unit));
    match (angstrom, heading.contains("bohr")) {
        (true, false) => {
            ensure!(in_angstrom, "it speaks of angstrom; pass --angstrom, or convert to bohr and remove it")
        }
        (false, true) => ensure!(!in_angstrom, "it speaks of bohr; leave out --angstrom, or correct that line"),
        (false, false) => ensure!(!has(&["nm"]), "it speaks of nm; convert to bohr, and correct that line"),
        (true, true) => {}
    }
    Ok(())
}

/// A header that has x, y and z, perhaps with units, and perhaps among other columns.
fn named_columns(fields: &[&str]) -> Option<Columns> {
    let is_unit = |field: &&&str| {
        field.starts_with('(') || ["in", "bohr", "angstrom"].iter().any(|unit| field.eq_ignore_ascii_case(unit))
    };
    let names: Vec<_> = fields.iter().filter(|field| !is_unit(field)).map(|field| field.to_lowercase()).collect();
    let find = |axis| names.iter().position(|name| words(name).any(|word| word == axis));
    let xyz = [find("x")?, find("y")?, find("z")?];
    (xyz[0] != xyz[1] && xyz[1] != xyz[2] && xyz[0] != xyz[2]).then_some(Columns { xyz, count: names.len() })
}

fn read_point(fields: &[&str], columns: Columns) -> Result<[f64; 3]> {
    // Columns lined up with several tabs, or with tabs and spaces, are still three numbers.
    let realigned: Vec<_>;
    let fields = if columns.count == 3 && fields.len() != 3 {
        realigned = fields.iter().flat_map(|field| field.split_whitespace()).collect();
        &realigned
    } else {
        fields
    };
    let is_summary = |field: &&str| ["total", "sum", "mean", "average"].iter().any(|it| field.eq_ignore_ascii_case(it));
    ensure!(!fields.iter().any(is_summary), "it sums up the other lines, and is no point; remove it");
    ensure!(
        fields.len() == columns.count,
        "{} fields are expected, and it has {}; give x y z with a point for decimals, name the columns in a header, or \
         start the line with # if it is no point",
        columns.count,
        fields.len()
    );
    let read = |axis: usize| {
        let field = fields[columns.xyz[axis]];
        let advice = match field.contains(',') {
            true => "write decimals with a point, and no thousands separator",
            false => "correct it, or start the line with # if it is no point",
        };
        parse_number(field)
            .filter(|value| value.is_finite())
            .with_context(|| format!("{field:?} is not a finite number; {advice}"))
    };
    Ok([read(0)?, read(1)?, read(2)?])
}

fn looks_numeric(field: &str) -> bool {
    parse_number(field).is_some()
        || field.trim_start_matches(['-', '−', '+', '.']).starts_with(|first: char| first.is_ascii_digit())
}

/// With Fortran's exponents too: `1.0D0`, and `1.0-100`, from which it drops the letter.
fn parse_number(field: &str) -> Option<f64> {
    let field = field.replace(['d', 'D'], "e").replace('−', "-");
    field.parse().ok().or_else(|| {
        let (mantissa, exponent) = field.split_at_checked(field.len().checked_sub(4)?)?;
        (mantissa.contains('.') && exponent.starts_with(['+', '-']))
            .then(|| format!("{mantissa}e{exponent}").parse().ok())?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_give_the_same_points() {
        let files = [
            "1 -2.5 0.003\n4 5 6",
            "x,y,z\r\n1.0,-2.5,3e-3\r\n\r\n4,5,6\r\n,,\r\n",
            "Grid for water\n# x (bohr) y (bohr) z (bohr)\n1.0D0\t-2.5d+00\t\t0.3-002 ! first\n4\t5 6\t\n",
            "2\n \"1\"; \"-2.5\"; \".003\"\r+4.;5;6",
            ",z,y,x\n0,0.003,−2.5,1\n1,6,5,4",
            "label\tX\tY\tZ\nfirst one\t1\t-2.5\t0.003\nsecond\t4\t5\t6",
            "# the x y z coordinates of 2 points\n#7 8 9\n1 -2.5 0.003\n4 5 6",
            "x,y,z,weight\n1,-2.5,0.003,NA\n4,5,6,#N/A",
            "*** Walkers ***\n(1, -2.5, 0.003)\n[4, 5, 6],",
        ];
        for file in files {
            assert_eq!(read(file, false).unwrap(), [[1.0, -2.5, 0.003], [4.0, 5.0, 6.0]], "{file}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        let files = [
            ("1 2 3\n4 5\n", "line 2"),
            ("l.0 2 3\n4 5 6", "line 1"),
            ("1 2 3\n4,,6\n", "line 2"),
            ("1,5;2,5;3,5", "decimals with a point"),
            ("1,5 2,5 3,5", "line 1"),
            ("1 2 3\nx y z\n", "line 2"),
            ("1 2 nan", "finite"),
            ("3\n1 2 3\n", "announces 3"),
            ("id,x,y,z\n1,2,3\n", "line 2"),
            ("x y z in Angstrom\n1 2 3", "--angstrom"),
            ("x_ang,y_ang,z_ang\n1,2,3", "--angstrom"),
            ("x (A),y (A),z (A)\n1,2,3", "--angstrom"),
            ("x (nm),y (nm),z (nm)\n1,2,3", "speaks of nm"),
            ("#VALUE!,2,3\n4,5,6", "\"#VALUE!\" is not"),
            ("1,2,3\n#DIV/0!,5,6", "line 2"),
            ("NA,NA,NA\n4,5,6", "line 1"),
            ("******* ******* 3.0\n4 5 6", "line 1"),
            ("id,x,y,z\n1,1,2,3\nTotal,1,2,3", "line 3"),
            ("0,1,2\n0.5,1.5,2.5", "pandas"),
            ("Walker 1 at step 200\n1 2 3", "start the line with #"),
            ("# z y x of each point\n1 2 3", "line 2"),
        ];
        for (file, words) in files {
            let message = format!("{:#}", read(file, false).unwrap_err());
            assert!(message.contains(words), "{file}: {message}");
        }
        assert!(format!("{:#}", read("x y z (bohr)\n1 2 3", true).unwrap_err()).contains("leave out --angstrom"));
    }
}
