//! papiex's command line.

use clap::Parser;
use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

const DETAILS: &str = "\
Environment:
  PAPIEX_DEFAULT_ARGS        Options, split at spaces and put before those given
  PAPIEX_LD_LIBRARY_PATH     Put at the front of the command's LD_LIBRARY_PATH
  PAPIEX_CSV_OUTFILE         The name of the command's own CSV file
  PAPIEX_EXEC_CMD            A shell command to run once the files are written
  PAPIEX_REPORT_ARCH_VALUES  NAME=NUMBER,... for L2_LATENCY, L3_LATENCY, MEM_LATENCY, WORD_SIZE";

/// Run a command and count events in each of its threads
///
/// Each process gets files named after BASE, which is COMMAND.papiex.HOST.PID.INSTANCE. Exact counts
/// go to BASE.txt, or to BASE/thread_N.txt if it has threads, and the report to BASE.report.txt.
/// The ranks of an MPI job share the BASE of rank 0, with BASE/task_R.txt for each.
/// What was not measured is left out, and the notes in each file say why.
///
/// Ends as the command did, also if a signal ended it. Otherwise the exit status is 127 if the
/// command is not found, 126 if it cannot be executed, and 1 for a wrong option or event.
#[derive(Parser)]
#[command(name = "papiex", version, max_term_width = 100, args_override_self = true)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// Count EVENT; repeat it, or give a list with commas [default: PAPI_TOT_CYC and the first of
    /// PAPI_FP_OPS, PAPI_FP_INS and PAPI_TOT_INS, as far as they count here]
    #[arg(short, value_name = "EVENT")]
    pub events: Vec<String>,
    /// Add the presets that the derived metrics use; implies -m, -x and --skip-unavailable-events
    #[arg(short)]
    pub all: bool,
    /// Let events take turns on the counters. A thread with at most 10/HZ seconds of CPU time gets
    /// a warning. Write -mHZ or -m=HZ
    #[arg(short, value_name = "HZ", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "10", value_parser = clap::value_parser!(u32).range(1..))]
    pub multiplex: Option<u32>,
    /// Count in user mode (the default)
    #[arg(short = 'U')]
    pub user: bool,
    /// Count in kernel mode; without -U, only there
    #[arg(short = 'K')]
    pub kernel: bool,
    /// Linux counts interrupts as kernel mode: use -K
    #[arg(short = 'I')]
    pub interrupt: bool,
    /// Linux counts the supervisor only with both other modes: use -U -K
    #[arg(short = 'S')]
    pub supervisor: bool,

    /// Write the files in DIR, which is created if its parent exists
    #[arg(short = 'f', value_name = "DIR", group = "place")]
    pub directory: Option<PathBuf>,
    /// Put PREFIX before each name
    #[arg(short, group = "place")]
    pub prefix: Option<OsString>,
    /// Use FILE as BASE, with .1, .2 and so on if it is taken. An MPI job ignores it
    #[arg(short = 'o', value_name = "FILE", group = "place")]
    pub file: Option<OsString>,
    /// With --classic, write no files
    #[arg(short, group = "place", conflicts_with = "write_only")]
    pub no_files: bool,
    /// With --classic, print no report on standard error
    #[arg(short)]
    pub write_only: bool,
    /// Add the figures of getrusage
    #[arg(short)]
    pub rusage: bool,
    /// Add the figures on memory
    #[arg(short = 'x')]
    pub memory: bool,
    /// Accepted; it changes nothing
    #[arg(short)]
    pub quiet: bool,
    /// Write reports in the older layout in place of all other files, and print them on standard
    /// error
    #[arg(long)]
    pub classic: bool,
    /// Write BASE.csv in place of the reports; overrides --classic
    #[arg(long, visible_alias = "csv-output")]
    pub csv: bool,
    /// Write no summary over threads
    #[arg(long)]
    pub no_summary: bool,
    /// Leave out the derived metrics
    #[arg(long)]
    pub no_derived: bool,
    /// Print counts as plain integers
    #[arg(long)]
    pub no_scientific: bool,
    /// Leave out the time in I/O
    #[arg(long)]
    pub no_io_prof: bool,
    /// Leave out the time in MPI
    #[arg(long)]
    pub no_mpi_prof: bool,
    /// Write no summary over the ranks of an MPI job
    #[arg(long, visible_alias = "no-gather")]
    pub no_mpi_gather: bool,
    /// Do not time waits for locks, barriers and semaphores
    #[arg(long)]
    pub no_threadsync_prof: bool,
    /// Give each function that was built with -finstrument-functions a caliper
    #[arg(short = 'G', long, conflicts_with = "pathscale")]
    pub gnu: bool,
    /// Leave LD_LIBRARY_PATH alone
    #[arg(long)]
    pub no_ld_path: bool,

    /// Only check the events; the exit status is 0 if they can all be counted together
    #[arg(long)]
    pub test: bool,
    /// Drop events that cannot be counted, with a warning
    #[arg(long)]
    pub skip_unavailable_events: bool,
    /// Run the command even if events cannot be counted, or not together
    #[arg(long)]
    pub no_compat_check: bool,
    /// List the presets and the native events
    #[arg(short)]
    pub list: bool,
    /// Describe EVENT
    #[arg(short = 'L', value_name = "EVENT")]
    pub describe: Option<String>,
    /// Describe this machine
    #[arg(short)]
    pub info: bool,
    /// Print shell commands that make these options the defaults
    #[arg(short)]
    pub settings: bool,
    /// Print what is being done
    #[arg(short, action = clap::ArgAction::Count)]
    pub debug: u8,

    /// Accepted; -a always takes presets
    #[arg(long)]
    pub use_papi_presets: bool,
    /// Ignored: use nonius report --metric
    #[arg(short = 'E', long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
    /// Ignored: use -G
    #[arg(short = 'Q', long, value_name = "KINDS", num_args = 0..=1, require_equals = true)]
    pub pathscale: Option<Option<String>>,
    /// Ignored: preload mpiP yourself
    #[arg(short = 'M', value_name = "OPTIONS", num_args = 0..=1, require_equals = true)]
    pub mpip: Option<Option<String>>,

    /// The program and its arguments
    #[arg(trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    #[arg(required_unless_present_any = ["test", "list", "describe", "info", "settings"])]
    pub command: Vec<OsString>,
    /// The words before the command.
    #[arg(skip)]
    pub options: Vec<OsString>,
}

impl Args {
    pub fn read() -> Result<Self, clap::Error> {
        let defaults = env::var_os("PAPIEX_DEFAULT_ARGS").unwrap_or_default();
        let defaults = defaults.as_bytes();
        let defaults = defaults.strip_prefix("\u{feff}".as_bytes()).unwrap_or(defaults);
        let defaults = defaults.split(u8::is_ascii_whitespace);
        let defaults = defaults.filter(|it| !it.is_empty()).map(|it| OsString::from_vec(it.into()));
        let mut words: Vec<_> = defaults.chain(env::args_os().skip(1)).collect();
        let marked = words.iter().map(with_equals);
        let mut args = Self::try_parse_from(["papiex".into()].into_iter().chain(marked))?;
        args.command = words.split_off(words.len() - args.command.len());
        args.options = words;
        if args.all {
            args.multiplex.get_or_insert(10);
            (args.memory, args.skip_unavailable_events) = (true, true);
        }
        Ok(args)
    }

    /// The options as a file's header names them.
    pub fn in_words(&self) -> Vec<String> {
        let switches = [
            (self.quiet, "QUIET"),
            (self.debug > 0, "DEBUG"),
            (self.multiplex.is_some(), "MULTIPLEX"),
            (self.rusage, "RUSAGE"),
            (self.memory, "MEMORY"),
            (self.user, "USER"),
            (self.kernel, "KERNEL"),
            (self.directory.is_some(), "DIR"),
            (self.prefix.is_some(), "PREFIX"),
            (self.file.is_some(), "FILE"),
            (self.no_files, "NO_WRITE"),
            (self.write_only, "WRITE_ONLY"),
            (!self.classic || self.csv, "NEXTGEN"),
            (self.csv, "CSV"),
            (self.no_summary, "NO_SUMMARY_STATS"),
            (self.no_derived, "NO_DERIVED_STATS"),
            (self.no_scientific, "NO_SCIENTIFIC"),
            (self.no_mpi_gather, "NO_MPI_GATHER"),
            (self.no_mpi_prof, "NO_MPI_PROF"),
            (self.no_io_prof, "NO_IO_PROF"),
            (self.no_threadsync_prof, "NO_THREADSYNC_PROF"),
            (self.gnu, "GCC_PROF"),
        ];
        let words = switches.into_iter().filter(|it| it.0).map(|it| it.1.to_owned());
        words.chain(self.multiplex.map(|hz| format!("MPX_INTERVAL={hz}"))).collect()
    }

    /// What to use in place of the options that do nothing.
    pub fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.interrupt, "-I is ignored: Linux counts interrupts as kernel mode; use -K"),
            (self.supervisor, "-S is ignored: the supervisor counts with both modes; use -U -K"),
            (self.no_files && (!self.classic || self.csv), "-n is ignored: it needs --classic"),
            (
                self.spec.is_some(),
                "-E is ignored: spec files are not read; use nonius run, then nonius report \
                 --metric 'name = formula'",
            ),
            (
                self.pathscale.is_some(),
                "-Q is ignored: PathScale's hooks are not supported; build with \
                 -finstrument-functions and use -G",
            ),
            (self.mpip.is_some(), "-M is ignored: to load mpiP, name it in LD_PRELOAD"),
            (
                env::var_os("PAPIEX_REPORT_ARGS").is_some(),
                "PAPIEX_REPORT_ARGS is ignored: use --no-derived, --no-summary and -o",
            ),
        ];
        all.into_iter().filter(|it| it.0).map(|it| it.1)
    }
}

/// Turns `-m100` into `-m=100`, the only way in which clap takes an optional value.
fn with_equals(word: &OsString) -> OsString {
    let mut bytes = word.as_bytes().to_vec();
    let switches = bytes.iter().skip(1).take_while(|it| b"aUKISnwrxqlisdG".contains(it)).count();
    if let [b'-', ..] = bytes[..]
        && let [b'm' | b'M' | b'Q', next, ..] = bytes[1 + switches..]
        && next != b'='
    {
        bytes.insert(2 + switches, b'=');
    }
    OsString::from_vec(bytes)
}
