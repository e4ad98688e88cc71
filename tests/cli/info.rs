//! `ferry info`.

use serde_json::{Value, json};

use crate::harness::{Folder, assert_has, or_skip};

fn report(folder: &Folder, variables: &str) -> Value {
    serde_json::from_str(&folder.run(format!("{variables} info --json").trim()).succeeds()).unwrap()
}

/// One field of every device.
fn each(report: &Value, pointer: &str) -> Value {
    report["devices"].as_array().unwrap().iter().map(|device| device.pointer(pointer).cloned()).collect()
}

#[test]
fn runs_both_kernels_on_the_cpu_and_the_host() {
    let folder = Folder::new();
    let text = folder.run("FERRY_NUM_THREADS=3 info").succeeds();
    assert_has(
        &text,
        &[env!("CARGO_PKG_VERSION"), "\ncpu\n  device 0: ", "3 threads), the default", "\nhost\n  device 1: "],
    );
    assert_eq!(text.matches("kernel: ran on the CPU").count(), 4);

    let report = report(&folder, "FERRY_DEFAULT_DEVICE=-1");
    assert_eq!(each(&report, "/backend"), json!(["cpu", "host"]));
    assert_eq!(each(&report, "/user_kernel/ran_on"), json!(["CPU", "CPU"]));
    assert_eq!(each(&report, "/pageable_access"), json!([false, true]));
    assert_eq!((&report["default_device"], &report["error"]), (&json!(1), &Value::Null));
    assert!(report["devices"][0]["builtin_kernel"]["worst_error"].as_f64().unwrap() < 1e-11);
}

#[test]
fn shows_the_variables_in_force_and_misspelt_ones() {
    let (folder, variables) = (Folder::new(), "OMP_NUM_THREADS=2 SLURM_LOCALID=5 FERRY_BACKND=gpu UNRELATED=1");
    let text = folder.run(&format!("{variables} info")).succeeds();
    assert_has(
        &text,
        &["  OMP_NUM_THREADS=2\n", "  SLURM_LOCALID=5\n", "FERRY_BACKND is set, but ferry reads no such"],
    );
    assert!(!text.contains("UNRELATED"));

    let report = report(&folder, variables);
    assert_eq!(report["variables"]["OMP_NUM_THREADS"], "2");
    assert_eq!(report["unknown_variables"], json!(["FERRY_BACKND"]));
}

#[test]
fn a_bad_variable_is_named_with_what_it_accepts() {
    let cases = [
        ("FERRY_BACKEND=nvidia", "cuda, hip and cpu"),
        ("FERRY_NUM_THREADS=0", "from 1 to"),
        ("FERRY_SIMD=sse", "portable"),
        ("FERRY_REPORT=maybe", "1 or 0"),
        ("FERRY_CACHE_LIMIT=big", "K, M or G"),
    ];
    for (setting, accepted) in cases {
        assert_has(&Folder::new().refuses(&format!("{setting} info"), 1, &[setting, accepted]).stdout, &[setting]);
        let json = Folder::new().refuses(&format!("{setting} info --json"), 1, &[setting]).stdout;
        let report: Value = serde_json::from_str(&json).unwrap();
        assert_has(report["error"].as_str().unwrap(), &[setting, accepted]);
        assert_eq!(report["devices"], json!([]));
    }
}

#[test]
fn a_missing_compiler_is_reported_and_is_no_failure() {
    let text = Folder::new().run("FERRY_CC=/nonexistent info").succeeds();
    assert_has(&text, &["built-in kernel: ran on the CPU", "user's kernel: FERRY_CC=/nonexistent is not a program"]);
}

#[test]
fn runs_on_the_gpus_of_both_vendors() {
    let report = report(&or_skip!(Folder::new().on("mixed")), "");
    assert_eq!(each(&report, "/backend"), json!(["cuda", "hip", "host"]));
    assert_eq!(report["devices"][1]["architecture"], "gfx1030");
    for kernel in ["/builtin_kernel/ran_on", "/user_kernel/ran_on"] {
        assert_eq!(each(&report, kernel), json!(["GPU", "GPU", "CPU"]));
    }
}

#[test]
fn says_why_there_is_no_gpu() {
    let folder = or_skip!(Folder::new().on("none"));
    assert_has(&folder.run("info").succeeds(), &["cuda is unavailable", "libcuda.so.1", "hip is unavailable"]);
    folder.refuses("FERRY_BACKEND=gpu info", 1, &["FERRY_BACKEND=gpu needs a GPU"]);
}

#[test]
fn fails_when_a_listed_device_cannot_run_a_kernel() {
    let folder = or_skip!(Folder::new().on("a100"));
    let ran = folder.refuses("STANDIN_FAIL=cuLaunchKernel info", 1, &["a kernel failed"]);
    assert_has(&ran.stdout, &["cuLaunchKernel"]);
}
