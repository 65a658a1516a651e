//! The tables of a profile.

use super::column::{flag, number, text};
use super::table;
use crate::job::{Actor, Job};
use crate::label::error_name;
use nonius_analysis::mpi::Cell;
use nonius_analysis::{METRICS, Metric, Quantity, identify_region};
use nonius_profile::{Calls, Event, FileKey, MpiCalls, Region, RegionKind, Site, Text, Thread};
use nonius_report::words;
use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::rc::Rc;

pub struct Tables<'a, 'p> {
    pub job: &'a Job<'p>,
    pub directory: &'a Path,
    /// Time 0, since the Unix epoch.
    pub origin_ns: u64,
}

/// A thread, or one of its regions or counts.
struct InThread<'a, T> {
    actor: &'a Actor<'a>,
    thread: &'a Thread,
    it: T,
}

fn name(text: &Text) -> Option<Cow<'static, str>> {
    Some(words::name(text).into())
}

fn list(keys: Vec<&str>) -> Option<Cow<'static, str>> {
    (!keys.is_empty()).then(|| keys.join(" ").into())
}

/// What `parts` gives for each thread of the job.
fn in_threads<'a, I: IntoIterator>(
    actors: &'a [Rc<Actor<'a>>],
    parts: impl Fn(&'a Thread) -> I + Copy,
) -> impl Iterator<Item = InThread<'a, I::Item>> {
    actors.iter().flat_map(move |actor| {
        let threads = actor.process.into_iter().flat_map(|process| &process.threads);
        threads.flat_map(move |thread| {
            parts(thread).into_iter().map(move |it| InThread { actor, thread, it })
        })
    })
}

impl Tables<'_, '_> {
    pub fn write(&self) -> io::Result<()> {
        let actors = self.job.actors();
        self.processes(&actors)?;
        self.threads(&actors)?;
        self.counters(&actors)?;
        self.regions(&actors)?;
        self.region_counters(&actors)?;
        self.sites()?;
        self.files()?;
        self.mpi_calls(&actors)?;
        self.mpi_matrix()
    }

    fn since_origin(&self, unix_ns: u64) -> i128 {
        i128::from(unix_ns) - i128::from(self.origin_ns)
    }

    fn processes(&self, actors: &[Rc<Actor>]) -> io::Result<()> {
        type R<'a> = &'a Actor<'a>;
        let ending = |it: &R| Some(words::ending_fields(it.process?.ending));
        let mut columns = vec![
            number("process", |it: &R| Some(it.number)),
            text("host", |it: &R| Some(it.host.as_str().into())),
            number("pid", |it: &R| Some(it.pid)),
            number("ppid", |it: &R| Some(it.process?.ppid)),
            number("world", |it: &R| it.world),
            number("rank", |it: &R| it.rank),
            flag("launcher", |it: &R| it.process.map(|_| self.job.ranks.is_launcher(it.number))),
            text("program", |it: &R| it.program().map(Cow::from)),
            text("command", |it: &R| Some(words::command(&it.process?.argv).into())),
            flag("probed", |it: &R| Some(it.process?.unprobed.is_none())),
            number("exit_code", |it: &R| ending(it)?.1),
            number("signal", |it: &R| ending(it)?.2),
            number("start_ns", |it: &R| Some(self.since_origin(it.process?.start_unix_ns))),
        ];
        columns.extend(
            METRICS
                .iter()
                .map(|metric| number(metric.key, |it: &R| metric.of_process(it.process?))),
        );
        columns.push(text("at_least", |it: &R| {
            let process = it.process?;
            list(words::lower_bounds(|metric| metric.is_lower_bound_in_process(process)))
        }));
        table::write(self.directory, "processes", actors.iter().map(|it| &**it), columns)
    }

    fn threads(&self, actors: &[Rc<Actor>]) -> io::Result<()> {
        type R<'a> = InThread<'a, ()>;
        let mut columns = vec![
            number("process", |row: &R| Some(row.actor.number)),
            number("rank", |row: &R| row.actor.rank),
            number("tid", |row: &R| Some(row.thread.tid)),
            text("name", |row: &R| name(&row.thread.name)),
            number("start_ns", |row: &R| Some(self.since_origin(row.thread.start_unix_ns))),
        ];
        let metrics = METRICS.iter().filter(|metric| metric.key != Metric::PEAK_MEMORY.key);
        columns.extend(
            metrics.map(|metric| number(metric.key, |row: &R| metric.of_thread(row.thread))),
        );
        columns.push(text("at_least", |row: &R| {
            list(words::lower_bounds(|metric| metric.is_lower_bound_in_thread(row.thread)))
        }));
        table::write(self.directory, "threads", in_threads(actors, |_| [()]), columns)
    }

    fn counters(&self, actors: &[Rc<Actor>]) -> io::Result<()> {
        type R<'a> = InThread<'a, &'a Event>;
        let count = |row: &R| row.thread.counters.get(&row.it.name).copied();
        let columns = vec![
            number("process", |row: &R| Some(row.actor.number)),
            number("rank", |row: &R| row.actor.rank),
            number("tid", |row: &R| Some(row.thread.tid)),
            text("name", |row: &R| Some(words::printable(row.it.name.as_bytes()).into())),
            number("value", |row: &R| row.it.of_thread(row.thread)),
            flag("estimated", |row: &R| Some(row.it.estimate.is_some())),
            number("enabled_ns", |row: &R| Some(count(row)?.enabled_ns)),
            number("running_ns", |row: &R| Some(count(row)?.running_ns)),
        ];
        let rows = in_threads(actors, |_| &self.job.profile.run.events);
        table::write(self.directory, "counters", rows.filter(|row| count(row).is_some()), columns)
    }

    fn regions(&self, actors: &[Rc<Actor>]) -> io::Result<()> {
        type R<'a> = InThread<'a, (&'a Region, usize)>;
        let identity = |row: &R| identify_region(row.it.0, self.job.profile);
        let mut columns = vec![
            number("process", |row: &R| Some(row.actor.number)),
            number("rank", |row: &R| row.actor.rank),
            number("tid", |row: &R| Some(row.thread.tid)),
            number("region", |row: &R| Some(row.it.1)),
            number("parent", |row: &R| row.it.0.parent),
            text("name", |row: &R| name(&identity(row).0)),
            text("kind", |row: &R| Some(identity(row).1.into())),
            number("site", |row: &R| match row.it.0.kind {
                RegionKind::Function(site) => self.job.site_number(site),
                _ => None,
            }),
            number("calls", |row: &R| Some(row.it.0.calls)),
            number("time_ns", |row: &R| Some(row.it.0.wall_ns)),
            number("min_ns", |row: &R| row.it.0.min_ns),
            number("max_ns", |row: &R| row.it.0.max_ns),
            number("open_ns", |row: &R| row.it.0.is_open.then_some(row.it.0.open_ns)),
            number("mpi_calls", |row: &R| Some(row.it.0.mpi.calls)),
            number("mpi_bytes", |row: &R| Some(row.it.0.mpi.bytes)),
            number("mpi_ns", |row: &R| Some(row.it.0.mpi.ns)),
        ];
        let of_io =
            METRICS.iter().filter(|metric| metric.of_io(&Default::default(), false).is_some());
        columns.extend(
            of_io.map(|metric| number(metric.key, |row: &R| metric.of_io(&row.it.0.io, false))),
        );
        let rows = in_threads(actors, |thread| thread.regions.iter().zip(0..));
        table::write(self.directory, "regions", rows, columns)
    }

    fn region_counters(&self, actors: &[Rc<Actor>]) -> io::Result<()> {
        type R<'a> = InThread<'a, (&'a Region, usize, (&'a String, &'a u64))>;
        let columns = vec![
            number("process", |row: &R| Some(row.actor.number)),
            number("tid", |row: &R| Some(row.thread.tid)),
            number("region", |row: &R| Some(row.it.1)),
            text("name", |row: &R| Some(words::printable(row.it.2.0.as_bytes()).into())),
            number("value", |row: &R| Some(*row.it.2.1)),
            flag("scaled", |row: &R| Some(row.it.0.coverage_permille.is_some())),
        ];
        let rows = in_threads(actors, |thread| {
            let ended = thread.regions.iter().zip(0..).filter(|(region, _)| region.calls > 0);
            ended.flat_map(|(region, index)| {
                region.counters.iter().map(move |it| (region, index, it))
            })
        });
        table::write(self.directory, "region_counters", rows, columns)
    }

    fn sites(&self) -> io::Result<()> {
        type R<'a> = (usize, &'a Site);
        let columns = vec![
            number("site", |row: &R| Some(row.0)),
            text("function", |row: &R| name(row.1.function.as_ref()?)),
            text("file", |row: &R| name(row.1.file.as_ref()?)),
            number("line", |row: &R| row.1.line),
            text("module", |row: &R| name(row.1.module.as_ref()?)),
            number("address", |row: &R| words::offset(row.1)),
            flag("in_runtime", |row: &R| Some(row.1.in_runtime)),
        ];
        table::write(self.directory, "sites", self.job.profile.sites.values().enumerate(), columns)
    }

    fn files(&self) -> io::Result<()> {
        type R<'a> = (&'a FileKey, &'a Calls);
        let columns = vec![
            text("path", |row: &R| name(&row.0.path)),
            text("kind", |row: &R| Some(words::file_kind(row.0.kind).into())),
            text("name", |row: &R| Some(row.1.operation.name().into())),
            text("error", |row: &R| error_name(row.1.errno).map(Cow::from)),
            number("site", |row: &R| self.job.site_number(row.1.site)),
            number("calls", |row: &R| Some(row.1.count)),
            number("bytes", |row: &R| Some(row.1.bytes)),
            number("time_ns", |row: &R| Some(row.1.ns)),
        ];
        let files = self.job.profile.files.iter();
        let rows = files.flat_map(|(key, file)| file.calls().iter().map(move |calls| (key, calls)));
        table::write(self.directory, "files", rows, columns)
    }

    fn mpi_calls(&self, actors: &[Rc<Actor>]) -> io::Result<()> {
        type R<'a> = (&'a Actor<'a>, &'a MpiCalls);
        let columns = vec![
            number("process", |row: &R| Some(row.0.number)),
            number("rank", |row: &R| row.0.rank),
            text("name", |row: &R| Some(words::printable(row.1.function.as_bytes()).into())),
            number("site", |row: &R| self.job.site_number(row.1.site)),
            number("calls", |row: &R| Some(row.1.calls)),
            number("bytes", |row: &R| Some(row.1.bytes)),
            number("time_ns", |row: &R| Some(row.1.ns)),
        ];
        let with_mpi =
            actors.iter().filter_map(|actor| Some((&**actor, actor.process?.mpi.as_ref()?)));
        let rows =
            with_mpi.flat_map(|(actor, mpi)| mpi.calls.iter().map(move |calls| (actor, calls)));
        table::write(self.directory, "mpi_calls", rows, columns)
    }

    fn mpi_matrix(&self) -> io::Result<()> {
        type R = (usize, Cell);
        let columns = vec![
            number("world", |row: &R| Some(row.0)),
            number("src", |row: &R| Some(row.1.source)),
            number("dst", |row: &R| Some(row.1.destination)),
            number("messages", |row: &R| Some(row.1.traffic.messages)),
            number("bytes", |row: &R| Some(row.1.traffic.bytes)),
            number("time_ns", |row: &R| Some(row.1.traffic.ns)),
        ];
        let worlds = self.job.ranks.worlds.iter().enumerate();
        let rows =
            worlds.flat_map(|(index, world)| world.matrix().into_iter().map(move |it| (index, it)));
        table::write(self.directory, "mpi_matrix", rows, columns)
    }
}
