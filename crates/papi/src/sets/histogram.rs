//! Counting overflows by address, in the program's own buffers.

#![allow(unsafe_code)]

use crate::abi::numbers::*;
use crate::code::{Code, Result, require};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// One address to a bucket.
const FULL_SCALE: u32 = 0x20000;
/// With no offset, this scale marks the bucket for every address that no other region has.
const CATCH_ALL_SCALE: u32 = 2;

/// `PAPI_sprofil_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Region {
    pub buckets: usize,
    pub bytes: u32,
    pub first_address: usize,
    pub scale: u32,
}

pub struct Histogram {
    regions: Vec<Region>,
    bucket_bytes: usize,
    flags: i32,
    random: AtomicU64,
}

impl Histogram {
    /// # Safety
    /// Each region's buckets must stay writable for as long as the histogram records.
    pub unsafe fn new(regions: &[Region], flags: i32) -> Result<Self> {
        require(flags & (PROFIL_DATA_EAR | PROFIL_INST_EAR) == 0, Code::ENOSUPP)?;
        let bucket_bytes = match flags & (PROFIL_BUCKET_16 | PROFIL_BUCKET_32 | PROFIL_BUCKET_64) {
            0 | PROFIL_BUCKET_16 => 2,
            PROFIL_BUCKET_32 => 4,
            PROFIL_BUCKET_64 => 8,
            _ => return Err(Code::EINVAL.because("the flags give more than one size of bucket")),
        };
        let is_valid = |region: &Region| region.buckets != 0 && region.scale <= FULL_SCALE;
        require(!regions.is_empty() && regions.iter().all(is_valid), Code::EINVAL).map_err(
            |code| code.because("each region needs a buffer, and a scale up to 0x20000"),
        )?;
        let mut regions = regions.to_vec();
        // Where regions overlap, the one that starts nearest below the address has it.
        regions.sort_by_key(|region| std::cmp::Reverse(region.first_address));
        Ok(Self { regions, bucket_bytes, flags, random: AtomicU64::new(0) })
    }

    /// `periods` is how many thresholds the sample stands for.
    pub fn record(&self, address: usize, periods: u64) {
        let has = |flag| self.flags & flag != 0;
        let Some(bucket) = self.regions.iter().find_map(|region| self.bucket(region, address))
        else {
            return;
        };
        let mut bytes = [0; 8];
        // SAFETY: the bucket lies in a region's buffer, by the constructor's promise.
        unsafe { bucket.copy_to(bytes.as_mut_ptr(), self.bucket_bytes) };
        let count = u64::from_le_bytes(bytes);
        if has(PROFIL_RANDOM) && self.random_16_bits() < 0x4000
            || has(PROFIL_COMPRESS) && self.random_16_bits() < count
        {
            return;
        }
        let most = u64::MAX >> (64 - 8 * self.bucket_bytes);
        let count = count.saturating_add(if has(PROFIL_WEIGHTED) { periods } else { 1 }).min(most);
        // SAFETY: as above.
        unsafe { bucket.copy_from(count.to_le_bytes().as_ptr(), self.bucket_bytes) };
    }

    fn bucket(&self, region: &Region, address: usize) -> Option<*mut u8> {
        if (region.first_address, region.scale) == (0, CATCH_ALL_SCALE) {
            return Some(region.buckets as _);
        }
        let distance = address.checked_sub(region.first_address)? as u128;
        let index = distance * u128::from(region.scale) / u128::from(FULL_SCALE);
        let offset = (index as usize).checked_mul(self.bucket_bytes)?;
        (offset < (region.bytes as usize).saturating_sub(self.bucket_bytes - 1))
            .then(|| (region.buckets + offset) as _)
    }

    /// A scrambled counter, since a signal handler cannot call `random`.
    fn random_16_bits(&self) -> u64 {
        let step = self.random.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed);
        (step ^ step >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 48
    }
}
