//! An ordinary user under tight limits gets results or a clear message, and the program runs.

use crate::support::{Finished, Job, NONIUS, assert_contains, is_root, skip};
use std::fs;

const PLAIN: &[&str] = &[];
const EVERYTHING: &[&str] = &["--trace", "--sample", "-e", "task-clock"];
const UNMEASURED: &str = "nonius: the program will run unmeasured: ";
const MIB: u64 = 1 << 20;

/// No directory outside the job's own takes a write, and none of the usual ones runs a program.
const MOUNTS: &str = "
    : >>../bin/nonius; mount --bind \"$NONIUS\" ../bin/nonius
    job=${PWD%/*}; mount --rbind $job $job; mount --rbind /tmp /tmp; cd $PWD
    mount -o remount,bind,noexec /tmp
    mount -t tmpfs -o noexec tmpfs /var/tmp
    mount -t tmpfs -o size=4k tmpfs /dev/shm";
const READ_ONLY_HOME: &str = "
    mkdir -p ../home; mount -t tmpfs -o ro,uid=$(stat -c %u .) tmpfs ../home
    export HOME=$job/home; unset XDG_CACHE_HOME";
const NO_DEV_SHM: &str = "
    mkdir -p ../dev; mount -t tmpfs tmpfs ../dev
    : >../dev/null; mount --bind /dev/null ../dev/null; mount --rbind ../dev /dev";
/// Pipes, which no limit on file size cuts short.
const PIPED: &str = r#"{ "$@" 2>&1 >&3 3>&- | cat >&2; } 3>&1 | cat"#;

/// A user without rights, whose processes are counted apart from all others.
struct User(Job);

/// What a run gave, beside the program's own output and status.
#[derive(Debug, PartialEq)]
enum Outcome {
    /// A complete run with the exact bytes.
    Measured,
    /// A summary, but the saved run lacks the files or is not whole.
    Degraded,
    Unmeasured,
}

impl User {
    /// `setup` has private mounts and System V limits to change. `None` is a reported skip.
    fn new(setup: &str) -> Option<Self> {
        let mut job = Job::new();
        job.compile("modest.c");
        job.compile("deny_perf.c");
        if is_root() {
            job.bare(&["chown", "-R", "65534:65534", ".."]).exited(0);
        }
        job.wrap(&["env", &format!("NONIUS={NONIUS}")]);
        job.wrap(&["unshare", if is_root() { "-mi" } else { "-rmi" }]);
        job.wrap_in_shell(&format!("{MOUNTS}\n{setup}"));
        job.wrap(&["bash", "-o", "pipefail", "-c", PIPED, "bash"]);
        if is_root() {
            job.wrap(&["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]);
        }
        job.wrap(&["unshare", "--map-user=65534", "--map-group=65534"]);
        let trial = job.bare(&["true"]);
        if !trial.status.success() {
            skip(&format!("user, mount and IPC namespaces of its own: {}", trial.stderr));
            return None;
        }
        Some(Self(job))
    }

    /// `limits` are options of `prlimit`, and may end with another wrapper.
    fn under(&self, limits: &str, words: &[&str]) -> Finished {
        let limits = limits.split_whitespace();
        let wrapper = ["prlimit", "--core=0"].into_iter().chain(limits);
        self.0.bare(&wrapper.chain(words.iter().copied()).collect::<Vec<_>>())
    }

    fn measure(&self, limits: &str, options: &[&str], program: &[&str]) -> Finished {
        let _ = fs::remove_dir_all(self.0.path("run"));
        self.under(limits, &[&["nonius", "run", "-o", "../run"], options, program].concat())
    }

    /// Requires the bare run's output and status, and one of the `remedies` in each complaint.
    #[track_caller]
    fn check(
        &self,
        limits: &str,
        options: &[&str],
        program: &[&str],
        remedies: &[&str],
    ) -> Outcome {
        let bare = self.under(limits, program).exited(3);
        let run = self.measure(limits, options, program);
        let context = format!("{limits} {options:?}:\n{}", run.stderr);
        assert_eq!((run.ending(), &run.stdout), (bare.ending(), &bare.stdout), "{context}");

        let is_summary = |line: &str| line.starts_with("nonius: modest");
        let lines = run.stderr.lines().filter(|it| it.starts_with("nonius: ") && !is_summary(it));
        let complaints: Vec<_> = lines.filter(|it| !it.contains("Nonius took")).collect();
        for complaint in &complaints {
            assert!(remedies.iter().any(|remedy| complaint.contains(remedy)), "{context}");
        }
        if run.stderr.contains(UNMEASURED) {
            assert!(!self.0.has("run") && complaints.last().unwrap().starts_with(UNMEASURED));
            return Outcome::Unmeasured;
        }
        assert!(run.stderr.lines().any(is_summary), "{context}");
        let saved = self.0.has("run/nonius-run.json").then(|| self.0.report());
        match saved.filter(|report| report.complete && report.processes[0].probed) {
            Some(report) => {
                assert_eq!(report.file("/dev/null").write_bytes, 1000, "{context}");
                assert_eq!(report.processes[0].exit_code, Some(3), "{context}");
                Outcome::Measured
            }
            None => {
                assert!(!complaints.is_empty(), "{context}");
                Outcome::Degraded
            }
        }
    }

    /// Tries each value of a limit, with and without options. Returns the outcomes as they change,
    /// which are the same for both.
    #[track_caller]
    fn sweep(
        &self,
        limit: &str,
        values: impl IntoIterator<Item = u64> + Clone,
        program: &[&str],
        remedies: &[&str],
    ) -> Vec<Outcome> {
        let [plain, everything] = [PLAIN, EVERYTHING].map(|options| {
            let check = |value| {
                let outcome = self.check(&format!("--{limit}={value}"), options, program, remedies);
                println!("{limit}={value} {options:?}: {outcome:?}");
                outcome
            };
            let mut outcomes: Vec<_> = values.clone().into_iter().map(check).collect();
            outcomes.dedup();
            outcomes
        });
        assert_eq!(plain, everything);
        plain
    }

    /// The least value of a limit, to within `step`, under which `words` end with `code`.
    fn least(&self, limit: &str, step: u64, words: &[&str], code: i32) -> u64 {
        let (mut fails, mut works) = (0, 1024 * MIB);
        while works - fails > step {
            let middle = fails.midpoint(works);
            match self.under(&format!("--{limit}={middle}"), words).status.code() == Some(code) {
                true => works = middle,
                false => fails = middle,
            }
        }
        works
    }
}

use Outcome::{Degraded, Measured, Unmeasured};

/// Where `perf_event_open` is forbidden anyway, the sweeps still run.
const NO_SAMPLES: &str = "perf_event";

#[test]
fn descriptors() {
    let Some(user) = User::new("") else { return };
    let limits = (4..=20).chain([24, 32, 64, 128]);
    let outcomes =
        user.sweep("nofile", limits, &["modest", "family"], &["ulimit -n", ", -n", NO_SAMPLES]);
    assert_eq!(outcomes, [Unmeasured, Measured]);
}

#[test]
fn processes() {
    let Some(user) = User::new("") else { return };
    let remedies = ["ulimit -u", NO_SAMPLES];
    assert_eq!(user.sweep("nproc", 1..=6, &["modest"], &remedies), [Unmeasured, Measured]);
    assert_eq!(
        user.sweep("nproc", [2, 3, 7, 8], &["modest", "family"], &remedies),
        [Unmeasured, Measured]
    );

    let starved = user.measure("--nproc=4", PLAIN, &["modest", "family"]).exited(99);
    assert_contains(&starved.stderr, "Nonius took 3 of the 4 processes");
}

#[test]
fn file_size() {
    let Some(user) = User::new("") else { return };
    // The last leaves the probe in the cache, so that the second sweep differs in that too.
    let limits = [0, 1, 40, 100, 512, 64 * MIB];
    let remedies = ["ulimit -f", "with -o", NO_SAMPLES];
    assert_eq!(user.sweep("fsize", limits, &["modest", "family"], &remedies), [Degraded, Measured]);
}

#[test]
fn stack() {
    let Some(user) = User::new("") else { return };
    let limits = [32, 48, 64, 128, 256, 2048].map(|kib| kib << 10);
    assert_eq!(user.sweep("stack", limits, &["modest", "family"], &[NO_SAMPLES]), [Measured]);
}

#[test]
fn locked_memory() {
    let Some(user) = User::new("") else { return };
    let (limits, remedies) = ([0, 4096, 64 << 10], ["ulimit -l", NO_SAMPLES]);
    assert_eq!(user.sweep("memlock", limits, &["modest", "family"], &remedies), [Measured]);
}

mod memory {
    cases!(super::check_memory: address_space("as"), data("data"));
}

/// From where the binary can be loaded at all.
fn check_memory(_: &str, limit: &str) {
    let Some(user) = User::new("") else { return };
    let least = user.least(limit, MIB / 4, &["nonius", "--version"], 0);
    let limits = [1, 2, 8, 15, 17, 18, 20, 24, 32, 48, 64, 128, 512].map(|more| least + more * MIB);
    let remedies = ["ulimit -v", "and -v", "ulimit -l", NO_SAMPLES];
    assert_eq!(user.sweep(limit, limits, &["modest", "family"], &remedies), [Unmeasured, Measured]);
}

#[test]
fn a_program_that_fills_its_address_space_runs_or_learns_what_was_taken() {
    let Some(user) = User::new("") else { return };
    let program = ["modest", "300"];
    let least = user.least("as", MIB / 4, &program, 3);
    let starved = user.measure(&format!("--as={least}"), PLAIN, &program).exited(99);
    assert_contains(&starved.stderr, "if the program lacked memory, raise `ulimit -v`");
    assert_eq!(user.sweep("as", [least + least / 3], &program, &[NO_SAMPLES]), [Measured]);
    assert_eq!(user.check(&format!("--as={}", least + 4 * MIB), PLAIN, &program, &[]), Measured);
}

mod surroundings {
    use super::{Degraded, Measured, NO_DEV_SHM, READ_ONLY_HOME};
    cases!(super::check_surroundings:
        tiny_dev_shm_and_noexec_tmp(&[], Measured, ""),
        no_dev_shm(&[NO_DEV_SHM], Measured, ""),
        read_only_home(&[READ_ONLY_HOME, "mount -t tmpfs tmpfs /var/tmp"], Measured, ""),
        nowhere_for_the_probe(&[READ_ONLY_HOME], Degraded, "Set XDG_CACHE_HOME"),
        no_segment(&["echo 0 >/proc/sys/kernel/shmmni"], Degraded, "kernel.shmmni"),
        one_segment(&["echo 1 >/proc/sys/kernel/shmmni"], Measured, "kernel.shmmni"),
        small_segments(&["echo 1048576 >/proc/sys/kernel/shmmax"], Measured, "kernel.shmmax"),
        few_shared_pages(&["echo 256 >/proc/sys/kernel/shmall"], Measured, "kernel.shmall"),
    );
}

fn check_surroundings(_: &str, setup: &[&str], expected: Outcome, remedy: &str) {
    let Some(user) = User::new(&setup.join("\n")) else { return };
    let remedies: Vec<_> = [remedy, NO_SAMPLES].into_iter().filter(|it| !it.is_empty()).collect();
    for (wrapper, options) in [("", PLAIN), ("", EVERYTHING), ("deny_perf", EVERYTHING)] {
        assert_eq!(user.check(wrapper, options, &["modest", "family"], &remedies), expected);
    }
}

#[test]
fn all_at_once() {
    let setup = [READ_ONLY_HOME, "mount -t tmpfs tmpfs /var/tmp", NO_DEV_SHM];
    let Some(user) = User::new(&(setup.join("\n") + "\necho 2 >/proc/sys/kernel/shmmni")) else {
        return;
    };
    let least = user.least("as", MIB, &["nonius", "--version"], 0);
    let remedies = ["ulimit -", "with -o", "kernel.shmmni", NO_SAMPLES];
    for (descriptors, processes, file_bytes, more, expected) in
        [(4, 2, 0, 2, Unmeasured), (16, 8, 0, 24, Degraded), (16, 8, 4 * MIB, 24, Measured)]
    {
        let limits = format!(
            "--nofile={descriptors} --nproc={processes} --fsize={file_bytes} --as={} \
             --stack=65536 --memlock=0 deny_perf",
            least + more * MIB
        );
        for options in [PLAIN, EVERYTHING] {
            assert_eq!(user.check(&limits, options, &["modest", "family"], &remedies), expected);
        }
    }
}

mod full_disk {
    cases!(super::check_full_disk: from_the_start(0), midway(1), nearly(2));
}

/// The disk has that many free pages. The manifest takes the first.
fn check_full_disk(_: &str, pages: u32) {
    let setup = format!(
        "mkdir -p ../run; mount -t tmpfs -o size={}k tmpfs ../run; echo >../run/filler",
        4 * (pages + 1)
    );
    let Some(user) = User::new(&setup) else { return };
    let outcome = user.check("", EVERYTHING, &["modest", "family"], &["-o", NO_SAMPLES]);
    assert_eq!(outcome, Degraded);
}

#[test]
fn a_rank_that_runs_unmeasured_leaves_the_summary_to_the_others() {
    let job = Job::new();
    let rank = |number: u32, limit: &str| {
        let script = format!(
            "SLURM_JOB_ID=41 SLURM_STEP_ID=3 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID={number} \
             prlimit --nofile={limit} \"$0\" run -o ../run echo {number}"
        );
        job.bare(&["sh", "-c", &script, NONIUS]).exited(0)
    };
    let (starved, last) = (rank(1, "6"), rank(0, "256"));
    assert_eq!([&*starved.stdout, &*last.stdout], ["1\n", "0\n"]);
    assert_contains(&starved.stderr, UNMEASURED);
    assert_contains(&last.stderr, "1 of 2 ranks of echo");
}
