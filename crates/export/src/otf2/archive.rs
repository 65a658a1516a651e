//! An OTF2 archive that is being written, as a safe interface.

use super::library::{Code, FlushCallbacks, Functions, Handle, MemoryCallbacks};
use super::records::{Access, Definition, Message, NONE, Paradigm, Record, Value};
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

const WRITE: u8 = 0;
const PLAIN_FILES: u8 = 1;
const UNCOMPRESSED: u8 = 1;
const DO_FLUSH: u8 = 1;
const PROCESS_PARADIGM: u8 = 0;
const PROCESS: u8 = 1;
const CPU_THREAD: u8 = 1;
const NO_FLAGS: u32 = 0;

/// The bounds of a chunk. A reader keeps one for each location, and a record must fit in one.
const LEAST_CHUNK_BYTES: u64 = 256 << 10;
const MOST_CHUNK_BYTES: u64 = 16 << 20;
const MOST_TEXT_BYTES: usize = 64 << 10;

thread_local! {
    /// The first error. The library reports some only to its callback.
    static FAILURE: Cell<Code> = const { Cell::new(0) };
}

extern "C" fn note_failure(
    _: Handle,
    _: *const c_char,
    _: u64,
    _: *const c_char,
    code: Code,
    _: *const c_char,
    _: Handle,
) -> Code {
    if code > 0 && FAILURE.get() == 0 {
        FAILURE.set(code);
    }
    code
}

extern "C" fn always_flush(_: Handle, _: u8, _: u64, _: Handle, _: bool) -> u8 {
    DO_FLUSH
}

/// Refuses a buffer its second chunk, which makes the library write out the first.
unsafe extern "C" fn allocate(_: Handle, _: u8, _: u64, chunk: *mut Handle, bytes: u64) -> Handle {
    // SAFETY: the library gives the buffer's own word, which starts as null.
    unsafe {
        if !(*chunk).is_null() {
            return null_mut();
        }
        *chunk = libc::calloc(1, bytes as usize);
        *chunk
    }
}

unsafe extern "C" fn free_all(_: Handle, _: u8, _: u64, chunk: *mut Handle, _: bool) {
    // SAFETY: the word is null or holds what `allocate` gave, which the library is done with.
    unsafe { libc::free(chunk.replace(null_mut())) }
}

static FLUSHING: FlushCallbacks = FlushCallbacks { before: always_flush, after: None };
static MEMORY: MemoryCallbacks = MemoryCallbacks { allocate, free_all };

/// The text has no zero byte, since it has been made printable.
fn c_text(text: &str) -> CString {
    CString::new(&text[..text.floor_char_boundary(MOST_TEXT_BYTES)]).unwrap_or_default()
}

/// After an error it is abandoned, not closed: the library may have freed parts of it.
pub struct Archive {
    calls: Functions,
    handle: Handle,
    attributes: Handle,
}

/// The events of one location. Only one at a time is needed.
pub struct Location<'a> {
    archive: &'a Archive,
    id: u64,
    writer: Handle,
}

impl Archive {
    /// Makes `directory`, with an anchor file of this `name`. No group may exceed `most_members`.
    pub fn create(
        calls: Functions,
        directory: &Path,
        name: &str,
        most_members: u64,
    ) -> io::Result<Self> {
        let (directory, name) = (CString::new(directory.as_os_str().as_bytes())?, c_text(name));
        let chunk =
            (10 * most_members).next_power_of_two().clamp(LEAST_CHUNK_BYTES, MOST_CHUNK_BYTES);
        FAILURE.set(0);
        // SAFETY: the texts outlive the calls, which copy them; the callbacks are static; and the
        // handles are used only once they are known not to be null.
        unsafe {
            (calls.on_error)(note_failure, null_mut());
            let (path, name) = (directory.as_ptr(), name.as_ptr());
            let handle = (calls.open)(
                path,
                name,
                WRITE,
                LEAST_CHUNK_BYTES,
                chunk,
                PLAIN_FILES,
                UNCOMPRESSED,
            );
            let this = Self { handle, attributes: (calls.new_attributes)(), calls };
            this.checked(this.handle).and(this.checked(this.attributes))?;
            this.check((this.calls.on_flush)(handle, &FLUSHING, null_mut()))?;
            this.check((this.calls.on_memory)(handle, &MEMORY, null_mut()))?;
            this.check((this.calls.work_alone)(handle))?;
            this.check((this.calls.set_creator)(handle, c_text(crate::CREATOR).as_ptr()))?;
            this.check((this.calls.open_event_files)(handle))?;
            this.check((this.calls.open_local_files)(handle))?;
            Ok(this)
        }
    }

    fn check(&self, code: Code) -> io::Result<()> {
        let Some(code) = [FAILURE.get(), code].into_iter().find(|&code| code > 0) else {
            return Ok(());
        };
        // SAFETY: the library has a static text for any code.
        let text = unsafe { CStr::from_ptr((self.calls.describe)(code)) };
        Err(io::Error::other(format!("OTF2 says {text:?}")))
    }

    fn checked(&self, handle: Handle) -> io::Result<Handle> {
        self.check(0)?;
        if handle.is_null() { Err(io::Error::other("OTF2 gave no writer")) } else { Ok(handle) }
    }

    /// Each id may be opened once.
    pub fn location(&self, id: u64) -> io::Result<Location<'_>> {
        // SAFETY: the archive is open.
        let writer = self.checked(unsafe { (self.calls.event_writer)(self.handle, id) })?;
        Ok(Location { archive: self, id, writer })
    }

    /// Writes the definitions, which must refer only to earlier ones, and closes the archive.
    pub fn finish<'a>(
        self,
        description: &str,
        strings: impl IntoIterator<Item = &'a str>,
        definitions: impl IntoIterator<Item = Definition>,
    ) -> io::Result<()> {
        // SAFETY: the archive is open until the last call, and the texts outlive their calls.
        unsafe {
            self.check((self.calls.close_event_files)(self.handle))?;
            self.check((self.calls.close_local_files)(self.handle))?;
            self.check((self.calls.set_description)(self.handle, c_text(description).as_ptr()))?;
            let writer = self.checked((self.calls.global_writer)(self.handle))?;
            for (text, id) in strings.into_iter().zip(0..) {
                self.check((self.calls.string)(writer, id, c_text(text).as_ptr()))?;
            }
            for definition in definitions {
                self.check(self.define(writer, definition))?;
            }
            self.check((self.calls.delete_attributes)(self.attributes))?;
            self.check((self.calls.close)(self.handle))
        }
    }

    /// # Safety
    /// `out` must be the open writer of global definitions.
    unsafe fn define(&self, out: Handle, definition: Definition) -> Code {
        let calls = &self.calls;
        // SAFETY: the caller's promise. The one pointer is to as many members as are stated.
        unsafe {
            match definition {
                Definition::Clock { length_ns, origin_ns } => {
                    (calls.clock)(out, 1_000_000_000, 0, length_ns, origin_ns)
                }
                Definition::Mpi { name } => {
                    (calls.paradigm)(out, Paradigm::Mpi as u8, name, PROCESS_PARADIGM)
                }
                Definition::Attribute { id, name, meaning, kind } => {
                    (calls.attribute)(out, id, name, meaning, kind as u8)
                }
                Definition::Node { id, name, class, parent, domain } => {
                    match (calls.node)(out, id, name, class, parent) {
                        0 => (calls.domain)(out, id, domain as u8),
                        failure => failure,
                    }
                }
                Definition::Process { id, name, node } => {
                    (calls.process)(out, id, name, PROCESS, node, NONE)
                }
                Definition::Thread { id, name, events, process } => {
                    (calls.location)(out, id, name, CPU_THREAD, events, process)
                }
                Definition::Region { id, name, about, role, paradigm, file, line } => {
                    let (role, paradigm) = (role as u8, paradigm as u8);
                    (calls.region)(
                        out, id, name, name, about, role, paradigm, NO_FLAGS, file, line, 0,
                    )
                }
                Definition::Source { id, file, line } => (calls.source)(out, id, file, line),
                Definition::Group { id, name, kind, members } => {
                    let (mpi, count) = (Paradigm::Mpi as u8, members.len() as u32);
                    (calls.group)(out, id, name, kind as u8, mpi, NO_FLAGS, count, members.as_ptr())
                }
                Definition::Communicator { id, name, group, second } => match second {
                    None => (calls.communicator)(out, id, name, group, NONE, NO_FLAGS),
                    Some(second) => (calls.bridge)(out, id, name, group, second, NONE, NO_FLAGS),
                },
                Definition::Window { id, name, communicator } => {
                    (calls.window)(out, id, name, communicator, NO_FLAGS)
                }
            }
        }
    }
}

impl Location<'_> {
    /// Gives the next record an attribute.
    pub fn attach(&mut self, attribute: u32, value: Value) -> io::Result<()> {
        let Archive { calls, attributes, .. } = self.archive;
        // SAFETY: the list lives as long as the archive.
        self.archive.check(unsafe {
            match value {
                Value::Number(number) => (calls.add_number)(*attributes, attribute, number),
                Value::String(string) => (calls.add_string)(*attributes, attribute, string),
                Value::Source(source) => (calls.add_source)(*attributes, attribute, source),
            }
        })
    }

    pub fn write(&mut self, time: u64, record: Record) -> io::Result<()> {
        let (calls, out, list) = (&self.archive.calls, self.writer, self.archive.attributes);
        // SAFETY: the writer is open, and the list lives as long as the archive.
        self.archive.check(unsafe {
            match record {
                Record::Enter(region) => (calls.enter)(out, list, time, region),
                Record::Leave(region) => (calls.leave)(out, list, time, region),
                Record::Send(Message { peer, communicator, tag, bytes }) => {
                    (calls.send)(out, list, time, peer, communicator, tag, bytes)
                }
                Record::Receive(Message { peer, communicator, tag, bytes }) => {
                    (calls.receive)(out, list, time, peer, communicator, tag, bytes)
                }
                Record::BeginCollective => (calls.begin_collective)(out, list, time),
                Record::EndCollective { operation, communicator, root, sent, received } => (calls
                    .end_collective)(
                    out,
                    list,
                    time,
                    operation as u8,
                    communicator,
                    root,
                    sent,
                    received,
                ),
                Record::Put(Access { window, peer, bytes, number }) => {
                    (calls.put)(out, list, time, window, peer, bytes, number)
                }
                Record::Get(Access { window, peer, bytes, number }) => {
                    (calls.get)(out, list, time, window, peer, bytes, number)
                }
                Record::EndAccess(Access { window, number, .. }) => {
                    (calls.end_access)(out, list, time, window, number)
                }
            }
        })
    }

    /// Returns how many records it has.
    pub fn close(self) -> io::Result<u64> {
        let (archive, mut events) = (self.archive, 0);
        let Archive { calls, handle, .. } = archive;
        // SAFETY: the archive is open, and so is each writer until it is closed here.
        unsafe {
            archive.check((calls.count_events)(self.writer, &raw mut events))?;
            archive.check((calls.close_event_writer)(*handle, self.writer))?;
            // Readers expect a file of local definitions, even if it has none.
            let local = archive.checked((calls.local_writer)(*handle, self.id))?;
            archive.check((calls.close_local_writer)(*handle, local))?;
        }
        Ok(events)
    }
}
