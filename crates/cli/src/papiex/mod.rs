//! `papiex`: this binary, started under that name.

mod args;
mod environment;
mod events;
mod gathering;
mod output;

pub use args::Args;
pub use environment::LIBRARY_DIRECTORY;

use crate::rank::Rank;
use crate::{papi_utilities, probe_file};
use events::Choice;
use gathering::Gathering;
use nonius_collect::{Finished, Job};
use nonius_counters::{Machine, Plan};
use nonius_papi::tools;
use nonius_profile::Profile;
use nonius_report::papiex::{Counted, Layout, Settings, Shows, Writer};
use output::Output;
use std::env;
use std::ffi::CStr;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

static RANK: LazyLock<Option<Rank>> = LazyLock::new(Rank::of_this_process);

/// Runs papiex and returns its exit status, if the binary was started as that.
pub fn execute_if_named() -> Option<u8> {
    if Path::new(&env::args_os().next()?).file_name()? != "papiex" {
        return None;
    }
    let outcome = match Args::read() {
        Ok(args) => execute(&args),
        Err(error) => {
            let _ = error.print();
            Ok(error.use_stderr().into())
        }
    };
    Some(outcome.unwrap_or_else(|error| {
        complain(format!("{error:#}"));
        1
    }))
}

fn execute(args: &Args) -> anyhow::Result<u8> {
    args.warnings().for_each(warn);
    if args.list {
        papi_utilities::print(&["papi_avail"])?;
        papi_utilities::print(&["papi_native_avail"])?;
    } else if let Some(event) = &args.describe {
        papi_utilities::print(&["papi_avail", "-e", event])?;
    } else if args.info {
        papi_utilities::print_machine()?;
    } else if args.settings {
        environment::print_settings(args)?;
    } else {
        let machine = Machine::local();
        machine.file_problems().into_iter().for_each(warn);
        let choice = Choice::make(args, &machine)?;
        if args.test {
            return Ok((!choice.print_test()).into());
        }
        return measure(args, settings(args, choice.settle()?)?, machine);
    }
    Ok(0)
}

fn measure(args: &Args, settings: Settings, machine: Machine) -> anyhow::Result<u8> {
    let keys: Vec<_> = settings.events.iter().map(|event| event.key.clone()).collect();
    let plan = Plan::on(machine, &keys)?;
    let mut output = Output::prepare(args, settings.layout)?;
    let probe = probe_file::locate()
        .inspect_err(|error| warn(format!("threads will not be measured: {error:#}")))
        .ok();
    if args.debug > 0 {
        complain(format!("options {}; counting [{}]", settings.options, keys.join(" ")));
    }
    if let Some(path) = environment::library_path(args) {
        // SAFETY: the process has one thread.
        unsafe { env::set_var("LD_LIBRARY_PATH", path) };
    }
    let command = environment::command(args);
    let gathering = RANK.as_ref().and_then(|rank| Gathering::join(rank, &output, &command[0]));
    let job = Job {
        command: &command,
        probe: probe.as_deref(),
        plan,
        functions: args.gnu,
        footprints: args.memory || args.rusage,
        sync_time: !args.no_threadsync_prof,
        metrics: &[],
        store: gathering.as_ref().map(|gathering| &gathering.store),
        rank: RANK.as_ref().map(Rank::for_collector),
        streaming: None,
        trigger: None,
        warn: &|warning| warn(warning),
    };
    let mut present = |profile: &Profile, saved| match &gathering {
        Some(gathering) => gathering.finish(profile, saved, &mut output, &settings),
        None => output.write(Writer::new(profile, &settings).bundles()),
    };
    match nonius_collect::run(job, &mut present) {
        Ok(Finished { status, text, shares_taken }) => {
            shares_taken.iter().for_each(complain);
            match text {
                Ok(text) => {
                    let _ = io::stderr().write_all(text.as_bytes());
                    if gathering.is_none() {
                        environment::run_closing_command();
                    }
                }
                Err(loss) => complain(format!("{loss}, so files are missing")),
            }
            Ok(status.imitate())
        }
        Err(mut error) => {
            if error.is_of_setup() {
                // Otherwise no rank would be the last, which writes the job's files.
                if gathering.is_some() {
                    let _ = io::stderr().write_all(present(&Profile::default(), Ok(())).as_bytes());
                }
                complain(format!("the program will run unmeasured: {error}"));
                error = nonius_collect::run_unmeasured(&command);
            }
            complain(&error);
            Ok(error.exit_status())
        }
    }
}

fn settings(args: &Args, events: Vec<Counted>) -> anyhow::Result<Settings> {
    let mut options = args.in_words();
    options.extend(events.iter().map(|event| event.name.clone()));
    let domain = match (args.user, args.kernel) {
        (_, false) => "User",
        (false, true) => "Kernel",
        (true, true) => "User,Kernel",
    };
    Ok(Settings {
        layout: match (args.csv, args.classic) {
            (true, _) => Layout::Csv,
            (false, true) => Layout::Classic,
            (false, false) => Layout::Report,
        },
        processor: tools::hardware().model_string.to_string(),
        megahertz: tools::stated_megahertz().map(f64::from),
        options: options.join(","),
        domain: domain.into(),
        events,
        constants: environment::constants()?,
        multiplex_hz: args.multiplex,
        shows: Shows {
            summary: !args.no_summary,
            derived: !args.no_derived,
            scientific: !args.no_scientific,
            memory: args.memory,
            rusage: args.rusage,
            io: !args.no_io_prof,
            mpi: !args.no_mpi_prof,
            job_summary: !args.no_mpi_gather,
        },
        date,
    })
}

/// The local time, as `ctime` gives it.
fn date(unix_seconds: u64) -> String {
    let mut text = [0_u8; 26];
    // SAFETY: the function writes at most 26 bytes.
    unsafe { libc::ctime_r(&(unix_seconds as libc::time_t), text.as_mut_ptr().cast()) };
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().trim_end().into()
}

/// For what every rank of a job would say alike.
fn warn(message: impl Display) {
    if RANK.as_ref().is_none_or(Rank::is_first) {
        complain(message);
    }
}

fn complain(message: impl Display) {
    say(format!("papiex: {message}"));
}

fn say(line: String) {
    // There is nowhere else to say it if standard error is closed.
    let _ = io::stderr().write_all((line + "\n").as_bytes());
}
