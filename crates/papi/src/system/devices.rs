//! The types of device and their attributes. Only the processor is looked for.

use super::hardware;
use super::topology::topology;
use crate::abi::system_info::{Cache, HOLDS_BOTH, HOLDS_DATA, HOLDS_INSTRUCTIONS};
use crate::code::{Code, Result, require};
use std::cell::Cell;
use std::ffi::CStr;

const CPU: usize = 0;
const GPU_VENDORS: [&CStr; 2] = [c"NVIDIA", c"AMD/ATI"];
const TYPES: usize = 1 + GPU_VENDORS.len();

/// By level from 0 and by content, in the order of the attributes.
const CACHES: [(usize, i32); 4] =
    [(0, HOLDS_INSTRUCTIONS), (0, HOLDS_DATA), (1, HOLDS_BOTH), (2, HOLDS_BOTH)];

pub enum Value {
    Number(i32),
    /// With its zero.
    Text(&'static [u8]),
}

/// The calling thread's next type among the bits of `mask`. A mask of 0 gives the first and starts
/// over, and so does the error after the last.
pub fn next_type(mask: i32) -> Result<usize> {
    thread_local!(static NEXT: Cell<usize> = const { Cell::new(0) });
    let found = (NEXT.replace(0)..TYPES).find(|kind| mask & 1 << kind != 0);
    found.inspect(|kind| NEXT.set(kind + 1)).or((mask == 0).then_some(CPU)).ok_or(Code::EINVAL)
}

/// `attribute` is a `PAPI_dev_type_attr_e`.
pub fn of_type(kind: usize, attribute: i32) -> Result<Value> {
    require(kind < TYPES, Code::EINVAL)?;
    Ok(match (attribute, kind) {
        (0, _) => Value::Number(kind as i32),
        (1, CPU) => Value::Number(hardware().vendor),
        (2, CPU) => Value::Text(hardware().vendor_string.bytes()),
        (3, CPU) => Value::Number(1),
        (4, CPU) => Value::Text(b"Device Initialized\0"),
        (1 | 3, _) => Value::Number(0),
        (2, _) => Value::Text(GPU_VENDORS[kind - 1].to_bytes_with_nul()),
        (4, _) => Value::Text(b"Nonius does not look for GPUs\0"),
        _ => return Err(Code::ENOSUPP),
    })
}

/// `attribute` is a `PAPI_dev_attr_e`. For the last three, `id` is a NUMA node or a CPU.
pub fn of_device(kind: usize, id: i32, attribute: i32) -> Result<Value> {
    require(kind < TYPES, Code::EINVAL)?;
    require(kind == CPU, Code::ENOSUPP)?;
    let (hardware, topology) = (hardware(), topology());
    let node = || topology.nodes.get(id as usize).ok_or(Code::EINVAL);
    let cache = || {
        let (level, holds) = CACHES[(attribute as usize - 1) % CACHES.len()];
        let mut caches = hardware.levels[level].caches.into_iter();
        caches.find(|cache: &Cache| cache.kind & HOLDS_BOTH == holds).unwrap_or_default()
    };
    Ok(Value::Number(match attribute {
        0 => return Ok(Value::Text(hardware.model_string.bytes())),
        1..=4 => cache().size,
        5..=8 => cache().line_size,
        9..=12 => cache().lines,
        13..=16 => cache().associativity,
        17 => hardware.sockets,
        18 => hardware.nodes,
        19 => topology.cores as i32,
        20 => hardware.cpus,
        21 => hardware.cpuid_family,
        22 => hardware.cpuid_model,
        23 => hardware.cpuid_stepping,
        24 => node()?.mebibytes as i32,
        25 => {
            let node = topology.nodes.iter().position(|node| node.cpus.contains(&(id as u32)));
            node.ok_or(Code::EINVAL)? as i32
        }
        26 => node()?.cpus.len() as i32,
        _ => return Err(Code::ENOSUPP),
    }))
}
