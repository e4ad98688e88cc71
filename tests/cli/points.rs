//! The files that `--points` reads, and those that it refuses.

use crate::data::{as_text, assert_close, npy, reference};
use crate::harness::{Folder, assert_has, or_skip};
use crate::orbitals::{WATER, evaluate};

/// What the small files below hold, in their own unit.
const POINTS: [f64; 6] = [1.0, -2.5, 0.003, 0.4, 0.5, 0.6];
/// CODATA 2018.
const ANGSTROM_PER_BOHR: f64 = 0.529177210903;

/// Each file gives the AOs of `POINTS` in a unit of which `per_bohr` make a bohr. `arguments` start with its name.
#[track_caller]
fn are_read(arguments: &str, per_bohr: f64, files: &[&str]) {
    let folder = or_skip!(Folder::with_water());
    folder.write("exact.npy", npy("<f8", "False", "(2, 3)", POINTS.map(|x| (x / per_bohr).to_le_bytes()).concat()));
    let (_, exact) = evaluate(&folder, "water.h5 --ao --points exact.npy");
    for file in files {
        println!("{file:?}");
        folder.write(arguments.split(' ').next().unwrap(), file);
        assert_close(&evaluate(&folder, &format!("water.h5 --ao --points {arguments}")).1, &exact, 1e-13);
    }
}

/// Each file is refused with the number of a line and some words.
#[track_caller]
fn are_refused(arguments: &str, files: &[(&str, usize, &str)]) {
    let folder = or_skip!(Folder::with_water());
    for (file, line, words) in files {
        println!("{file:?}");
        folder.write(arguments.split(' ').next().unwrap(), file);
        let command = format!("orbitals water.h5 --ao -o out.npy --points {arguments}");
        folder.refuses(&command, 1, &[&format!(": line {line}"), words]);
    }
}

#[test]
fn every_form_of_the_points_gives_the_exact_values() {
    let folder = or_skip!(Folder::with_water());
    let points = reference(WATER, "point_coord").unwrap();
    let text = as_text(&points);
    let by_columns = (0..36).map(|at| points[at % 12 * 3 + at / 12]);
    let spreadsheet = format!("\u{feff}Electrons\r\nx,y,z\r\n\r\n{}", text.replace(' ', ",").replace('\n', "\r\n"));
    let in_angstrom: Vec<_> = points.iter().map(|x| x * ANGSTROM_PER_BOHR).collect();
    let forms = [
        ("", npy("<f8", "False", "(12, 3)", points.iter().flat_map(|x| x.to_le_bytes()))),
        ("", npy(">f8", "False", "(4, 3, 3)", points.iter().flat_map(|x| x.to_be_bytes()))),
        ("", npy("<f8", "True", "(12, 3)", by_columns.flat_map(f64::to_le_bytes))),
        ("", spreadsheet.replace(',', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("", spreadsheet.into()),
        ("", format!("12\n{}", text.replace('e', "D")).into()),
        (" --angstrom", format!("# x y z in angstrom\n{}", as_text(&in_angstrom)).into()),
    ];
    for (option, contents) in forms {
        folder.write("points", contents);
        let (shape, values) = evaluate(&folder, &format!("water.h5 --ao --vgl --points points{option}"));
        assert_eq!(shape, [12, 5, 25]);
        assert_close(&values, &reference(WATER, "ao_vgl_exact").unwrap(), 1e-11);
    }
}

#[test]
fn narrower_types_give_the_values_of_the_same_point_as_text() {
    let (folder, point) = (or_skip!(Folder::with_water()), [1i16, 0, -2]);
    folder.write("points", "1 0 -2");
    let expected = evaluate(&folder, "water.h5 --ao --points points");
    for contents in [
        npy("<f4", "False", "(3,)", point.map(|x| f32::from(x).to_le_bytes()).concat()),
        npy("<i4", "False", "(1, 3)", point.map(|x| i32::from(x).to_le_bytes()).concat()),
        npy("<i8", "False", "(1, 3)", point.map(|x| i64::from(x).to_le_bytes()).concat()),
    ] {
        folder.write("points", contents);
        assert_eq!(evaluate(&folder, "water.h5 --ao --points points"), expected);
    }
}

#[test]
fn bad_points_are_refused_with_their_place() {
    let folder = or_skip!(Folder::with_water());
    folder.write("out.npy", "an earlier result");
    let doubles = |values: &[f64]| values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>();
    let files: [(Vec<u8>, &str); 19] = [
        (b"x (\xc5),y (\xc5),z (\xc5)\r\n1,2,3".into(), "in a file saved as UTF-8"),
        (b"# all in \xc5\r\n1,2,3".into(), "speaks of angstrom"),
        (b"# \xc5ngstr\xf6m\r\n1,2,3".into(), "speaks of angstrom"),
        (b"1,2,3\r\n4,\x965,6".into(), "line 2"),
        (b"\xff\xfe1\0 \x002\0 \x003".into(), "line 1"),
        // These sizes overflow, to 0 and to 3.
        (npy("<f8", "False", "(4294967296, 4294967296, 3)", doubles(&[0.0; 3])), "cut short"),
        (npy("<f8", "False", "(274177, 67280421310721, 3)", doubles(&[0.0; 3])), "cut short"),
        (b"1\0 \x002\0 \x003\0".into(), "text in UTF-8"),
        ("x,y,z\n".into(), "holds no points"),
        ("0 0 0\n\n1 2\n".into(), "line 3"),
        ("x;y;z\n0,5;1;2\n".into(), "decimals with a point"),
        ("".into(), "holds no points"),
        (b"PK\x03\x04\0\0".into(), "neither text nor .npy"),
        (b"\x93NUMPY\x01".into(), "header is damaged"),
        (npy("<f8", "False", "(3, 2)", doubles(&[0.0; 6])), "transpose"),
        (npy("<f8", "False", "(2, 3)", doubles(&[0.0; 5])), "cut short"),
        (npy("<f8", "False", "(1000000000000, 3)", []), "cut short"),
        (npy("<c16", "False", "(1, 3)", doubles(&[0.0; 6])), "save it as float64"),
        (npy("<f8", "False", "(2, 3)", doubles(&[0.0, 0.0, 0.0, 1.0, f64::NAN, 1.0])), "point 1,"),
    ];
    for (contents, cause) in files {
        folder.write("bad", contents);
        folder.refuses("orbitals water.h5 --ao --points bad -o out.npy", 1, &["ferry: bad: ", cause]);
    }
    folder.refuses("orbitals water.h5 --ao --points missing -o out.npy", 1, &["missing: it cannot be read"]);
}

#[test]
fn bytes_that_are_not_utf8_may_be_in_titles_comments_and_labels() {
    let folder = or_skip!(Folder::with_water());
    folder.write("points", "1 2 3");
    let expected = evaluate(&folder, "water.h5 --ao --points points");
    for contents in [&b"\xc9lectrons\n# Ren\xe9 \x96 25 \xb0C\n1 2 3 # \xff"[..], b"label,x,y,z\r\n\xe9,1,2,3"] {
        folder.write("points", contents);
        assert_eq!(evaluate(&folder, "water.h5 --ao --points points"), expected);
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = or_skip!(Folder::with_water());
    std::fs::File::create(folder.path("sparse")).unwrap().set_len((4 << 30) + 1).unwrap();
    let ran = folder.run("orbitals water.h5 --ao --points sparse -o out.npy");
    assert_eq!(ran.code, Some(1));
    assert_has(&ran.stderr, &["larger than 4 GiB; split it"]);
}

#[test]
fn tables_are_read_as_people_type_them() {
    are_read(
        "points",
        1.0,
        &[
            "1 -2.5 0.003\n.4 .5 .6",
            "#7,8,9\n1,-2.5,0.003,\n.4 .5 .6#last",
            "1,\t-2.5,\t0.003\n\n  .4,\t.5,\t.6\n",
            "2\n \"1\"; \"-2.5\"; \".003\"\r+.4;.5;.6",
            "Grid for water\n# x (bohr) y (bohr) z (bohr)\n1.0D0\t-2.5d+00\t\t0.3-002 ! first\n.4\t.5 .6\t\n",
            "# the x y z coordinates of 2 points\n#7 8 9\n1 -2.5 0.003\n.4 .5 .6",
            "# my test points\n1 -2.5 0.003\n# \"more\n.4 .5 .6\n# end",
            "*** Walkers ***\n(1, -2.5, 0.003)\n[.4, .5, .6],",
            "A grid around Au, saved at 3 pm\n1 -2.5 0.003\n.4 .5 .6",
            "x y z\n---------\n1, -2.5, 0.003\n.4, .5, .6",
            "x y z\n=========\n1 -2.5 0.003\n.4 .5 .6",
            "z\t\ty\t\tx\n0.003\t-2.5\t1\n.6\t\t.5\t\t.4",
            "# x y z weight\n1 -2.5 0.003 9\n.4 .5 .6 9",
            "x y z\nThe first two electrons\n2\n1 -2.5 0.003\n.4 .5 .6",
            "x,y,z,unit\n1,-2.5,0.003,bohr\n.4,.5,.6,a.u.",
            "atom x y z\nO 1 -2.5 0.003\nH .4 .5 .6",
        ],
    );
}

#[test]
fn tables_are_read_as_programs_save_them() {
    are_read(
        "points",
        1.0,
        &[
            // Spreadsheets.
            "x,y,z\r\n1.0,-2.5,3e-3\r\n\r\n.4,.5,.6\r\n,,\r\n",
            "\u{feff}Grid for water,,,\r\n,,,\r\n,X,Y,Z\r\n,1,−2.5,3.00E-03\r\n,0.4,0.5,0.6\r\n",
            "sep=;\nx;y;z;note\n1;-2.5;0.003;\n.4;.5;.6;far, or not",
            "x,y,z,weight\n1,-2.5,0.003,NA\n.4,.5,.6,#N/A",
            // pandas.
            ",z,y,x\n0,0.003,-2.5,1\n1,.6,.5,.4",
            "\tx\ty\tz\n0\t1.0\t-2.5\t0.003\n1\t0.4\t0.5\t0.6\n",
            // NumPy's `savetxt`, and its `print`.
            "# z y x w\n3.0e-03,-2.5e+00,1.0e+00,9.0e+00\n6.0e-01,5.0e-01,4.0e-01,9.0e+00\n",
            "[[ 1.    -2.5    0.003]\n [ 0.4    0.5    0.6  ]]\n",
            // R's `write.csv`.
            "\"\",\"x\",\"y\",\"z\"\n\"1\",1,-2.5,0.003\n\"2\",0.4,0.5,0.6\n",
            // Fortran.
            "           2\n   1.0000000000000000       -2.5000000000000000        3.0000000000000001E-003\n 0.4D+00 0.5D+00 0.6D+00\n",
        ],
    );
}

#[test]
fn only_the_columns_named_x_y_and_z_are_the_points() {
    are_read(
        "points",
        1.0,
        &[
            "f_x,f_y,f_z,x,y,z\n9,8,7,1,-2.5,0.003\n9,8,7,.4,.5,.6",
            "x error,x,y error,y,z error,z\n9,1,8,-2.5,7,0.003\n9,.4,8,.5,7,.6",
            "pos_z,Y coordinate,x\n0.003,-2.5,1\n.6,.5,.4",
        ],
    );
    let advice = "name the columns x, y and z";
    are_refused(
        "points",
        &[
            ("rz,ry,rx\n1,2,3", 1, advice),
            ("f_x f_y f_z\n1 2 3", 1, advice),
            ("# rz ry rx\n1 2 3", 1, advice),
            ("# z y x of each point\n1 2 3", 1, advice),
            ("r,theta,phi\n1,2,3", 1, advice),
            ("x,y,z\nnm,nm,nm\n1,2,3", 2, advice),
            ("Water\nr (bohr) theta phi\n1 2 3", 2, advice),
            ("Grid for water\n1 2 3", 1, "if it is a title"),
            ("x,y,y\n1,2,3", 1, advice),
            ("force,force,force\nx,y,z\n1,2,3", 1, advice),
            ("\"V1\" \"V2\" \"V3\"\n1 2 3", 1, advice),
            ("x,y,z,X\n1,2,3,4", 1, "twice"),
            ("1 2 3 4", 1, "name every column"),
            ("x y z\n1 2 3 4", 2, "name every column"),
            ("\"x\",\"y\",\"z\"\n\"1\",\"2\",\"3\",\"4\"", 2, "name every column"),
            ("# columns: x y z\n1 2 3 4", 1, advice),
            ("# x y z\n1 2 3\n# z y x\n4 5 6", 3, "changes the columns"),
        ],
    );
}

#[test]
fn the_unit_comes_from_the_header_or_the_flag() {
    let with_rows =
        |headers: &[&str]| headers.iter().map(|it| format!("{it}\n1,-2.5,0.003\n.4,.5,.6")).collect::<Vec<_>>();
    let read = |arguments, per_bohr, headers: &[&str]| {
        are_read(arguments, per_bohr, &with_rows(headers).iter().map(String::as_str).collect::<Vec<_>>())
    };
    let in_angstrom =
        ["x (Å),y (Å),z (Å)", "x/A,y/A,z/A", "x_ang,y_ang,z_ang", "x y z in Angstrom", "# x [Ångström] y z"];
    read("points", ANGSTROM_PER_BOHR, &in_angstrom);
    read("points --angstrom", ANGSTROM_PER_BOHR, &in_angstrom);
    read("points --angstrom", ANGSTROM_PER_BOHR, &["", "x,y,z", "# angstrom", "# from bohr to angstrom"]);
    read("points", 1.0, &["x (a.u.),y (a.u.),z (a.u.)", "x y z (atomic units)", "x / a0  y / a0  z / a0"]);
    read("points", ANGSTROM_PER_BOHR / 10.0, &["x (nm),y (nm),z (nm)"]);
    read("points", ANGSTROM_PER_BOHR * 100.0, &["x/pm,y/pm,z/pm"]);
    let density = "x,y,z,density (a.u.)\n1,-2.5,0.003,9\n.4,.5,.6,9";
    are_read("points --angstrom", ANGSTROM_PER_BOHR, &[density]);
}

#[test]
fn a_unit_that_is_unknown_or_contradicted_is_refused() {
    are_refused(
        "points --angstrom",
        &[
            ("x (a.u.),y (a.u.),z (a.u.)\n1,2,3", 1, "leave out --angstrom"),
            ("x y z (bohr)\n1 2 3", 1, "leave out --angstrom"),
            ("x_nm,y_nm,z_nm\n1,2,3", 1, "leave out --angstrom"),
            ("# in A.U.\n1 2 3", 1, "speaks of bohr"),
            ("# all in atomic units\n1 2 3", 1, "speaks of bohr"),
        ],
    );
    are_refused(
        "points",
        &[
            ("x (m),y (m),z (m)\n1,2,3", 1, "\"m\" is unknown"),
            ("x/a,y/a,z/a\n1,2,3", 1, "\"a\" is unknown"),
            ("# x y z in feet\n1 2 3", 1, "\"feet\" is unknown"),
            ("x (bohr),y (bohr),z (Å)\n1,2,3", 1, "differ in unit"),
            ("x,y,z,unit\n1,2,3,angstrom", 2, "speaks of angstrom"),
            ("Electrons, in Å\nx,y,z\n1,2,3", 1, "--angstrom"),
            ("x y z\n# in pm\n1 2 3", 2, "speaks of pm"),
            ("x y z ! angstrom\n1 2 3", 1, "--angstrom"),
            ("1 ! point in angstrom\n1 2 3", 1, "--angstrom"),
            ("1 2 3\n# x y z (angstrom)\n4 5 6", 2, "changes the columns or the unit"),
        ],
    );
}

#[test]
fn a_header_is_never_a_point() {
    are_refused(
        "points",
        &[
            ("0,1,2\n0.5,1.5,2.5", 1, "pandas"),
            ("0\t1\t2\n0.5\t1.5\t2.5", 1, "pandas"),
            ("# walkers\n\"0\";\"1\";\"2\"\r\n0.5;1.5;2.5", 2, "pandas"),
            ("\t0\t1\t2\n0\t0.5\t1.5\t2.5", 1, "pandas"),
            ("1 2 3\nx y z\n", 2, "\"x\" is not"),
            ("id,x,y,z\n1,1,2,3\nTotal,1,2,3", 3, "sums up"),
            ("Walker 1 at step 200\n1 2 3", 1, "start the line with #"),
        ],
    );
    let folder = or_skip!(Folder::with_water());
    for file in ["x y z\n0 1 2", "0.0 1 2", "1\n0 1 2", "0 1 2"] {
        folder.write("points", file);
        let ran = folder.run("orbitals water.h5 --ao --points points -o out.npy");
        assert_has(&ran.stderr, &["of shape [1, 25]"]);
        assert_eq!(ran.stderr.contains("pandas"), file == "0 1 2");
    }
}

#[test]
fn no_row_is_dropped() {
    are_read(
        "points",
        1.0,
        &[
            "label\tx\ty\tz\nup; core\t1\t-2.5\t0.003\nsecond, far\t.4\t.5\t.6",
            "label,x,y,z\nup; core,1,-2.5,0.003\n\"#2, \"\"far\"\"!\",.4,.5,.6",
            "label,x,y,z\nx,1,-2.5,0.003\n# off,7,8,9\n,.4,.5,.6",
        ],
    );
    are_refused(
        "points",
        &[
            ("1 2 3\n4 5\n", 2, "3 fields are expected, and it has 2"),
            ("1 2 3\n4,,6\n", 2, "\"\" is not"),
            ("id,x,y,z\n1,2,3\n", 2, "4 fields are expected"),
            ("label\tx\ty\tz\nwalker 1\t2\t3\n", 2, "4 fields are expected"),
            ("label,x,y,z\nmissing,,,\na,1,2,3", 2, "damaged point"),
            ("label x y z\nfirst NA 1\na 1 2 3", 2, "damaged point"),
            ("x,y,z\n1,2,3\n,,\n,,\n4,5,6", 3, "the row is empty"),
            ("1;2;3\n\"\";\"\";\"\"\n\n4;5;6", 2, "the row is empty"),
            ("1\t2\t3\n\t\t\n4\t5\t6", 2, "the row is empty"),
            ("l.0 2 3\n4 5 6", 1, "\"l.0\" is not"),
            ("1 2 nan", 1, "finite"),
            ("(1),2,(3)", 1, "is not"),
            ("1,5;2,5;3,5", 1, "decimals with a point"),
            ("1,5\t2,5\t3,5", 1, "decimals with a point"),
            ("1,5 2,5 3,5", 1, "decimals with a point"),
            ("3\n1 2 3\n", 1, "announces 3"),
            ("#VALUE!,2,3\n4,5,6", 1, "\"#VALUE!\" is not"),
            ("1,2,3\n#DIV/0!,5,6", 2, "is not"),
            ("NA,NA,NA\n4,5,6", 1, "damaged point"),
            ("******* ******* 3.0\n4 5 6", 1, "damaged point"),
            ("*********************\n4 5 6", 1, "damaged point"),
            ("3*0.0\n4 5 6", 1, "damaged point"),
            ("-1.00000-2.00000 3.00000\n4 5 6", 1, "damaged point"),
            ("label,x,y,z\n#1,1,2,3\nb,4,5,6", 2, "a comment or a point"),
            ("x,y,z,note\n1,2,3,\"a\n4,5,6,b\"", 2, "quote is not closed"),
        ],
    );
}

#[test]
fn xyz_files_are_in_angstrom() {
    let files = [
        "2\nwater\nO 1 -2.5 0.003\nH .4 .5 .6\n",
        "  2\r\n\r\ncl\t1.0D0\t-2.5\t0.003\r\nH12  .4 .5 .6\r\n\r\n",
        "1\ni = 1, E = -76.4 a.u.\nO 1 -2.5 0.003\n1\n0 1\nO .4 .5 .6\n",
        "2\nProperties=species:S:1:pos:R:3:forces:R:3 pbc=\"F F F\"\nO 1 -2.5 0.003 7 8 9\nH .4 .5 .6 7 8 9\n",
        "2\natom x y z (angstrom)\nO 1 -2.5 0.003\nH .4 .5 .6\n",
    ];
    for arguments in ["points", "points.xyz", "points --angstrom"] {
        are_read(arguments, ANGSTROM_PER_BOHR, &files);
    }
    are_read(
        "points.XYZ",
        ANGSTROM_PER_BOHR,
        &["2\n\n8 1 -2.5 0.003\n1 .4 .5 .6", "2\natom x y z\nO 1 -2.5 0.003\nH .4 .5 .6"],
    );
    are_read("points.xyz", 1.0, &["1 -2.5 0.003\n.4 .5 .6", "2\natom x y z (bohr)\nO 1 -2.5 0.003\nH .4 .5 .6"]);
}

#[test]
fn doubtful_xyz_files_are_refused() {
    are_refused(
        "points",
        &[
            ("2\nwater\nH 1 2 3\n", 1, "announces 2 atoms"),
            ("99999999999999\nwater\nH 1 2 3\n", 1, "fewer follow"),
            ("1\nwater\nH 1 2 3\nH 4 5 6", 4, "correct the count"),
            ("1\nH 1 2 3\nH 4 5 6", 2, "has a comment here"),
            ("1\nin bohr\nH 1 2 3", 2, "speaks of bohr"),
            ("1\nwater\nH 1.0 1 2 3", 3, "an element, x, y and z"),
            ("1\nProperties=species:S:1:forces:R:3:pos:R:3\nH 7 8 9 1 2 3", 3, "an element, x, y and z"),
            ("1\natom x y z\nH 1 2 3", 2, "pass --angstrom"),
            ("H 1 2 3\nH 4 5 6", 1, "label x y z"),
        ],
    );
}
