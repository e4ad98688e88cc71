//! `ferry orbitals --cube`.

use crate::data::{as_text, assert_close, from_npy};
use crate::harness::{Folder, or_skip};

pub struct Cube {
    /// Atomic number, charge and position.
    pub atoms: Vec<Vec<f64>>,
    pub points: Vec<[f64; 3]>,
    pub values: Vec<f64>,
}

/// Reads the values by Gaussian's fixed columns: six to a line, and a new line for each run along z.
pub fn cube(folder: &Folder, arguments: &str) -> Cube {
    folder.run(&format!("orbitals {arguments} --cube out.cube")).succeeds();
    let text = folder.read_text("out.cube");
    let mut lines = text.lines().skip(2);
    let mut numbers = || lines.next().unwrap().split_whitespace().map(|it| it.parse().unwrap()).collect::<Vec<f64>>();
    let (origin, axes) = (numbers(), [numbers(), numbers(), numbers()]);
    let atoms = (0..origin[0] as usize).map(|_| numbers()).collect();
    let [nx, ny, nz] = [0, 1, 2].map(|axis| axes[axis][0] as usize);
    let (mut points, mut values) = (Vec::new(), Vec::new());
    for steps in (0..nx).flat_map(|x| (0..ny).flat_map(move |y| (0..nz).map(move |z| [x, y, z]))) {
        points
            .push([1, 2, 3].map(|at| origin[at] + (0..3).map(|axis| steps[axis] as f64 * axes[axis][at]).sum::<f64>()));
        if steps[2] % 6 == 0 {
            let line = lines.next().unwrap();
            assert_eq!(line.len(), 13 * (nz - steps[2]).min(6), "{line}");
            values.extend((0..line.len()).step_by(13).map(|at| line[at..at + 13].trim().parse::<f64>().unwrap()));
        }
    }
    assert_eq!(lines.next(), None);
    Cube { atoms, points, values }
}

#[test]
fn helium_follows_the_formula() {
    let folder = or_skip!(Folder::with_water());
    folder.copy("variants/harmless.h5", "helium.h5");
    let square = |point: &[f64; 3]| point.iter().map(|x| x * x).sum::<f64>();
    let s = |point: &[f64; 3]| (-square(point)).exp();
    let p = |point: &[f64; 3]| point[0] * (-0.5 * square(point)).exp();

    let orbital = cube(&folder, "helium.h5 --orbital 2 --spacing 0.5 --margin 3");
    assert_eq!(orbital.atoms, [[2.0, 2.0, 0.0, 0.0, 0.0]]);
    assert_eq!((orbital.points[0], orbital.points.len()), ([-3.0; 3], 13 * 13 * 13));
    assert_close(&orbital.values, &orbital.points.iter().map(p).collect::<Vec<_>>(), 1e-6);

    let density = cube(&folder, "helium.h5 --density");
    let exact: Vec<_> = density.points.iter().map(|at| 1.75 * s(at).powi(2) + 0.25 * p(at).powi(2)).collect();
    assert_close(&density.values, &exact, 1e-5);
}

#[test]
fn water_has_the_values_that_its_grid_points_give() {
    let folder = or_skip!(Folder::with_water());
    let grid = |subject: &str| cube(&folder, &format!("water.h5 {subject} --spacing 0.7 --margin 2"));
    let density = grid("--density");
    assert_eq!(density.atoms[0], [8.0, 8.0, 0.0, 0.0, 0.221665]);
    assert_eq!(density.atoms[2], [1.0, 1.0, 0.0, -1.430901, -0.886659]);

    folder.write("grid.txt", as_text(density.points.as_flattened()));
    folder.run("orbitals water.h5 --mo --points grid.txt -o mo.npy").succeeds();
    let (_, mos) = from_npy(&folder.read("mo.npy"));
    let exact: Vec<f64> = mos.chunks(25).map(|mos| mos[..5].iter().map(|mo| 2.0 * mo * mo).sum()).collect();
    assert_close(&density.values, &exact, 1e-5);
    for (name, column) in [("1", 0), ("HOMO", 4), ("lumo", 5), ("25", 24)] {
        let exact: Vec<_> = mos.chunks(25).map(|mos| mos[column]).collect();
        assert_close(&grid(&format!("--orbital {name}")).values, &exact, 1e-5);
    }
}

#[test]
fn homo_is_not_guessed() {
    let folder = or_skip!(Folder::with_water());
    folder.copy("variants/harmless.dir", "helium");
    folder.refuses("orbitals helium --orbital homo --cube out", 1, &["fractional", "give the MO's number"]);
    let mos = folder.read_text("helium/mo.txt");
    folder.write("helium/mo.txt", mos.replace("1.7500000000000000e+00", "0").replace("2.5000000000000000e-01", "2"));
    folder.refuses("orbitals helium --orbital lumo --cube out", 1, &["occupied MOs (2) are not the first"]);
}

#[test]
fn bad_grids_and_orbitals_are_refused() {
    let folder = or_skip!(Folder::with_water());
    folder.write("old.cube", "an earlier result");
    for (options, cause) in [
        ("--orbital 0", "1 to 25"),
        ("--orbital 26", "1 to 25"),
        ("--orbital sumo", "not a number, homo or lumo"),
        ("--density --spacing 0", "--spacing is 0"),
        ("--density --spacing nan", "--spacing is NaN"),
        ("--density --spacing 0.001", "raise --spacing"),
        ("--density --margin -1", "--margin is -1"),
        ("--density --margin inf", "lower --margin"),
    ] {
        folder.refuses(&format!("orbitals water.h5 --cube old.cube {options}"), 1, &[cause]);
    }
}
