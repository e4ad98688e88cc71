//! Users' kernels.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

use smallvec::SmallVec;

use super::numbered;
use crate::base::error::{Result, fail};
use crate::base::types::*;
use crate::capi::convert::{self, In, Out};
use crate::jit::{Argument, Arguments, Element, Input, KERNELS, Kernel, Options, StatedSize};
use crate::runtime::streams::Destination;
use crate::runtime::{Pointer, runtime};

/// What messages call a source that has no file.
const UNNAMED: &str = "<source>";

fn create(kernel: Out<ferry_kernel>, make: impl FnOnce() -> Result<Kernel>) -> Result<()> {
    runtime().and_then(|_| crate::base::headroom::ensure(0, "a kernel"))?;
    kernel.set(|| Ok(KERNELS.insert(Arc::new(make()?))))
}

fn from_memory(bytes: &[u8], options: &Options, name: &In<c_char>) -> Result<Kernel> {
    Kernel::new(&Input { bytes, origin: UNNAMED, folder: "".as_ref(), options }, &name.text()?)
}

pub(crate) fn ferry_kernel_create_with_options(
    source: In<c_char>,
    name: In<c_char>,
    options: In<c_char>,
    kernel: Out<ferry_kernel>,
) -> Result<()> {
    create(kernel, || from_memory(source.bytes()?, &Options::parse(&options.text()?)?, &name))
}

pub(crate) fn ferry_kernel_create_from_file_with_options(
    path: In<c_char>,
    name: In<c_char>,
    options: In<c_char>,
    kernel: Out<ferry_kernel>,
) -> Result<()> {
    create(kernel, || Kernel::from_file(path.path()?, &Options::parse(&options.text()?)?, &name.text()?))
}

pub(crate) fn ferry_kernel_create(source: In<c_char>, name: In<c_char>, kernel: Out<ferry_kernel>) -> Result<()> {
    create(kernel, || from_memory(source.bytes()?, &Options::default(), &name))
}

pub(crate) fn ferry_kernel_create_from_file(
    path: In<c_char>,
    name: In<c_char>,
    kernel: Out<ferry_kernel>,
) -> Result<()> {
    create(kernel, || Kernel::from_file(path.path()?, &Options::default(), &name.text()?))
}

pub(crate) unsafe fn ferry_kernel_create_from_memory(
    data: In<c_void>,
    bytes: usize,
    name: In<c_char>,
    kernel: Out<ferry_kernel>,
) -> Result<()> {
    create(kernel, || {
        let data = data.into_bytes();
        let data = data.slice(convert::count(bytes as i64, "bytes")?)?;
        // `sizeof` a string literal counts its NUL.
        let is_text = data.first().is_some_and(u8::is_ascii);
        from_memory(data.strip_suffix(b"\0").filter(|_| is_text).unwrap_or(data), &Options::default(), &name)
    })
}

pub(crate) fn ferry_kernel_destroy(kernel: ferry_kernel) -> Result<()> {
    runtime().and_then(|_| KERNELS.remove(kernel)).map(|kernel| kernel.wait_until_unused())
}

pub(crate) unsafe fn ferry_parallel_for(
    kernel: ferry_kernel,
    rank: c_int,
    extent: In<i64>,
    argc: c_int,
    argv: In<ferry_arg>,
    device: c_int,
    stream: ferry_stream,
) -> Result<()> {
    let destination = Destination::new(numbered(device)?, stream)?;
    let kernel = KERNELS.get(kernel)?;
    if !(1..=3).contains(&rank) {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "rank is {rank}; a loop has 1, 2 or 3 indices");
    }
    if !(0..=FERRY_MAX_ARGS).contains(&argc) {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "argc is {argc}; it must be from 0 to {FERRY_MAX_ARGS}");
    }
    let mut arguments = SmallVec::<[_; 12]>::new();
    for (at, given) in argv.slice(argc as usize)?.iter().enumerate() {
        arguments.push(argument(at, given)?);
    }
    kernel.launch(
        extent.slice(rank as usize)?,
        &Arguments { list: &arguments, extents: &|_| SmallVec::new() },
        &destination,
    )
}

#[inline]
fn argument(at: usize, given: &ferry_arg) -> Result<Argument> {
    let (pointer, bytes) = (Pointer::new(given.bits as usize, "argument"), given.bytes as usize);
    let element = match given.r#type {
        size if given.kind == FERRY_KIND_STRUCT_ARRAY => {
            let size = StatedSize::ByCaller(size as u32 as usize);
            return Ok(Argument::Array { pointer, bytes: Some(bytes), element: None, size });
        }
        FERRY_TYPE_UNKNOWN => None,
        code @ FERRY_TYPE_I8..=FERRY_TYPE_I64 => Some(Element { is_float: false, bytes: 1 << (code - FERRY_TYPE_I8) }),
        code @ (FERRY_TYPE_U32 | FERRY_TYPE_U64) => {
            Some(Element { is_float: false, bytes: 4 << (code - FERRY_TYPE_U32) })
        }
        FERRY_TYPE_F32 => Some(Element { is_float: true, bytes: 4 }),
        FERRY_TYPE_F64 => Some(Element { is_float: true, bytes: 8 }),
        code => fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "argv[{at}].type is {code}, which is no FERRY_TYPE_; make arguments with the ferry_arg_ calls"
        ),
    };
    match (given.kind, element) {
        (FERRY_KIND_VALUE, Some(element)) => {
            let unused = 64 - 8 * element.bytes as u32;
            Ok(Argument::Value { element, bits: ((given.bits << unused) as i64 >> unused) as u64 })
        }
        (FERRY_KIND_POINTER, _) => {
            Ok(Argument::Array { pointer, bytes: (bytes > 0).then_some(bytes), element, size: StatedSize::Unknown })
        }
        (FERRY_KIND_STRUCT, None) => Ok(Argument::Structure { pointer, bytes, part: None, is_variable: false }),
        _ => fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "argv[{at}] has kind {} and type {}; make arguments with the ferry_arg_ calls",
            given.kind,
            given.r#type
        ),
    }
}

fn value(r#type: i32, bits: u64) -> Result<ferry_arg> {
    Ok(ferry_arg { kind: FERRY_KIND_VALUE, r#type, bytes: 0, bits })
}

pub(crate) fn ferry_arg_ptr(ptr: Pointer) -> Result<ferry_arg> {
    ferry_arg_array(ptr, 0, FERRY_TYPE_UNKNOWN)
}

pub(crate) fn ferry_arg_array(ptr: Pointer, bytes: usize, element_type: i32) -> Result<ferry_arg> {
    Ok(ferry_arg { kind: FERRY_KIND_POINTER, r#type: element_type, bytes: bytes as u64, bits: ptr.address() as u64 })
}

pub(crate) fn ferry_arg_struct(value: Pointer, bytes: usize) -> Result<ferry_arg> {
    Ok(ferry_arg { kind: FERRY_KIND_STRUCT, ..ferry_arg_array(value, bytes, FERRY_TYPE_UNKNOWN)? })
}

/// Sizes that are too large saturate, so that the launch refuses them.
pub(crate) fn ferry_arg_struct_array(ptr: Pointer, count: usize, element_bytes: usize) -> Result<ferry_arg> {
    let array =
        ferry_arg_array(ptr, count.saturating_mul(element_bytes), element_bytes.try_into().unwrap_or(i32::MAX))?;
    Ok(ferry_arg { kind: FERRY_KIND_STRUCT_ARRAY, ..array })
}

pub(crate) fn ferry_arg_f64(number: f64) -> Result<ferry_arg> {
    value(FERRY_TYPE_F64, number.to_bits())
}

pub(crate) fn ferry_arg_f32(number: f32) -> Result<ferry_arg> {
    value(FERRY_TYPE_F32, number.to_bits().into())
}

pub(crate) fn ferry_arg_i64(number: i64) -> Result<ferry_arg> {
    value(FERRY_TYPE_I64, number as u64)
}

pub(crate) fn ferry_arg_i32(number: i32) -> Result<ferry_arg> {
    value(FERRY_TYPE_I32, number as u64)
}
