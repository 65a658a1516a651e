//! An interactive program keeps its terminal, under a real shell with job control.

use crate::support::{Job, NONIUS, descendants, send, state, wait_until};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{ioctl_tiocsctty, setsid};
use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::Duration;

const PROMPT: &str = "prompt> ";

struct Terminal {
    master: File,
    shell: Child,
    unread: String,
}

impl Terminal {
    fn open(job: &Job) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let slave = ioctl_tiocgptpeer(&master, flags).unwrap();
        fcntl_setfl(&master, OFlags::NONBLOCK).unwrap();

        let mut shell = job.command(&["env", "--default-signal", "bash", "--norc", "--noediting"]);
        shell.env("PS1", PROMPT).env("HISTFILE", "/dev/null");
        shell.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap());
        shell.stderr(slave.try_clone().unwrap());
        // SAFETY: the closure only makes two system calls, which is safe after a fork.
        unsafe { shell.pre_exec(move || Ok(setsid().and_then(|_| ioctl_tiocsctty(&slave))?)) };
        let shell = shell.spawn().unwrap();
        let mut terminal = Self { master: master.into(), shell, unread: String::new() };
        terminal.expect(PROMPT);
        terminal
    }

    fn type_in(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for `text`, and returns what came before it.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        wait_until(&format!("the terminal shows {text:?}"), || {
            let mut buffer = [0; 4096];
            let count = self.master.read(&mut buffer).unwrap_or(0);
            self.unread += &String::from_utf8_lossy(&buffer[..count]);
            self.unread.contains(text)
        });
        let (before, after) = self.unread.split_once(text).unwrap();
        let before = before.to_owned();
        self.unread = after.to_owned();
        before
    }

    /// Starts `converse.c` under Nonius, and returns its pid.
    fn converse(&mut self, job: &Job) -> i32 {
        job.compile("converse.c");
        self.type_in(&format!("'{NONIUS}' run -o ../run converse\n"));
        self.expect("\npid ");
        let pid = self.expect(", foreground ").parse().unwrap();
        assert_eq!(self.expect("\r\n"), "1");
        pid
    }

    #[track_caller]
    fn assert_answer(&mut self, interrupts: u32) {
        self.type_in("hello\n");
        self.expect("heard hello after ");
        assert_eq!(self.expect(" interrupts"), interrupts.to_string());
    }

    #[track_caller]
    fn assert_status(&mut self, status: i32) {
        self.expect(PROMPT);
        self.type_in("echo \"$? was the\" status\n");
        let shown = self.expect(" was the status");
        assert_eq!(shown.lines().last(), Some(&*status.to_string()));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("unread on the terminal:\n{}", self.unread);
        }
        for pid in descendants(self.shell.id() as i32) {
            send(pid, libc::SIGKILL);
        }
        let _ = self.shell.kill().and_then(|()| self.shell.wait());
    }
}

#[test]
fn the_program_reads_the_keyboard() {
    let job = Job::new();
    let mut terminal = Terminal::open(&job);
    terminal.converse(&job);
    terminal.assert_answer(0);
    terminal.type_in("quit\n");
    terminal.assert_status(4);
    assert_eq!(job.report().all_of_kind("device").read_bytes, "hello\nquit\n".len() as u64);
}

#[test]
fn ctrl_c_arrives_once() {
    let job = Job::new();
    let mut terminal = Terminal::open(&job);
    terminal.converse(&job);
    terminal.type_in("\x03");
    terminal.expect("interrupted");
    // Time for a repeat to arrive.
    std::thread::sleep(Duration::from_millis(500));
    terminal.assert_answer(1);
}

#[test]
fn ctrl_c_ends_a_program_that_does_not_catch_it_and_the_summary_follows() {
    let job = Job::new();
    let mut terminal = Terminal::open(&job);
    let script = "echo 123 > payload.dat; echo now running; exec cat";
    terminal.type_in(&format!("'{NONIUS}' run -o ../run sh -c '{script}'\n"));
    terminal.expect("now running\r\n");
    terminal.type_in("\x03");
    terminal.expect("payload.dat");
    terminal.assert_status(128 + libc::SIGINT);
    assert_eq!(job.report().processes[0].signal, Some(libc::SIGINT));
}

#[test]
fn ctrl_z_stops_the_job_and_fg_resumes_it() {
    let job = Job::new();
    let mut terminal = Terminal::open(&job);
    let program = terminal.converse(&job);
    for _ in 0..2 {
        terminal.type_in("\x1a");
        terminal.expect("Stopped");
        terminal.expect(PROMPT);
        wait_until("the program is stopped", || state(program) == Some('T'));
        terminal.type_in("fg\n");
        wait_until("the program runs again", || state(program) != Some('T'));
        terminal.assert_answer(0);
    }
    terminal.type_in("quit\n");
    terminal.assert_status(4);
    assert!(job.report().complete);
}
