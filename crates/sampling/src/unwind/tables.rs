//! One file's tables of call frames.

use super::rule::{Bytes, Rule};
use gimli::{
    BaseAddresses, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, FrameDescriptionEntry, LittleEndian,
    ParsedEhFrameHdr, UnwindContext, UnwindOffset, UnwindSection, Vendor,
};
use nonius_symbols::elf::{self, Elf};
use object::{Object, ObjectSection, ObjectSegment};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::path::Path;

/// Past this many, the rules are forgotten and worked out again.
const MOST_RULES: usize = 1 << 16;
/// The loader's first instructions have no entry.
const ENTRY_BYTES: u64 = 128;
const VENDOR: Vendor =
    if cfg!(target_arch = "aarch64") { Vendor::AArch64 } else { Vendor::Default };

pub struct Tables {
    /// Each segment's address, and its start and size in the file.
    segments: Vec<(u64, (u64, u64))>,
    entry: u64,
    bases: BaseAddresses,
    for_exceptions: Option<Table<EhFrame<Bytes>>>,
    /// The linker's index of those. A static program may have none.
    index: Option<ParsedEhFrameHdr<Bytes>>,
    /// What Go and `-fno-asynchronous-unwind-tables` leave.
    for_debuggers: Option<Table<DebugFrame<Bytes>>>,
    bytes: usize,
    context: Box<UnwindContext<usize>>,
    rules: FxHashMap<u64, Option<Rule>>,
}

struct Table<S> {
    section: S,
    /// Each function's start and the offset of its entry, in order. It is made when first needed.
    starts: Option<Vec<(u64, usize)>>,
}

impl Tables {
    pub fn read(file: &File, elf: &Elf, path: &Path) -> Option<Self> {
        let mut bytes = 0;
        let mut counted = |data: Option<std::sync::Arc<[u8]>>| {
            data.inspect(|it| bytes += it.len()).map(|it| Bytes::new(it, LittleEndian))
        };
        let address = |name| elf.section_by_name(name).map_or(0, |section| section.address());
        let bases = BaseAddresses::default()
            .set_eh_frame_hdr(address(".eh_frame_hdr"))
            .set_eh_frame(address(".eh_frame"))
            .set_text(address(".text"))
            .set_got(address(".got"));
        let for_exceptions = counted(elf::section(file, elf, ".eh_frame")).map(|data| {
            let mut section = EhFrame::from(data);
            section.set_vendor(VENDOR);
            Table { section, starts: None }
        });
        let index = counted(elf::section(file, elf, ".eh_frame_hdr"));
        let index = index.and_then(|data| EhFrameHdr::from(data).parse(&bases, 8).ok());
        let separate = || {
            let (file, _) = elf::debug_file(elf, path)?;
            elf::read(&file, &[], |elf| elf::section(&file, elf, ".debug_frame"))
        };
        let for_debuggers = counted(elf::section(file, elf, ".debug_frame").or_else(separate));
        let for_debuggers = for_debuggers.map(|data| {
            let mut section = DebugFrame::from(data);
            section.set_vendor(VENDOR);
            Table { section, starts: None }
        });
        Some(Self {
            segments: elf.segments().map(|it| (it.address(), it.file_range())).collect(),
            entry: elf.entry(),
            bases,
            for_exceptions,
            index: index.filter(|index| index.table().is_some()),
            for_debuggers,
            bytes,
            context: Box::default(),
            rules: FxHashMap::default(),
        })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The file's own address for the byte at `offset` in it.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        self.segments.iter().find_map(|&(address, (start, size))| {
            address.checked_add(offset.checked_sub(start).filter(|&within| within < size)?)
        })
    }

    pub fn rule(&mut self, address: u64) -> Option<&Rule> {
        if !self.rules.contains_key(&address) {
            if self.rules.len() == MOST_RULES {
                self.rules.clear();
            }
            let rule = self.work_out(address);
            self.rules.insert(address, rule);
        }
        self.rules[&address].as_ref()
    }

    fn work_out(&mut self, address: u64) -> Option<Rule> {
        let (bases, context) = (&self.bases, &mut *self.context);
        let rule = self.for_exceptions.as_mut().and_then(|table| {
            let entry = match self.index.as_ref().and_then(ParsedEhFrameHdr::table) {
                Some(index) => index
                    .fde_for_address(&table.section, bases, address, EhFrame::cie_from_offset)
                    .ok(),
                None => table.entry(bases, address),
            };
            table.rule(&entry?, bases, context, address)
        });
        let rule = rule.or_else(|| {
            let table = self.for_debuggers.as_mut()?;
            let entry = table.entry(bases, address)?;
            table.rule(&entry, bases, context, address)
        });
        let is_entry = self.entry != 0 && address.wrapping_sub(self.entry) < ENTRY_BYTES;
        rule.or_else(|| is_entry.then(|| Rule::outermost(self.entry)))
    }
}

impl<S: UnwindSection<Bytes, Offset: UnwindOffset<usize>>> Table<S> {
    fn entry(
        &mut self,
        bases: &BaseAddresses,
        address: u64,
    ) -> Option<FrameDescriptionEntry<Bytes>> {
        let starts = self.starts.get_or_insert_with(|| {
            let (mut entries, mut starts) = (self.section.entries(bases), Vec::new());
            while let Ok(Some(entry)) = entries.next() {
                if let CieOrFde::Fde(partial) = entry
                    && let Ok(entry) = partial.parse(S::cie_from_offset)
                    && entry.len() > 0
                {
                    starts.push((entry.initial_address(), entry.offset()));
                }
            }
            starts.sort_unstable();
            starts
        });
        let (_, offset) = starts[starts.partition_point(|it| it.0 <= address).checked_sub(1)?];
        let entry = self.section.fde_from_offset(bases, offset.into(), S::cie_from_offset);
        entry.ok().filter(|entry| entry.contains(address))
    }

    fn rule(
        &self,
        entry: &FrameDescriptionEntry<Bytes>,
        bases: &BaseAddresses,
        context: &mut UnwindContext<usize>,
        address: u64,
    ) -> Option<Rule> {
        let row = entry.unwind_info_for_address(&self.section, bases, context, address).ok()?;
        Rule::from_row(row, entry, &self.section)
    }
}
