//! The words for findings, which all formats share.

use crate::analyses::Analysed;
use crate::escape::name;
use crate::hotspots::named_place;
use crate::places::place;
use crate::ranks::{call_at, named};
use crate::units::{count, counted, duration, percent, size};
use nonius_analysis::findings::{
    self as rules, Fault, IoFault, LateSender, MpiPlace, Pages, Paging, SmallMessages, UnevenRanks,
};
use nonius_analysis::samples::Samples;
use nonius_analysis::{JobEvent, Ranks, Sites, program_name, programs};
use nonius_profile::{Operation, Process, Profile};
use std::cmp::Reverse;

/// What all findings of one kind have in common.
#[derive(Clone, Copy)]
pub struct Kind {
    /// A stable name for scripts.
    pub id: &'static str,
    pub title: &'static str,
    /// The section of the HTML report that has more.
    pub section: &'static str,
}

macro_rules! kinds {
    ($($name:ident: $id:literal, $title:literal, $section:literal;)*) => {
        $(pub const $name: Kind = Kind { id: $id, title: $title, section: $section };)*
    };
}

kinds! {
    SMALL_IO: "small-io", "Many small reads or writes", "files";
    METADATA_HEAVY: "metadata-heavy", "Many opens and lookups", "files";
    FSYNC_HEAVY: "fsync-heavy", "Frequent syncs to disk", "files";
    RANK_IMBALANCE: "rank-imbalance", "Uneven work among ranks", "ranks";
    THREAD_IMBALANCE: "thread-imbalance", "Uneven work among threads", "processes";
    LATE_SENDER: "late-sender", "A rank sends late", "mpi";
    LATE_RECEIVER: "late-receiver", "A rank receives late", "waits";
    LATE_ARRIVAL: "late-arrival", "A rank comes late to collectives", "waits";
    SMALL_MESSAGES: "small-messages", "Many small messages", "mpi";
    OVERSUBSCRIBED: "oversubscribed", "More threads than CPUs", "processes";
    PAGING: "paging", "Many page faults", "processes";
    SHORT_PROCESSES: "short-processes", "Many short processes", "processes";
    LOW_IPC: "low-ipc", "The processor mostly stalls", "counters";
    BRANCH_MISSES: "branch-misses", "Unpredictable branches", "counters";
}

/// Something that held the job back, in words.
pub struct Finding {
    pub kind: Kind,
    /// The most wall time that mending it could save.
    pub stake_ns: u64,
    /// That, as a part of the job's.
    pub share: f64,
    pub evidence: String,
    pub place: String,
    /// One thing to try. It fits on a line of the summary.
    pub advice: &'static str,
}

impl Finding {
    /// `up to 1.20 s, 40% of the wall time`.
    pub fn stake(&self) -> String {
        format!("up to {}, {} of the wall time", duration(self.stake_ns), percent(self.share))
    }

    pub fn in_full(&self) -> String {
        let Self { kind, evidence, place, advice, .. } = self;
        format!(
            "{}: {evidence}. Where: {place}. At stake: {}. Try: {advice}.",
            kind.title,
            self.stake()
        )
    }
}

/// What the words for a job's findings are taken from.
#[derive(Clone, Copy)]
pub struct Subject<'j, 'a> {
    pub profile: &'a Profile,
    pub ranks: &'j Ranks<'a>,
    pub sites: &'j Sites<'a>,
    pub events: &'j [JobEvent<'a>],
    pub samples: Option<&'j Samples<'a>>,
    pub analysed: Option<&'j Analysed<'a>>,
}

/// A kind, evidence, place and advice.
type Words = (Kind, String, String, &'static str);

const SEND_EARLIER: &str = "send sooner, or post MPI_Irecv and work until the data come";
const SHARE_THE_WORK: &str = "move work from the slow ranks to the others";

impl Subject<'_, '_> {
    /// The one with most at stake first.
    pub fn findings(&self) -> Vec<Finding> {
        let by_rule = rules::findings(self.profile, self.ranks, self.sites, self.events);
        let mut all: Vec<_> =
            by_rule.iter().map(|it| (it.stake_ns, self.words(&it.fault))).collect();
        let has = |all: &[(u64, Words)], kind: Kind| all.iter().any(|it| it.1.0.id == kind.id);
        // Such a rank is late for that reason, however it posts its receives.
        let is_overworked = |rank| {
            by_rule.iter().any(|it| match &it.fault {
                Fault::RankImbalance(ranks) => {
                    ranks.slow.runs().iter().any(|it| it.contains(&rank))
                }
                _ => false,
            })
        };
        let mut by_events = Vec::new();
        for (analysed, verdict) in
            self.analysed.iter().flat_map(|it| it.verdicts().into_iter().map(move |v| (it, v)))
        {
            // Events number the worlds in their own way.
            let world = self.ranks.worlds.first().filter(|_| self.ranks.worlds.len() == 1);
            let (rank, delay_ns) = (verdict.cause.rank, verdict.delay_ns);
            if world.is_some_and(|it| rules::is_late_for_want_of_a_cpu(it, rank, delay_ns)) {
                continue;
            }
            let (kind, advice) = match verdict.id {
                "late-sender" => (Kind { section: "waits", ..LATE_SENDER }, SEND_EARLIER),
                "late-receiver" if is_overworked(rank) => continue,
                "late-receiver" => (LATE_RECEIVER, "post the receive sooner, with MPI_Irecv"),
                // It would only repeat that.
                _ if has(&all, RANK_IMBALANCE) => continue,
                _ => (LATE_ARRIVAL, SHARE_THE_WORK),
            };
            // Events know what the tallies only suggest.
            all.retain(|it| it.1.0.id != kind.id);
            let place = analysed.call(verdict.cause);
            if !has(&by_events, kind) {
                by_events.push((delay_ns, (kind, verdict.text, place, advice)));
            }
        }
        all.extend(by_events);
        all.sort_by_key(|it| Reverse(it.0));
        let wall_ns = self.profile.run.wall_ns.max(1);
        let finding = |(stake_ns, (kind, evidence, place, advice)): (u64, Words)| {
            let stake_ns = stake_ns.min(wall_ns);
            Finding {
                kind,
                stake_ns,
                share: stake_ns as f64 / wall_ns as f64,
                evidence,
                place,
                advice,
            }
        };
        all.into_iter().map(finding).collect()
    }

    fn words(&self, fault: &Fault) -> Words {
        match fault {
            Fault::SmallIo(io) => small_io(io),
            Fault::MetadataHeavy(io) => metadata(io),
            Fault::FsyncHeavy(io) => {
                let (calls, mean) = (count(io.all.calls), duration(io.all.ns / io.all.calls));
                let evidence = format!("{calls} syncs took {mean} each");
                (
                    FSYNC_HEAVY,
                    evidence,
                    io_place(io),
                    "sync once for many records, or only at checkpoints",
                )
            }
            Fault::RankImbalance(ranks) => uneven_ranks(ranks),
            Fault::ThreadImbalance(it) => (
                THREAD_IMBALANCE,
                format!(
                    "of {}, one {} {}, the others {} on average",
                    counted(it.threads, "thread"),
                    if it.are_blocked { "lasted" } else { "computed for" },
                    duration(it.busiest_ns),
                    duration(it.others_ns)
                ),
                format!(
                    "thread {} of {}{}",
                    it.busiest.tid,
                    program(it.process),
                    self.hottest_in(it.process, it.busiest.tid)
                ),
                "hand out smaller pieces on demand, as schedule(dynamic) does",
            ),
            Fault::LateSender(late) => late_sender(late),
            Fault::SmallMessages(SmallMessages { rank, transfers, most_bytes, place }) => (
                SMALL_MESSAGES,
                format!(
                    "rank {rank} made {} transfers under 1 KiB, most often under {}",
                    count(*transfers),
                    size(most_bytes + 1)
                ),
                mpi_place(*place),
                "pack what goes to one rank into fewer, larger messages",
            ),
            Fault::Oversubscribed(crowd) => (
                OVERSUBSCRIBED,
                format!(
                    "{} shared {} and waited {} in all",
                    counted(crowd.threads, "busy thread"),
                    counted(crowd.cpus as usize, "CPU"),
                    duration(crowd.waited_ns)
                ),
                process_named(crowd.process),
                "give the job more CPUs, or start only one thread or rank per CPU",
            ),
            Fault::Paging(it) => paging(it),
            Fault::ShortProcesses(it) => {
                let (mean, (most, times)) = (duration(it.cpu_ns / it.count as u64), &it.commonest);
                let starter =
                    it.starter.map(|it| format!(" by {}", program(it))).unwrap_or_default();
                (
                    SHORT_PROCESSES,
                    format!("{} ran for {mean} each", counted(it.count, "process")),
                    format!("{}, started {}{starter}", name(most), counted(*times, "time")),
                    "give one process many inputs, as xargs does",
                )
            }
            Fault::LowIpc { instructions, cycles } => (
                LOW_IPC,
                format!(
                    "{:.2} instructions per cycle, where 1 to 4 is usual",
                    instructions / cycles
                ),
                self.hottest(),
                "walk memory in order; --sample-event cache-misses shows where",
            ),
            Fault::BranchMisses { misses, branches, share } => {
                let rate = branches.map(|all| format!(" ({})", percent((misses / all).min(1.0))));
                let (misses, rate) = (count(*misses as u64), rate.unwrap_or_default());
                let evidence = format!(
                    "{misses} missed branches{rate} cost about {} of the cycles",
                    percent(*share)
                );
                (
                    BRANCH_MISSES,
                    evidence,
                    self.hottest(),
                    "sort the data first, or compute without branching",
                )
            }
        }
    }

    /// The function with most samples, or else the busiest program.
    fn hottest(&self) -> String {
        let sampled = self.samples.and_then(|it| Some(named_place(it, it.hotspots.first()?)));
        let busiest =
            || Some(name(&programs(self.profile).first()?.name) + "; --sample gives the line");
        sampled.or_else(busiest).unwrap_or_default()
    }

    /// `, mostly in solve`, if that thread was sampled.
    fn hottest_in(&self, process: &Process, tid: u32) -> String {
        let function = self.samples.and_then(|samples| {
            let mut threads = samples.threads().into_iter();
            let own =
                threads.find(|it| (&it.thread.host, it.thread.tid) == (&process.host, tid))?;
            Some(name(&samples.function(own.functions.first()?.0).name))
        });
        function.map(|name| format!(", mostly in {name}")).unwrap_or_default()
    }
}

fn program(process: &Process) -> String {
    let rank = process.rank.map(|rank| format!(" (rank {rank})"));
    name(&program_name(process)) + &rank.unwrap_or_default()
}

/// `solver (pid 12)`, or with its rank.
fn process_named(process: &Process) -> String {
    let pid = process.rank.is_none().then(|| format!(" (pid {})", process.pid));
    program(process) + &pid.unwrap_or_default()
}

fn paging(paging: &Paging) -> Words {
    let (cause, advice) = match paging.pages {
        Pages::Stored => ("on pages from disk", "fit the data in memory, or read them in order"),
        Pages::Retaken => ("on memory freed and retaken", "keep large buffers and reuse them"),
        Pages::New => {
            ("on new memory", "touch less memory, or ask for huge pages with MADV_HUGEPAGE")
        }
    };
    let (faults, time) = (count(paging.faults), duration(paging.ns));
    let evidence = format!("{faults} faults {cause} took about {time}");
    (PAGING, evidence, process_named(paging.process), advice)
}

fn small_io(io: &IoFault) -> Words {
    let (calls, mean) = (count(io.all.calls), size(io.all.bytes / io.all.calls));
    let advice = match io.operation {
        Operation::Read => "read 64 KiB or more at a time, through a buffer",
        _ => "gather writes in a buffer of 64 KiB or more, and flush seldom",
    };
    let evidence = format!("{calls} calls moved {mean} each and took {}", duration(io.all.ns));
    (SMALL_IO, evidence, io_place(io), advice)
}

fn metadata(io: &IoFault) -> Words {
    let advice = match io.paths as u64 {
        _ if io.all.failed > io.all.calls / 2 => {
            "shorten the search path, or remember what is missing"
        }
        paths if paths > io.all.calls / 20 => {
            "keep the data in a few large files, such as one archive"
        }
        _ => "open each file once and keep it open; remember what stat says",
    };
    let (calls, paths) = (count(io.all.calls), counted(io.paths, "path"));
    let evidence =
        format!("{calls} calls such as open and stat, on {paths}, took {}", duration(io.all.ns));
    (METADATA_HEAVY, evidence, io_place(io), advice)
}

/// `write at log.c:12 in save, on /tmp/log`.
fn io_place(io: &IoFault) -> String {
    let call = format!("{} {}", call_at(io.operation.name(), io.site), place(io.site).1);
    let others = match io.paths_of_site - 1 {
        0 => String::new(),
        more => format!(" and {}", counted(more, "other path")),
    };
    format!("{}, on {}{others}", call.trim_end(), name(&io.path.path))
}

fn mpi_place((function, site): MpiPlace) -> String {
    call_at(function, site)
}

fn uneven_ranks(ranks: &UnevenRanks) -> Words {
    let (slowest, others) = (duration(ranks.slowest_ns), duration(ranks.others_ns));
    let (slow, most) = (named(&ranks.slow), if ranks.slow.len() > 1 { "up to " } else { "" });
    let verb = if ranks.has_mpi { "worked" } else { "ran" };
    let evidence = format!("{slow} {verb} for {most}{slowest}, the others for {others} on average");
    let waiting = ranks.waiting_in.map(|it| format!(" in {}", mpi_place(it))).unwrap_or_default();
    (RANK_IMBALANCE, evidence, format!("the others wait for {slow}{waiting}"), SHARE_THE_WORK)
}

fn late_sender(late: &LateSender) -> Words {
    let (LateSender { sender, receiver, received, .. }, time) = (late, duration(late.received.ns));
    let messages = counted(received.messages as usize, "message");
    let evidence = format!("rank {receiver} waited {time} for {messages} from rank {sender}");
    let send = late.sent_from.map_or(format!("rank {sender}"), mpi_place);
    let wait = late.waiting_in.map(|it| format!(", awaited in {}", mpi_place(it)));
    (LATE_SENDER, evidence, send + &wait.unwrap_or_default(), SEND_EARLIER)
}
