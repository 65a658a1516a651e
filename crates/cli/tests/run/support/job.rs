//! A test's own directory, and commands that run in it bare or measured.

use super::{Finished, Report, Running, finish, is_root, skip, wait_until};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use tempfile::TempDir;

pub const NONIUS: &str = env!("CARGO_BIN_EXE_nonius");

/// The path of a file under `tests/programs`.
pub fn source(name: &str) -> String {
    format!("{}/tests/programs/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The words after `key` in a program's header comment.
pub fn header(name: &str, key: &str) -> Vec<String> {
    let text = fs::read_to_string(source(name)).unwrap();
    let line = text
        .lines()
        .find_map(|line| line.trim_start_matches(['/', '#', '!', ' ']).strip_prefix(key));
    line.unwrap_or("").split_whitespace().map(str::to_owned).collect()
}

/// Holds `work`, where programs run; `bin`, which is on their path; and the run directory `run`.
pub struct Job {
    root: String,
    wrapper: Vec<String>,
    options: Vec<String>,
    _directory: TempDir,
}

impl Job {
    pub fn new() -> Self {
        let directory = tempfile::Builder::new().prefix("nonius-test-").tempdir().unwrap();
        fs::set_permissions(&directory, fs::Permissions::from_mode(0o755)).unwrap();
        let root = directory.path().canonicalize().unwrap().to_str().unwrap().to_owned();
        let job = Self { root, wrapper: vec![], options: vec![], _directory: directory };
        for name in ["bin", "work"] {
            fs::create_dir(job.path(name)).unwrap();
        }
        job
    }

    /// Starts every command through `wrapper`, which comes before `nonius`.
    pub fn wrap(&mut self, wrapper: &[&str]) {
        self.wrapper.extend(wrapper.iter().map(|&word| word.to_owned()));
    }

    /// Starts every command from a shell that has run `setup`.
    pub fn wrap_in_shell(&mut self, setup: &str) {
        self.wrap(&["sh", "-ec", &format!("{setup}\nexec \"$@\""), "sh"]);
    }

    /// A job whose commands each get private mounts, made by `setup`. `None` is a reported skip.
    pub fn with_mounts(setup: &str) -> Option<Self> {
        let mut job = Self::new();
        job.wrap(&["unshare", if is_root() { "-m" } else { "-rm" }]);
        if !job.bare(&["mount", "-t", "tmpfs", "tmpfs", &job.path("bin")]).status.success() {
            skip("a mount namespace of its own");
            return None;
        }
        job.wrap_in_shell(setup);
        Some(job)
    }

    /// Adds options for `nonius run`.
    pub fn options(&mut self, options: &[&str]) {
        self.options.extend(options.iter().map(|&word| word.to_owned()));
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.root)
    }

    pub fn has(&self, name: &str) -> bool {
        fs::exists(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// Makes an executable in `bin`, and returns its path.
    pub fn script(&self, name: &str, text: &str) -> String {
        // A file that this process wrote may still be open in another test's fork, and so busy.
        self.write("script", text);
        let path = self.path(&format!("bin/{name}"));
        finish(Command::new("install").args([&self.path("script"), &path])).exited(0);
        path
    }

    /// Builds a program of `tests/programs` into `bin`, and returns its path.
    pub fn compile(&self, name: &str) -> String {
        let compiler = match name.rsplit('.').next() {
            Some("cpp") => "g++",
            Some("f90") => "gfortran",
            _ => "cc",
        };
        self.compile_with(compiler, name)
    }

    pub fn compile_with(&self, compiler: &str, name: &str) -> String {
        let stem = std::path::Path::new(name).file_stem().unwrap();
        let program = self.path(&format!("bin/{}", stem.display()));
        let mut command = Command::new(compiler);
        command.args(["-O2", "-g", "-pthread", &source(name), "-o", &program, "-ldl"]);
        finish(command.args(header(name, "flags:"))).exited(0);
        program
    }

    /// Likewise, linked statically.
    pub fn compile_static(&self, name: &str) -> String {
        let program = self.path("bin/static");
        self.bare(&["cc", "-static", "-pthread", &source(name), "-o", &program]).exited(0);
        program
    }

    /// Waits until the running job has saved a report of which `condition` holds.
    pub fn wait_for_report(&self, what: &str, condition: impl Fn(&Report) -> bool) {
        wait_until(what, || {
            let opens = finish(Command::new(NONIUS).args(["report", &self.path("run")]));
            opens.status.success() && condition(&self.report())
        });
    }

    /// The command, wrapped, with the job's directory and environment.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut words = self.wrapper.iter().map(String::as_str).chain(words.iter().copied());
        let mut command = Command::new(words.next().unwrap());
        let path = format!("{}:{}", self.path("bin"), std::env::var("PATH").unwrap());
        command.args(words).current_dir(self.path("work")).env_clear();
        command.env("PATH", path).env("LC_ALL", "C").env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    #[track_caller]
    pub fn bare(&self, words: &[&str]) -> Finished {
        Running::start(&mut self.command(words)).finish()
    }

    pub fn start(&self, words: &[&str]) -> Running {
        self.start_with(&[], words)
    }

    #[track_caller]
    pub fn run(&self, words: &[&str]) -> Finished {
        self.start(words).finish()
    }

    /// Runs the command bare and then measured, and asserts that both print and end alike.
    #[track_caller]
    pub fn run_like_bare(&self, words: &[&str]) -> (Finished, Report) {
        let bare = self.bare(words);
        assert_ne!(bare.status.code(), Some(99), "the test program is at fault: {bare:#?}");
        self.empty_work();
        let measured = self.start_with(&["-q"], words).finish();
        assert_eq!(measured.stderr, bare.stderr, "standard error, measured and bare");
        assert_eq!(measured.stdout, bare.stdout, "standard output, measured and bare");
        assert_eq!(measured.ending(), bare.ending(), "code and signal, measured and bare");
        let report = self.report();
        assert!(report.complete);
        (measured, report)
    }

    /// Runs `script` in a copy of `bin`, on a machine that has a PMU, and returns what it printed.
    pub fn on_emulated_machine(&self, script: &str) -> String {
        self.on_emulated_machine_with_shift(1, script)
    }

    /// Likewise, where an instruction takes 2 to the power of `shift` cycles.
    pub fn on_emulated_machine_with_shift(&self, shift: u32, script: &str) -> String {
        // The machine keeps its own deadline, which allows for a first download of the guest system.
        let machine = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/pmu-vm"))
            .args([&self.path("bin"), script])
            .envs([
                ("PMU_VM_CPU", "max,pauth=off"),
                ("PMU_VM_SHIFT", &shift.to_string()),
                ("PMU_VM_TIMEOUT", "600"),
            ])
            .output()
            .unwrap();
        let console = String::from_utf8_lossy(&machine.stdout);
        assert!(machine.status.success(), "{console}{}", String::from_utf8_lossy(&machine.stderr));
        console.into_owned()
    }

    pub fn empty_work(&self) {
        fs::remove_dir_all(self.path("work")).unwrap();
        fs::create_dir(self.path("work")).unwrap();
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        Report::open(&self.path("run"), &self.path("work"))
    }

    #[track_caller]
    pub fn text_report(&self) -> String {
        finish(Command::new(NONIUS).args(["report", &self.path("run")])).exited(0).stdout
    }

    pub fn start_with(&self, options: &[&str], words: &[&str]) -> Running {
        let mut command = self.command(&[NONIUS, "run", "-o", &self.path("run")]);
        Running::start(command.args(&self.options).args(options).arg("--").args(words))
    }
}
