//! What papiex reads from the environment, and the one variable that it sets.

use super::args::Args;
use super::complain;
use anyhow::Context;
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Holds a link to `libpapiex.so.1` alone. With the prefix's `lib` on its path, a program would get
/// our PAPI library in place of its own.
pub const LIBRARY_DIRECTORY: &str = "lib/nonius/papiex";

/// The program's `LD_LIBRARY_PATH`, if it is not the user's.
pub fn library_path(args: &Args) -> Option<OsString> {
    let given = |name| env::var_os(name).filter(|value| !value.is_empty());
    let own = env::current_exe().ok();
    let own = own.and_then(|binary| Some(binary.parent()?.parent()?.join(LIBRARY_DIRECTORY)));
    let own = own.filter(|directory| directory.is_dir()).map(OsString::from);
    let mut parts: Vec<_> = given("PAPIEX_LD_LIBRARY_PATH").into_iter().chain(own).collect();
    if args.no_ld_path || parts.is_empty() {
        return None;
    }
    parts.extend(given("LD_LIBRARY_PATH"));
    Some(parts.join(":".as_ref()))
}

/// The command, with `./` before a program that is here but not on the path.
pub fn command(args: &Args) -> Vec<OsString> {
    let mut command = args.command.clone();
    let here = Path::new(".").join(&command[0]);
    let path = env::var_os("PATH").unwrap_or("/bin:/usr/bin".into());
    if !command[0].as_encoded_bytes().contains(&b'/')
        && here.is_file()
        && !env::split_paths(&path).any(|directory| directory.join(&command[0]).is_file())
    {
        command[0] = here.into();
    }
    command
}

pub fn constants() -> anyhow::Result<Vec<(String, f64)>> {
    let list = env::var("PAPIEX_REPORT_ARCH_VALUES").unwrap_or_default();
    let constant = |entry: &str| {
        let (name, value) = entry.split_once('=')?;
        let value = value.trim().parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0)?;
        Some((name.trim().to_owned(), value))
    };
    let entries = list.trim_start_matches('\u{feff}').split([',', '\r', '\n']);
    let entries = entries.filter(|entry| !entry.trim().is_empty());
    let wrong = |entry| format!("PAPIEX_REPORT_ARCH_VALUES has {entry:?}; write NAME=NUMBER");
    entries.map(|entry| constant(entry).with_context(|| wrong(entry))).collect()
}

/// The work of `-s`.
pub fn print_settings(args: &Args) -> io::Result<()> {
    let is_csh = env::var("SHELL").is_ok_and(|shell| shell.ends_with("csh"));
    let options = args.options.iter().filter(|word| *word != "-s" && *word != "--");
    let options = Vec::from_iter(options.cloned()).join(" ".as_ref());
    let path = library_path(args).map(|path| ("LD_LIBRARY_PATH", path));
    for (name, value) in [("PAPIEX_DEFAULT_ARGS", options)].into_iter().chain(path) {
        let value = value.to_string_lossy().replace('\'', r"'\''");
        let (verb, sign) = if is_csh { ("setenv", ' ') } else { ("export", '=') };
        writeln!(io::stdout(), "{verb} {name}{sign}'{value}';")?;
    }
    complain("the environment alone measures nothing: still put papiex before each command");
    Ok(())
}

/// Its output goes to standard error, as standard output was the program's and is closed.
pub fn run_closing_command() {
    let Some(script) = env::var_os("PAPIEX_EXEC_CMD") else { return };
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(script).stdout(io::stderr());
    // SAFETY: both calls are safe after a fork, and the set is plain integers.
    unsafe {
        shell.pre_exec(|| {
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
            Ok(())
        })
    };
    if let Err(cause) = shell.status() {
        complain(format!("cannot run PAPIEX_EXEC_CMD: {cause}"));
    }
}
