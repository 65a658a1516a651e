//! The words for samples, which all formats share.

use crate::escape::{name, printable};
use crate::units::{count, counted, duration, percent, size};
use nonius_analysis::samples::{Cut, Function, Hotspot, Origin, SampleNote, Samples};
use nonius_profile::file_name;
use nonius_profile::{Profile, Sampling, Text};

fn last_part(path: &Text) -> String {
    printable(file_name(path.as_bytes()))
}

/// `solver.c:42`, or else the function's module, unless its name holds that.
pub fn source(function: &Function, line: Option<u32>) -> String {
    match (function.file.zip(line), function.module.map(last_part)) {
        _ if function.origin == Origin::Probe => "Nonius's probe".to_owned(),
        (Some((file, line)), _) => format!("{}:{line}", last_part(file)),
        (None, Some(module)) if !name(&function.name).starts_with(&format!("{module}+")) => module,
        _ => String::new(),
    }
}

/// `relax at solver.c:42`.
pub fn named_place(samples: &Samples, hotspot: &Hotspot) -> String {
    let function = samples.function(hotspot.function);
    match source(function, hotspot.line) {
        source if source.is_empty() => name(&function.name),
        source if hotspot.line.is_some() => format!("{} at {source}", name(&function.name)),
        module => format!("{} in {module}", name(&function.name)),
    }
}

/// What so many samples stand for: a time, or a number of events.
pub fn amount(samples: &Samples, number: u64) -> String {
    let show = if samples.way.is_clock { duration } else { count };
    show(samples.events(number))
}

/// The header over such amounts.
pub fn amount_title(way: &Sampling) -> String {
    if way.is_clock { "CPU time".to_owned() } else { printable(way.event.as_bytes()) }
}

pub fn share(samples: &Samples, number: u64) -> f64 {
    number as f64 / samples.total.max(1) as f64
}

/// `2,400 samples, one in each 2.00 ms of CPU time`.
pub fn method(samples: &Samples) -> String {
    let way = samples.way;
    let each = if way.is_clock { "of CPU time".to_owned() } else { amount_title(way) };
    let mode = if way.domain == "user" { " in user mode" } else { "" };
    format!(
        "{}, one in each {} {each}{mode}",
        counted(samples.total as usize, "sample"),
        amount(samples, 1)
    )
}

/// What the samples lack, each in a line.
pub fn sample_notes(profile: &Profile, samples: &Samples) -> Vec<String> {
    let partial = (!profile.run.complete).then(|| "the run is partial".to_owned());
    partial
        .into_iter()
        .chain(SampleNote::all(profile, Some(samples)).iter().map(|note| wording(note).1))
        .collect()
}

/// A note's id, fact and advice.
pub fn wording(note: &SampleNote) -> (&'static str, String, &'static str) {
    let some = |number: &u64, noun| counted(*number as usize, noun);
    match note {
        SampleNote::Unavailable { reason, is_everywhere } => {
            let ranks = if *is_everywhere { "" } else { " in some ranks" };
            let reason = printable(reason.as_bytes());
            ("not-sampled", format!("call stacks not sampled{ranks}: {reason}"), "")
        }
        SampleNote::Mixed => (
            "samples-mixed",
            "the hosts sampled differently, so their samples weigh differently".to_owned(),
            "Give --sample-event and --sample-period values that suit them all.",
        ),
        SampleNote::Few(samples) => (
            "samples-few",
            match samples {
                0 => "no sample was taken".to_owned(),
                _ => format!("only {}, so the shares are rough", some(samples, "sample")),
            },
            "Threads are sampled only while they run. Measure a longer run, or try --sample=5000 \
             or a shorter --sample-period.",
        ),
        SampleNote::Lost { records, .. } => (
            "samples-lost",
            format!("{} lost: the collector fell behind", some(records, "sample")),
            "Sample less often, leave the collector a CPU, or raise `ulimit -l` for larger buffers.",
        ),
        SampleNote::Throttled(times) => (
            "samples-throttled",
            format!("the kernel paused sampling {}", some(times, "time")),
            "Sample less often, or raise kernel.perf_event_max_sample_rate.",
        ),
        SampleNote::Coverage(share) => (
            "samples-partial",
            format!("only {} of the CPU time was sampled", percent(*share)),
            "The event shared a counter with others, or threads moved to CPUs that the command was \
             not allowed at its start. Count fewer events, or bind the job before `nonius run`.",
        ),
        SampleNote::Cut { cut, samples, stack_bytes, .. } => {
            let (why, advice) = match cut {
                Cut::TooDeep => (
                    format!("a sample holds {} of a stack", size((*stack_bytes).into())),
                    "Own samples are right, but totals with callees are too low. Build with \
                     -fno-omit-frame-pointer, or keep large arrays off the stack (gfortran: \
                     -fmax-stack-var-size).",
                ),
                Cut::Undescribed => (
                    "some code has no tables for unwinding".to_owned(),
                    "Own samples are right, but totals with callees are too low. That is usual for \
                     code made at run time, assembly, and files that were deleted at once.",
                ),
                Cut::TooMany => (
                    "there were too many different ones".to_owned(),
                    "Own samples are right, but totals with callees are too low. Sample less often.",
                ),
            };
            ("stacks-truncated", format!("{} truncated: {why}", some(samples, "stack")), advice)
        }
        SampleNote::NoKernel { system_ns, .. } => (
            "kernel-not-sampled",
            format!("the samples leave out {} in the kernel", duration(*system_ns)),
            "Sampling there takes kernel.perf_event_paranoid=1 or CAP_PERFMON, and an event without :u.",
        ),
    }
}
