//! Elects the one copy of ferry whose runtime serves the process.
//!
//! Each copy has an anchor, which an ELF note points to. Notes survive hidden symbols, version
//! scripts and `strip`, so every copy can find every other. Code here may run in a copy that is
//! later unloaded: it uses no lock, thread or thread-local of its own, and allocates nothing.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::base::library::each_loaded_object;

/// The start of every version's table. The entry points follow, in an order that only grows.
#[repr(C)]
pub(crate) struct TableHead {
    /// Of the whole table, in bytes.
    pub(crate) size: usize,
    pub(crate) version: u64,
    /// Runs once, in the copy that wins.
    pub(crate) init: extern "C" fn(),
    /// Sets the calling thread's last error from a text and its length.
    pub(crate) set_error: unsafe extern "C" fn(c_int, *const c_char, usize),
}

#[repr(C)]
struct Anchor {
    /// The winner's table; null until this copy has voted.
    owner: AtomicPtr<TableHead>,
    /// This copy's table. Only the main program's is sure to be relocated when another copy looks.
    table: *const TableHead,
}

pub(super) const NOTE_NAME: &[u8] = b"ferry\0";
pub(super) const NOTE_TYPE: u32 = 1;

/// Defines this copy's anchor, which points to `$table`, with its note and its constructor. They are one block, so that
/// the linker takes them from a static archive together.
macro_rules! anchor {
    ($table:path) => {
        std::arch::global_asm!(
            ".pushsection .data.ferry_anchor, \"aw\", %progbits",
            ".balign 8",
            ".globl __ferry_anchor",
            ".hidden __ferry_anchor",
            "__ferry_anchor:",
            ".quad 0",
            ".quad {table}",
            ".popsection",
            ".pushsection .note.ferry, \"aR\", %note",
            ".balign 4",
            ".long {name_size}, 8, {note_type}",
            ".asciz \"ferry\"",
            ".balign 4",
            ".quad __ferry_anchor - .",
            ".popsection",
            ".pushsection .init_array.00100, \"aw\", %init_array",
            ".balign 8",
            ".quad {elect}",
            ".popsection",
            table = sym $table,
            elect = sym $crate::capi::election::elect,
            name_size = const $crate::capi::election::NOTE_NAME.len(),
            note_type = const $crate::capi::election::NOTE_TYPE,
        );
    };
}

pub(super) use anchor;

unsafe extern "C" {
    #[link_name = "__ferry_anchor"]
    static mut ANCHOR: Anchor;
}

fn own_anchor() -> &'static Anchor {
    let anchor = &raw const ANCHOR;
    // SAFETY: `anchor!` defines it with this layout, and only its atomic field is ever written.
    unsafe { &*anchor }
}

/// The table that serves this process. It may be shorter than ours: check its size before an entry.
#[inline]
pub(crate) fn owner() -> *const TableHead {
    let owner = own_anchor().owner.load(Ordering::Acquire);
    if owner.is_null() { elect() } else { owner }
}

/// Adopts the owner, or names one. Runs as a constructor, or at a call that comes even earlier.
#[cold]
pub(super) extern "C" fn elect() -> *const TableHead {
    let ours = own_anchor();
    let mut winner = standing_owner();
    if winner.is_none() {
        let candidate = main_program_table().unwrap_or_else(|| {
            // `dlopen` takes a lock that must not be taken inside the callback below.
            pin_own_object();
            ours.table
        });
        // The loader's lock, held through the callback, makes the second look and the vote one step.
        each_loaded_object(|_, _| {
            winner = standing_owner().or_else(|| {
                // SAFETY: the candidate is this copy's table or the main program's; both are relocated.
                unsafe { ((*candidate).init)() };
                ours.owner.store(candidate.cast_mut(), Ordering::Release);
                Some(candidate)
            });
            true
        });
    }
    let winner = winner.unwrap_or(ours.table);
    ours.owner.store(winner.cast_mut(), Ordering::Release);
    winner
}

fn standing_owner() -> Option<*const TableHead> {
    let voted = |anchor: &Anchor| Some(anchor.owner.load(Ordering::Acquire).cast_const()).filter(|t| !t.is_null());
    let mut owner = voted(own_anchor());
    each_loaded_object(|object, segments| {
        // SAFETY: the records are the loader's, and it holds its lock.
        owner = owner.or_else(|| voted(unsafe { anchor_of(object, segments) }?));
        owner.is_some()
    });
    owner
}

/// The main program's table, unless it is older than ours. The program is never unloaded.
fn main_program_table() -> Option<*const TableHead> {
    let mut table = None;
    each_loaded_object(|object, segments| {
        // SAFETY: the records are the loader's, and it holds its lock.
        table = unsafe { anchor_of(object, segments) }.map(|anchor| anchor.table);
        true
    });
    // SAFETY: the loader relocates the program before it runs any constructor, and every table has a head.
    let age = |table: *const TableHead| unsafe { ((*table).version, (*table).size) };
    table.filter(|&table| age(table) >= age(own_anchor().table))
}

/// # Safety
/// The loader gave both records, for an object that is still loaded.
unsafe fn anchor_of<'a>(object: &'a libc::dl_phdr_info, segments: &[libc::Elf64_Phdr]) -> Option<&'a Anchor> {
    segments.iter().filter(|segment| segment.p_type == libc::PT_NOTE).find_map(|segment| {
        let start = object.dlpi_addr.wrapping_add(segment.p_vaddr) as *const u8;
        // SAFETY: a note segment of a loaded object is mapped and readable.
        let notes = unsafe { std::slice::from_raw_parts(start, segment.p_filesz as usize) };
        let distance = find_note(notes, if segment.p_align == 8 { 8 } else { 4 })?;
        let anchor = (distance.as_ptr() as usize).wrapping_add_signed(isize::from_ne_bytes(*distance));
        // SAFETY: a note of our name and type holds the distance to an anchor in the same object.
        Some(unsafe { &*(anchor as *const Anchor) })
    })
}

/// The descriptor of ferry's note among `notes`.
fn find_note(mut notes: &[u8], align: usize) -> Option<&[u8; 8]> {
    loop {
        let word = |at: usize| Some(u32::from_ne_bytes(*notes.get(at..)?.first_chunk()?));
        let (name_size, descriptor_size, kind) = (word(0)? as usize, word(4)? as usize, word(8)?);
        let descriptor = (12 + name_size).next_multiple_of(align);
        if kind == NOTE_TYPE && notes.get(12..12 + name_size)? == NOTE_NAME {
            return notes.get(descriptor..)?.first_chunk();
        }
        notes = notes.get((descriptor + descriptor_size).next_multiple_of(align)..)?;
    }
}

/// Keeps the library that holds this copy loaded, since the other copies will call into it.
fn pin_own_object() {
    let mut object = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills the record when it succeeds, and the name lives as long as this object.
    unsafe {
        if libc::dladdr((&raw const ANCHOR).cast(), object.as_mut_ptr()) != 0 {
            libc::dlopen(object.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
            libc::dlerror();
        }
    }
}
