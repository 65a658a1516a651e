//! Starting and watching processes, always with a deadline.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Far above what any test needs on a busy machine: it only turns a hang into a failure.
const DEADLINE: Duration = Duration::from_secs(100);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A process that leads its own group, which is killed if the test fails.
pub struct Running {
    child: Child,
    stdout: File,
    stderr: File,
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn finish(command: &mut Command) -> Finished {
    Running::start(command).finish()
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        // A shell starts a background job with these ignored, which every program would inherit.
        for signal in [libc::SIGINT, libc::SIGQUIT] {
            // SAFETY: no handler is installed or replaced.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        // Files rather than pipes, so that nothing blocks on a reader.
        let [stdout, stderr] = [(); 2].map(|()| tempfile::Builder::new().append(true).tempfile());
        let [stdout, stderr] = [stdout, stderr].map(|file| file.unwrap().into_file());
        command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let child = command.stdin(Stdio::null()).process_group(0).spawn();
        let child = child.unwrap_or_else(|error| {
            panic!("cannot start {command:?}: {error}; scripts/test installs what the tests need")
        });
        Self { child, stdout, stderr }
    }

    pub fn pid(&self) -> i32 {
        self.child.id() as i32
    }

    /// Waits for a descendant that the kernel knows by this name, and returns its id.
    pub fn descendant(&self, name: &str) -> i32 {
        let comm =
            |pid: &i32| std::fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default();
        let mut found = None;
        wait_until(name, || {
            found = descendants(self.pid()).into_iter().find(|pid| comm(pid).trim_end() == name);
            found.is_some()
        });
        found.unwrap()
    }

    /// Waits for that many whole lines of output, and returns the last of them.
    #[track_caller]
    pub fn line(&self, number: usize) -> String {
        let printed = || content(&self.stdout).matches('\n').count() >= number;
        wait_until(&format!("line {number} is printed"), printed);
        content(&self.stdout).lines().nth(number - 1).unwrap().to_owned()
    }

    #[track_caller]
    pub fn finish(&mut self) -> Finished {
        wait_until("the command ends", || self.child.try_wait().unwrap().is_some());
        let status = self.child.wait().unwrap();
        Finished { status, stdout: content(&self.stdout), stderr: content(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Once the leader has been collected, its number may be another's.
        if let Ok(None) = self.child.try_wait() {
            send(-self.pid(), libc::SIGKILL);
            let _ = self.child.wait();
        }
        if std::thread::panicking() {
            eprintln!("standard error of the command:\n{}", content(&self.stderr));
        }
    }
}

impl Finished {
    /// The exit code and the signal, of which one is present.
    pub fn ending(&self) -> (Option<i32>, Option<i32>) {
        (self.status.code(), self.status.signal())
    }

    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self:#?}");
        self
    }
}

/// Reads by position, because the command shares the file's offset.
fn content(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Signals a process or, for a negative number, a process group.
pub fn send(target: i32, signal: i32) {
    assert!(target.abs() > 1);
    // SAFETY: kill takes no pointers.
    unsafe { libc::kill(target, signal) };
}

/// The kernel's letter for a process's state, such as `T` for stopped.
pub fn state(pid: i32) -> Option<char> {
    stat_field(pid, 0)?.chars().next()
}

pub fn descendants(ancestor: i32) -> Vec<i32> {
    let pids = fs::read_dir("/proc").unwrap().flatten();
    pids.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|&pid| stat_field(pid, 1) == Some(ancestor.to_string()))
        .flat_map(|child| descendants(child).into_iter().chain([child]))
        .collect()
}

/// A field of `/proc/PID/stat`, counted from the one after the name.
pub fn stat_field(pid: i32, index: usize) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(')')?.1.split_whitespace().nth(index)?.to_owned())
}
