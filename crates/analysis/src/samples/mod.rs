//! What sampled stacks say: the hot functions and lines, of the job and of each thread.

mod frames;
mod notes;
mod tree;

pub use frames::{Cut, Frame, Frames, Function, Origin, Stack};
pub use notes::SampleNote;
pub use tree::{Label, Node};

use nonius_profile::{Process, Profile, Sampled, Sampling, StackId, Text};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// A job's samples.
pub struct Samples<'a> {
    profile: &'a Profile,
    /// How they were taken. If hosts differed, one stands for all.
    pub way: &'a Sampling,
    /// Their stacks and functions.
    pub frames: Frames<'a>,
    /// How many there are.
    pub total: u64,
    /// Those that were taken in the kernel.
    pub in_kernel: u64,
    /// Those whose stack lacks its outer callers, by cause.
    pub cuts: BTreeMap<Cut, u64>,
    /// The functions that are on any stack, those with most samples of their own first.
    pub hotspots: Vec<Hotspot>,
    /// The source lines, likewise.
    pub lines: Vec<HotLine>,
}

/// One function's samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hotspot {
    /// An index into the functions.
    pub function: usize,
    /// Its line with most samples of its own or, if it has none, with most in what it called.
    pub line: Option<u32>,
    /// Those in its own code, and in the kernel directly under it.
    pub own: u64,
    /// The part of those in the kernel.
    pub in_kernel: u64,
    /// Those with it anywhere on the stack, each once.
    pub total: u64,
}

/// The samples whose innermost line of the program's own code is this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct HotLine {
    pub function: usize,
    pub line: u32,
    pub samples: u64,
}

/// One thread's samples, while its process ran one program.
#[derive(Clone, Debug)]
pub struct ThreadSamples<'a> {
    /// Which it is.
    pub thread: &'a Sampled,
    /// Its process, if the job lists one of that id.
    pub process: Option<&'a Process>,
    /// How many there are.
    pub total: u64,
    /// Functions with their own samples, the most first.
    pub functions: Vec<(usize, u64)>,
}

fn grow(sum: &mut u64, more: u64) {
    *sum = sum.saturating_add(more);
}

impl<'a> Samples<'a> {
    /// `None` unless the job was sampled.
    pub fn of(profile: &'a Profile) -> Option<Self> {
        let way = profile.run.sampling.iter().find(|way| way.unavailable.is_none())?;
        let frames = Frames::of(&profile.stacks);
        let (total, in_kernel, cuts, hotspots, lines) = Default::default();
        let mut samples = Self { profile, way, frames, total, in_kernel, cuts, hotspots, lines };
        samples.count();
        Some(samples)
    }

    /// The function at an index.
    pub fn function(&self, index: usize) -> &Function<'a> {
        &self.frames.functions[index]
    }

    /// The events that so many samples stand for. Those of a clock are nanoseconds.
    pub fn events(&self, samples: u64) -> u64 {
        samples.saturating_mul(self.way.period)
    }

    /// The samples of each stack of each program.
    pub fn by_program(&self) -> BTreeMap<(&'a Text, StackId), u64> {
        let mut sums = BTreeMap::new();
        for (thread, counts) in &self.profile.stacks.threads {
            for (&stack, &count) in counts {
                grow(sums.entry((&thread.program, stack)).or_default(), count);
            }
        }
        sums
    }

    fn count(&mut self) {
        let functions = 0..self.frames.functions.len();
        let mut hotspots =
            Vec::from_iter(functions.map(|function| Hotspot { function, ..Hotspot::default() }));
        let mut last_counted = vec![None; hotspots.len()];
        // By function and line: its own samples, all, and those for which it is the hot line.
        let mut by_line: BTreeMap<(usize, u32), [u64; 3]> = BTreeMap::new();
        for (number, ((_, id), count)) in self.by_program().into_iter().enumerate() {
            let stack = self.frames.stack(id);
            let in_kernel = if stack.in_kernel { count } else { 0 };
            grow(&mut self.total, count);
            grow(&mut self.in_kernel, in_kernel);
            stack.cut.inspect(|&cut| grow(self.cuts.entry(cut).or_default(), count));
            let mut has_hot_line = false;
            for (depth, frame) in stack.frames.iter().rev().enumerate() {
                if last_counted[frame.function].replace(number) == Some(number) {
                    continue;
                }
                let (hotspot, own) = (&mut hotspots[frame.function], count * u64::from(depth == 0));
                grow(&mut hotspot.total, count);
                grow(&mut hotspot.own, own);
                grow(&mut hotspot.in_kernel, in_kernel.min(own));
                let Some(line) = frame.line else { continue };
                let is_own_code = self.frames.functions[frame.function].origin == Origin::Program;
                let is_hot_line = is_own_code && !std::mem::replace(&mut has_hot_line, true);
                let sums = by_line.entry((frame.function, line)).or_default().iter_mut();
                sums.zip([own, count, count * u64::from(is_hot_line)])
                    .for_each(|it| grow(it.0, it.1));
            }
        }
        let mut best = vec![[0; 2]; hotspots.len()];
        for (&(function, line), &[own, total, samples]) in &by_line {
            if [own, total] > best[function] {
                (best[function], hotspots[function].line) = ([own, total], Some(line));
            }
            self.lines.extend((samples > 0).then_some(HotLine { function, line, samples }));
        }
        self.lines.sort_by_key(|line| Reverse(line.samples));
        hotspots.retain(|hotspot| hotspot.total > 0);
        hotspots.sort_by_key(|it| (Reverse((it.own, it.total)), &self.function(it.function).name));
        self.hotspots = hotspots;
    }

    /// Each thread's, in order of host, process and thread.
    pub fn threads(&self) -> Vec<ThreadSamples<'a>> {
        let all = self.profile.processes.iter();
        let processes: HashMap<_, _> = all.map(|it| ((&it.host, it.pid), it)).collect();
        let mut innermost = HashMap::new();
        let of_thread = |(thread, counts): (&'a Sampled, &BTreeMap<StackId, u64>)| {
            let (mut total, mut own) = (0, BTreeMap::new());
            for (&id, &count) in counts {
                grow(&mut total, count);
                let frame =
                    innermost.entry(id).or_insert_with(|| self.frames.stack(id).frames.pop());
                frame.inspect(|frame| grow(own.entry(frame.function).or_default(), count));
            }
            let mut functions = Vec::from_iter(own);
            functions.sort_by_key(|&(_, samples)| Reverse(samples));
            let process = processes.get(&(&thread.host, thread.pid)).copied();
            ThreadSamples { thread, process, total, functions }
        };
        self.profile.stacks.threads.iter().map(of_thread).collect()
    }
}
