//! What only an x86 processor itself tells: its TLBs and its hypervisor.

use crate::abi::system_info::{
    FULLY_ASSOCIATIVE as FULL, HOLDS_BOTH as BOTH, HOLDS_DATA as DATA, HOLDS_INSTRUCTIONS as CODE,
    Tlb, VENDOR_INTEL,
};

const K4: i32 = 4 << 10;
const M2: i32 = 2 << 20;
const M4: i32 = 4 << 20;
const G1: i32 = 1 << 30;

/// Byte, level, kind, page sizes, entries and ways.
type Descriptor = (u8, usize, i32, &'static [i32], i32, i32);

/// Intel's from Nehalem to Cascade Lake, after which leaf 0x18 replaces them.
const DESCRIPTORS: [Descriptor; 18] = [
    (0x03, 1, DATA, &[K4], 64, 4),
    (0x55, 1, CODE, &[M2, M4], 7, FULL),
    (0x5a, 1, DATA, &[M2, M4], 32, 4),
    (0x61, 1, CODE, &[K4], 48, FULL),
    (0x63, 1, DATA, &[M2], 32, 4),
    (0x63, 1, DATA, &[G1], 4, 4),
    (0x64, 1, DATA, &[K4], 512, 4),
    (0x76, 1, CODE, &[M2, M4], 8, FULL),
    (0xa0, 1, DATA, &[K4], 32, FULL),
    (0xb0, 1, CODE, &[K4], 128, 4),
    (0xb2, 1, CODE, &[K4], 64, 4),
    (0xb5, 1, CODE, &[K4], 64, 8),
    (0xb6, 1, CODE, &[K4], 128, 8),
    (0xc1, 2, BOTH, &[K4, M2], 1024, 8),
    (0xc3, 2, BOTH, &[K4, M2], 1536, 6),
    (0xc3, 2, BOTH, &[G1], 16, 4),
    (0xc4, 1, DATA, &[M2, M4], 32, 4),
    (0xca, 2, BOTH, &[K4], 512, 4),
];

/// From a leaf and a subleaf to EAX, EBX, ECX and EDX.
type Ask<'a> = &'a dyn Fn(u32, u32) -> [u32; 4];

fn ask(leaf: u32, subleaf: u32) -> [u32; 4] {
    let answer = std::arch::x86_64::__cpuid_count(leaf, subleaf);
    [answer.eax, answer.ebx, answer.ecx, answer.edx]
}

/// Its signature, such as `KVMKVMKVM`.
pub fn hypervisor() -> Option<String> {
    (ask(1, 0)[2] >> 31 == 1).then(|| {
        let bytes = ask(0x4000_0000, 0).map(u32::to_le_bytes)[1..].concat();
        String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned()
    })
}

/// Each with its level, from 1.
pub fn tlbs(vendor: i32) -> Vec<(usize, Tlb)> {
    let mut tlbs = if vendor == VENDOR_INTEL { of_intel(&ask) } else { of_amd(&ask) };
    tlbs.retain(|(_, tlb)| tlb.entries > 0);
    tlbs
}

fn of_amd(ask: Ask) -> Vec<(usize, Tlb)> {
    const CODED_WAYS: [i32; 16] = [0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128, FULL];
    let (highest, mut tlbs) = (ask(0x8000_0000, 0)[0], Vec::new());
    for (level, leaf) in [(1, 0x8000_0005), (2, 0x8000_0006)] {
        let [large, small, ..] = if leaf <= highest { ask(leaf, 0) } else { break };
        // A page of 4 MiB takes two entries.
        for (page_size, register, slots) in [(M4, large, 2), (M2, large, 1), (K4, small, 1)] {
            for (kind, half) in [(CODE, register as i32 & 0xffff), (DATA, (register >> 16) as i32)]
            {
                let (entries, associativity) = match level {
                    1 => (half & 0xff, if half >> 8 == 0xff { FULL } else { half >> 8 }),
                    _ => (half & 0xfff, CODED_WAYS[half as usize >> 12]),
                };
                tlbs.push((
                    level,
                    Tlb { kind, entries: entries / slots, page_size, associativity },
                ));
            }
        }
    }
    tlbs
}

fn of_intel(ask: Ask) -> Vec<(usize, Tlb)> {
    let mut tlbs = Vec::new();
    let mut add = |level, kind, page_size, entries, associativity| {
        tlbs.push((level, Tlb { kind, entries, page_size, associativity }));
    };
    let subleaves = if ask(0, 0)[0] >= 0x18 { ask(0x18, 0)[0].min(63) + 1 } else { 0 };
    for [_, sizes, sets, traits] in (0..subleaves).map(|subleaf| ask(0x18, subleaf)) {
        let kind = match traits & 0x1f {
            1 | 4 | 5 => DATA,
            2 => CODE,
            3 => BOTH,
            _ => continue,
        };
        let (level, ways) = ((traits >> 5 & 7) as usize, (sizes >> 16) as i32);
        let associativity = if traits & 0x100 == 0 { ways } else { FULL };
        // A level has only six places, and a 64-bit program has no pages of 4 MiB.
        for (bit, page_size) in [(1, K4), (2, M2), (8, G1)] {
            if sizes & bit != 0 {
                add(level, kind, page_size, ways.saturating_mul(sets as i32), associativity);
            }
        }
    }
    let valid = ask(2, 0).map(|register| if register >> 31 == 0 { register } else { 0 });
    let bytes = valid.map(u32::to_le_bytes).concat();
    for (_, level, kind, sizes, entries, ways) in
        DESCRIPTORS.into_iter().filter(|row| bytes[1..].contains(&row.0))
    {
        sizes.iter().for_each(|&page_size| add(level, kind, page_size, entries, ways));
    }
    tlbs.sort_by_key(|(_, tlb)| tlb.page_size);
    tlbs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn small_pages(ask: Ask) -> Vec<(usize, i32, i32, i32)> {
        let small = of_intel(ask).into_iter().filter(|(_, tlb)| tlb.page_size == K4);
        small.map(|(level, tlb)| (level, tlb.kind, tlb.entries, tlb.associativity)).collect()
    }

    #[test]
    fn older_intel_cores_give_descriptors() {
        let found = small_pages(&|leaf, _| match leaf {
            0 => [0x16, 0, 0, 0],
            _ => [0x7603_6301, 0x00f0_b5ff, 0x8000_00ca, 0x00c3_0000],
        });
        assert_eq!(found, [(1, DATA, 64, 4), (1, CODE, 64, 8), (2, BOTH, 1536, 6)]);
    }

    #[test]
    fn newer_intel_cores_give_subleaves() {
        let found = small_pages(&|leaf, subleaf| match (leaf, subleaf) {
            (0, _) => [0x1b, 0, 0, 0],
            (0x18, 0) => [3, 0, 0, 0],
            (0x18, 1) => [0, 0x0008_0001, 0x20, 0x4022],
            (0x18, 2) => [0, 0x0010_000f, 1, 0x0125],
            (0x18, 3) => [0, 0x0008_0007, 0x80, 0x4043],
            _ => [0x00fe_ff01, 0xf0, 0, 0],
        });
        assert_eq!(found, [(1, CODE, 256, 8), (1, DATA, 16, FULL), (2, BOTH, 1024, 8)]);
    }
}
