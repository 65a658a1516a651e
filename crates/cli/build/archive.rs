//! Turns Rust's static library into one that is small and shows only its C interface.
//!
//! Rust's own has all of `std` under global names, some of which clash with those of any other
//! Rust library in the same program.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// One section of each kind: the names of thousands would take more room than their code. Nothing
/// refers to the unwinding tables, but without them a panic could not be caught.
const MERGE_SECTIONS: &str = "SECTIONS {
    .text 0 : { *(.text .text.*) }
    .rodata 0 : { *(.rodata .rodata.*) }
    .gcc_except_table 0 : { *(.gcc_except_table .gcc_except_table.*) }
    .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
    .data 0 : { *(.data .data.*) }
    .bss 0 : { *(.bss .bss.*) }
    .tdata 0 : { *(.tdata .tdata.*) }
    .tbss 0 : { *(.tbss .tbss.*) }
    .eh_frame 0 : { KEEP(*(.eh_frame)) }
    /DISCARD/ : { *(.llvmbc .llvmcmd .llvm_addrsig .debug_*) }
}";

/// An archive of one object, with what `archive` needs for the symbols that `shared` exports.
pub fn reduce(directory: &Path, archive: &str, shared: &str) -> Result<Vec<u8>, String> {
    let run = |tool, arguments: &[&str]| {
        output_of(Command::new(find(tool)?).args(arguments).current_dir(directory))
    };
    let write = |name, text: &str| fs::write(directory.join(name), text).map_err(|e| e.to_string());

    let listing = run("nm", &["-D", "--defined-only", "-P", shared])?;
    let exports: Vec<_> = listing.lines().filter_map(|line| line.split(' ').next()).collect();
    write("exports", &(exports.join("\n") + "\n"))?;
    // The C library's names give way to a program's own definitions, as they do in its archive.
    let borrowed = exports.iter().filter(|name| !name.to_lowercase().starts_with("papi"));
    write("weak", &borrowed.map(|name| format!("{name}\n")).collect::<String>())?;
    write("merge.ld", MERGE_SECTIONS)?;

    // A group left in place could be dropped for another library's of the same name.
    let mut link = vec!["-r", "--gc-sections", "--force-group-allocation", "-T", "merge.ld"];
    link.extend(exports.iter().flat_map(|name| ["-u", name]));
    link.extend([archive, "-o", "papi.o"]);
    run("ld", &link)?;
    run("objcopy", &["--keep-global-symbols=exports", "--strip-unneeded", "papi.o"])?;
    run("objcopy", &["--weaken-symbols=weak", "papi.o"])?;
    run("ar", &["rcsD", "reduced.a", "papi.o"])?;
    fs::read(directory.join("reduced.a")).map_err(|error| error.to_string())
}

/// The target's C compiler knows the binutils that go with it.
fn find(tool: &str) -> Result<String, String> {
    let compiler = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    Ok(output_of(Command::new(compiler).arg(format!("-print-prog-name={tool}")))?.trim().to_owned())
}

fn output_of(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    let errors = String::from_utf8_lossy(&output.stderr).replace('\n', " ");
    (output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
        .ok_or_else(|| format!("{program} failed: {errors}"))
}
