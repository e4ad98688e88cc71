//! The profile's totals for callers, and what is printed at exit: `FERRY_REPORT`'s table and `FERRY_CHECK`'s leaks.

use std::collections::BTreeMap;

use super::allocation::{Allocation, Owner};
use super::device;
use super::profile::{self, Kind};
use super::repeated_copies::{self, Source};
use super::streams::STREAMS;
use crate::base::error::{Bytes, print_line};
use crate::base::settings::Settings;
use crate::base::types::{ferry_counter, ferry_counters};

/// Sending a range twice is often just two phases of a program.
const REPEATS_WORTH_ADVICE: usize = 2;
const ADVICE_LINES: usize = 10;
const LEAKS_LISTED: usize = 20;

/// The totals of all the work that has finished.
fn current_totals() -> BTreeMap<Kind, ferry_counter> {
    STREAMS.all().iter().for_each(|stream| stream.timeline.collect(stream.device));
    profile::totals()
}

pub(crate) fn counters() -> ferry_counters {
    let mut counters = ferry_counters {
        peak_bytes: device::all().iter().map(|device| device.pool().usage().peak as u64).sum(),
        repeated_bytes: repeated_copies::all().iter().map(|(source, repeats)| (source.bytes * repeats) as u64).sum(),
        ..Default::default()
    };
    for (kind, counter) in &current_totals() {
        let total = match kind {
            Kind::Kernel(_) => &mut counters.kernels,
            Kind::ToDevice => &mut counters.to_device,
            Kind::FromDevice => &mut counters.from_device,
            Kind::BetweenDevices => &mut counters.between_devices,
            Kind::OnHost => &mut counters.on_host,
            Kind::Fill => &mut counters.memsets,
            Kind::Prefetch => continue,
        };
        profile::add(total, counter);
    }
    counters
}

pub(crate) fn kernel_counter(name: &str) -> ferry_counter {
    current_totals().get(&Kind::Kernel(name.into())).copied().unwrap_or_default()
}

/// Completes the trace, and prints the report.
pub(super) fn finish(settings: &Settings) {
    let totals = current_totals();
    profile::close_trace();
    if settings.report {
        print_line(render(&totals, settings));
    }
}

fn render(totals: &BTreeMap<Kind, ferry_counter>, settings: &Settings) -> String {
    let rank = settings.world_rank.map(|rank| format!(" for rank {rank}")).unwrap_or_default();
    let mut lines = vec![
        format!("report{rank}"),
        format!("{:<32} {:>10} {:>12} {:>12} {:>9}", "", "calls", "seconds", "bytes", "GB/s"),
    ];
    for (kind, counter) in totals {
        let label = format!("{}{}", if matches!(kind, Kind::Kernel(_)) { "kernel " } else { "" }, kind.label());
        let (bytes, rate) = match counter.bytes {
            0 => ("-".into(), "-".into()),
            bytes => {
                (Bytes(bytes as usize).to_string(), format!("{:.1}", bytes as f64 / counter.seconds.max(1e-9) / 1e9))
            }
        };
        lines.push(format!("{label:<32} {:>10} {:>12.6} {bytes:>12} {rate:>9}", counter.calls, counter.seconds));
    }
    for device in device::all().iter().filter(|device| device.pool().usage().peak > 0) {
        lines.push(format!(
            "peak memory on {device} ({}): {}",
            device.properties().name,
            Bytes(device.pool().usage().peak)
        ));
    }
    let mut repeated = repeated_copies::all();
    repeated.retain(|&(_, repeats)| repeats >= REPEATS_WORTH_ADVICE);
    repeated.sort_by_key(|(source, repeats)| std::cmp::Reverse(source.bytes * repeats));
    for (Source { device, address, bytes }, repeats) in repeated.into_iter().take(ADVICE_LINES) {
        lines.push(format!(
            "advice: {} sent {} times: map it once (the range at {address:#x} went to device {device} unchanged)",
            Bytes(bytes),
            repeats + 1
        ));
    }
    lines.join("\n  ")
}

pub(super) fn list_leaks() {
    let allocations = Allocation::all().into_iter().filter(|allocation| allocation.is_owned_by(Owner::User));
    let mut leaks: Vec<_> =
        allocations.map(|allocation| ("allocation", allocation.device, allocation.span())).collect();
    for device in device::all() {
        leaks.extend(device.maps().spans().into_iter().map(|span| ("map of", device, span)));
    }
    if leaks.is_empty() {
        return;
    }
    let total = Bytes(leaks.iter().map(|(_, _, span)| span.bytes()).sum());
    let lines = leaks.iter().take(LEAKS_LISTED).map(|(what, device, span)| format!("\n  {what} {span} on {device}"));
    let more = leaks.len().checked_sub(LEAKS_LISTED + 1).map(|more| format!("\n  and {} more", more + 1));
    print_line(format_args!(
        "leaks at exit: {}, holding {total}{}",
        leaks.len(),
        lines.chain(more).collect::<String>()
    ));
}
