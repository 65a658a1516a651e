//! Picks the call on a stack that the user wants to see.

use crate::dwarf::Scope;
use crate::module::Module;
use crate::modules::Modules;
use crate::{Frame, functions, mangling, runtimes, tail_calls};
use nonius_profile::{Site, Text};

pub fn outline(modules: &Modules, frame: Frame) -> Site {
    let module = modules.get(frame.module).map(|module| module.path().into());
    Site { module, offset: frame.offset, ..Site::default() }
}

pub fn find(modules: &mut Modules, frames: &[Frame]) -> Site {
    let mut in_runtime: Vec<Site> = Vec::new();
    for &frame in frames {
        let outline = outline(modules, frame);
        let described = modules.with(frame.module, |module| {
            let offset = tail_calls::after(module, frame.offset).unwrap_or(frame.offset);
            describe(module, Site { offset, ..outline.clone() })
        });
        let site = described.unwrap_or(outline);
        if in_runtime.last().is_some_and(|callee| calls_start_up(&site, callee)) {
            break;
        }
        if !site.in_runtime {
            return site;
        }
        in_runtime.push(site);
    }
    most_telling(in_runtime)
}

fn function(site: &Site) -> &[u8] {
    site.function.as_ref().map_or(&[], Text::as_bytes)
}

/// Finds the start-up code that does not look it: a stripped `_start`, and the `main` of rustc.
fn calls_start_up(caller: &Site, callee: &Site) -> bool {
    function(callee) == runtimes::C_START
        || function(callee).starts_with(runtimes::RUST_START) && function(caller) == b"main"
}

/// The outermost function is the reason for the call, unless it is there on every stack.
fn most_telling(mut sites: Vec<Site>) -> Site {
    let tells = |site: &Site| site.function.is_some() && !runtimes::is_commonplace(function(site));
    let at = sites.iter().rposition(tells).unwrap_or(0);
    if sites.is_empty() { Site::default() } else { sites.swap_remove(at) }
}

/// Fills in the innermost of the user's functions at the site's offset, or else the runtime's.
fn describe(module: &mut Module, outline: Site) -> Site {
    let (inlined, outer) = functions::scopes(module, outline.offset);
    let own = inlined.into_iter().find(functions::is_users);
    let in_runtime = own.is_none() && !module.is_user_code(outline.offset);
    let Scope { name, file, line } = own.unwrap_or(outer);
    Site {
        function: name.map(|name| mangling::readable(&name)[..].into()),
        file: file.map(|file| file[..].into()),
        line,
        in_runtime,
        ..outline
    }
}
