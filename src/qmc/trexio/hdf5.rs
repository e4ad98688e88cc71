//! TREXIO's HDF5 format. Each group is an HDF5 group, with its arrays as datasets and its scalars as attributes.

use std::ffi::{CString, c_char, c_int, c_uint};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use parking_lot::{Mutex, MutexGuard};

use super::library::{Hdf5, Id, Pointer};
use super::storage::{Storage, damaged, group_of};
use crate::base::error::{Bytes, Error, Result, error, fail, try_filled};
use crate::base::headroom;
use crate::base::library::{buffer_text, c_text};

/// `H5P_DEFAULT`, `H5E_DEFAULT` and `H5S_ALL`.
const DEFAULT: Id = 0;
const READ_ONLY: c_uint = 0;
const INTEGER_CLASS: c_int = 0;
const STRING_CLASS: c_int = 3;
const UNSIGNED: c_int = 0;
const MAX_RANK: usize = 32;
const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";

/// A dataset may declare any size and store nothing, and HDF5 then gives zeros. Deflate packs about 1,000 bytes into one at best.
const MAX_COMPRESSION: usize = 4096;
/// What HDF5 itself allocates during a call. It does not survive every failed allocation.
const WORKING_BYTES: usize = 8 << 20;
const MAX_STRING_BYTES: usize = 1 << 16;

/// Not every build of HDF5 is thread-safe, so one file is read at a time. The library is found before this is taken.
static TURN: Mutex<()> = Mutex::new(());

pub(super) struct File {
    // The fields are dropped in this order.
    file: Object,
    session: Session,
}

/// While this lives, it is this thread's turn, and HDF5 prints no errors.
struct Session {
    hdf5: Hdf5,
    /// The program's own error handler, and the data for it.
    handler: (Pointer, Pointer),
    /// Set if the program installed its handler through the older interface, as it must then be put back.
    set_old_handler: Option<unsafe extern "C" fn(Pointer, Pointer) -> c_int>,
    _turn: MutexGuard<'static, ()>,
}

/// An open file, dataset, attribute, dataspace or type. It must not outlive its [`Session`].
struct Object {
    id: Id,
    close: unsafe extern "C" fn(Id) -> c_int,
}

/// An open dataset or attribute.
struct Field<'a> {
    hdf5: &'a Hdf5,
    name: &'a str,
    object: Object,
    is_dataset: bool,
    datatype: Object,
    shape: Vec<usize>,
    len: usize,
    stored_bytes: usize,
}

impl Session {
    fn begin() -> Result<Self> {
        headroom::ensure(WORKING_BYTES, "the HDF5 library")?;
        // This may need the loader, so it comes before the lock.
        let hdf5 = Hdf5::find()?;
        let turn = TURN.lock();
        let (mut handler, mut is_new_interface) = ((null_mut(), null_mut()), 1);
        // SAFETY: the pointers are to live variables, and a NULL handler is allowed.
        let set_old_handler = unsafe {
            (hdf5.H5Eauto_is_v2)(DEFAULT, &mut is_new_interface);
            let old_interface = hdf5.H5Eget_auto1.zip(hdf5.H5Eset_auto1).filter(|_| is_new_interface == 0);
            if let Some((get, set)) = old_interface {
                get(&mut handler.0, &mut handler.1);
                set(null_mut(), null_mut());
            } else {
                (hdf5.H5Eget_auto2)(DEFAULT, &mut handler.0, &mut handler.1);
                (hdf5.H5Eset_auto2)(DEFAULT, null_mut(), null_mut());
            }
            old_interface.map(|(_, set)| set)
        };
        Ok(Self { hdf5, handler, set_old_handler, _turn: turn })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the handler goes back through the interface that gave it.
        unsafe {
            // Errors that stay on a thread's stack keep HDF5 from closing at exit.
            (self.hdf5.H5Eclear2)(DEFAULT);
            match self.set_old_handler {
                Some(set) => set(self.handler.0, self.handler.1),
                None => (self.hdf5.H5Eset_auto2)(DEFAULT, self.handler.0, self.handler.1),
            };
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the function is the one for this kind of id. If the id never opened, the call only fails.
        unsafe { (self.close)(self.id) };
    }
}

impl File {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
        read.map_err(|why| error!(FERRY_ERROR_FILE, "it cannot be read ({why}); check its permissions"))?;

        let (session, name) = (Session::begin()?, c_string(path.as_os_str().as_bytes()));
        // SAFETY: the path is NUL-terminated.
        let id = unsafe { (session.hdf5.H5Fopen)(name.as_ptr(), READ_ONLY, DEFAULT) };
        match id {
            0.. => Ok(Self { file: Object { id, close: session.hdf5.H5Fclose }, session }),
            _ if start != SIGNATURE => {
                fail!(FERRY_ERROR_FILE, "it is not a TREXIO file, which is an HDF5 file or a folder of text files")
            }
            _ => fail!(
                FERRY_ERROR_FILE,
                "HDF5 cannot open it: it is truncated or damaged, or another program is writing it. Copy it again; on \
                 a file system without locks, set HDF5_USE_FILE_LOCKING=FALSE"
            ),
        }
    }

    fn find<'a>(&'a self, name: &'a str) -> Result<Option<Field<'a>>> {
        let (hdf5, file, group) = (&self.session.hdf5, self.file.id, group_of(name));
        let [dataset, group, attribute] = [&format!("{group}/{name}"), group, name].map(|it| c_string(it.as_bytes()));
        let exists = |answer: c_int| if answer < 0 { Err(unreadable(name)) } else { Ok(answer > 0) };
        // SAFETY: the names are NUL-terminated, and `extents` has room for the rank. A call on an id that did not
        // open fails, so the last calls report the failure of any before them.
        unsafe {
            if !exists((hdf5.H5Lexists)(file, group.as_ptr(), DEFAULT))? {
                return Ok(None);
            }
            let is_dataset = exists((hdf5.H5Lexists)(file, dataset.as_ptr(), DEFAULT))?;
            let (object, get_space, get_type, get_size) = if is_dataset {
                let id = (hdf5.H5Dopen2)(file, dataset.as_ptr(), DEFAULT);
                (Object { id, close: hdf5.H5Dclose }, hdf5.H5Dget_space, hdf5.H5Dget_type, hdf5.H5Dget_storage_size)
            } else if exists((hdf5.H5Aexists_by_name)(file, group.as_ptr(), attribute.as_ptr(), DEFAULT))? {
                let id = (hdf5.H5Aopen_by_name)(file, group.as_ptr(), attribute.as_ptr(), DEFAULT, DEFAULT);
                (Object { id, close: hdf5.H5Aclose }, hdf5.H5Aget_space, hdf5.H5Aget_type, hdf5.H5Aget_storage_size)
            } else {
                return Ok(None);
            };
            let space = Object { id: get_space(object.id), close: hdf5.H5Sclose };
            let datatype = Object { id: get_type(object.id), close: hdf5.H5Tclose };
            let (rank, mut extents) = ((hdf5.H5Sget_simple_extent_ndims)(space.id), [0; MAX_RANK]);
            if !(0..=MAX_RANK as c_int).contains(&rank)
                || (hdf5.H5Sget_simple_extent_dims)(space.id, extents.as_mut_ptr(), null_mut()) != rank
            {
                return Err(unreadable(name));
            }
            let shape = extents[..rank as usize].iter().map(|&extent| extent as usize).collect();
            let (len, stored_bytes) = ((hdf5.H5Sget_simple_extent_npoints)(space.id) as usize, get_size(object.id));
            let stored_bytes = stored_bytes as usize;
            Ok(Some(Field { hdf5, name, object, is_dataset, datatype, shape, len, stored_bytes }))
        }
    }

    /// Opens a field that must have `len` values.
    fn field<'a>(&'a self, name: &'a str, len: usize) -> Result<Field<'a>> {
        self.find(name)?.filter(|field| field.len == len).ok_or_else(|| unreadable(name))
    }
}

impl Field<'_> {
    /// Reads all values, each as `width` elements of `T`.
    ///
    /// # Safety
    /// A value of `datatype` is as large as `width` elements of `T`, and any that HDF5 writes are valid as such.
    unsafe fn read<T: Clone>(&self, datatype: Id, zero: T, width: usize) -> Result<Vec<T>> {
        let bytes = self.len.saturating_mul(width * size_of::<T>());
        if bytes.div_ceil(MAX_COMPRESSION) > self.stored_bytes {
            return Err(damaged!("{} claims {}, but stores {}", self.name, Bytes(bytes), Bytes(self.stored_bytes)));
        }
        let mut values = try_filled(zero, self.len * width, self.name)?;
        headroom::ensure(WORKING_BYTES, "the HDF5 library")?;
        let (id, buffer) = (self.object.id, values.as_mut_ptr().cast());
        // SAFETY: the caller's promise, and the buffer has room for the whole field.
        let status = unsafe {
            if self.is_dataset {
                (self.hdf5.H5Dread)(id, datatype, DEFAULT, DEFAULT, DEFAULT, buffer)
            } else {
                (self.hdf5.H5Aread)(id, datatype, buffer)
            }
        };
        if status < 0 { Err(unreadable(self.name)) } else { Ok(values) }
    }

    fn require_class(&self, class: c_int, kind: &str) -> Result<()> {
        // SAFETY: the call takes any id.
        let is_right = unsafe { (self.hdf5.H5Tget_class)(self.datatype.id) } == class;
        if is_right { Ok(()) } else { Err(damaged!("{} does not hold {kind}", self.name)) }
    }
}

impl Storage for File {
    fn shape(&self, field: &str) -> Result<Option<Vec<usize>>> {
        Ok(self.find(field)?.map(|field| field.shape))
    }

    fn numbers(&self, field: &str, len: usize) -> Result<Vec<f64>> {
        // SAFETY: the type is `double`, and opening the file has set its id.
        unsafe { self.field(field, len)?.read(self.session.hdf5.double_type.read(), 0.0, 1) }
    }

    fn bit_fields(&self, field: &str, len: usize) -> Result<Vec<u64>> {
        let (field, hdf5) = (self.field(field, len)?, &self.session.hdf5);
        field.require_class(INTEGER_CLASS, "integers")?;
        // SAFETY: both types have 64 bits, and opening the file has set their ids.
        unsafe {
            // HDF5 would clamp a value that changed its signedness.
            let is_unsigned = (hdf5.H5Tget_sign)(field.datatype.id) == UNSIGNED;
            field.read(if is_unsigned { hdf5.uint64_type } else { hdf5.int64_type }.read(), 0, 1)
        }
    }

    fn strings(&self, field: &str, len: usize) -> Result<Vec<String>> {
        let (field, hdf5) = (self.field(field, len)?, &self.session.hdf5);
        field.require_class(STRING_CLASS, "text")?;
        let datatype = field.datatype.id;
        // SAFETY: a string of variable length is a pointer, NULL or to text that HDF5 allocated for the caller to free.
        // Any other has the size of its type.
        unsafe {
            if (hdf5.H5Tis_variable_str)(datatype) > 0 {
                let take = |text: *mut c_char| {
                    let copy = c_text(text);
                    (hdf5.H5free_memory)(text.cast());
                    copy
                };
                return Ok(field.read(datatype, null_mut(), 1)?.into_iter().map(take).collect());
            }
            match (hdf5.H5Tget_size)(datatype) {
                width @ 1..=MAX_STRING_BYTES => {
                    Ok(field.read(datatype, 0, width)?.chunks(width).map(buffer_text).collect())
                }
                _ => Err(unreadable(field.name)),
            }
        }
    }
}

fn c_string(bytes: &[u8]) -> CString {
    CString::new(bytes).unwrap_or_default()
}

fn unreadable(field: &str) -> Error {
    damaged!("HDF5 cannot read {field}")
}
