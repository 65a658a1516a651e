//! Finds the calls that leave no frame, because the compiler made jumps of them.

use crate::dwarf::Call;
use crate::module::Module;

/// How many jumps in a row are followed.
const MAX_JUMPS: usize = 4;

/// An address inside the last jump that is known to have followed the call at `address`.
///
/// None of the user's functions may be further in on the stack. So if one was called, it has left
/// by a jump, and if it has only one, that is the one.
pub fn after(module: &mut Module, address: u64) -> Option<u64> {
    let mut jumps = Vec::new();
    let mut function = callee(module, address);
    while let Some(start) = function.filter(|&start| module.is_user_code(start))
        && jumps.len() < MAX_JUMPS
        && let Some(Call { address, callee, .. }) = only_jump(module, start)
    {
        jumps.push(address);
        function = callee.and_then(|name| module.function_named(&name));
    }
    jumps.pop()
}

fn callee(module: &mut Module, address: u64) -> Option<u64> {
    let name = module.calls(address)?.all.iter().find(|call| call.address == address);
    let name = name.and_then(|call| call.callee.clone());
    // A library calls its own public functions through stubs, which only a name sees past.
    module.direct_callee(address).or_else(|| module.function_named(&name?))
}

fn only_jump(module: &mut Module, function: u64) -> Option<Call> {
    let calls = module.calls(function)?;
    let mut jumps = calls.all.iter().filter(|call| call.is_jump);
    jumps.next().filter(|_| calls.has_every_jump && jumps.next().is_none()).cloned()
}
