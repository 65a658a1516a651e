//! What a name means on any machine.

use super::{cache, generic, presets};

/// What a preset or one of the kernel's generic events counts, whatever modifiers follow its name.
/// It asks nothing of this machine, so it serves a run that was made on another.
pub fn meaning(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let name = name.strip_prefix("perf::").unwrap_or(&name).split(':').next()?;
    let generic = generic::TABLE.iter().find(|row| row.names.contains(&name));
    let known = generic.map(|row| row.description).or(presets::find(name).map(|it| it.description));
    let of_cache = || cache::all().into_iter().find(|it| it.0.eq_ignore_ascii_case(name));
    known.map(str::to_owned).or_else(|| Some(of_cache()?.1))
}
