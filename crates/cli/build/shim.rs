//! A small crate around one of the workspace's, which makes a C library of it.
//!
//! Cargo cannot make one package depend on another's `cdylib`, so this writes such a crate and runs
//! cargo on it. That works from a checkout, from `cargo install --git` and from packaged crates.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub struct Shim {
    pub directory: PathBuf,
    pub target_directory: PathBuf,
}

impl Shim {
    /// `crates` has the wrapped crate, then the workspace's crates under it. Each publishes its
    /// directory through `links`. `settings` continues the manifest's `[lib]` table.
    pub fn write(crates: &[&str], settings: &str, source: &str) -> Self {
        let directory = output(crates[0]);
        let shim = Self { target_directory: directory.join("target"), directory };
        let mut manifest = format!(
            "[package]\nname = \"nonius-{}-library\"\nversion = \"0.0.0\"\nedition = \"2024\"\n\
             [workspace]\n[lib]\npath = \"lib.rs\"\n{settings}",
            crates[0]
        );
        for (index, name) in crates.iter().enumerate() {
            let directory = crate_directory(name);
            println!("cargo::rerun-if-changed={}", directory.display());
            let table = if index == 0 { "dependencies" } else { "patch.crates-io" };
            writeln!(manifest, "[{table}.nonius-{name}]\npath = {directory:?}").unwrap();
        }
        fs::create_dir_all(&shim.directory).expect("the build directory is writable");
        shim.put("Cargo.toml", manifest.as_bytes());
        shim.put("lib.rs", source.as_bytes());
        shim.copy_lock_file();
        shim
    }

    pub fn put(&self, name: &str, content: &[u8]) {
        write_if_changed(&self.directory.join(name), content);
    }

    /// Cargo keeps the versions that it finds there, and drops the packages that it does not need.
    fn copy_lock_file(&self) {
        let package = PathBuf::from(variable("CARGO_MANIFEST_DIR"));
        let mut candidates = package.ancestors().map(|directory| directory.join("Cargo.lock"));
        if let Some(lock) = candidates.find(|path| path.exists()) {
            println!("cargo::rerun-if-changed={}", lock.display());
            self.put("Cargo.lock", &fs::read(lock).expect("cargo has read the lock file"));
        }
    }

    /// Returns the directory with the results. `flags` are for the shim crate alone, and `common`
    /// for every crate.
    pub fn build(&self, flags: &[&str], common: &[&str]) -> Option<PathBuf> {
        let target = variable("TARGET");
        let outer_flags = variable("CARGO_ENCODED_RUSTFLAGS");
        let common = [flags_for_every_crate(&target), common, &path_remappings(&outer_flags)];
        let mut cargo = Command::new(variable("CARGO"));
        cargo
            .current_dir(&self.directory)
            .args(["rustc", "--release", "--offline", "--target", &target])
            .arg("--target-dir")
            .arg(&self.target_directory)
            .arg("--")
            .args(flags)
            // Clippy, coverage and sanitizer settings of the outer build must not reach a library.
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("CARGO_INCREMENTAL")
            .env("CARGO_ENCODED_RUSTFLAGS", common.concat().join("\x1f"))
            // The outer build holds the lock on its own build directory.
            .env("CARGO_BUILD_BUILD_DIR", &self.target_directory);
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("CARGO_PROFILE_") {
                cargo.env_remove(name);
            }
        }
        if let Ok(linker) = env::var("RUSTC_LINKER") {
            cargo.arg(format!("-Clinker={linker}"));
        }
        let status = cargo.status().expect("cargo can be started");
        status.success().then(|| self.target_directory.join(target).join("release"))
    }
}

fn flags_for_every_crate(target: &str) -> &'static [&'static str] {
    // Arm's out-of-line atomics would be a sixth of a `PAPI_read`, and ours are never contended.
    match target.starts_with("aarch64") {
        true => &["-Cforce-unwind-tables=yes", "-Ctarget-feature=-outline-atomics"],
        false => &["-Cforce-unwind-tables=yes"],
    }
}

/// Whoever keeps the build machine's paths out of the binary means its libraries too.
fn path_remappings(flags: &str) -> Vec<&str> {
    flags.split('\x1f').filter(|flag| flag.starts_with("--remap-path-prefix=")).collect()
}

/// Clippy makes no binary, so it need not wait for a library to put in one.
pub fn is_lint() -> bool {
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    env::var_os("CLIPPY_ARGS").is_some()
}

pub fn crate_directory(name: &str) -> PathBuf {
    variable(&format!("DEP_NONIUS_{}_DIR", name.to_uppercase())).into()
}

/// A path among those that the binary's source can include.
pub fn output(name: &str) -> PathBuf {
    Path::new(&variable("OUT_DIR")).join(name)
}

pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name} for build scripts"))
}

pub fn read(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

/// Leaves the modification time alone when it can, so that cargo rebuilds nothing needlessly.
pub fn write_if_changed(path: &Path, content: &[u8]) {
    if fs::read(path).ok().as_deref() != Some(content) {
        fs::write(path, content).expect("the build directory is writable");
    }
}
