//! Traces made by hand, with what no program does on demand.

use super::readers::{self, Slice, between};
use crate::support::Job;
use nonius_profile::store::RunDir;
use nonius_profile::{Placement, Process, Profile, Run};
use nonius_trace::{
    Descriptor, Edge, Event, HostClock, JobLocus, PACK_EVENTS, Pack, PackLocus, Sink, Subject,
    TraceWriter, frame,
};
use serde_json::json;

/// A subject, with its start and end.
type Happening = (Subject, u64, u64);

pub fn call(operation: &str, start_ns: u64, end_ns: u64) -> Happening {
    (
        Subject::Posix { operation: operation.into(), path: vec![], errno: 0, site: 0 },
        start_ns,
        end_ns,
    )
}

fn mpi(function: &str, start_ns: u64, end_ns: u64) -> Happening {
    (Subject::Mpi { function: function.into(), site: 0 }, start_ns, end_ns)
}

fn enter(name: impl AsRef<[u8]>, time_ns: u64) -> Happening {
    (Subject::Enter { name: name.as_ref().into(), site: 0 }, time_ns, time_ns)
}

fn leave(name: impl AsRef<[u8]>, start_ns: u64, end_ns: u64) -> Happening {
    (Subject::Leave { name: name.as_ref().into(), site: 0 }, start_ns, end_ns)
}

/// The stream of one rank, whose process has pid 7.
pub struct Stream {
    writer: TraceWriter,
    descriptor: Descriptor,
}

/// A job whose profile has these of `size` ranks, each on a host of its own.
pub fn job_of(ranks: impl IntoIterator<Item = u32>, size: u32) -> Job {
    let job = Job::new();
    let process = |rank| Process {
        pid: 7,
        host: format!("host{rank}"),
        root: true,
        rank: Some(rank),
        placement: Some(Placement { variable: "PMI_RANK".into(), rank, size: Some(size) }),
        ..Process::default()
    };
    let directory = RunDir::create(job.path("run")).unwrap();
    for processes in ranks.into_iter().map(|rank| vec![process(rank)]).chain([vec![]]) {
        let run = Run { complete: true, ..Run::default() };
        directory.writer("any").rewrite(&Profile { run, processes, ..Profile::default() }).unwrap();
    }
    job
}

impl Stream {
    pub fn open(job: &Job, rank: u32, locus: JobLocus) -> Self {
        let locus = JobLocus {
            stream: rank.into(),
            rank: Some(rank),
            host: format!("host{rank}"),
            ..locus
        };
        let descriptor = Descriptor { locus, ..Descriptor::default() };
        let mut writer = TraceWriter::new(job.path("run").as_ref(), u64::MAX);
        writer.open(&descriptor);
        Self { writer, descriptor }
    }

    fn pack_of(
        &self,
        happenings: impl IntoIterator<Item = Happening>,
        bytes: impl Fn(u64) -> u64,
    ) -> Pack {
        let locus = PackLocus { pid: 7, tid: 7, thread: 1, ..PackLocus::default() };
        let mut pack = Pack { locus, first_event: self.descriptor.events, ..Pack::default() };
        for (subject, time_ns, end_ns) in happenings {
            if pack.subjects.last() != Some(&subject) {
                pack.subjects.push(subject);
            }
            let (subject, duration_ns) = (pack.subjects.len() as u32 - 1, end_ns - time_ns);
            pack.events.push(Event {
                time_ns,
                duration_ns,
                subject,
                calls: 1,
                bytes: bytes(time_ns),
                transfers: 0,
            });
        }
        pack
    }

    fn store(&mut self, pack: &Pack) {
        self.descriptor.events += pack.events.len() as u64;
        self.writer.pack(&frame::of_pack(pack), 0);
    }

    pub fn pack(&mut self, happenings: impl IntoIterator<Item = Happening>) {
        self.store(&self.pack_of(happenings, |_| 0));
    }

    pub fn close(mut self) {
        self.descriptor.edge = Edge::Close;
        assert_eq!(self.writer.close(&self.descriptor, &Profile::default()), None);
    }
}

/// With times in microseconds.
fn timed(slices: &[Slice]) -> Vec<String> {
    slices
        .iter()
        .map(|it| format!("{} {}-{}", it.outline(), it.start / 1000, it.end / 1000))
        .collect()
}

fn in_microseconds<const N: usize>(all: [Happening; N]) -> [Happening; N] {
    all.map(|(subject, start, end)| (subject, start * 1000, end * 1000))
}

#[test]
fn a_call_is_entered_before_what_earlier_packs_have_inside_it() {
    if !readers::are_installed() {
        return;
    }
    let job = job_of([0], 1);
    let mut stream = Stream::open(&job, 0, JobLocus::default());
    stream.pack(in_microseconds([enter("solve", 10), call("poll", 30, 40)]));
    stream.pack(in_microseconds([mpi("MPI_Comm_rank", 50, 50), call("read", 60, 70)]));
    stream.pack(in_microseconds([
        call("poll", 80, 90),
        mpi("MPI_Wait", 20, 100),
        leave("solve", 10, 110),
    ]));
    // Rounding has put these starts before what they followed.
    stream.pack([
        enter("next", 120_000),
        mpi("MPI_Send", 119_998, 130_000),
        mpi("MPI_Recv", 129_999, 140_000),
    ]);
    stream.pack([leave("next", 109_999, 150_000)]);
    stream.close();
    let all = job.timelines();
    let inside = ["..poll 30-40", "..MPI_Comm_rank 50-50", "..read 60-70", "..poll 80-90"];
    let next = ["next 120-150", ".MPI_Send 120-130", ".MPI_Recv 130-140"];
    assert_eq!(
        timed(&all.perfetto),
        [&["solve 10-110", ".MPI_Wait 20-100"], &inside[..], &next].concat()
    );
    assert_eq!(all.notes, [""; 0]);
}

#[test]
fn lost_events_join_no_two_visits_and_are_counted() {
    if !readers::are_installed() {
        return;
    }
    let job = job_of([0], 1);
    let mut stream = Stream::open(&job, 0, JobLocus::default());
    stream.pack(in_microseconds([enter("main", 5), enter("step", 10), call("read", 20, 30)]));
    stream.descriptor.events += 1000;
    stream.pack(in_microseconds([
        call("write", 510, 520),
        leave("step", 500, 530),
        leave("main", 5, 600),
    ]));
    stream.descriptor.events += 234;
    stream.close();
    let all = job.timelines();
    let expected = [
        "main 5-600",
        ".step (unfinished) 10-30",
        "..read 20-30",
        ".step 500-530",
        "..write 510-520",
    ];
    assert_eq!(timed(&all.perfetto), expected);
    assert_eq!(all.notes[0], "1,234 events lost on the way to the trace");
    job.export("parquet");
    assert_eq!(job.query(&["SELECT events_lost FROM run"]), [json!([[1234]])]);
}

#[test]
fn hosts_share_one_axis_and_missing_ranks_keep_their_places() {
    if !readers::are_installed() {
        return;
    }
    let job = job_of([0, 1, 3], 4);
    // Ranks 0 and 1 read one clock, though they disagree on its offset.
    for (rank, id, unix_offset_ns, start_ns) in
        [(0, 1, 900_000, 100_000), (1, 1, 905_000, 110_000), (3, 2, 20_000, 1_000_000)]
    {
        let clock = HostClock { id, unix_offset_ns, error_ns: Some(id * 2000) };
        let mut stream = Stream::open(
            &job,
            rank,
            JobLocus { clock, start_ns, streams: Some(4), ..JobLocus::default() },
        );
        stream.pack([call("read", start_ns + 1000, start_ns + 3000)]);
        if rank != 1 {
            stream.close();
        }
    }
    let all = job.timelines();
    assert_eq!(timed(&all.perfetto), ["read 1-3", "read 11-13", "read 21-23"]);
    assert_eq!(
        Vec::from_iter(all.perfetto.iter().map(|it| &it.process)),
        ["rank 0", "rank 1", "rank 3"]
    );
    let groups = all.definitions.iter().filter_map(|line| line.strip_prefix("LOCATION_GROUP "));
    let groups =
        groups.map(|it| format!("{} on {}", between(it, "\"", "\""), between(it, "node::", "\"")));
    assert!(groups.eq([
        "rank 0 on host0",
        "rank 1 on host1",
        "rank 2 on (unknown)",
        "rank 3 on host3"
    ]));
    let starts = ["1 stream cut short", "1 stream missing", "2 hosts are aligned"];
    assert!(
        all.notes.len() == 3 && all.notes.iter().zip(starts).all(|(note, it)| note.starts_with(it)),
        "{:?}",
        all.notes
    );
    assert!(all.notes[2].ends_with("off by 4,000 ns"));
}

#[test]
fn names_of_any_bytes_stay_printable_text() {
    if !readers::are_installed() {
        return;
    }
    // The profile knows nothing of this process.
    let (job, name) = (job_of([], 0), b"../a\0\n\x1b[2J\xff%s%n'\\\xc3\xa9");
    let mut stream = Stream::open(&job, 0, JobLocus::default());
    let open = Subject::Posix { operation: "open".into(), path: name.into(), errno: 2, site: 99 };
    let function = Subject::Leave { name: vec![], site: 0xabc };
    stream.pack([enter(name, 10), (open, 20, 30), leave(name, 10, 40), (function, 5000, 6000)]);
    stream.close();
    let (all, shown) = (job.timelines().perfetto, r"../a\x00\n\x1b[2J\xff%s%n'\\é");
    assert_eq!([&all[0].process, &all[0].name], ["process 7 in rank 0", shown]);
    assert_eq!(json!(all[1].arguments), json!({"path": shown, "error": "ENOENT"}));
    assert_eq!([&all[2].category, &all[2].name], ["function", "function abc"]);
    job.export("parquet");
    let query = "SELECT name, path, site, pid, wall_ns FROM events JOIN processes USING (process) WHERE event < 2 ORDER BY event";
    assert_eq!(
        job.query(&[query]),
        [json!([[shown, null, null, 7, null], ["open", shown, null, 7, null]])]
    );
}

#[test]
fn more_streams_than_descriptors_are_exported() {
    if !readers::are_installed() {
        return;
    }
    let mut job = job_of(0..100, 100);
    for rank in 0..100 {
        let mut stream = Stream::open(&job, rank, JobLocus::default());
        stream.pack([call("read", 0, rank.into())]);
        stream.close();
    }
    job.wrap_in_shell("ulimit -n 16");
    let all = job.timelines().perfetto;
    assert!(
        all.iter()
            .map(|it| (it.process.clone(), it.end))
            .eq((0..100).map(|it| (format!("rank {it}"), it)))
    );
    job.export("parquet");
    assert_eq!(job.query(&["SELECT count(*) FROM events WHERE rank = time_ns"]), [json!([[100]])]);
}

#[test]
fn numbers_of_every_width_survive_several_row_groups() {
    if !readers::are_installed() {
        return;
    }
    let (job, count) = (job_of([0], 1), 17 * PACK_EVENTS as u64 - 5);
    let mut stream = Stream::open(&job, 0, JobLocus::default());
    let size = |time: u64| (time * 2_654_435_761 % (1 << 32)) << 31 >> (time / 100 % 64);
    for first in (0..count).step_by(PACK_EVENTS) {
        let times = first..count.min(first + PACK_EVENTS as u64);
        let happening = |time| match time % 7 {
            0 => mpi("MPI_Test", time, time),
            _ => call(&(time / 450).to_string(), time, time),
        };
        stream.store(&stream.pack_of(times.map(happening), size));
    }
    stream.close();
    job.export("parquet");
    let tables = job.query(&[
        "SELECT count(*) FROM events WHERE start_ns = event AND if(event % 7 = 0,
             name = 'MPI_Test' AND bytes IS NULL,
             name = (event // 450)::TEXT
             AND bytes = ((event * 2654435761 % 4294967296) << 31) >> (event // 100 % 64))",
        "SELECT count(DISTINCT row_group_id) FROM parquet_metadata('events.parquet')",
        "SELECT count(*) FROM events WHERE start_ns BETWEEN 131070 AND 131073",
    ]);
    assert_eq!(tables, [json!([[count]]), json!([[2]]), json!([[4]])]);
}
