//! `ferry compile`: compiles kernels ahead of time.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ferry::internal::CompileOptions;

use crate::output::write_file;

#[derive(clap::Args)]
pub struct Options {
    /// C source with FERRY_KERNEL functions
    source: PathBuf,
    /// What to compile for: cpu, sm_80, compute_80 (PTX), gfx1030, gfx90a:xnack- and so on
    #[arg(short, long, required = true, value_delimiter = ',', value_name = "TARGETS")]
    target: Vec<String>,
    /// The file to write, for ferry_kernel_create_from_file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write C that defines SYMBOL[] and SYMBOL_size instead, for ferry_kernel_create_from_memory
    #[arg(long, value_name = "SYMBOL")]
    embed: Option<String>,
    /// With --embed, write the Fortran module SYMBOL_module, whose function SYMBOL() gives the bytes
    #[arg(long, requires = "embed")]
    fortran: bool,
    /// Look for #include files in this folder too
    #[arg(short = 'I', value_name = "FOLDER")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Also write the source and its headers to this file, as a rule for Make or Ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(symbol) = &options.embed {
        let is_name = symbol.starts_with(|first: char| !first.is_ascii_digit())
            && symbol.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        ensure!(is_name, "--embed {symbol:?} is not a C name; use letters, digits and _");
        let is_fortran_name = !symbol.starts_with('_') && symbol.len() + "_module".len() <= 63;
        ensure!(
            is_fortran_name || !options.fortran,
            "--embed {symbol} is not a Fortran name; start it with a letter, and use at most 56"
        );
    }
    let (origin, mut source) = (options.source.display().to_string(), Vec::new());
    let limit = ferry::internal::MAX_SOURCE_BYTES as u64 + 1;
    let read = std::fs::File::open(&options.source).and_then(|file| file.take(limit).read_to_end(&mut source));
    read.with_context(|| format!("{origin} cannot be read"))?;
    let mut targets: Vec<_> = options.target.iter().map(|target| target.trim().to_lowercase()).collect();
    targets.sort();
    targets.dedup();
    let settings = CompileOptions { include_dirs: options.include_dirs.clone(), defines: options.defines.clone() };
    let compiled = ferry::internal::compile(&source, &options.source, &settings, &targets)?;

    let inputs: Vec<&Path> = [&options.source].into_iter().chain(&compiled.headers).map(PathBuf::as_path).collect();
    write_file(&options.output, &inputs, |file| match &options.embed {
        None => Ok(file.write_all(&compiled.file)?),
        Some(symbol) if options.fortran => write_fortran(file, symbol, &compiled.file),
        Some(symbol) => write_c(file, symbol, &compiled.file),
    })?;
    let Some(depfile) = &options.depfile else { return Ok(()) };
    write_file(depfile, &[&inputs[..], &[&options.output]].concat(), |file| {
        let needed = inputs.iter().map(|path| for_make(path)).collect::<Result<Vec<_>>>()?;
        Ok(writeln!(file, "{}: {}", for_make(&options.output)?, needed.join(" "))?)
    })
}

fn for_make(path: &Path) -> Result<String> {
    let text = std::path::absolute(path)?.display().to_string();
    ensure!(!text.contains('\n'), "{text:?} has a line end in its name, which a rule cannot hold; rename it");
    Ok(text.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ "))
}

fn write_c(file: &mut dyn Write, symbol: &str, bytes: &[u8]) -> Result<()> {
    writeln!(file, "/* Written by `ferry compile`. */\n#include <stddef.h>\n")?;
    writeln!(file, "#ifdef __cplusplus\nextern \"C\" {{\n#endif")?;
    writeln!(file, "extern const unsigned char {symbol}[];\nextern const size_t {symbol}_size;")?;
    writeln!(file, "#ifdef __cplusplus\n}}\n#endif\n")?;
    writeln!(file, "const size_t {symbol}_size = {};\nconst unsigned char {symbol}[] = {{", bytes.len())?;
    for line in bytes.chunks(24) {
        writeln!(file, "{}", line.iter().map(|byte| format!("{byte},")).collect::<String>())?;
    }
    Ok(writeln!(file, "}};")?)
}

/// The bytes go in strings of hexadecimal digits, a statement for each line, which every compiler reads quickly.
fn write_fortran(file: &mut dyn Write, symbol: &str, bytes: &[u8]) -> Result<()> {
    const WIDTH: usize = 48;
    let (len, lines) = (bytes.len(), bytes.len().div_ceil(WIDTH));
    writeln!(
        file,
        "! Written by `ferry compile`.\nmodule {symbol}_module\n  implicit none\n  private\n  public :: {symbol}"
    )?;
    writeln!(file, "  character({}), save :: ferry_hex({lines})", 2 * WIDTH)?;
    for (at, line) in bytes.chunks(WIDTH).enumerate() {
        let digits: String = line.iter().map(|byte| format!("{byte:02x}")).collect();
        writeln!(file, "  data ferry_hex({}) /'{digits}'/", at + 1)?;
    }
    Ok(writeln!(
        file,
        "contains
  function {symbol}() result(ferry_bytes)
    character(:), allocatable :: ferry_bytes
    character(*), parameter :: digits = '123456789abcdef'
    character(2) :: pair
    integer :: at
    allocate (character({len}) :: ferry_bytes)
    do at = 0, {len} - 1
      pair = ferry_hex(at/{WIDTH} + 1)(2*mod(at, {WIDTH}) + 1:)
      ferry_bytes(at + 1:at + 1) = char(16*index(digits, pair(1:1)) + index(digits, pair(2:2)))
    end do
  end function
end module"
    )?)
}
