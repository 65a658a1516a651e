//! A thread's registers, by their numbers in DWARF.

pub use architecture::*;

const COUNT: usize = 33;

#[cfg(target_arch = "x86_64")]
mod architecture {
    pub const FRAME_POINTER: u16 = 6;
    pub const STACK_POINTER: u16 = 7;
    pub const RETURN_ADDRESS: u16 = 16;
    /// DWARF has no number for it.
    pub const INSTRUCTION_POINTER: u16 = 32;
    /// The kernel's number and DWARF's, in the order of a sample.
    #[rustfmt::skip]
    pub const SAMPLED_REGISTERS: [(u8, u16); 17] = [
        (0, 0), (1, 3), (2, 2), (3, 1), (4, 4), (5, 5), (6, 6), (7, 7), (8, INSTRUCTION_POINTER),
        (16, 8), (17, 9), (18, 10), (19, 11), (20, 12), (21, 13), (22, 14), (23, 15),
    ];

    pub fn without_signature(address: u64) -> u64 {
        address
    }
}

#[cfg(target_arch = "aarch64")]
mod architecture {
    pub const FRAME_POINTER: u16 = 29;
    pub const RETURN_ADDRESS: u16 = 30;
    pub const STACK_POINTER: u16 = 31;
    pub const INSTRUCTION_POINTER: u16 = 32;
    /// The kernel's number and DWARF's, in the order of a sample.
    pub const SAMPLED_REGISTERS: [(u8, u16); super::COUNT] = {
        let (mut all, mut number) = ([(0, 0); super::COUNT], 0);
        while number < all.len() {
            all[number] = (number as u8, number as u16);
            number += 1;
        }
        all
    };

    /// Pointer authentication signs a return address in the bits that no address uses.
    pub fn without_signature(address: u64) -> u64 {
        address & ((1 << 48) - 1)
    }
}

#[derive(Clone, Copy)]
pub struct Registers {
    values: [u64; COUNT],
    /// One bit for each.
    known: u64,
}

impl Default for Registers {
    fn default() -> Self {
        Self { values: [0; COUNT], known: 0 }
    }
}

impl Registers {
    pub fn is_tracked(register: u16) -> bool {
        register < INSTRUCTION_POINTER
    }

    pub fn get(&self, register: u16) -> Option<u64> {
        self.values.get(usize::from(register)).copied().filter(|_| self.known >> register & 1 == 1)
    }

    pub fn set(&mut self, register: u16, value: Option<u64>) {
        if let Some(place) = self.values.get_mut(usize::from(register)) {
            *place = value.unwrap_or(0);
            self.known = self.known & !(1 << register) | u64::from(value.is_some()) << register;
        }
    }
}
