//! Writes `FERRY_TRACE`'s Chrome trace as the work finishes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::{Value, json};

use super::{Kind, Sample};
use crate::base::error::{Result, error, print_line};

/// This is above any thread's number, which Linux keeps under 2^22.
const FIRST_STREAM_TRACK: u32 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Track {
    Thread(u32),
    Stream(u32),
}

impl Track {
    pub(super) fn this_thread() -> Self {
        // SAFETY: the system call takes nothing and cannot fail.
        Self::Thread(unsafe { libc::syscall(libc::SYS_gettid) } as u32)
    }
}

pub(super) struct Trace {
    path: PathBuf,
    /// The first failure to write replaces the file.
    file: io::Result<BufWriter<File>>,
    start: Instant,
    named_tracks: BTreeSet<Track>,
}

impl Trace {
    /// Under an MPI launcher, `run.json` becomes `run.<rank>.json`.
    pub(super) fn create(path: &Path, rank: Option<usize>) -> Result<Self> {
        let path = match (rank, path.extension()) {
            (Some(rank), Some(extension)) => path.with_extension(format!("{rank}.{}", extension.to_string_lossy())),
            (Some(rank), None) => path.with_extension(rank.to_string()),
            (None, _) => path.into(),
        };
        let process = rank.map_or("ferry".into(), |rank| format!("ferry, rank {rank}"));
        let first = json!({"name": "process_name", "ph": "M", "pid": std::process::id(), "args": {"name": process}});
        let file = File::create(&path)
            .map(BufWriter::new)
            .and_then(|mut file| write!(file, "{{\"traceEvents\":[\n{first}").map(|()| file));
        let file = file.map_err(|why| {
            error!(
                FERRY_ERROR_ENVIRONMENT,
                "FERRY_TRACE names {}, which cannot be written ({why}); name a file in a folder that you can write to",
                path.display()
            )
        })?;
        Ok(Self { path, file: Ok(file), start: Instant::now(), named_tracks: BTreeSet::new() })
    }

    pub(super) fn write(&mut self, sample: &Sample) {
        let pid = std::process::id();
        let (tid, track_name) = match sample.track {
            Track::Thread(id) => (id, format!("thread {id}")),
            Track::Stream(number) => {
                (FIRST_STREAM_TRACK + number, format!("stream {number}, device {}", sample.device))
            }
        };
        if self.named_tracks.insert(sample.track) {
            self.append(
                json!({"name": "thread_name", "ph": "M", "pid": pid, "tid": tid, "args": {"name": track_name}}),
            );
        }
        self.append(json!({
            "name": sample.kind.label(),
            "cat": if matches!(sample.kind, Kind::Kernel(_)) { "kernel" } else { "memory" },
            "ph": "X",
            "ts": sample.start.duration_since(self.start).as_secs_f64() * 1e6,
            "dur": sample.seconds * 1e6,
            "pid": pid,
            "tid": tid,
            "args": {"device": sample.device, "bytes": sample.bytes},
        }));
    }

    fn append(&mut self, event: Value) {
        if let Ok(Err(why)) = self.file.as_mut().map(|file| write!(file, ",\n{event}")) {
            self.file = Err(why);
        }
    }

    pub(super) fn close(self) {
        if let Err(why) = self.file.and_then(|mut file| file.write_all(b"\n]}\n").and_then(|()| file.flush())) {
            print_line(format_args!("warning: the trace {} is incomplete: {why}", self.path.display()));
        }
    }
}
