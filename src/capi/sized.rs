//! The structures that start with their size, and so can grow. A program keeps the size that it was built with.

use crate::base::error::{Result, fail};
use crate::base::types::*;

/// Far more than any release will need, so a larger size was never set.
const MAX_BYTES: usize = 4096;

/// # Safety
/// It starts with its size as a `usize`, and all zeros are a value of it. A field added later means its old
/// behaviour when it is 0.
pub(super) unsafe trait Growable: Copy {
    /// Its size in each release that changed it. The last is today's.
    const SIZES: &[usize];
}

macro_rules! growable {
    ($($type:ident: $sizes:expr;)*) => {$(
        // SAFETY: it holds numbers and raw pointers, and its first field is checked here.
        unsafe impl Growable for $type {
            const SIZES: &[usize] = &$sizes;
        }
        const _: () = assert!(std::mem::offset_of!($type, struct_size) == 0 && $sizes[$sizes.len() - 1] == size_of::<$type>());
    )*};
}
growable! {
    ferry_device_info: [392];
    ferry_memory_info: [64];
    ferry_counters: [168];
    ferry_jastrow_desc: [96];
    ferry_wavefunction_info: [64];
    ferry_basis_desc: [128];
    ferry_basis_info: [80, 112];
    ferry_orthonormality: [1048];
}

/// # Safety
/// `structure` has a readable size.
unsafe fn stated_size<T: Growable>(structure: *const T, name: &str) -> Result<usize> {
    // SAFETY: the caller's promise.
    let (size, own) = (unsafe { structure.cast::<usize>().read() }, size_of::<T>());
    if !T::SIZES.contains(&size) && !(own..=MAX_BYTES).contains(&size) {
        let type_name = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "{name}->struct_size is {size}; set it to sizeof({type_name}), which is {own}"
        );
    }
    Ok(size)
}

/// Fields that the caller lacks are 0. Fields that we lack must be 0, since they would be ignored.
///
/// # Safety
/// `structure` is readable for the size that it states.
pub(super) unsafe fn read<T: Growable>(structure: *const T, name: &str) -> Result<T> {
    // SAFETY: the caller's promise, and `Growable`'s. The copy is no longer than either side.
    unsafe {
        let (size, mut known) = (stated_size(structure, name)?, std::mem::zeroed::<T>());
        let (head, own) = (structure.cast::<u8>(), size_of::<T>().min(size));
        if std::slice::from_raw_parts(head.add(own), size - own).iter().any(|&byte| byte != 0) {
            fail!(
                FERRY_ERROR_VERSION,
                "{name}->struct_size is {size}, and it sets fields past the {own} bytes that this ferry knows; update \
                 ferry, or leave the newer fields 0"
            );
        }
        head.copy_to_nonoverlapping((&raw mut known).cast(), own);
        Ok(known)
    }
}

/// Fills the fields that both sides know. `make` gets their size, for the first.
///
/// # Safety
/// `structure` is writable for the size that it states.
pub(super) unsafe fn write<T: Growable>(
    structure: *mut T,
    name: &str,
    make: impl FnOnce(usize) -> Result<T>,
) -> Result<()> {
    // SAFETY: the caller's promise. The copy is no longer than either side.
    unsafe {
        let size = stated_size(structure, name)?.min(size_of::<T>());
        let value = make(size)?;
        structure.cast::<u8>().copy_from_nonoverlapping((&raw const value).cast(), size);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It had two words in an earlier release.
    #[derive(Clone, Copy, PartialEq, Debug)]
    #[repr(C)]
    struct Grown([usize; 4]);

    // SAFETY: it is all numbers.
    unsafe impl Growable for Grown {
        const SIZES: &[usize] = &[16, 32];
    }

    #[test]
    fn an_earlier_size_is_read_and_written_no_further() {
        let mut old = [16usize, 7, 99, 99];
        // SAFETY: the array is longer than the size that it states.
        unsafe {
            assert_eq!(read(old.as_ptr().cast::<Grown>(), "old").unwrap(), Grown([16, 7, 0, 0]));
            write(old.as_mut_ptr().cast(), "old", |size| Ok(Grown([size, 1, 2, 3]))).unwrap();
            assert_eq!(old, [16, 1, 99, 99]);
            old[0] = 24;
            assert!(read(old.as_ptr().cast::<Grown>(), "old").is_err());
        }
    }
}
