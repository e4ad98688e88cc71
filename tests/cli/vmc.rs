//! `ferry vmc`.

use std::f64::consts::PI;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use serde_json::Value;

use crate::data::reference;
use crate::harness::{Folder, assert_has, or_skip};

/// The file's orbital is the best single Gaussian, whose energy is known exactly.
const HYDROGEN: f64 = -4.0 / (3.0 * PI);
/// Options for a run whose energy does not matter.
const BRIEF: &str = "--walkers 8 --steps 3 --equilibration 0";

fn folder() -> Result<Folder, String> {
    let folder = Folder::with_water()?;
    for name in ["hydrogen.h5", "h2o_ecp.h5", "h2o_ecp_jastrow.h5"] {
        folder.copy(&format!("qmc/{name}"), name);
    }
    Ok(folder)
}

fn json(folder: &Folder, line: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("{line} --json")).succeeds()).unwrap()
}

fn number(result: &Value, key: &str) -> f64 {
    result[key].as_f64().unwrap_or_else(|| panic!("{key} is not a number in {result}"))
}

#[track_caller]
fn assert_energy(result: &Value, exact: f64, wanted_error: f64) {
    let error = number(result, "error");
    assert!(error <= wanted_error && error > wanted_error / 3.0, "{result}");
    assert!((number(result, "energy") - exact).abs() < 4.0 * error, "{result}");
    assert_eq!(result["error_is_reliable"], true);
}

#[test]
fn the_hydrogen_atom_has_its_exact_energy() {
    let folder = or_skip!(folder());
    let result = json(&folder, "vmc hydrogen.h5 --error 0.002");
    assert_energy(&result, HYDROGEN, 0.002);
    // At the best exponent, the virial theorem holds.
    assert!((number(&result["parts"], "kinetic") + HYDROGEN).abs() < 0.01, "{result}");
    assert!((number(&result["parts"], "en") - 2.0 * HYDROGEN).abs() < 0.01, "{result}");
    assert_eq!(["ee", "nn", "local", "nonlocal"].map(|part| number(&result["parts"], part)), [0.0; 4]);
    assert_energy(&json(&folder, "vmc hydrogen.h5 --error 0.005 --walkers 1"), HYDROGEN, 0.005);
}

#[test]
fn water_has_its_stated_energies() {
    let folder = or_skip!(folder());
    let result = json(&folder, "vmc h2o_ecp.h5 --error 0.015 --walkers 64");
    assert_energy(&result, reference("qmc/h2o_ecp", "energy_mean").unwrap()[0], 0.015);
    let parts = result["parts"].as_object().unwrap().values().map(|part| part.as_f64().unwrap());
    assert!((parts.sum::<f64>() - number(&result, "energy")).abs() < 1e-9, "{result}");
    assert!((0.5..0.9).contains(&number(&result, "acceptance")) && result["jastrow"] == false, "{result}");

    let result = json(&folder, "vmc h2o_ecp_jastrow.h5 --error 0.008 --walkers 64");
    assert_energy(&result, -17.2105, 0.008);
    assert!((number(&result, "variance") - 0.24).abs() < 0.1 && result["jastrow"] == true, "{result}");
}

/// At this time step, an error that took the samples for independent would be several times too small.
#[test]
fn errors_have_the_right_size_over_many_seeds() {
    let folder = or_skip!(folder());
    let square = |seed| {
        let result = json(&folder, &format!("vmc hydrogen.h5 --walkers 32 --steps 400 --time-step 0.05 --seed {seed}"));
        assert!(number(&result, "correlation_time") > 2.0, "{result}");
        ((number(&result, "energy") - HYDROGEN) / number(&result, "error")).powi(2)
    };
    let mean_square = (1..=24).map(square).sum::<f64>() / 24.0;
    assert!((0.35..2.2).contains(&mean_square), "{mean_square}");
}

#[test]
fn a_seed_gives_one_result_on_any_number_of_threads() {
    let folder = or_skip!(folder());
    let figures = |threads: u32, seed: u32| {
        let line = format!("FERRY_NUM_THREADS={threads} vmc h2o_ecp_jastrow.h5 --walkers 27 --steps 5 --seed {seed}");
        let result = json(&folder, &format!("{line} --equilibration 0"));
        ["energy", "error", "variance", "acceptance", "time_step"].map(|key| number(&result, key))
    };
    assert_eq!(figures(1, 5), figures(3, 5));
    assert_ne!(figures(1, 5), figures(1, 6));
}

#[test]
fn the_text_has_the_figures_of_the_json() {
    let folder = or_skip!(folder());
    let line = "vmc h2o_ecp.h5 --walkers 32 --steps 10 --time-step 0.25 --equilibration 0";
    let (ran, result) = (folder.run(line), json(&folder, line));
    assert_has(
        &ran.stderr,
        &["4 up and 4 down electrons", "no Jastrow factor", "equilibrating 32 walkers", "sampling"],
    );
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let text = ran.succeeds();
    assert_has(&text, &["non-local ECP", "variance", "time step of 0.25", "10 steps of 32 walkers", "walker-steps a"]);
    let words: Vec<_> = text.split_whitespace().collect();
    for (word, key) in [(words[1], "energy"), (words[3], "error")] {
        assert!(
            (word.parse::<f64>().unwrap() - number(&result, key)).abs() < 0.01 * number(&result, "error"),
            "{text}"
        );
    }
}

#[test]
fn a_short_run_says_what_it_cannot_know() {
    let folder = or_skip!(folder());
    let result = json(&folder, "vmc hydrogen.h5 --walkers 1 --steps 1");
    assert!(result["energy"].is_f64() && result["error"].is_null() && result["error_is_reliable"] == false, "{result}");
    assert_has(&folder.run("vmc hydrogen.h5 --walkers 2 --steps 50").stderr, &["the error may be too small"]);
    let ran = folder.run("vmc hydrogen.h5 --error 1e-6 --steps 20");
    assert_has(&ran.stderr, &["still above 0.000001 after 20 steps"]);
    assert_has(&ran.succeeds(), &["20 steps of 256 walkers"]);
    // The first few steps would pass this, whatever their luck.
    assert!(number(&json(&folder, "vmc hydrogen.h5 --error 10 --walkers 1"), "steps") >= 4096.0);
}

#[test]
fn an_interrupted_run_prints_what_it_has() {
    let folder = or_skip!(folder());
    let interrupt = |options: &str, awaited: &str, signal| {
        let mut command = folder.command(&format!("vmc hydrogen.h5 --json {options}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        assert!(stderr.by_ref().lines().any(|line| line.unwrap().starts_with(awaited)));
        // SAFETY: the child has not been waited for, so the number is still its own.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_has(&std::io::read_to_string(stderr).unwrap(), &["interrupted"]);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(signal));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let result = interrupt("--error 1e-9", "step ", libc::SIGINT);
    assert!((number(&result, "energy") - HYDROGEN).abs() < 5.0 * number(&result, "error"), "{result}");
    assert_eq!(result["interrupted"], true);
    let result = interrupt("--equilibration 1000000000000", "equilibrating", libc::SIGTERM);
    assert!(result["energy"].is_null() && result["steps"] == 0, "{result}");
}

#[test]
fn the_options_reach_the_wave_function() {
    let folder = or_skip!(folder());
    let energy = |options: &str| number(&json(&folder, &format!("vmc h2o_ecp.h5 {BRIEF}{options}")), "energy");
    let plain = energy("");
    assert_eq!(energy(" --ecp-tolerance 1e-5 --precision double --device -1"), plain);
    for options in [" --ecp-tolerance 0", " --precision single", " --tolerance 1e-4"] {
        assert_ne!(energy(options), plain, "{options}");
    }
    // Without a cusp, the local energy diverges at the nucleus.
    let variance = |options: &str| number(&json(&folder, &format!("vmc hydrogen.h5 --steps 200{options}")), "variance");
    assert!(variance(" --cusp 1") < 0.6 * variance(""));
}

#[test]
fn it_runs_on_a_gpu() {
    let on_gpu = or_skip!(folder().and_then(|folder| folder.on("a100")));
    let result = json(&on_gpu, "vmc hydrogen.h5 --walkers 32 --steps 10 --equilibration 0");
    assert_has(result["device"].as_str().unwrap(), &["(cuda, sm_80)"]);
    assert!((number(&result, "energy") - HYDROGEN).abs() < 5.0 * number(&result, "error"), "{result}");
}

#[test]
fn unsound_files_get_a_warning_and_their_result() {
    let folder = or_skip!(folder());
    folder.copy("h2o_ccpvdz.dir", "water");
    let text = folder.read_text("water/basis.txt");
    let (before, rest) = text.split_once("\nbasis_shell_factor\n").unwrap();
    folder.write("water/basis.txt", format!("{before}\nbasis_shell_factor\n2.0\n{}", rest.split_once('\n').unwrap().1));
    folder.copy("h2o_ccpvdz.dir", "no_ecp");
    let nuclei = (folder.read_text("no_ecp/nucleus.txt").replace("nucleus_charge\n  8.", "nucleus_charge\n  7."))
        .replace("rank_nucleus_label 0", "rank_nucleus_label 1\ndims_nucleus_label 0 3")
        .replace("\nnucleus_label\n", "\nnucleus_label\nO\nH\nH\n");
    folder.write("no_ecp/nucleus.txt", nuclei);
    for (file, warning) in [("water", "not orthonormal"), ("no_ecp", "charge 7, but the file has no pseudopotential")] {
        let ran = folder.run(&format!("vmc {file} {BRIEF}"));
        assert_has(&ran.stderr, &[warning]);
        assert_has(&ran.succeeds(), &["energy"]);
    }
}

#[test]
fn bad_input_is_refused() {
    let folder = or_skip!(folder());
    for flag in ["--error", "--time-step", "--cusp", "--steps", "--walkers"] {
        for value in ["0", "-1", "nan", "inf", "0,1"] {
            folder.refuses(&format!("vmc hydrogen.h5 {flag} {value}"), 2, &[flag, "above 0"]);
        }
    }
    folder.refuses("vmc hydrogen.h5 --ecp-tolerance -1e-5", 2, &["--ecp-tolerance", "0 or a number above"]);
    folder.refuses("vmc hydrogen.h5 --seed -1", 2, &["--seed"]);
    folder.refuses("vmc hydrogen.h5 --walkers 1000000000000000", 1, &["--walkers 1000000000000000 cannot be used"]);
    folder.refuses("vmc hydrogen.h5 --device 5", 1, &["device is 5"]);
    folder.refuses("vmc h2o_ecp.h5 --cusp 0.1", 1, &["every nucleus has a pseudopotential"]);
    folder.refuses(&format!("vmc h2o_ecp.h5 {BRIEF} --time-step 1000"), 1, &["of the moves are accepted", "or try 0."]);
    folder.refuses("vmc missing.h5", 1, &["missing.h5"]);
    folder.copy("cp2k_water.h5", "no_ecp.h5");
    folder.refuses("vmc no_ecp.h5", 1, &["has the charge 6", "lacks its pseudopotential"]);
    folder.copy("auh_anorcc.h5", "no_mos.h5");
    assert_eq!(folder.refuses("vmc no_mos.h5 --json", 1, &["no_mos.h5"]).stdout, "");
}
