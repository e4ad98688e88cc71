//! `ferry orbitals`: spins, determinants, pseudopotentials, and the warning for MOs that are not orthonormal.

use crate::cube::cube;
use crate::data::assert_close;
use crate::harness::{Folder, assert_has, or_skip};
use crate::orbitals::evaluate;

/// With single spaces. Nothing may go to stderr.
fn summary(folder: &Folder, file: &str) -> String {
    folder.copy(file, file);
    let ran = folder.run(&format!("orbitals {file}"));
    assert_eq!(ran.stderr, "");
    ran.succeeds().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_summary_names_the_state() {
    let folder = or_skip!(Folder::with_water());
    let unrestricted =
        ["MOs 1-23 are up, and 24-46 are down", "one determinant (up: 1-4; down: 24-25)", "25 down 1.000000 -0.586738"];
    assert_has(&summary(&folder, "ch2_uhf.h5"), &unrestricted);
    assert_has(
        &summary(&folder, "h2co_cas.h5"),
        &["112 determinants; the leading one has 95.3%", "9 wholly or partly"],
    );
    assert_has(&summary(&folder, "hbr_ecp.h5"), &["14 terms, which replace 28 core electrons", "35 7.00"]);
    assert_has(&summary(&folder, "cp2k_water.h5"), &["cannot be used: a nucleus of atomic number 8", "8 6.00"]);
    assert_eq!(cube(&folder, "cp2k_water.h5 --density --spacing 2").atoms[0][..2], [8.0, 6.0]);
}

/// The file's wave function is (0.6 s - 0.8 p) for the up electron, times s for the down electron.
#[test]
fn the_determinants_override_the_occupations() {
    let folder = or_skip!(Folder::with_water());
    folder.copy("variants/excited.dir", "excited");
    let words = ["2 wholly or partly occupied: 1-2", "excited state 1: 2 determinants", "is excited (up: 2; down: 1)"];
    assert_has(&folder.run("orbitals excited").succeeds(), &words);
    folder.refuses("orbitals excited --orbital homo --cube out", 1, &["the state is excited"]);

    for (subject, up, down) in [
        ("--density", 1.0, 1.0),
        ("--density --spin up", 1.0, 0.0),
        ("--density --spin down", 0.0, 1.0),
        ("--spin-density", 1.0, -1.0),
    ] {
        let density = cube(&folder, &format!("excited {subject} --spacing 0.5 --margin 2"));
        let exact = |point: &[f64; 3]| {
            let r2: f64 = point.iter().map(|x| x * x).sum();
            let (s, p) = ((-r2).exp(), point[0] * (-0.5 * r2).exp());
            up * (0.6 * s - 0.8 * p).powi(2) + down * s * s
        };
        assert_close(&density.values, &density.points.iter().map(exact).collect::<Vec<_>>(), 1e-5);
    }
}

#[test]
fn a_spin_picks_among_the_mos() {
    let folder = or_skip!(Folder::with_water());
    folder.copy("ch2_uhf.h5", "ch2.h5");
    let orbital = |choice: &str| cube(&folder, &format!("ch2.h5 --orbital {choice} --spacing 2")).values;
    for (choice, number) in
        [("homo", "4"), ("lumo", "26"), ("lumo --spin up", "5"), ("homo --spin beta", "25"), ("1 --spin down", "24")]
    {
        assert_eq!(orbital(choice), orbital(number), "{choice}");
    }
    folder.refuses("orbitals ch2.h5 --orbital 24 --spin down --cube out", 1, &["down MOs are 1 to 23"]);
    folder.refuses("orbitals ch2.h5 --spin up", 2, &["--density"]);
    folder.refuses("orbitals ch2.h5 --spin up --spin-density --cube out", 2, &["cannot be used with"]);

    folder.write("point", "0.1 0.2 0.3");
    let values = |options: &str| evaluate(&folder, &format!("ch2.h5 --points point {options}")).1;
    assert_close(&values("--mo --spin down"), &values("--mo")[23..], 1e-12);
    assert_close(&values("--mo --spin down --occupied"), &values("--mo")[23..25], 1e-12);
}

#[test]
fn mos_that_are_not_orthonormal_get_a_warning_and_their_result() {
    let folder = or_skip!(Folder::with_water());
    folder.copy("h2o_ccpvdz.dir", "water");
    let text = folder.read_text("water/basis.txt");
    let (before, rest) = text.split_once("\nbasis_shell_factor\n").unwrap();
    let doubled = rest.lines().take(12).map(|factor| format!("{}\n", 2.0 * factor.trim().parse::<f64>().unwrap()));
    let rest: String = doubled.chain(rest.lines().skip(12).map(|line| format!("{line}\n"))).collect();
    folder.write("water/basis.txt", format!("{before}\nbasis_shell_factor\n{rest}"));
    folder.write("point", "0 0 1");
    for options in ["", " --density --spacing 2 --cube out", " --mo --points point -o out"] {
        let ran = folder.run(&format!("orbitals water{options}"));
        assert_has(&ran.stderr, &["not orthonormal", "off by up to 3.0e0", "a constant factor"]);
        ran.succeeds();
    }
    assert!(!folder.run("orbitals water --ao --points point -o out").stderr.contains("warning"));
}
