//! A vendor's run-time compiler, which runs in this process and needs no GPU.

use std::ffi::{CString, c_char, c_int};

use super::table::{Call, DriverError, call, table};
use crate::backend::cpu::stack;
use crate::base::error::{Error, Result, error};
use crate::base::library::{Library, buffer_text, c_text};

/// The code that every compiler returns for errors in the source.
const COMPILATION_FAILED: c_int = 6;
/// The compilers recurse as deeply as a source's expressions nest, so they get a large stack.
const STACK_BYTES: usize = 256 << 20;

table! {
    pub(super) struct Calls {
        version(*mut c_int, *mut c_int);
        error_text(c_int) -> *const c_char;
        create(*mut usize, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char);
        compile(usize, c_int, *const *const c_char);
        log_size(usize, *mut usize);
        log(usize, *mut c_char);
        code_size(usize, *mut usize);
        code(usize, *mut c_char);
        destroy(*mut usize);
    }
}

/// The parts in which one vendor's compiler differs from another's.
pub(super) trait Toolchain: Sync {
    /// The compiler's name in messages.
    fn name(&self) -> &'static str;

    fn options(&self, target: &str) -> Vec<String>;

    /// Refuses a target that would crash the compiler. It is called after the program has been created.
    fn check_target(&self, _target: &str) -> Result<()> {
        Ok(())
    }

    /// Whether a line at the start of a log says nothing about the source.
    fn is_notice(&self, _line: &str) -> bool {
        false
    }

    /// Explains an error code that only this compiler has.
    fn explain(&self, _code: c_int, _library: Library) -> Option<Error> {
        None
    }
}

/// A compiler, set up for one target.
pub(crate) struct Compiler {
    pub(super) toolchain: &'static dyn Toolchain,
    pub(super) calls: Calls,
    pub(super) library: Library,
    pub(super) target: String,
}

impl Compiler {
    pub(crate) fn target(&self) -> &str {
        &self.target
    }

    /// A text that changes whenever the compiler's output might. Two releases can report the same version number.
    pub(crate) fn identity(&self) -> String {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the call stores two `int`s. If it fails, the file still tells releases apart.
        unsafe { (self.calls.version.function)(&mut major, &mut minor) };
        format!("{} {major}.{minor} {} {:?}", self.toolchain.name(), self.library.file_identity(), self.options())
    }

    fn options(&self) -> Vec<String> {
        self.toolchain.options(&self.target)
    }

    /// The error for bad source is `FERRY_ERROR_COMPILE`, with the compiler's log as its message.
    pub(crate) fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let c_string =
            |text: &str| CString::new(text).map_err(|_| error!(FERRY_ERROR_COMPILE, "the source holds a NUL byte"));
        let source = c_string(source)?;
        let options = self.options().iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (calls, none, mut program) = (&self.calls, std::ptr::null(), 0);

        // SAFETY: the texts are NUL-terminated and outlive the program, each buffer has the size
        // that the compiler asked for, and the program is destroyed once.
        unsafe {
            call!(calls.create, &mut program, source.as_ptr(), c"ferry-generated.cu".as_ptr(), 0, none, none)
                .map_err(|failure| self.explain(failure, ""))?;
            let fetch = |size_of: &Call<unsafe extern "C" fn(usize, *mut usize) -> c_int>,
                         get: &Call<unsafe extern "C" fn(usize, *mut c_char) -> c_int>| {
                let mut size = 0;
                call!(size_of, program, &mut size)?;
                let mut bytes = vec![0u8; size + 1];
                call!(get, program, bytes.as_mut_ptr().cast())?;
                bytes.truncate(size);
                Ok(bytes)
            };
            let code = self.toolchain.check_target(&self.target).and_then(|()| {
                let compile = || call!(calls.compile, program, options.len() as c_int, options.as_ptr());
                let compiled = stack::run_on_own(STACK_BYTES, compile)?;
                compiled.and_then(|()| fetch(&calls.code_size, &calls.code)).map_err(|failure| {
                    self.explain(failure, &buffer_text(&fetch(&calls.log_size, &calls.log).unwrap_or_default()))
                })
            });
            let destroyed = call!(calls.destroy, &mut program).map_err(|failure| {
                // The call fails all the same, but a second try may still free the memory.
                (calls.destroy.function)(&mut program);
                self.explain(failure, "")
            });
            code.and_then(|code| destroyed.map(|()| code))
        }
    }

    fn explain(&self, DriverError { call, code }: DriverError, log: &str) -> Error {
        let log = log.lines().skip_while(|line| self.toolchain.is_notice(line)).collect::<Vec<_>>().join("\n");
        if code == COMPILATION_FAILED && !log.trim().is_empty() {
            return error!(FERRY_ERROR_COMPILE, "{}", log.trim());
        }
        if let Some(error) = self.toolchain.explain(code, self.library) {
            return error;
        }
        // SAFETY: the call returns a static string for any code.
        let text = unsafe { c_text((self.calls.error_text.function)(code)) };
        error!(
            FERRY_ERROR_DRIVER,
            "{call} returned {text} ({code}) for {}; check that {} is intact and knows that target. {log}",
            self.target,
            self.toolchain.name()
        )
    }
}
