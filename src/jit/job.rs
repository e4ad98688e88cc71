//! Checks a launch's extents and arguments against a kernel's signature.

use smallvec::SmallVec;

use super::arguments::{Argument, Arguments, Element, StatedSize, mismatch, value};
use super::shape::Shape;
use super::totals::{Place, Total};
use crate::base::error::{Error, Result, error, fail};
use crate::base::status::FERRY_ERROR_READ_ONLY;
use crate::language::parse::{Class, ONE_NUMBER, Parameter, Role, ScalarType, Signature};
use crate::launch::Launch;
use crate::runtime::{Pointer, Span, access};

/// Leaves room above every index for a loop's last step.
const MAX_ITERATIONS: usize = 1 << 62;

/// The extents and the arguments of one launch, checked. It borrows nothing, so a stream's thread may have a copy.
#[derive(Clone)]
pub(super) struct Job {
    /// The kernel's index among those of its source.
    pub(super) kernel: usize,
    pub(super) extent: [usize; 3],
    pub(super) iterations: usize,
    /// A word for each parameter: its bits, its address on the device, its offset in shared memory, or for a structure
    /// the index of its contents. Then come a spare word and those contents.
    pub(super) values: SmallVec<[u64; 13]>,
    pub(super) totals: SmallVec<[Total; 2]>,
    /// The size of the shared memory that the parameters ask for.
    pub(super) shared_bytes: usize,
    /// For each array of structures whose size was given: the parameter's index, and that size.
    pub(super) sizes: Vec<(usize, usize)>,
    /// Under `FERRY_CHECK`, for each array: the parameter's index, and the allocation if that has guard zones.
    pub(super) watched: Vec<(usize, Option<Span>)>,
}

/// An argument that is an address.
struct Given {
    pointer: Pointer,
    bytes: Option<usize>,
    /// Its position among the arguments.
    position: usize,
    element_bytes: Option<usize>,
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
        arguments: &Arguments,
        launch: &mut Launch<'a>,
    ) -> Result<Self> {
        let Signature { name, rank, parameters, .. } = signature;
        if extent.len() != *rank {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "rank is {}, but kernel {name} starts with {rank} ferry_index parameters; give an extent for each",
                extent.len()
            );
        }
        let with_argument = || parameters.iter().filter(|parameter| !matches!(parameter.role, Role::Shared));
        if arguments.list.len() != with_argument().count() {
            let names: Vec<_> = with_argument().map(|parameter| parameter.name.as_str()).collect();
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "kernel {name} takes {} arguments after its indices ({}), but the argument count is {}",
                names.len(),
                names.join(", "),
                arguments.list.len()
            );
        }
        let (values, totals, sizes, watched) = Default::default();
        let mut job = Self { kernel, extent: [1; 3], iterations: 0, values, totals, shared_bytes: 0, sizes, watched };
        for (at, &count) in extent.iter().enumerate() {
            let negative = |_| error!(FERRY_ERROR_INVALID_ARGUMENT, "extent[{at}] is {count}; it must not be negative");
            job.extent[at] = count.try_into().map_err(negative)?;
        }
        job.iterations = job.extent.iter().fold(1, |product: usize, &count| product.saturating_mul(count));
        if job.iterations > MAX_ITERATIONS {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "extent is {extent:?}, whose product overflows; the limit is 2^62");
        }
        let (mut position, mut structures) = (0, Vec::new());
        for parameter in parameters {
            // SAFETY: the caller's promise.
            let value = unsafe {
                match parameter.role {
                    Role::Shared => job.reserve_shared(parameter),
                    Role::Structure => {
                        let index = (parameters.len() + 1 + structures.len()) as u64;
                        job.copy_structure(parameter, &arguments.list[position], launch, &mut structures)
                            .map(|()| index)
                    }
                    _ => job.bind(name, parameter, arguments, position, launch),
                }
            };
            job.values.push(value.map_err(|error| error.about(format_args!("kernel {name}")))?);
            position += usize::from(!matches!(parameter.role, Role::Shared));
        }
        job.values.push(0);
        if !structures.is_empty() {
            job.values.extend_from_slice(&structures);
        }
        Ok(job)
    }

    /// The number of numbers in all its reductions.
    #[inline]
    pub(super) fn reduced_len(&self) -> usize {
        self.totals.iter().map(|total| total.len).sum()
    }

    /// Gives the offset of a parameter in the team's shared memory.
    fn reserve_shared(&mut self, parameter: &Parameter) -> Result<u64> {
        let (offset, bytes) = (self.shared_bytes, Shape::new(parameter, &self.values)?.bytes().unwrap_or(0));
        self.shared_bytes = offset.saturating_add(bytes.saturating_add(7) & !7);
        Ok(offset as u64)
    }

    /// Adds a structure's contents to `words`. Its pointers are translated as a kernel's arrays are.
    ///
    /// # Safety
    /// As for [`Self::new`].
    unsafe fn copy_structure<'a>(
        &mut self,
        parameter: &'a Parameter,
        argument: &Argument,
        launch: &mut Launch<'a>,
        words: &mut Vec<u64>,
    ) -> Result<()> {
        let (name, wanted) = (&parameter.name, parameter.element_bytes.unwrap_or(0));
        let (pointer, bytes) = match *argument {
            Argument::Structure { part: None, is_variable: true, .. } if parameter.is_complex => {
                return Err(mismatch(parameter, argument));
            }
            Argument::Structure { pointer, bytes, .. } => (pointer, bytes),
            _ => return Err(mismatch(parameter, argument)),
        };
        if bytes != wanted {
            return Err(other_size(parameter, bytes, wanted));
        }
        let about = |error: Error| error.about(format_args!("parameter {name} is passed by value, from the host"));
        access::check_host_array::<u8>(pointer.renamed("its argument"), bytes, false).map_err(about)?;
        let start = words.len();
        words.resize(start + bytes.div_ceil(8), 0);
        // SAFETY: the caller vouches for the structure, and the new words have room for it.
        unsafe {
            std::ptr::copy_nonoverlapping(pointer.address() as *const u8, words[start..].as_mut_ptr().cast(), bytes)
        };
        for member in parameter.pointers.iter().filter(|_| self.iterations > 0) {
            let Some(word) = words.get_mut(start + member.offset / 8).filter(|word| **word != 0) else { continue };
            // A device that reaches all host memory would take the end of a mapped array for such memory.
            let (device, address) = (launch.device(), *word as usize);
            let is_mapped = |address: usize| !device.is_host && device.maps().count(address) > 0;
            let ends_a_map = !member.is_followed && is_mapped(address - 1) && !is_mapped(address);
            let mut translate = |address: u64| -> Result<u64> {
                let span = Pointer::new(address as usize, "its array").span(0, 1)?;
                Ok(launch.argument(&member.name, span, 1, false)?.address as u64)
            };
            if ends_a_map {
                *word = translate(*word - 1)? + 1;
                continue;
            }
            *word = match translate(*word) {
                Ok(address) => address,
                Err(error) if member.is_followed => return Err(error.about(format_args!("parameter {}", member.name))),
                // A pointer that is only compared may be the end of an array.
                Err(_) => translate(*word - 1).map_or(*word, |last| last + 1),
            };
        }
        Ok(())
    }

    /// Checks a number, an array or a reduction, and gives the bits that the kernel gets for it.
    ///
    /// # Safety
    /// As for [`Self::new`].
    #[inline]
    unsafe fn bind<'a>(
        &mut self,
        kernel: &str,
        parameter: &'a Parameter,
        arguments: &Arguments,
        position: usize,
        launch: &mut Launch<'a>,
    ) -> Result<u64> {
        let (name, argument) = (parameter.name.as_str(), &arguments.list[position]);
        let mismatch = || mismatch(parameter, argument);
        let is_long_reduction = matches!(parameter.role, Role::Reduction { len: 2.., .. });
        let (pointer, bytes, element, element_bytes) = match (parameter.role, *argument) {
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
            (Role::Value(_), _) | (_, Argument::Value { .. } | Argument::Structure { is_variable: false, .. }) => {
                return Err(mismatch());
            }
            (_, Argument::Structure { pointer, bytes, part: Some(part), .. }) => {
                (pointer, is_long_reduction.then_some(bytes), Some(part), None)
            }
            (Role::Array { element: None, .. }, Argument::Structure { pointer, bytes, .. }) => {
                check_element_size(parameter, StatedSize::OfFortranScalar(bytes))?;
                (pointer, None, None, None)
            }
            (_, Argument::Structure { .. }) => return Err(mismatch()),
            (role, Argument::Array { pointer, bytes, element, size }) => {
                if element.is_none() && matches!(role, Role::Array { element: None, .. }) {
                    check_element_size(parameter, size)?;
                }
                (pointer, bytes, element, if let StatedSize::OfFortranArray(bytes) = size { Some(bytes) } else { None })
            }
            (_, Argument::Variable { pointer, element }) => {
                (pointer, is_long_reduction.then_some(element.bytes), Some(element), None)
            }
        };
        let (wanted, writes) = match parameter.role {
            Role::Array { element, writes, .. } => (element, writes),
            Role::Reduction { scalar, .. } => (Some(scalar), true),
            _ => return Err(mismatch()),
        };
        if wanted.zip(element).is_some_and(|(wanted, given)| !given.is(wanted)) {
            return Err(mismatch());
        }
        let given = Given { pointer: pointer.renamed("argument"), bytes, position, element_bytes };
        let shape =
            if parameter.shape.is_empty() { None } else { Some(self.check_shape(parameter, &given, arguments)?) };
        if let Role::Reduction { .. } = parameter.role {
            return self.bind_total(parameter, &given, launch);
        }
        let shaped_bytes = shape.as_ref().and_then(Shape::bytes);
        if self.iterations == 0 || bytes == Some(0) || (shaped_bytes == Some(0) && given.pointer.is_null()) {
            return Ok(0);
        }
        let (device, align) = (launch.device(), wanted.map_or(1, |number| number.bytes));
        if let Some(bytes) = bytes {
            launch.bytes = launch.bytes.saturating_add(bytes);
            self.sizes.extend(wanted.is_none().then_some((self.values.len(), bytes)));
            if device.checking && !writes {
                // SAFETY: the caller's promise.
                unsafe { device.maps().warn_if_stale(&format!("kernel {kernel}: {name}"), given.pointer, bytes) }?;
            }
        }
        let about = |error: Error| match (error.status(), &shape) {
            (FERRY_ERROR_READ_ONLY, _) => error.about(format_args!("parameter {name} is not declared const")),
            (_, Some(shape)) => error.about(shape),
            _ => error.about(format_args!("parameter {name}")),
        };
        let span = given.pointer.span(0, bytes.or(shaped_bytes).unwrap_or(align).max(1)).map_err(about)?;
        let array = launch.argument(name, span, align, writes).map_err(about)?;
        if device.checking {
            self.watched.push((self.values.len(), array.guarded_span()));
        }
        Ok(array.address as u64)
    }

    fn check_shape<'a>(&self, parameter: &'a Parameter, given: &Given, arguments: &Arguments) -> Result<Shape<'a>> {
        let shape = Shape::new(parameter, &self.values)?;
        if given.element_bytes.is_some() && given.element_bytes == parameter.element_bytes {
            shape.compare(&(arguments.extents)(given.position))?;
        }
        if let Some((bytes, needed)) = given.bytes.zip(shape.bytes()).filter(|(bytes, needed)| bytes < needed) {
            fail!(
                FERRY_ERROR_OUT_OF_RANGE,
                "{shape}, which takes {needed} bytes, but its argument is too short, with {bytes}; check the lengths and their order"
            );
        }
        Ok(shape)
    }

    fn bind_total<'a>(&mut self, parameter: &'a Parameter, given: &Given, launch: &mut Launch<'a>) -> Result<u64> {
        let (name, Role::Reduction { kind, scalar, len, .. }) = (&parameter.name, parameter.role) else { return Ok(0) };
        let needed = len * scalar.bytes;
        match given.bytes {
            Some(bytes) if bytes < needed => {
                let wanted = if len == 1 {
                    format!("a {}", scalar.name)
                } else {
                    format!("{len} numbers of type {}", scalar.name)
                };
                fail!(
                    FERRY_ERROR_OUT_OF_RANGE,
                    "parameter {name} is a reduction, and its argument is too short for {wanted}"
                )
            }
            Some(bytes) if bytes > needed && len == 1 => {
                fail!(FERRY_ERROR_INVALID_ARGUMENT, "parameter {name} {ONE_NUMBER}")
            }
            Some(bytes) if bytes > needed => fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "parameter {name} is a reduction of {len} numbers, but its argument has {}; change one to match",
                bytes / scalar.bytes
            ),
            _ => {}
        }
        let about = |error: Error| error.about(format_args!("parameter {name} is a reduction"));
        let span = given.pointer.span(0, needed).map_err(|error| error.about(format_args!("parameter {name}")))?;
        let (target, is_on_device) = launch.result(name, span, scalar.bytes).map_err(about)?;
        let of_gpu = target.allocation.as_ref().filter(|allocation| allocation.device.gpu.is_some());
        let place = if is_on_device { Place::Device } else { Place::Host(of_gpu.map(|allocation| allocation.kind)) };
        self.totals.push(Total { address: target.address, place, scalar, len, kind });
        Ok(target.address as u64)
    }
}

/// Compares the size of the caller's structures with that of the kernel's.
#[inline]
fn check_element_size(parameter: &Parameter, stated: StatedSize) -> Result<()> {
    match (stated, parameter.element_bytes) {
        (StatedSize::ByCaller(bytes) | StatedSize::OfFortranArray(bytes), Some(own)) if bytes != own => {
            Err(other_size(parameter, bytes, own))
        }
        // A kernel may declare only the first members of a single structure.
        (StatedSize::OfFortranScalar(bytes), Some(own)) if bytes < own => Err(other_size(parameter, bytes, own)),
        (StatedSize::ByCaller(_), None) => fail!(
            FERRY_ERROR_UNSUPPORTED,
            "parameter {} has elements whose size ferry does not know: void, a structure with bit-fields or a layout of its own, \
             or any in a precompiled file of version 1. Compile that file again, or use ferry_arg_array",
            parameter.name
        ),
        _ => Ok(()),
    }
}

#[cold]
fn other_size(parameter: &Parameter, given: usize, own: usize) -> Error {
    let (name, what) = (&parameter.name, if parameter.is_complex { "complex number" } else { "structure" });
    error!(
        FERRY_ERROR_INVALID_ARGUMENT,
        "parameter {name} has a {what} of {own} bytes, but the caller's has {given}; declare it alike on both sides, best in one header"
    )
}
