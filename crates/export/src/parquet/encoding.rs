//! The encodings of a Parquet page's values.

/// A block of differences has four parts, each with its own width.
const PART_VALUES: usize = 32;
const BLOCK_PARTS: usize = 4;

fn varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn zigzag(value: i64, out: &mut Vec<u8>) {
    varint((value << 1 ^ value >> 63) as u64, out);
}

/// How many bits a value needs.
pub fn width(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// `width` bits for each value, the lowest first, with zeros up to a multiple of `group` values.
pub fn pack(
    values: impl ExactSizeIterator<Item = u64>,
    width: u32,
    group: usize,
    out: &mut Vec<u8>,
) {
    let end = out.len() + values.len().next_multiple_of(group) * width as usize / 8;
    let (mut pending, mut bits) = (0u128, 0);
    for value in values {
        pending |= u128::from(value) << bits;
        bits += width;
        if bits >= u64::BITS {
            out.extend((pending as u64).to_le_bytes());
            (pending, bits) = (pending >> u64::BITS, bits - u64::BITS);
        }
    }
    out.extend((pending as u64).to_le_bytes());
    out.resize(end, 0);
}

/// `RLE`, as one run if the values are all the same, and else as one stretch of packed bits.
pub fn runs<T: Copy + Eq + Into<u64>>(values: &[T], width: u32, out: &mut Vec<u8>) {
    match values.first() {
        None => {}
        Some(first) if values.iter().all(|value| value == first) => {
            varint((values.len() as u64) << 1, out);
            out.extend(&(*first).into().to_le_bytes()[..width.div_ceil(8) as usize]);
        }
        Some(_) => {
            varint((values.len().div_ceil(8) as u64) << 1 | 1, out);
            pack(values.iter().map(|&value| value.into()), width, 8, out);
        }
    }
}

/// `DELTA_BINARY_PACKED`.
pub fn differences(values: &[i64], out: &mut Vec<u8>) {
    for number in [PART_VALUES * BLOCK_PARTS, BLOCK_PARTS, values.len()] {
        varint(number as u64, out);
    }
    zigzag(values.first().copied().unwrap_or(0), out);
    let steps = Vec::from_iter(values.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])));
    for block in steps.chunks(PART_VALUES * BLOCK_PARTS) {
        let least = block.iter().copied().min().unwrap_or(0);
        zigzag(least, out);
        let widths_at = out.len();
        out.extend([0; BLOCK_PARTS]);
        for (index, part) in block.chunks(PART_VALUES).enumerate() {
            let above = part.iter().map(|step| step.wrapping_sub(least) as u64);
            let width = width(above.clone().fold(0, |all, value| all | value));
            out[widths_at + index] = width as u8;
            pack(above, width, PART_VALUES, out);
        }
    }
}
