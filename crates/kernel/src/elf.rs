//! Just enough ELF to tell how a program file will be loaded.

use crate::Descriptor;

const OWN_MACHINE: u16 =
    if cfg!(target_arch = "x86_64") { libc::EM_X86_64 } else { libc::EM_AARCH64 };
const PROGRAM_HEADER_BYTES: usize = 56;
const DYNAMIC_ENTRY_BYTES: usize = 16;
const DT_NULL: u64 = 0;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;
const DT_SONAME: u64 = 14;

/// Who loads a program.
pub(crate) enum Loader {
    /// The GNU C library's loader for this architecture.
    Glibc,
    /// It is that loader, run as a program.
    Itself,
    /// Nobody.
    None,
    /// Anybody else.
    Other,
}

/// An ELF file for this architecture.
pub(crate) struct Elf<'a> {
    file: &'a Descriptor,
    /// The file's first bytes, which nearly always hold all that is asked for.
    start: &'a [u8],
}

struct Segment {
    kind: u32,
    offset: u64,
    address: u64,
    size: u64,
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn word(bytes: &[u8], at: usize) -> Option<u64> {
    field(bytes, at).map(u64::from_ne_bytes)
}

impl<'a> Elf<'a> {
    /// `None` if the file is for another architecture.
    pub(crate) fn new(file: &'a Descriptor, start: &'a [u8]) -> Option<Self> {
        let ours = *start.get(libc::EI_CLASS)? == libc::ELFCLASS64
            && u16::from_ne_bytes(field(start, 18)?) == OWN_MACHINE;
        ours.then_some(Self { file, start })
    }

    fn bytes<'b>(&'b self, offset: u64, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let cached = self.start.get(offset as usize..).and_then(|rest| rest.get(..buffer.len()));
        cached.or_else(|| self.file.read_at(offset, buffer))
    }

    fn string<'b>(&'b self, offset: u64, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        self.bytes(offset, buffer)?.split(|&byte| byte == 0).next()
    }

    fn segment(&self, wanted: impl Fn(&Segment) -> bool) -> Option<Segment> {
        let (table, count) = (word(self.start, 32)?, u16::from_ne_bytes(field(self.start, 56)?));
        let read = |index: u64| {
            let mut buffer = [0; PROGRAM_HEADER_BYTES];
            let header =
                self.bytes(table.wrapping_add(index * PROGRAM_HEADER_BYTES as u64), &mut buffer)?;
            let kind = u32::from_ne_bytes(field(header, 0)?);
            Some(Segment {
                kind,
                offset: word(header, 8)?,
                address: word(header, 16)?,
                size: word(header, 32)?,
            })
        };
        (0..count.into()).map_while(read).find(wanted)
    }

    /// The values of the first dynamic entries with these tags. A program with many libraries has
    /// more entries than `buffer` holds.
    fn dynamic_values(&self, tags: [u64; 2], buffer: &mut [u8]) -> Option<[u64; 2]> {
        let dynamic = self.segment(|segment| segment.kind == libc::PT_DYNAMIC)?;
        let (mut values, mut done) = ([None; 2], 0);
        while done < dynamic.size {
            let bytes = self.file.read_at(dynamic.offset.wrapping_add(done), buffer)?;
            let entries = bytes.as_chunks::<DYNAMIC_ENTRY_BYTES>().0;
            entries.first()?;
            for entry in entries {
                let tag = word(entry, 0).filter(|&tag| tag != DT_NULL)?;
                for (value, _) in values.iter_mut().zip(tags).filter(|(_, wanted)| *wanted == tag) {
                    *value = value.or(word(entry, 8));
                }
                if let [Some(first), Some(second)] = values {
                    return Some([first, second]);
                }
            }
            done += size_of_val(entries) as u64;
        }
        None
    }

    /// The string that the first dynamic entry with `tag` names.
    fn dynamic_string<'b>(&'b self, tag: u64, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let [name, strings] = self.dynamic_values([tag, DT_STRTAB], buffer)?;
        let holder = self.segment(|segment| {
            segment.kind == libc::PT_LOAD && strings.wrapping_sub(segment.address) < segment.size
        })?;
        let offset = holder.offset.wrapping_add(strings - holder.address).wrapping_add(name);
        self.string(offset, buffer.get_mut(..256)?)
    }

    pub(crate) fn loader(&self, buffer: &mut [u8]) -> Loader {
        let is_glibc = |path: &[u8]| {
            path.rsplit(|&byte| byte == b'/')
                .next()
                .is_some_and(|name| name.starts_with(b"ld-linux"))
        };
        match self.segment(|segment| segment.kind == libc::PT_INTERP) {
            Some(named) => {
                let path = buffer
                    .get_mut(..named.size as usize)
                    .and_then(|room| self.string(named.offset, room));
                if path.is_some_and(is_glibc) { Loader::Glibc } else { Loader::Other }
            }
            None if self.dynamic_string(DT_SONAME, buffer).is_some_and(is_glibc) => Loader::Itself,
            None => Loader::None,
        }
    }

    /// The first library that the program needs.
    pub(crate) fn first_library<'b>(&'b self, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        self.dynamic_string(DT_NEEDED, buffer)
    }
}
