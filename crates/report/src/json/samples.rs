//! The keys for sampled call stacks.

use super::values::{Rows, hex_if_invalid, string};
use nonius_analysis::samples::{self as analysis, Origin};
#[cfg(test)]
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;

const MOST_FUNCTIONS_OF_A_THREAD: usize = 10;

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
pub struct Samples<'a> {
    /// Each function that is on a sampled stack, those with most samples of their own first.
    hotspots: Rows<'a, Hotspot<'a>>,
    /// Each sample counts for the innermost line of the program's own code on its stack.
    hot_lines: Rows<'a, HotLine<'a>>,
    /// Null unless call stacks were sampled. If that failed, the note `not-sampled` says why.
    sampling: Option<Sampling<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Function<'a> {
    /// Its demangled name or, if it has none, `MODULE+ADDRESS`.
    function: Cow<'a, str>,
    file: Option<Cow<'a, str>>,
    /// The bytes of the file's path in hexadecimal. Present only if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    file_hex: Option<String>,
    module: Option<Cow<'a, str>>,
    /// It belongs to a language's runtime or standard library, or to Nonius.
    in_runtime: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Hotspot<'a> {
    #[serde(flatten)]
    function: Function<'a>,
    /// Its line with most samples of its own or, if it has none, with most in what it called.
    line: Option<u32>,
    /// In its own code, and in the kernel directly under it.
    self_samples: u64,
    /// With it anywhere on the stack, each once.
    total_samples: u64,
    /// The part of `self_samples` in the kernel. Null if only user mode was sampled.
    kernel_samples: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct HotLine<'a> {
    #[serde(flatten)]
    function: Function<'a>,
    line: u32,
    samples: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Sampling<'a> {
    event: &'a str,
    /// `user`, `kernel` or `user+kernel`.
    domain: &'a str,
    /// How many events a sample stands for.
    period: u64,
    /// `ns` for a clock, and otherwise empty.
    unit: &'static str,
    samples: u64,
    /// Records that the kernel dropped because the collector fell behind. They are in no count.
    lost: u64,
    /// Samples whose stack lacks its outer callers.
    truncated: u64,
    /// Times that the kernel paused sampling.
    throttles: u64,
    /// The part of the CPU time in which samples could be taken, from 0 to 1.
    coverage: Option<f64>,
    /// One for each thread and program that has samples.
    threads: Rows<'a, Thread<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Thread<'a> {
    host: &'a str,
    rank: Option<u32>,
    pid: u32,
    tid: u32,
    /// The kernel's name for it, which has up to 15 bytes.
    program: Cow<'a, str>,
    samples: u64,
    /// The ten functions with most samples of their own.
    hotspots: Vec<Own<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(JsonSchema))]
struct Own<'a> {
    function: Cow<'a, str>,
    self_samples: u64,
}

impl<'a> Samples<'a> {
    pub fn of(samples: Option<&'a analysis::Samples<'a>>) -> Self {
        let hotspots = samples.into_iter().flat_map(|samples| {
            samples.hotspots.iter().map(move |it| Hotspot {
                function: Function::of(samples.function(it.function)),
                line: it.line,
                self_samples: it.own,
                total_samples: it.total,
                kernel_samples: (samples.way.domain != "user").then_some(it.in_kernel),
            })
        });
        let hot_lines =
            samples.into_iter().flat_map(|all| {
                all.lines.iter().map(move |&analysis::HotLine { function, line, samples }| {
                    HotLine { function: Function::of(all.function(function)), line, samples }
                })
            });
        Self {
            hotspots: Rows::new(hotspots),
            hot_lines: Rows::new(hot_lines),
            sampling: samples.map(Sampling::of),
        }
    }
}

impl<'a> Function<'a> {
    fn of(function: &'a analysis::Function) -> Self {
        Self {
            function: string(&function.name),
            file: function.file.map(string),
            file_hex: function.file.and_then(hex_if_invalid),
            module: function.module.map(string),
            in_runtime: function.origin != Origin::Program,
        }
    }
}

impl<'a> Sampling<'a> {
    fn of(samples: &'a analysis::Samples<'a>) -> Self {
        let own = |&(function, self_samples): &(usize, u64)| Own {
            function: string(&samples.function(function).name),
            self_samples,
        };
        let thread = move |it: analysis::ThreadSamples<'a>| Thread {
            host: &it.thread.host,
            rank: it.process.and_then(|process| process.rank),
            pid: it.thread.pid,
            tid: it.thread.tid,
            program: string(&it.thread.program),
            samples: it.total,
            hotspots: it.functions.iter().take(MOST_FUNCTIONS_OF_A_THREAD).map(own).collect(),
        };
        Self {
            event: &samples.way.event,
            domain: &samples.way.domain,
            period: samples.way.period,
            unit: if samples.way.is_clock { "ns" } else { "" },
            samples: samples.total,
            lost: samples.lost(),
            truncated: samples.truncated(),
            throttles: samples.throttles(),
            coverage: samples.coverage(),
            threads: Rows::made_by(move || samples.threads().into_iter().map(thread)),
        }
    }
}
