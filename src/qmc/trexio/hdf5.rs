//! The HDF5 library that TREXIO loaded: to keep it quiet, to learn why a file will not open, and
//! to see the fields that TREXIO is too old to know.

use std::ffi::{CString, c_char, c_uint, c_void};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::symbols::function;
use crate::base::error::{Result, error, fail, try_filled};
use crate::base::library::Library;

/// `hid_t`, since HDF5 1.10.
type Id = i64;
const DEFAULT: Id = 0;
const READ_ONLY: c_uint = 0;
const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";

/// Calls a function of HDF5's by name, with the signature that the arguments and the result spell.
macro_rules! h5 {
    ($library:expr, $name:ident($($value:expr => $type:ty),*) -> $result:ty) => {
        function::<unsafe extern "C" fn($($type),*) -> $result>($library, stringify!($name)).map(|call| call($($value),*))
    };
}

/// While this lives, HDF5 prints no errors.
pub(super) struct File {
    library: Library,
    id: Id,
    /// The program's own error handler and its data.
    handler: (*mut c_void, *mut c_void),
}

impl File {
    pub(super) fn open(library: Library, path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
        read.map_err(|why| error!(FERRY_ERROR_FILE, "it cannot be read ({why}); check its permissions"))?;

        let (none, name) = (std::ptr::null_mut(), CString::new(path.as_os_str().as_bytes()).unwrap_or_default());
        let mut handler = (none, none);
        // SAFETY: the signatures are `hdf5.h`'s, and the path is NUL-terminated.
        let file = unsafe {
            h5!(library, H5Eget_auto2(DEFAULT => Id, &mut handler.0 => *mut *mut c_void, &mut handler.1 => *mut *mut c_void) -> i32)?;
            h5!(library, H5Eset_auto2(DEFAULT => Id, none => *mut c_void, none => *mut c_void) -> i32)?;
            let id = h5!(library, H5Fopen(name.as_ptr() => *const c_char, READ_ONLY => c_uint, DEFAULT => Id) -> Id)?;
            Self { library, id, handler }
        };
        match file.id {
            0.. => Ok(file),
            _ if start != SIGNATURE => {
                fail!(FERRY_ERROR_FILE, "it is not a TREXIO file, which is an HDF5 file or a folder of text files")
            }
            _ => fail!(
                FERRY_ERROR_FILE,
                "HDF5 cannot open it: it is truncated or damaged, or another program is writing it. Copy it again; on a file \
                 system without locks, set HDF5_USE_FILE_LOCKING=FALSE"
            ),
        }
    }

    /// Calls `read` with a field's dataset and its number of values; `None` if there is no such field.
    fn with_dataset<T>(&self, field: &str, read: impl FnOnce(Id, usize) -> Result<T>) -> Result<Option<T>> {
        let group = field.split('_').next().unwrap_or_default();
        let [group, path] =
            [group.into(), format!("{group}/{field}")].map(|name: String| CString::new(name).unwrap_or_default());
        let (library, file) = (self.library, self.id);
        // SAFETY: the signatures are `hdf5.h`'s, the names are NUL-terminated, and each id is closed once.
        unsafe {
            for link in [&group, &path] {
                match h5!(library, H5Lexists(file => Id, link.as_ptr() => *const c_char, DEFAULT => Id) -> i32)? {
                    0 => return Ok(None),
                    ..0 => return Err(damaged(field)),
                    _ => {}
                }
            }
            let dataset = h5!(library, H5Dopen2(file => Id, path.as_ptr() => *const c_char, DEFAULT => Id) -> Id)?;
            let space = h5!(library, H5Dget_space(dataset => Id) -> Id)?;
            let len = h5!(library, H5Sget_simple_extent_npoints(space => Id) -> i64)?;
            let result = usize::try_from(len).map_err(|_| damaged(field)).and_then(|len| read(dataset, len));
            h5!(library, H5Sclose(space => Id) -> i32)?;
            h5!(library, H5Dclose(dataset => Id) -> i32)?;
            result.map(Some)
        }
    }

    pub(super) fn len(&self, field: &str) -> Option<usize> {
        self.with_dataset(field, |_, len| Ok(len)).ok().flatten()
    }

    pub(super) fn has_nonzero(&self, field: &str) -> Result<bool> {
        let any = self.with_dataset(field, |dataset, len| {
            let mut values = try_filled(0f64, len, field)?;
            // SAFETY: the symbol is HDF5's id for `double`, and the buffer holds the whole dataset.
            let code = unsafe {
                let double = function::<*const Id>(self.library, "H5T_NATIVE_DOUBLE_g")?.read();
                h5!(self.library, H5Dread(dataset => Id, double => Id, DEFAULT => Id, DEFAULT => Id, DEFAULT => Id, values.as_mut_ptr() => *mut f64) -> i32)?
            };
            if code < 0 { Err(damaged(field)) } else { Ok(values.iter().any(|&value| value != 0.0)) }
        })?;
        Ok(any == Some(true))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the signatures are `hdf5.h`'s. Closing an id that never opened only fails, and quietly.
        unsafe {
            let _ = h5!(self.library, H5Fclose(self.id => Id) -> i32);
            let _ = h5!(self.library, H5Eset_auto2(DEFAULT => Id, self.handler.0 => *mut c_void, self.handler.1 => *mut c_void) -> i32);
        }
    }
}

fn damaged(field: &str) -> crate::Error {
    error!(FERRY_ERROR_FILE, "HDF5 cannot read {field}; the file is damaged, so copy or write it again")
}
