//! The table of programs, cut to a number of rows.

use super::style::Style;
use super::table::{Row, bar, bar_column, bounded, cell, column, fold, table};
use crate::escape::name;
use crate::units::{count, counted, duration, percent, size};
use nonius_analysis::{Metric, Program, ThreadGroup, ThreadKind, programs, sum};
use nonius_profile::Profile;

/// The threads of a program with less of the job's CPU time are not worth a row.
const LEAST_SHARE_FOR_THREADS: f64 = 0.1;

/// Which programs, and which of their threads, used the CPU and the memory.
pub struct Programs<'a> {
    programs: Vec<Program<'a>>,
    /// The thread groups of the first programs.
    threads: Vec<Vec<ThreadGroup>>,
    cpu_ns: Option<u64>,
}

impl<'a> Programs<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let programs = programs(profile);
        let cpu_ns = sum(programs.iter().map(|program| program.cpu_ns));
        let is_busy = |program: &&Program| {
            share(program.cpu_ns, cpu_ns).is_some_and(|share| share >= LEAST_SHARE_FOR_THREADS)
        };
        let threads = programs.iter().take_while(is_busy).map(Program::thread_groups).collect();
        Self { programs, threads, cpu_ns }
    }

    /// How many rows it takes with nothing folded. A lone thread would only repeat the totals.
    pub fn rows_wanted(&self) -> usize {
        let thread_rows: usize = self.threads.iter().map(Vec::len).sum();
        match &self.programs[..] {
            [only] if only.processes.len() == 1 && thread_rows == 0 => 0,
            all => all.len() + thread_rows,
        }
    }

    /// How many programs there are.
    pub fn count(&self) -> usize {
        self.programs.len()
    }

    pub fn lines(&self, most_rows: usize, style: &Style) -> Vec<String> {
        let thread_rows: usize = self.threads.iter().map(Vec::len).sum();
        // A lone row would have to be "the rest", with no name.
        let program_rows = (most_rows - thread_rows.min(most_rows / 2)).max(most_rows.min(2));
        let (shown, rest) = fold(&self.programs, program_rows);
        let mut spare = most_rows - program_rows.min(self.programs.len());
        let mut rows = Vec::new();
        for (index, program) in shown.iter().enumerate() {
            rows.push(self.program_row(name(&program.name), std::slice::from_ref(program), style));
            let groups = self.threads.get(index).filter(|_| spare >= 2);
            let thread_rows = groups.map_or(Vec::new(), |groups| self.thread_rows(groups, spare));
            spare -= thread_rows.len();
            rows.extend(thread_rows);
        }
        if !rest.is_empty() {
            rows.push(self.program_row(format!("{} more", count(rest.len() as u64)), rest, style));
        }
        let columns = [
            column("CPU", 0),
            column("Share", 2),
            bar_column(4),
            column("Peak memory", 1),
            column("Busiest thread", 3),
        ];
        table("Program", &columns, &rows, style)
    }

    fn program_row(&self, name: String, programs: &[Program], style: &Style) -> Row {
        let cpu_ns = sum(programs.iter().map(|program| program.cpu_ns));
        let share = share(cpu_ns, self.cpu_ns);
        let memory = programs.iter().filter_map(|program| program.max_rss_bytes).max();
        let bar = share.filter(|_| style.color).map(bar).unwrap_or_default();
        let is_bound = |metric: &Metric| {
            programs.iter().any(|p| metric.is_lower_bound_over(p.processes.iter().copied()))
        };
        let cpu = bounded(cpu_ns, is_bound(Metric::CPU), duration);
        let memory = bounded(memory, is_bound(Metric::PEAK_MEMORY), size);
        let cells = vec![cpu, cell(share, percent), bar, memory];
        let processes = programs.iter().map(|program| program.processes.len()).sum();
        let aside =
            if processes > programs.len() { counted(processes, "process") } else { String::new() };
        Row { aside, ..Row::new(name, cells) }
    }

    fn thread_rows(&self, groups: &[ThreadGroup], most_rows: usize) -> Vec<Row> {
        let (shown, rest) = fold(groups, most_rows);
        let rest = (!rest.is_empty()).then_some(rest);
        let row = |groups: &[ThreadGroup]| {
            let threads = groups.iter().map(|group| group.threads).sum();
            let name = match groups {
                [ThreadGroup { kind: ThreadKind::Main, threads: 1, .. }] => {
                    "main thread".to_owned()
                }
                [ThreadGroup { kind: ThreadKind::Main, .. }] => counted(threads, "main thread"),
                [ThreadGroup { kind: ThreadKind::Unnamed, threads: 1, first_tid, .. }] => {
                    format!("thread {first_tid}")
                }
                [ThreadGroup { kind: ThreadKind::Named(text), threads: 1, .. }] => {
                    format!("thread {}", name(text))
                }
                [ThreadGroup { kind: ThreadKind::Named(text), .. }] => {
                    format!("{} {}", counted(threads, "thread"), name(text))
                }
                _ => counted(threads, "other thread"),
            };
            let cpu_ns = sum(groups.iter().map(|group| group.cpu_ns));
            let busiest = groups.iter().filter_map(|group| group.busiest_ns).max();
            let time = |ns| bounded(ns, groups.iter().any(|group| group.is_lower_bound), duration);
            let busiest = if threads > 1 { time(busiest) } else { String::new() };
            let share = cell(share(cpu_ns, self.cpu_ns), percent);
            let cells = vec![time(cpu_ns), share, String::new(), String::new(), busiest];
            Row { indented: true, ..Row::new(name, cells) }
        };
        shown.chunks(1).chain(rest).map(row).collect()
    }
}

fn share(part: Option<u64>, whole: Option<u64>) -> Option<f64> {
    Some(part? as f64 / whole.filter(|&whole| whole > 0)? as f64)
}
