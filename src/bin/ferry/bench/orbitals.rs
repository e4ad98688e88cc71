//! Benchmarks the orbital kernels against the limits of memory and arithmetic.

use anyhow::Result;
use ferry::{Basis, Buffer, Device, Precision, Quantity, sys};

use super::{Bench, floors, heading, row, with_threads};
use crate::molecule::{ELECTRONS, Molecule, WALKERS, scatter};

/// How many times longer a point may take on a GPU in a call for one walker than in a large call.
const GPU_WALKER_TARGET: f64 = 2.5;

/// A basis, its points, and an output buffer that is large enough for any quantity, on one device.
struct Case {
    device: Device,
    is_gpu: bool,
    basis: Basis,
    points: usize,
    ao_num: usize,
    mo_num: usize,
    coord: Buffer<f64>,
    out: Buffer<f64>,
}

/// How a case's points are divided among calls.
#[derive(Clone, Copy)]
struct Calls {
    /// The number of points in all the calls together.
    points: usize,
    /// The number of points in each call.
    batch: usize,
    /// Whether each call's output follows the previous one's. If not, all overwrite one array, which stays in the
    /// cache.
    advances: bool,
    stream: sys::ferry_stream,
}

impl Calls {
    fn of(points: usize, batch: usize) -> Self {
        Self { points, batch, advances: false, stream: sys::FERRY_SYNC }
    }
}

impl Case {
    /// The case's points are repeated `copies` times.
    fn new(bench: &Bench, device: Device, copies: usize) -> Result<Self> {
        let count = if bench.options.small { ELECTRONS } else { ELECTRONS * WALKERS };
        let (mut basis, positions) = match &bench.options.file {
            Some(file) => {
                let basis = Basis::read_trexio(device, file)?;
                let centres = basis.nuclei()?.into_iter().flat_map(|(atomic_number, _, position)| {
                    std::iter::repeat_n(position, atomic_number.clamp(1, 200) as usize)
                });
                let given = bench.options.points.as_deref().map(|path| crate::orbitals::points::read(path, false));
                (basis, given.unwrap_or_else(|| Ok(scatter(centres, count)))?)
            }
            None => {
                let molecule = Molecule::generate();
                (Basis::new(device, &molecule.description())?, molecule.electrons(count))
            }
        };
        let ao_num = basis.info()?.ao_num as usize;
        if basis.info()?.mo_num == 0 {
            let mut random = fastrand::Rng::with_seed(404);
            basis.set_mos(&(0..ao_num * ao_num.min(404)).map(|_| 4.0 * random.f64() - 2.0).collect::<Vec<_>>())?;
        }
        bench.options.accuracy.apply(&mut basis)?;
        let (points, mo_num) = (positions.len() * copies, basis.info()?.mo_num as usize);
        let out = Buffer::zeroed(device, 5 * points * ao_num.max(mo_num) + 8)?;
        let coord = Buffer::from_slice(device, positions.repeat(copies).as_flattened())?;
        let is_gpu = device.info()?.facts.is_gpu != 0;
        Ok(Self { device, is_gpu, basis, points, ao_num, mo_num, coord, out })
    }

    fn evaluate(&self, quantity: Quantity, calls: Calls) -> ferry::Result<()> {
        // SAFETY: both arrays are ferry's own memory, whose sizes it checks.
        unsafe { self.evaluate_with(quantity, calls, self.coord.as_ptr(), self.out.as_ptr(), self.out.len()) }
    }

    /// # Safety
    /// `coord` has the points, and `out` has room for `out_len` doubles.
    unsafe fn evaluate_with(
        &self,
        quantity: Quantity,
        Calls { points, batch, advances, stream }: Calls,
        coord: *const f64,
        out: *mut f64,
        out_len: usize,
    ) -> ferry::Result<()> {
        let call = [sys::ferry_ao_value, sys::ferry_ao_vgl, sys::ferry_mo_value, sys::ferry_mo_vgl][quantity as usize];
        let point_len = [self.ao_num, 5 * self.ao_num, self.mo_num, 5 * self.mo_num][quantity as usize];
        (0..points).step_by(batch).try_for_each(|first| {
            let (count, coord) = (batch.min(points - first) as i64, coord.wrapping_add(3 * first));
            let done = if advances { first * point_len } else { 0 };
            let (out, room) = (out.wrapping_add(done), (out_len - done) as i64);
            // SAFETY: the caller provides the points and the output, and `room` is what is left of the output.
            ferry::check(unsafe { call(self.basis.handle(), b'N' as _, count, coord, out, room, stream) })
        })
    }

    fn all(&self, quantity: Quantity) -> ferry::Result<()> {
        self.evaluate(quantity, Calls::of(self.points, self.points))
    }

    /// Evaluates with one call for each walker. On a GPU the calls are queued, which hides the launch latency.
    fn walkers(&self, quantity: Quantity, advances: bool, stream: sys::ferry_stream) -> ferry::Result<()> {
        self.evaluate(quantity, Calls { advances, stream, ..Calls::of(self.points, ELECTRONS) })?;
        // SAFETY: the call takes no pointer.
        if stream == sys::FERRY_SYNC { Ok(()) } else { ferry::check(unsafe { sys::ferry_stream_wait(stream) }) }
    }

    /// Writes `rows` rows of AOs for each point, as fast as the device can.
    fn write_floor(&self, rows: usize) -> ferry::Result<()> {
        let len = rows * self.points * self.ao_num;
        assert!(len + 8 <= self.out.len(), "the output has room for the rows and for alignment");
        // SAFETY: the length was just checked, and unless the device is a GPU the output is host memory.
        unsafe {
            if !self.is_gpu {
                return floors::streaming_write((self.out.as_ptr() as usize).next_multiple_of(64), len);
            }
            let failed = sys::ferry_target_memset(self.out.as_ptr().cast(), 1, 8 * len, self.device.0).is_null();
            ferry::check(if failed { sys::ferry_last_status() } else { sys::FERRY_SUCCESS })
        }
    }
}

pub(super) fn run(bench: &Bench, aos: bool, mos: bool) -> Result<()> {
    let case = Case::new(bench, bench.device, 1)?;
    let all_threads = crate::thread_count();
    let thread_counts = if bench.is_gpu || all_threads == 1 { vec![all_threads] } else { vec![1, all_threads] };
    let thread_label = |threads: usize| {
        if bench.is_gpu { String::new() } else { format!(", {}", crate::counted(threads as u64, "thread")) }
    };
    let host = Case::new(bench, Device::HOST, 1)?;
    let is_single = bench.options.accuracy.precision() == Precision::Single;
    let in_precision = if is_single { " in single precision" } else { "" };
    let mut stream = sys::FERRY_SYNC;
    if bench.is_gpu {
        // SAFETY: `stream` is valid to write.
        ferry::check(unsafe { sys::ferry_stream_create(bench.device.0, &mut stream) })?;
    }
    if aos {
        heading(&format!("{} AOs at {} points{in_precision}", case.ao_num, case.points));
        for &threads in &thread_counts {
            with_threads(threads, || bench_aos(bench, &case, stream, &thread_label(threads)))?;
        }
        bench_one_point(
            bench,
            &host,
            [(Quantity::AoVgl, "ao_vgl"), (Quantity::AoValue, "ao_value")],
            host.points,
            1.2,
        )?;
        bench_tenfold_points(bench, &case)?;
    }
    if mos {
        heading(&format!("{} MOs of {} AOs at {} points{in_precision}", case.mo_num, case.ao_num, case.points));
        for &threads in &thread_counts {
            with_threads(threads, || bench_mos(bench, &case, stream, &thread_label(threads)))?;
        }
        if !is_single {
            with_threads(thread_counts[0], || bench_precisions(bench, &case, &thread_label(thread_counts[0])))?;
        }
        bench_one_point(
            bench,
            &host,
            [(Quantity::MoVgl, "mo_vgl"), (Quantity::MoValue, "mo_value")],
            host.points.min(10 * ELECTRONS),
            1.5,
        )?;
    }
    if bench.is_gpu {
        // SAFETY: the call takes no pointer.
        ferry::check(unsafe { sys::ferry_stream_destroy(stream) })?;
    }
    Ok(())
}

fn bench_aos(bench: &Bench, case: &Case, stream: sys::ferry_stream, thread_label: &str) -> Result<()> {
    let [floor, vgl, value_floor, value, walkers, cached] = bench.time_interleaved([
        &mut || case.write_floor(5),
        &mut || case.all(Quantity::AoVgl),
        &mut || case.write_floor(1),
        &mut || case.all(Quantity::AoValue),
        &mut || case.walkers(Quantity::AoVgl, true, stream),
        &mut || case.walkers(Quantity::AoVgl, false, stream),
    ])?;
    let (against, on_cpu) =
        if bench.is_gpu { ("memset of its output", None) } else { ("streaming write of its output", Some(())) };
    row(&format!("ao_vgl{thread_label}"), vgl, against, floor, Some(1.5));
    row(&format!("ao_value{thread_label}"), value, against, value_floor, None);
    row("  the same", value, "that of ao_vgl's output", floor, on_cpu.map(|()| 0.6));
    let target = Some(if bench.is_gpu { GPU_WALKER_TARGET } else { 1.2 });
    row(&format!("ao_vgl, {ELECTRONS} a call{thread_label}"), walkers, "all in one call", vgl, target);
    row("  all into one small array", cached, "all in one call", vgl, target);
    Ok(())
}

fn bench_mos(bench: &Bench, case: &Case, stream: sys::ferry_stream, thread_label: &str) -> Result<()> {
    let dense = case.points * case.ao_num * case.mo_num;
    let [floor, vgl, value, walkers] = bench.time_interleaved([
        &mut || if bench.is_gpu { case.all(Quantity::AoVgl) } else { floors::peak_arithmetic(dense) },
        &mut || case.all(Quantity::MoVgl),
        &mut || case.all(Quantity::MoValue),
        &mut || case.walkers(Quantity::MoVgl, true, stream),
    ])?;
    if bench.is_gpu {
        // The comparison with cuBLAS is in benches/gpu_driver.c.
        row("mo_vgl", vgl, "ao_vgl", floor, None);
        row("mo_value", value, "ao_vgl", floor, None);
    } else {
        // The peak in single precision is twice as high, and has no target.
        let (floor, target) = match bench.options.accuracy.precision() {
            Precision::Double => (floor, Some(0.75)),
            Precision::Single => (floor / 2.0, None),
        };
        row(&format!("mo_vgl{thread_label}"), vgl, "dense product at the FMA peak", 5.0 * floor, target);
        row(&format!("mo_value{thread_label}"), value, "dense product at the FMA peak", floor, target);
    }
    let target = bench.is_gpu.then_some(GPU_WALKER_TARGET);
    row(&format!("mo_vgl, {ELECTRONS} a call{thread_label}"), walkers, "all in one call", vgl, target);
    Ok(())
}

fn bench_precisions(bench: &Bench, case: &Case, thread_label: &str) -> Result<()> {
    let mut in_single = Case::new(bench, bench.device, 1)?;
    in_single.basis.set_precision(Precision::Single)?;
    let [double, single] =
        bench.time_interleaved([&mut || case.all(Quantity::MoVgl), &mut || in_single.all(Quantity::MoVgl)])?;
    // gfx1030, the W6800, is slow in double precision, so single precision must gain more there.
    let gain = if bench.is_gpu { (bench.device.info()?.architecture == "gfx1030").then_some(5.0) } else { Some(1.6) };
    row(
        &format!("mo_vgl, single precision{thread_label}"),
        single,
        "double precision",
        double,
        gain.map(|gain| 1.0 / gain),
    );
    Ok(())
}

/// Times single-electron moves: `sample` calls of one point each, on the host, with ordinary arrays and one thread.
fn bench_one_point(
    bench: &Bench,
    host: &Case,
    quantities: [(Quantity, &str); 2],
    sample: usize,
    target: f64,
) -> Result<()> {
    let (coord, mut out) = (host.coord.to_vec()?, vec![0.0; 5 * host.ao_num.max(host.mo_num)]);
    quantities.into_iter().try_for_each(|(quantity, name)| {
        // SAFETY: `coord` has all the points, and the length is `out`'s.
        let mut singly = || unsafe {
            host.evaluate_with(quantity, Calls::of(sample, 1), coord.as_ptr(), out.as_mut_ptr(), out.len())
        };
        let [batch, single] = with_threads(1, || bench.time_interleaved([&mut || host.all(quantity), &mut singly]))?;
        row(
            &format!("{name}, 1 a call, on the host"),
            single / sample as f64,
            "a point of the whole batch",
            batch / host.points as f64,
            Some(target),
        );
        Ok(())
    })
}

fn bench_tenfold_points(bench: &Bench, case: &Case) -> Result<()> {
    // A benchmark should not take more memory than this on a shared node.
    if 8 * 10 * case.out.len() > 4 << 30 {
        show!("  ten times the points: skipped, since it would take over 4 GB");
        return Ok(());
    }
    let large = Case::new(bench, bench.device, 10)?;
    let [once, tenfold] = bench
        .time_interleaved([&mut || (0..10).try_for_each(|_| case.all(Quantity::AoVgl)), &mut || {
            large.all(Quantity::AoVgl)
        }])?;
    row("ao_vgl, ten times the points", tenfold, "ten calls", once, None);
    Ok(())
}
