//! Checks a launch's extents and arguments against a kernel's signature.

use std::fmt;

use smallvec::SmallVec;

use crate::backend::MemoryKind;
use crate::base::error::{Error, Result, error, fail};
use crate::base::status::FERRY_ERROR_READ_ONLY;
use crate::language::parse::{Class, ONE_NUMBER, Parameter, Reduction, Role, ScalarType, Signature};
use crate::launch::Launch;
use crate::runtime::{Pointer, Span};

/// Leaves room above every index for a loop's last step.
const MAX_ITERATIONS: usize = 1 << 62;

/// The type of a caller's number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Element {
    pub(crate) is_float: bool,
    pub(crate) bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    /// Integers are sign-extended.
    Value {
        element: Element,
        bits: u64,
    },
    Array {
        pointer: Pointer,
        bytes: Option<usize>,
        element: Option<Element>,
    },
    /// A Fortran scalar: a value, a reduction's result or an array's first element, as the signature wants.
    Variable {
        pointer: Pointer,
        element: Element,
    },
    /// A Fortran scalar of derived type. To flang, a `type(c_ptr)` is one too.
    Structure {
        pointer: Pointer,
    },
}

/// The extents and the arguments of one launch, checked. It holds no memory, so a stream's thread may have a copy.
#[derive(Clone)]
pub(super) struct Job {
    /// The kernel's index among those of its source.
    pub(super) kernel: usize,
    pub(super) extent: [usize; 3],
    pub(super) iterations: usize,
    /// Each parameter's bits, or its address on the device.
    pub(super) values: SmallVec<[u64; 12]>,
    pub(super) totals: SmallVec<[Total; 2]>,
    /// For each array of structures whose size was given: the parameter's index, and that size.
    pub(super) sizes: Vec<(usize, usize)>,
    /// Under `FERRY_CHECK`, for each array: the parameter's index, and the allocation if that has guard zones.
    pub(super) watched: Vec<(usize, Option<Span>)>,
}

/// Where a reduction's result goes.
#[derive(Clone)]
pub(super) struct Total {
    pub(super) address: usize,
    /// `None` unless the variable is in a GPU's pinned or managed memory.
    pub(super) kind: Option<MemoryKind>,
    pub(super) number: ScalarType,
    reduction: Reduction,
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_float, self.bytes) {
            (true, 8) => f.write_str("double (an 8-byte real)"),
            (true, 4) => f.write_str("float (a 4-byte real)"),
            (true, bytes) => write!(f, "a {bytes}-byte real"),
            (false, bytes) => write!(f, "a {}-bit integer", 8 * bytes),
        }
    }
}

impl Element {
    fn is(self, number: ScalarType) -> bool {
        self == Self { is_float: number.class == Class::Float, bytes: number.bytes }
    }
}

impl Job {
    /// Checks the arguments of the kernel with index `kernel`, and adds their memory to `launch`.
    ///
    /// # Safety
    /// Each argument on the host is readable for the size that it states.
    #[inline]
    pub(super) unsafe fn new<'a>(
        kernel: usize,
        signature: &'a Signature,
        extent: &[i64],
        arguments: &[Argument],
        launch: &mut Launch<'a>,
    ) -> Result<Self> {
        let Signature { name, rank, parameters } = signature;
        if extent.len() != *rank {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "rank is {}, but kernel {name} starts with {rank} ferry_index parameters; give an extent for each",
                extent.len()
            );
        }
        if arguments.len() != parameters.len() {
            let names: Vec<_> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "kernel {name} takes {} arguments after its indices ({}), but the argument count is {}",
                parameters.len(),
                names.join(", "),
                arguments.len()
            );
        }
        let mut job = Self {
            kernel,
            extent: [1; 3],
            iterations: 0,
            values: SmallVec::new(),
            totals: SmallVec::new(),
            sizes: Vec::new(),
            watched: Vec::new(),
        };
        for (at, &count) in extent.iter().enumerate() {
            let negative = |_| error!(FERRY_ERROR_INVALID_ARGUMENT, "extent[{at}] is {count}; it must not be negative");
            job.extent[at] = count.try_into().map_err(negative)?;
        }
        job.iterations = job.extent.iter().fold(1, |product: usize, &count| product.saturating_mul(count));
        if job.iterations > MAX_ITERATIONS {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "extent is {extent:?}, whose product overflows; the limit is 2^62");
        }
        for (parameter, argument) in parameters.iter().zip(arguments) {
            // SAFETY: the caller's promise.
            let value = unsafe { job.bind(name, parameter, argument, launch) }
                .map_err(|error| error.about(format_args!("kernel {name}")))?;
            job.values.push(value);
        }
        Ok(job)
    }

    /// Checks one argument, and gives the bits that the kernel gets for it.
    ///
    /// # Safety
    /// As for [`Self::new`].
    #[inline]
    unsafe fn bind<'a>(
        &mut self,
        kernel: &str,
        parameter: &'a Parameter,
        argument: &Argument,
        launch: &mut Launch<'a>,
    ) -> Result<u64> {
        let device = launch.device();
        let name = parameter.name.as_str();
        let mismatch = || mismatch(parameter, argument);
        let (pointer, bytes, given) = match (parameter.role, *argument) {
            (Role::Value(number), Argument::Value { element, bits }) => {
                // C's helpers have no narrower integer than 32 bits.
                let widened = Element { bytes: element.bytes.max(4), ..element }
                    .is(ScalarType { bytes: number.bytes.max(4), ..number });
                return if widened { value(name, number, element, bits) } else { Err(mismatch()) };
            }
            (Role::Value(number), Argument::Variable { pointer, element }) => {
                let both_whole = !element.is_float && number.class != Class::Float;
                // SAFETY: the caller's promise.
                let bits = unsafe { pointer.read_bits(element.bytes) }.filter(|_| both_whole || element.is(number));
                return value(name, number, element, bits.ok_or_else(mismatch)? as u64);
            }
            (Role::Array { element: None, .. }, Argument::Structure { pointer }) => {
                (pointer.renamed("argument"), None, None)
            }
            (Role::Value(_), _) | (_, Argument::Value { .. } | Argument::Structure { .. }) => return Err(mismatch()),
            (_, Argument::Array { pointer, bytes, element }) => (pointer.renamed("argument"), bytes, element),
            (_, Argument::Variable { pointer, element, .. }) => (pointer.renamed("argument"), None, Some(element)),
        };
        let (wanted, writes) = match parameter.role {
            Role::Array { element, writes, .. } => (element, writes),
            Role::Value(number) | Role::Reduction(_, number) => (Some(number), true),
        };
        if wanted.zip(given).is_some_and(|(wanted, given)| !given.is(wanted)) {
            return Err(mismatch());
        }
        let span = |bytes| pointer.span(0, bytes).map_err(|error| error.about(format_args!("parameter {name}")));
        match parameter.role {
            Role::Reduction(reduction, number) => {
                if bytes.is_some_and(|bytes| bytes < number.bytes) {
                    fail!(
                        FERRY_ERROR_OUT_OF_RANGE,
                        "parameter {name} is a reduction, and its argument is too short for a {}",
                        number.name
                    );
                }
                if bytes.is_some_and(|bytes| bytes > number.bytes) {
                    fail!(FERRY_ERROR_INVALID_ARGUMENT, "parameter {name} {ONE_NUMBER}");
                }
                if !device.is_host && device.maps().holds(span(number.bytes)?) {
                    fail!(
                        FERRY_ERROR_INVALID_ARGUMENT,
                        "parameter {name} is a reduction, whose result goes to the host's variable, but that is mapped, and a \
                         copy back would undo the result; pass a variable that is not mapped"
                    );
                }
                let about = |error: Error| {
                    error.about(format_args!("parameter {name} is a reduction, whose result goes to a host variable"))
                };
                let variable = launch.host_variable(name, span(number.bytes)?).map_err(about)?;
                let of_gpu = variable.allocation.as_ref().filter(|allocation| allocation.device.gpu.is_some());
                let (address, kind) = (variable.address, of_gpu.map(|allocation| allocation.kind));
                self.totals.push(Total { address, kind, number, reduction });
                Ok(address as u64)
            }
            _ if self.iterations == 0 || bytes == Some(0) => Ok(0),
            _ => {
                let align = wanted.map_or(1, |number| number.bytes);
                if let Some(bytes) = bytes {
                    launch.bytes = launch.bytes.saturating_add(bytes);
                    self.sizes.extend(wanted.is_none().then_some((self.values.len(), bytes)));
                    if device.checking && !writes {
                        // SAFETY: the caller's promise.
                        unsafe { device.maps().warn_if_stale(&format!("kernel {kernel}: {name}"), pointer, bytes) }?;
                    }
                }
                let about = |error: Error| match error.status() {
                    FERRY_ERROR_READ_ONLY => error.about(format_args!("parameter {name} is not declared const")),
                    _ => error.about(format_args!("parameter {name}")),
                };
                let array = launch.argument(name, span(bytes.unwrap_or(align))?, align, writes).map_err(about)?;
                if device.checking {
                    self.watched.push((self.values.len(), array.guarded_span()));
                }
                Ok(array.address as u64)
            }
        }
    }
}

/// The bits for a parameter of type `number`, if the value fits. Between integers of one size, the sign is the caller's affair.
#[inline]
fn value(name: &str, number: ScalarType, element: Element, bits: u64) -> Result<u64> {
    let (value, width) = (bits as i64, 8 * number.bytes as u32);
    let fits = match number.class {
        Class::Bool => return Ok((value != 0).into()),
        _ if element.bytes == number.bytes => true,
        Class::Signed => width == 64 || (-1 << (width - 1)..1 << (width - 1)).contains(&value),
        _ => value >= 0 && (width == 64 || value >> width == 0),
    };
    if !fits {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "parameter {name} is {}, which cannot hold {value}", number.name);
    }
    Ok(bits)
}

#[cold]
fn mismatch(parameter: &Parameter, argument: &Argument) -> Error {
    let (wanted, helper) = match parameter.role {
        Role::Value(number) => (
            number.name.into(),
            format!("ferry_arg_{}{}", if number.class == Class::Float { 'f' } else { 'i' }, 8 * number.bytes.max(4)),
        ),
        Role::Array { element, .. } => {
            (format!("an array of {}", element.map_or("structures", |it| it.name)), "ferry_arg_ptr".into())
        }
        Role::Reduction(_, number) => {
            (format!("a reduction into a {}", number.name), "ferry_arg_ptr of a host variable".into())
        }
    };
    let (given, remedy) = match argument {
        Argument::Value { element, .. } => (format!("a value, {element}"), format!("use {helper}")),
        Argument::Variable { element, .. } => {
            (element.to_string(), "change one to match; 0.1d0 is a double, and 0.1 a float".into())
        }
        Argument::Structure { .. } => {
            ("of a derived type".into(), "if it is a type(c_ptr), make it an array with c_f_pointer".into())
        }
        Argument::Array { element: None, .. } => ("a pointer".into(), format!("use {helper}")),
        Argument::Array { element: Some(element), .. } => {
            (format!("an array, each element {element}"), "change one to match".into())
        }
    };
    error!(
        FERRY_ERROR_INVALID_ARGUMENT,
        "parameter {} is {wanted}, but its argument is {given}; {remedy}", parameter.name
    )
}

impl Total {
    /// Combines partial results in order, and stores the result: with none, the reduction's identity.
    ///
    /// # Safety
    /// The caller's variable is still valid.
    pub(super) unsafe fn store(&self, parts: impl Iterator<Item = u64>) {
        macro_rules! fold {
            ($type:ty, $lowest:expr, $highest:expr, $add:expr, $from_bits:expr) => {{
                let parts = parts.map($from_bits);
                let result: $type = match self.reduction {
                    Reduction::Sum => parts.fold(0 as $type, $add),
                    Reduction::Min => parts.fold($highest, |total, part| if part < total { part } else { total }),
                    Reduction::Max => parts.fold($lowest, |total, part| if part > total { part } else { total }),
                };
                // SAFETY: the address was checked to be writable host memory of this size.
                unsafe { (self.address as *mut $type).write_unaligned(result) }
            }};
            ($type:ty) => {
                fold!($type, <$type>::MIN, <$type>::MAX, <$type>::wrapping_add, |bits| bits as $type)
            };
        }
        match (self.number.class, self.number.bytes) {
            (Class::Float, 8) => fold!(f64, f64::NEG_INFINITY, f64::INFINITY, |a, b| a + b, f64::from_bits),
            (Class::Float, _) => {
                fold!(f32, f32::NEG_INFINITY, f32::INFINITY, |a, b| a + b, |bits| f32::from_bits(bits as u32))
            }
            (Class::Signed, 8) => fold!(i64),
            (Class::Signed, _) => fold!(i32),
            (_, 8) => fold!(u64),
            _ => fold!(u32),
        }
    }
}
