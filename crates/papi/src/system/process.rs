//! The program and its libraries in memory.

use super::{field, leading_number};
use crate::abi::system_info::{AddressMap, Executable, Libraries, Memory};
use crate::code::{Code, Result};
use once_cell::race::OnceBox;
use std::{fs, io};

pub fn executable() -> Result<&'static Executable> {
    static EXECUTABLE: OnceBox<Executable> = OnceBox::new();
    EXECUTABLE.get_or_try_init(|| {
        let path = own_path()?;
        let own = loaded()?.into_iter().find(|map| map.name == path.as_str().into());
        let name = path.rsplit('/').next().unwrap_or_default().into();
        let map = AddressMap { name, ..own.unwrap_or_default() };
        Ok(Box::new(Executable { path: path.as_str().into(), map }))
    })
}

/// Those that are loaded now. An earlier answer stays valid, since a thread may still read it.
pub fn libraries() -> Result<&'static Libraries> {
    static ANSWERS: boxcar::Vec<(Libraries, Vec<AddressMap>)> = boxcar::Vec::new();
    let (mut maps, program) = (loaded()?, own_path()?.as_str().into());
    maps.retain(|map| map.name != program);
    let same = ANSWERS.iter().find(|(_, answer)| answer.1 == maps).map(|(index, _)| index);
    let index = same.unwrap_or_else(|| {
        let first = if maps.is_empty() { 0 } else { maps.as_ptr() as usize };
        ANSWERS.push((Libraries { maps: first, count: maps.len() as i32 }, maps))
    });
    Ok(&ANSWERS[index].0)
}

pub fn memory() -> Result<Memory> {
    let status = own_file("status")?;
    let kibibytes = |key| field(&status, key).and_then(leading_number).unwrap_or(0);
    Ok(Memory {
        peak: kibibytes("VmPeak"),
        size: kibibytes("VmSize"),
        resident: kibibytes("VmRSS"),
        high_water_mark: kibibytes("VmHWM"),
        shared: kibibytes("RssFile") + kibibytes("RssShmem"),
        text: kibibytes("VmExe"),
        library: kibibytes("VmLib"),
        heap: kibibytes("VmData"),
        locked: kibibytes("VmLck"),
        stack: kibibytes("VmStk"),
        page_size: crate::c::page_size(),
        page_tables: kibibytes("VmPTE"),
    })
}

/// Each file that has code in memory. `dl_iterate_phdr` would take a lock that a `fork` may have
/// left held.
fn loaded() -> Result<Vec<AddressMap>> {
    let mut maps: Vec<AddressMap> = Vec::new();
    for (range, rights, path) in own_file("maps")?.lines().filter_map(mapping) {
        if path.starts_with('/') && maps.last().is_none_or(|last| last.name != path.into()) {
            maps.push(AddressMap { name: path.into(), ..AddressMap::default() });
        }
        let Some(map) = maps.last_mut() else { continue };
        let part = match (path.starts_with('/'), rights.contains('x'), rights.contains('w')) {
            (true, true, _) => &mut map.text,
            (true, false, true) => &mut map.data,
            (false, _, true) if path.is_empty() && range[0] == map.data[1] => &mut map.bss,
            _ => continue,
        };
        *part = [if part[0] == 0 { range[0] } else { part[0] }, range[1]];
    }
    maps.retain(|map| map.text[0] != 0);
    Ok(maps)
}

fn mapping(line: &str) -> Option<([usize; 2], &str, &str)> {
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    let address = |digits| usize::from_str_radix(digits, 16).ok();
    Some(([address(start)?, address(end)?], fields.next()?, fields.nth(3).unwrap_or("").trim()))
}

fn own_path() -> Result<String> {
    Ok(fs::read_link("/proc/self/exe").map_err(unreadable)?.to_string_lossy().into_owned())
}

fn own_file(name: &str) -> Result<String> {
    let bytes = fs::read(format!("/proc/self/{name}")).map_err(unreadable)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn unreadable(error: io::Error) -> Code {
    Code::ESYS.because(format_args!("cannot read /proc/self: {error}; is /proc mounted?"))
}
