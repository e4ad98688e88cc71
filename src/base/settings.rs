//! The environment variables, read once.

use std::env;
use std::path::PathBuf;

use once_cell::sync::Lazy;

use crate::base::error::{Result, error, print_line};

/// Every variable that affects ferry, for `ferry info` to show.
pub const VARIABLES: [&[&str]; 3] = [&FERRY_VARIABLES, &FOREIGN_VARIABLES, LAUNCHERS.as_flattened()];

const FOREIGN_VARIABLES: [&str; 13] = [
    "OMP_TARGET_OFFLOAD",
    "OMP_DEFAULT_DEVICE",
    "OMP_NUM_THREADS",
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "CUDA_HOME",
    "CUDA_PATH",
    "ROCM_PATH",
    "XDG_CACHE_HOME",
    "FLUX_JOB_NNODES",
    "SLURM_NODEID",
    "SLURM_CPUS_ON_NODE",
];
const FERRY_VARIABLES: [&str; 15] = [
    "FERRY_BACKEND",
    "FERRY_DEFAULT_DEVICE",
    "FERRY_NUM_THREADS",
    "FERRY_SIMD",
    "FERRY_TENSOR_CORES",
    "FERRY_CHECK",
    "FERRY_POOL_LIMIT",
    "FERRY_CC",
    "FERRY_TREXIO",
    "FERRY_CACHE_DIR",
    "FERRY_CACHE_LIMIT",
    "FERRY_REPORT",
    "FERRY_TRACE",
    "FERRY_LOG",
    // The library in qmckl/ reads this one.
    "FERRY_QMCKL_DEVICE",
];

pub(crate) const MAX_THREADS: usize = 4096;

/// Each launcher's variables for the local rank, the ranks on the node, and the world rank. A rank also inherits stale
/// values from the launchers around its own, so the innermost come first: `mpirun` runs under Flux, and both under
/// Slurm.
const LAUNCHERS: [[&str; 3]; 7] = [
    ["OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_RANK"],
    ["MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_RANK"],
    ["MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE", "MVP_COMM_WORLD_RANK"],
    ["MPI_LOCALRANKID", "MPI_LOCALNRANKS", "PMI_RANK"],
    ["PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_RANKID"],
    ["FLUX_TASK_LOCAL_ID", "FLUX_JOB_SIZE", "FLUX_TASK_RANK"],
    ["SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE", "SLURM_PROCID"],
];
/// Module systems and builds set variables with these suffixes for any package, so they are not taken for typos.
const INSTALLATION_SUFFIXES: [&str; 11] =
    ["_ROOT", "_HOME", "_DIR", "_PATH", "_PREFIX", "_VERSION", "_LIB", "_LIBS", "_INC", "_INCLUDE", "_TOOLS"];

/// The names of the back ends: each GPU vendor's, and the CPU's.
pub const BACKENDS: &[&str] = &["cuda", "hip", "cpu"];

/// Lists [`BACKENDS`] for a message.
pub(crate) fn backend_list() -> String {
    let (last, others) = BACKENDS.split_last().expect("there is a back end");
    format!("{} and {last}", others.join(", "))
}

/// The entry of [`BACKENDS`] that a user means.
pub(crate) fn backend_named(name: &str) -> Option<&'static str> {
    BACKENDS.iter().copied().find(|known| known.eq_ignore_ascii_case(name.trim()))
}

/// Which devices the process gets.
#[derive(PartialEq, Debug)]
pub(crate) enum Selection {
    Auto,
    AnyGpu,
    /// The listed back ends. An empty list means the host alone.
    These(Vec<&'static str>),
}

pub(crate) struct Settings {
    pub(crate) selection: Selection,
    /// The setting behind `selection`, for messages.
    pub(crate) selected_by: String,
    /// The default device's number, and the variable that set it.
    pub(crate) default_device: Option<(i32, &'static str)>,
    pub(crate) threads: Option<usize>,
    pub(crate) simd: Option<String>,
    pub(crate) tensor_cores: bool,
    pub(crate) check: bool,
    pub(crate) pool_limit: Option<usize>,
    pub(crate) c_compiler: Option<PathBuf>,
    pub(crate) trexio: Option<PathBuf>,
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) cache_limit: usize,
    pub(crate) report: bool,
    pub(crate) trace: Option<PathBuf>,
    pub(crate) log: bool,
    pub(crate) world_rank: Option<usize>,
    pub(crate) local_rank: Option<usize>,
    pub(crate) ranks_on_node: Option<usize>,
    /// The CPUs that the batch system gave the job on this node.
    pub(crate) job_cpus_on_node: Option<usize>,
}

/// The settings of this process, or what is wrong with them.
pub(crate) fn get() -> Result<&'static Settings> {
    static SETTINGS: Lazy<Result<Settings>> = Lazy::new(read);
    SETTINGS.as_ref().map_err(Clone::clone)
}

fn read() -> Result<Settings> {
    warn_of_unknown_variables();
    let (selection, selected_by) = selection()?;
    let launcher = LAUNCHERS.iter().find(|[rank, size, _]| text(rank).or_else(|| text(size)).is_some());
    let threads = |text: &str| text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count));
    let own_threads = ferry_variable("FERRY_NUM_THREADS", &format!("a whole number from 1 to {MAX_THREADS}"), threads)?;
    let own_device =
        ferry_variable("FERRY_DEFAULT_DEVICE", "a device number, or -1 for the host", |text| text.parse().ok())?;
    let omp_device = || Some((text("OMP_DEFAULT_DEVICE")?.parse().ok()?, "OMP_DEFAULT_DEVICE"));
    let user_cache = || path("XDG_CACHE_HOME").or_else(|| Some(path("HOME")?.join(".cache")));
    Ok(Settings {
        selection,
        selected_by,
        default_device: own_device.map(|number| (number, "FERRY_DEFAULT_DEVICE")).or_else(omp_device),
        threads: own_threads.or_else(|| threads(text("OMP_NUM_THREADS")?.split(',').next()?.trim())),
        simd: text("FERRY_SIMD").map(|level| level.to_lowercase()),
        tensor_cores: switch_or("FERRY_TENSOR_CORES", true)?,
        check: switch("FERRY_CHECK")?,
        pool_limit: size("FERRY_POOL_LIMIT")?,
        c_compiler: path("FERRY_CC"),
        trexio: path("FERRY_TREXIO"),
        cache_dir: path("FERRY_CACHE_DIR").or_else(|| Some(user_cache()?.join("ferry"))),
        cache_limit: size("FERRY_CACHE_LIMIT")?.unwrap_or(256 << 20),
        report: switch("FERRY_REPORT")?,
        trace: path("FERRY_TRACE"),
        log: switch("FERRY_LOG")?,
        world_rank: launcher.into_iter().chain(&LAUNCHERS).find_map(|[.., rank]| number(rank)),
        local_rank: LAUNCHERS.iter().find_map(|[rank, ..]| number(rank)),
        ranks_on_node: launcher.and_then(|&[_, size, _]| match size {
            "FLUX_JOB_SIZE" => Some(number(size)?.div_ceil(number("FLUX_JOB_NNODES")?.max(1))),
            "SLURM_STEP_TASKS_PER_NODE" => tasks_on_node(&text(size)?, number("SLURM_NODEID").unwrap_or(0)),
            _ => number(size),
        }),
        job_cpus_on_node: number("SLURM_CPUS_ON_NODE"),
    })
}

fn warn_of_unknown_variables() {
    for (name, _) in env::vars_os() {
        let (name, upper) = (name.to_string_lossy(), name.to_string_lossy().to_uppercase());
        if !name.starts_with("FERRY_") && !FERRY_VARIABLES.contains(&&*upper) || FERRY_VARIABLES.contains(&&*name) {
            continue;
        }
        // A name that lacks a word, such as FERRY_THREADS, also counts as close.
        let distance = |known: &str| match upper.strip_prefix("FERRY") {
            Some(rest) if rest.len() > 4 && known.ends_with(rest) => 1,
            _ => strsim::damerau_levenshtein(&upper, known),
        };
        let Some(nearest) = FERRY_VARIABLES.iter().min_by_key(|known| distance(known)) else { continue };
        if distance(nearest) <= 2 || !INSTALLATION_SUFFIXES.iter().any(|ending| name.ends_with(ending)) {
            print_line(format_args!(
                "warning: {name} is set, but ferry reads no such variable; the nearest is {nearest}"
            ));
        }
    }
}

fn selection() -> Result<(Selection, String)> {
    let accepted = format!("auto, gpu, host, or a list of {} with commas between", backend_list());
    let chosen = ferry_variable("FERRY_BACKEND", &accepted, |text| {
        Some((parse_selection(text)?, format!("FERRY_BACKEND={text}")))
    })?;
    Ok(chosen.unwrap_or_else(|| match text("OMP_TARGET_OFFLOAD").map(|value| value.to_uppercase()).as_deref() {
        Some("MANDATORY") => (Selection::AnyGpu, "OMP_TARGET_OFFLOAD=MANDATORY".into()),
        Some("DISABLED") => (Selection::These(Vec::new()), "OMP_TARGET_OFFLOAD=DISABLED".into()),
        _ => (Selection::Auto, "the default".into()),
    }))
}

fn parse_selection(text: &str) -> Option<Selection> {
    match text.to_lowercase().as_str() {
        "auto" => Some(Selection::Auto),
        "gpu" => Some(Selection::AnyGpu),
        "host" => Some(Selection::These(Vec::new())),
        list => {
            let kinds: Vec<_> = list.split(',').map(backend_named).collect::<Option<_>>()?;
            let distinct = kinds.iter().enumerate().all(|(index, kind)| !kinds[..index].contains(kind));
            distinct.then_some(Selection::These(kinds))
        }
    }
}

/// Entry `node` of Slurm's run-length list, in which `4(x2),3` means 4, 4, 3.
fn tasks_on_node(list: &str, mut node: usize) -> Option<usize> {
    for run in list.split(',') {
        let (tasks, repeats) = run.split_once("(x").unwrap_or((run, "1"));
        let repeats: usize = repeats.trim_end_matches(')').parse().ok()?;
        if node < repeats {
            return tasks.parse().ok();
        }
        node -= repeats;
    }
    None
}

fn path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Reads a variable as text. An empty one counts as unset.
fn text(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn number(name: &str) -> Option<usize> {
    text(name)?.parse().ok()
}

/// Reads one of ferry's own variables, for which a bad value is an error. A bad value of another program's is ignored.
fn ferry_variable<T>(name: &str, accepted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let refuse = |value: &str| error!(FERRY_ERROR_ENVIRONMENT, "{name}={value} is not accepted; use {accepted}");
    text(name).map(|value| parse(&value).ok_or_else(|| refuse(&value))).transpose()
}

fn switch(name: &str) -> Result<bool> {
    switch_or(name, false)
}

fn switch_or(name: &str, default: bool) -> Result<bool> {
    let parse = |text: &str| match text.to_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Some(true),
        "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    };
    Ok(ferry_variable(name, "1 or 0 (also on, off, true, false, yes, no)", parse)?.unwrap_or(default))
}

fn size(name: &str) -> Result<Option<usize>> {
    ferry_variable(name, "a number of bytes, with K, M or G after it if you like", |text| {
        let text = text.to_uppercase();
        let text = text.trim_end_matches("IB").trim_end_matches('B');
        let units = [("K", 10), ("M", 20), ("G", 30), ("", 0)];
        let (digits, shift) = units.iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)))?;
        digits.trim().parse::<usize>().ok()?.checked_mul(1 << shift)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slurm_run_lengths_expand() {
        let per_node: Vec<_> = (0..5).map(|node| tasks_on_node("4(x2),3,1", node)).collect();
        assert_eq!(per_node, [Some(4), Some(4), Some(3), Some(1), None]);
    }

    #[test]
    fn backend_lists_keep_their_order_and_refuse_repeats() {
        assert_eq!(parse_selection("CPU, hip"), Some(Selection::These(vec!["cpu", "hip"])));
        assert_eq!(parse_selection("cpu,cpu"), None);
        assert_eq!(parse_selection("gpu,cpu"), None);
    }
}
