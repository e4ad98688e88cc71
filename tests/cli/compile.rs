//! `ferry compile`.

use std::ffi::CString;
use std::process::Command;

use ferry::{check, sys};

use crate::harness::{Folder, Ran, assert_has, or_skip, script};

const SOURCE: &str = "#include <math.h>
/* The sum of the first squares. */
#define SQUARE(x) \\
  ((x) * (x))
FERRY_KERNEL void squares(ferry_index i, FERRY_SUM long *total) {
  *total += SQUARE(i + 1);
}
";

fn with_source() -> Folder {
    let folder = Folder::new();
    folder.write("squares.c", SOURCE);
    folder
}

#[track_caller]
fn assert_sums_squares(folder: &Folder, file: &str) {
    let (path, mut kernel, mut total) = (CString::new(folder.path(file).to_str().unwrap()).unwrap(), 0, 0i64);
    // SAFETY: the texts end in a NUL, and the kernel writes only its reduction.
    unsafe {
        check(sys::ferry_set_default_device(sys::FERRY_HOST)).unwrap();
        check(sys::ferry_kernel_create_from_file(path.as_ptr(), c"squares".as_ptr(), &mut kernel)).unwrap();
        let argument = sys::ferry_arg_ptr((&raw mut total).cast());
        check(sys::ferry_parallel_for(kernel, 1, &100, 1, &argument, sys::FERRY_HOST, sys::FERRY_SYNC)).unwrap();
    }
    assert_eq!(total, 100 * 101 * 201 / 6);
}

#[test]
fn a_file_for_the_cpu_runs() {
    let folder = with_source();
    assert_eq!(folder.run("compile squares.c --target CPU,cpu -o squares.ferry").succeeds(), "");
    assert!(folder.read("squares.ferry").starts_with(b"\x89ferryk\n"));
    assert_sums_squares(&folder, "squares.ferry");
}

#[test]
fn an_embedded_file_is_c_that_holds_a_whole_file() {
    let folder = with_source();
    folder.run("compile squares.c -t cpu -o code.c --embed code").succeeds();
    folder.write(
        "dump.c",
        "#include <stdio.h>\n#include \"code.c\"\nint main(void) { return !fwrite(code, code_size, 1, stdout); }",
    );
    let dump = "cc -std=c99 -Wall -Werror dump.c -o dump && ./dump >dumped.ferry";
    Ran::from(Command::new("sh").args(["-c", dump]).current_dir(folder.path(""))).succeeds();
    assert_sums_squares(&folder, "dumped.ferry");
}

#[test]
fn headers_and_defines_are_taken_and_listed() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("a$b")).unwrap();
    folder.write("a$b/power.h", "#define SQUARE(x) (SCALE * (x) * (x))\n");
    folder.write("squares.c", "#include <power.h>\n".to_owned() + &SOURCE[SOURCE.find("FERRY_KERNEL").unwrap()..]);
    folder.refuses("compile squares.c -t cpu -o k.ferry", 1, &["squares.c:1:", "cannot include power.h", "-I"]);
    folder.refuses("compile squares.c -t cpu -o a$b/power.h -I a$b -DSCALE", 1, &["power.h"]);
    folder.run("compile squares.c -t cpu -o k.ferry -I a$b -DSCALE --depfile k.d").succeeds();
    assert_sums_squares(&folder, "k.ferry");
    assert_has(&String::from_utf8(folder.read("k.d")).unwrap(), &["/k.ferry: /", "/squares.c /", "/a$$b/power.h\n"]);
}

#[test]
fn a_source_pasted_on_windows_compiles() {
    let folder = Folder::new();
    folder.write("pasted.c", format!("\u{feff}{}", SOURCE.replace('\n', " \r\n").replace(" void", "\u{a0}void")));
    folder.run("compile pasted.c -t cpu -o pasted.ferry").succeeds();
    assert_sums_squares(&folder, "pasted.ferry");
    assert_sums_squares(&folder, "pasted.c");
}

#[test]
fn errors_have_the_users_line_numbers() {
    let folder = Folder::new();
    folder.write("old.ferry", "an earlier result");
    for (right, wrong, words) in [
        ("i + 1", "j + 1", ["wrong.c:6:", "for cpu"]),
        ("FERRY_SUM long", "FERRY_SUM lnog", ["wrong.c:5:", "lnog"]),
        ("math.h", "mpi.h", ["wrong.c:1:", "cannot include mpi.h"]),
        ("FERRY_KERNEL", "static", ["wrong.c has no kernel", "FERRY_KERNEL void"]),
    ] {
        folder.write("wrong.c", SOURCE.replace(right, wrong).replace('\n', "\r\n"));
        folder.refuses("compile wrong.c -t cpu -o old.ferry", 1, &words);
    }
}

#[test]
fn bad_options_and_files_are_refused() {
    let folder = with_source();
    folder.write("utf16.c", SOURCE.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.write("long.c", SOURCE.to_owned() + &" ".repeat(1 << 20));
    folder.refuses("compile squares.c -o out", 2, &["--target"]);
    for target in ["a100", "sm80", "sm_", "gfx", "cpu,"] {
        folder.refuses(&format!("compile squares.c -t {target} -o out"), 1, &["is not a target", "sm_80"]);
    }
    folder.refuses("compile squares.c -t sm_999 -o out", 1, &["sm_999", "NVRTC"]);
    folder.refuses("compile squares.c -t cpu -o out --embed 2-code", 1, &["not a C name"]);
    folder.refuses("compile squares.c -t cpu -o ./squares.c", 1, &["is an input too"]);
    folder.refuses("compile missing.c -t cpu -o out", 1, &["missing.c cannot be read"]);
    folder.refuses("compile utf16.c -t cpu -o out", 1, &["save it as UTF-8"]);
    folder.refuses("compile long.c -t cpu -o out", 1, &["1 MiB"]);
    folder.refuses("FERRY_CC=/nonexistent compile squares.c -t cpu -o out", 1, &["FERRY_CC=/nonexistent"]);
}

/// `libraries` is the folder of a vendor's real compiler. `mark` is in the code that it makes.
fn compiles_for_a_gpu(libraries: &str, target: &str, mark: &str) -> Folder {
    let folder = with_source();
    folder.run(&format!("LD_LIBRARY_PATH={libraries} compile squares.c -t {target} -o out")).succeeds();
    assert_has(&String::from_utf8_lossy(&folder.read("out")), &[mark]);
    folder.write("wrong.c", SOURCE.replace("i + 1", "undeclared"));
    let line = format!("LD_LIBRARY_PATH={libraries} compile wrong.c -t {target} -o out");
    let log = folder.refuses(&line, 1, &[target, "undeclared"]).stderr;
    assert!(log.contains("wrong.c(6)") || log.contains("wrong.c:6:"), "{log}");
    folder
}

#[test]
fn nvrtc_compiles_with_no_gpu() {
    let libraries = or_skip!(script("need", &["cuda12"])) + "/nvidia/cuda_nvrtc/lib";
    compiles_for_a_gpu(&libraries, "compute_70", ".entry squares");
}

#[test]
fn hiprtc_compiles_with_no_gpu_and_refuses_unknown_targets() {
    let libraries = or_skip!(script("need", &["hip6"])) + "/lib";
    let folder = compiles_for_a_gpu(&libraries, "gfx90a:xnack-", "amdgcn-amd-amdhsa--gfx90a:xnack-");
    for target in ["gfx9999", "gfx1030:xnack-"] {
        let line = format!("LD_LIBRARY_PATH={libraries} compile squares.c -t {target} -o out");
        folder.refuses(&line, 1, &[&format!("does not know the target {target}")]);
    }
}
