//! The functions that run at one instruction.

use crate::dwarf::Scope;
use crate::module::Module;
use crate::{mangling, runtimes};
use nonius_profile::InFunction;

/// The inlined functions, innermost first, and the one that holds them.
pub fn scopes(module: &mut Module, address: u64) -> (Vec<Scope>, Scope) {
    let (symbol, mut inlined) = (module.symbol(address), module.scopes(address));
    let mut outer = inlined.pop().unwrap_or_default();
    // Compilers leave mangled names out for private functions, and only those have the scope.
    if outer.name.is_none() || symbol.as_deref().is_some_and(mangling::is_mangled) {
        outer.name = symbol;
    }
    (inlined, outer)
}

/// Whether the user wrote this inlined function.
pub fn is_users(scope: &Scope) -> bool {
    scope.file.as_deref().is_some_and(|file| !runtimes::has_source(file))
        && scope.name.as_deref().is_none_or(|name| runtimes::of_symbol(name).is_none())
}

/// glibc calls its own functions by a second name, and MPI has one for tools.
fn without_alias(name: &[u8]) -> &[u8] {
    let name = name.strip_prefix(b"P").filter(|it| it.starts_with(b"MPI_")).unwrap_or(name);
    name.strip_prefix(b"__GI_").map_or(name, |own| own.strip_prefix(b"__").unwrap_or(own))
}

pub fn at(module: &mut Module, address: u64) -> Vec<InFunction> {
    let (inlined, mut outer) = scopes(module, address);
    outer.name = outer.name.or_else(|| module.private_symbol(address));
    let inlined = inlined.into_iter().map(|scope| (is_users(&scope), scope));
    let all = inlined.chain([(module.is_user_code(address), outer)]);
    let describe = |(is_users, Scope { name, file, line }): (bool, Scope)| InFunction {
        name: name.map(|name| mangling::readable(without_alias(&name))[..].into()),
        file: file.map(|file| file[..].into()),
        line,
        in_runtime: !is_users,
    };
    all.map(describe).collect()
}
