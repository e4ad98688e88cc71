"""Tests that scripts/check-imports finds upward imports and circles, however they are spelt."""

import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-imports"
TREE = {
    "lib.rs": "pub use api::*; pub mod sys { pub use crate::api::*; }",
    "api/mod.rs": "use crate::runtime::Pool; pub struct Device;",
    "runtime/mod.rs": "pub(crate) use {maps::*, pool::Pool}; pub(crate) use copy::run as copy_now; struct Shared;",
    "runtime/maps.rs": "use super::{Pool, Shared}; pub struct Map;",
    "runtime/copy/mod.rs": "pub(crate) use rows::run;",
    "runtime/copy/rows.rs": "use crate::runtime::Map; pub fn run() {}",
    "runtime/pool.rs": "use super::Shared; pub struct Pool;",
    "bin/ferry/main.rs": "",
    "bin/ferry/info.rs": "use crate::output::print; pub fn run() {}",
    "bin/ferry/output.rs": "pub fn print() {}",
}


def check(file="runtime/pool.rs", added=""):
    """The status and the output for TREE, with text added to one file."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**TREE, file: f"{TREE.get(file, '')}\n{added}"}.items():
            path = Path(folder, "src", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        ran = subprocess.run([SCRIPT, "src"], cwd=folder, capture_output=True, text=True, check=False)
        return ran.returncode, ran.stderr


class CheckImports(unittest.TestCase):
    def assert_fails(self, result, *words):
        self.assertEqual(result[0], 1)
        for word in words:
            self.assertIn(word, result[1])

    def test_one_way_imports_pass(self):
        self.assertEqual(check(), (0, ""))

    def test_comments_literals_and_variables_are_not_imports(self):
        for text in [
            "// use super::maps;",
            'const A: &str = "\\" super::Map }"; const B: &str = r#"" super::Map"#;',
            "fn f<'a>(x: &'a u8) -> [char; 2] { ['}', '\"'] }",
            "use super::*; fn f(maps: u8) -> u8 { maps }",
            "fn maps() {} mod tests { use super::maps; }",
        ]:
            with self.subTest(text):
                self.assertEqual(check(added=text), (0, ""))

    def test_an_upward_import_fails(self):
        for text in ["use crate::api::Device;", "fn f(_: crate::Device) {}", "use crate::sys::*; type T = Device;"]:
            with self.subTest(text):
                self.assert_fails(check(added=text), "src/runtime/pool.rs uses", "api is above runtime")

    def test_an_unlisted_folder_fails(self):
        self.assert_fails(check("extras/mod.rs"), "src/extras is not a layer")

    def test_a_circle_fails(self):
        for text in [
            "use super::maps;",
            "use super::Map;",
            "use crate::{runtime::{self as up}}; type T = up::Map;",
            "use super::*; type T = Map;",
            "macro_rules! m { () => { $crate::runtime::maps::Map } }",
            "mod tests { use super::super::Map; }",
        ]:
            with self.subTest(text):
                self.assert_fails(check(added=text), "circle", "pool.rs uses", "maps.rs uses")

    def test_a_circle_through_a_folder_fails(self):
        self.assert_fails(check(added="use super::copy_now;"), "circle", "copy/rows.rs uses")

    def test_a_circle_in_a_program_fails(self):
        self.assert_fails(check("bin/ferry/output.rs", "use crate::info;"), "circle", "info.rs uses")


if __name__ == "__main__":
    unittest.main()
