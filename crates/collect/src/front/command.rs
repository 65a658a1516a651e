//! The user's command, made ready to execute.

use crate::ledger::Root;
use crate::os::arena::Arena;
use crate::os::process;
use nonius_kernel::executable::{self, Program, SCRATCH_BYTES, TRACE_VARIABLE};
use nonius_kernel::injection::{Injection, PRELOAD_VARIABLE};
use nonius_kernel::procfs::Task;
use nonius_wire::{Handoff, Verdict};
use std::ffi::{CStr, CString, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub struct Command {
    pub arguments: Vec<CString>,
    /// The user's environment, then the probe's two variables if it is to be probed.
    pub environment: Vec<CString>,
    pub verdict: Verdict,
    /// The file that will be executed, if one is there.
    pub path: Option<CString>,
    serial: u64,
}

impl Command {
    pub fn prepare(words: &[OsString], probe: Option<(&Path, &Arena)>) -> Self {
        // Arguments come from C strings, so they hold no zero.
        let arguments: Vec<_> =
            words.iter().map(|word| CString::new(word.as_bytes()).unwrap_or_default()).collect();
        let mut environment = process::environment();
        let directories = std::env::var_os("PATH");
        let mut buffer = [0; libc::PATH_MAX as usize];
        let path = executable::search(
            &arguments[0],
            directories.as_ref().map(|path| path.as_bytes()),
            &mut buffer,
        );
        let scratch = &mut [0; SCRATCH_BYTES];
        let program = path.and_then(|path| executable::inspect(libc::AT_FDCWD, path, scratch, &[]));
        let mut program = program.unwrap_or(Program::new(Verdict::Unreadable));
        let words = arguments.iter().map(|argument| argument.to_bytes_with_nul());
        program.look_past_loader(libc::AT_FDCWD, words.clone(), scratch);
        if let Some(path) = path {
            rename_in_shell_variable(&mut environment, path);
        }

        let (mut verdict, mut serial) = (program.verdict, 0);
        let traces = environment.iter().any(|entry| entry.to_bytes().starts_with(TRACE_VARIABLE));
        match probe {
            _ if program.only_lists_libraries(traces, words) => {}
            Some((library, arena)) if verdict == Verdict::Probed => {
                serial = arena.header().next_serial();
                let handoff = Handoff {
                    segment: arena.id(),
                    secret: arena.secret,
                    process: serial,
                    ..Handoff::default()
                };
                let user_preload = environment
                    .iter()
                    .rev()
                    .find_map(|entry| entry.to_bytes().strip_prefix(PRELOAD_VARIABLE));
                let injection = Injection {
                    program: &program,
                    user_preload: user_preload.unwrap_or_default(),
                    library: library.as_os_str().as_bytes(),
                    handoff,
                };
                let mut buffer = vec![0; injection.bytes()];
                let variables = injection.variables(&mut buffer);
                environment.extend(variables.into_iter().flatten().map(CStr::to_owned));
            }
            None if verdict == Verdict::Probed => verdict = Verdict::Unreachable,
            _ => {}
        }
        Self { path: path.map(CStr::to_owned), arguments, environment, verdict, serial }
    }

    /// The user's own environment, if the probe's variables were added to it.
    pub fn plain_environment(&self) -> Option<&[CString]> {
        (self.serial != 0).then(|| &self.environment[..self.environment.len() - 2])
    }

    pub fn root(&self, pid: u32) -> Root {
        let arguments = self
            .arguments
            .iter()
            .flat_map(|argument| argument.to_bytes_with_nul())
            .copied()
            .collect();
        Root {
            serial: self.serial,
            pid,
            ppid: std::process::id(),
            verdict: self.verdict,
            launcher_rss_bytes: Task::OwnProcess.peak_rss_bytes(&mut [0; 4096]),
            arguments,
            placement: nonius_mpi::Placement::find(|name| std::env::var(name).ok()),
        }
    }
}

/// Some shells put the path of the command that they run in `_`. Bare, that is the program's.
fn rename_in_shell_variable(environment: &mut [CString], program: &CStr) {
    let names_us = |value: &[u8]| {
        let own = std::env::args_os().next().unwrap_or_default();
        !own.is_empty() && Path::new(std::ffi::OsStr::from_bytes(value)).ends_with(own)
    };
    if let Some(entry) = environment
        .iter_mut()
        .find(|entry| entry.to_bytes().strip_prefix(b"_=").is_some_and(names_us))
    {
        *entry = CString::new([b"_=", program.to_bytes()].concat()).unwrap_or_default();
    }
}
