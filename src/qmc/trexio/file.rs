//! An open TREXIO file. The library is loaded at first use, and its functions are found by field name.

use std::ffi::{CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use parking_lot::{Mutex, MutexGuard};

use super::symbols::function;
use super::{hdf5, text};
use crate::base::error::{Result, error, fail, try_filled};
use crate::base::library::{Library, buffer_text, c_text};
use crate::qmc::system::basis_set::checked_size;

const SONAMES: [&str; 3] = ["libtrexio.so", "libtrexio.so.2", "libtrexio.so.0"];
const HDF5: i32 = 0;
const TEXT: i32 = 1;
const HAS_NOT: i32 = 11;

/// The library, once loaded. HDF5 is not thread-safe, so one file is read at a time.
static LIBRARY: Mutex<Option<Library>> = Mutex::new(None);

/// The types of TREXIO's arrays, by the suffix of their functions.
pub(super) trait Value: Copy + Default {
    const SUFFIX: &str;
}
impl Value for f64 {
    const SUFFIX: &str = "_64";
}
impl Value for i32 {
    const SUFFIX: &str = "_32";
}

pub(super) struct File {
    library: Library,
    raw: *mut c_void,
    storage: Storage,
    _turn: MutexGuard<'static, Option<Library>>,
}

/// What lies under TREXIO, for the fields that an old release does not know.
enum Storage {
    Hdf5(hdf5::File),
    Text(text::Folder),
}

impl File {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let metadata =
            path.metadata().map_err(|why| error!(FERRY_ERROR_FILE, "it cannot be opened ({why}); check the path"))?;
        if !metadata.is_dir() && !metadata.is_file() {
            fail!(FERRY_ERROR_FILE, "it is neither a file nor a folder, so it is not a TREXIO file");
        }
        let mut turn = LIBRARY.lock();
        let library = turn.map_or_else(load, Ok)?;
        *turn = Some(library);
        let storage = if metadata.is_dir() {
            Storage::Text(text::Folder::open(path)?)
        } else {
            Storage::Hdf5(hdf5::File::open(library, path)?)
        };
        let (path, back_end) = match &storage {
            Storage::Text(folder) => (folder.view(), TEXT),
            Storage::Hdf5(_) => (path, HDF5),
        };
        let (path, mut code) = (CString::new(path.as_os_str().as_bytes()).unwrap_or_default(), 0);
        // SAFETY: the signature is `trexio.h`'s, and the path is NUL-terminated.
        let raw = unsafe {
            let open: unsafe extern "C" fn(*const c_char, c_char, i32, *mut i32) -> *mut c_void =
                function(library, "trexio_open")?;
            open(path.as_ptr(), b'r' as c_char, back_end, &mut code)
        };
        if raw.is_null() {
            fail!(FERRY_ERROR_FILE, "TREXIO cannot open it ({}); is it a whole TREXIO file?", describe(library, code));
        }
        Ok(Self { library, raw, storage, _turn: turn })
    }

    /// False too for a field that this release of TREXIO does not know.
    pub(super) fn has(&self, field: &str) -> Result<bool> {
        // SAFETY: every `has` function has this signature, and the file is open.
        let code = unsafe {
            let has: Option<unsafe extern "C" fn(*mut c_void) -> i32> =
                self.library.function(&format!("trexio_has_{field}"));
            has.map_or(HAS_NOT, |has| has(self.raw))
        };
        if code == HAS_NOT { Ok(false) } else { self.check(field, code).map(|()| true) }
    }

    pub(super) fn has_nonzero(&self, field: &str) -> Result<bool> {
        match &self.storage {
            Storage::Hdf5(file) => file.has_nonzero(field),
            Storage::Text(folder) => Ok(folder.has_nonzero(field)),
        }
    }

    pub(super) fn number(&self, field: &str) -> Result<i64> {
        self.require(field)?;
        let mut number = 0;
        // SAFETY: the signature is that of every 64-bit scalar, and the file is open.
        let code = unsafe {
            let read: unsafe extern "C" fn(*mut c_void, *mut i64) -> i32 =
                function(self.library, &format!("trexio_read_{field}_64"))?;
            read(self.raw, &mut number)
        };
        self.check(field, code).map(|()| number)
    }

    pub(super) fn optional_number(&self, field: &str) -> Result<Option<i64>> {
        self.has(field)?.then(|| self.number(field)).transpose()
    }

    pub(super) fn size(&self, field: &str, limit: usize) -> Result<usize> {
        checked_size(self.number(field)?, field, limit)
    }

    pub(super) fn array<T: Value>(&self, field: &str, len: usize) -> Result<Vec<T>> {
        self.require(field)?;
        // Older releases write what the file holds, whatever its sizes promise.
        let stored = match &self.storage {
            Storage::Hdf5(file) => file.len(field),
            Storage::Text(folder) => folder.len(field),
        };
        if let Some(stored) = stored.filter(|&stored| stored != len) {
            fail!(
                FERRY_ERROR_FILE,
                "{field} has {stored} values where the file's sizes call for {len}; write the file again"
            );
        }
        let mut values = try_filled(T::default(), len, field)?;
        // SAFETY: the signature is that of every array of this type, and the `safe` form writes at most `len` values.
        let code = unsafe {
            let name = format!("trexio_read_safe_{field}{}", T::SUFFIX);
            let read: unsafe extern "C" fn(*mut c_void, *mut T, i64) -> i32 = function(self.library, &name)?;
            read(self.raw, values.as_mut_ptr(), len as i64)
        };
        self.check(field, code).map(|()| values)
    }

    pub(super) fn optional_array<T: Value>(&self, field: &str, len: usize) -> Result<Option<Vec<T>>> {
        self.has(field)?.then(|| self.array(field, len)).transpose()
    }

    pub(super) fn text(&self, field: &str) -> Result<String> {
        self.require(field)?;
        let mut buffer = [0u8; 256];
        // SAFETY: the signature is that of every string, and the length leaves room for a NUL.
        let code = unsafe {
            let read: unsafe extern "C" fn(*mut c_void, *mut u8, i32) -> i32 =
                function(self.library, &format!("trexio_read_{field}"))?;
            read(self.raw, buffer.as_mut_ptr(), buffer.len() as i32 - 2)
        };
        self.check(field, code).map(|()| buffer_text(&buffer).trim().into())
    }

    fn require(&self, field: &str) -> Result<()> {
        if !self.has(field)? {
            fail!(
                FERRY_ERROR_FILE,
                "it has no {field}, so it is not a TREXIO file with a whole basis set; export the nuclei, the basis and the AOs"
            );
        }
        Ok(())
    }

    fn check(&self, field: &str, code: i32) -> Result<()> {
        if code != 0 {
            fail!(
                FERRY_ERROR_FILE,
                "TREXIO cannot read {field} ({}); the file is damaged, so copy or write it again",
                describe(self.library, code)
            );
        }
        Ok(())
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the signature is `trexio.h`'s, and the file is closed once.
        unsafe {
            self.library
                .function::<unsafe extern "C" fn(*mut c_void) -> i32>("trexio_close")
                .map(|close| close(self.raw))
        };
    }
}

fn load() -> Result<Library> {
    Library::open_first(SONAMES).map_err(|broken| {
        let cause = broken.map_or("was not found".into(), |why| format!("does not load ({why})"));
        error!(
            FERRY_ERROR_NOT_INSTALLED,
            "reading it needs the TREXIO library, and libtrexio.so {cause}; install Debian's libtrexio-dev or conda-forge's \
             trexio, and put its folder on LD_LIBRARY_PATH"
        )
    })
}

fn describe(library: Library, code: i32) -> String {
    // SAFETY: the signature is `trexio.h`'s, and it returns a static string.
    unsafe {
        let describe: Option<unsafe extern "C" fn(i32) -> *const c_char> = library.function("trexio_string_of_error");
        describe.map_or_else(|| format!("error {code}"), |describe| c_text(describe(code)))
    }
}
