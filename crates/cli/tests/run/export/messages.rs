//! MPI programs, against the books that they keep.

use super::readers::{self, Slice, Timelines, between};
use crate::support::mpi::{Mpi, turn, words};
use crate::support::{Job, NONIUS};
use serde_json::{Value, json};
use std::collections::HashMap;

const TRACED: [&str; 3] = ["--trace", "--lossless", "-q"];

/// Runs three ranks of a program, with one collector in all or one for each.
fn trace(mpi: Mpi, program: &str, arguments: &[&str], is_inside: bool) -> Option<(Job, bool)> {
    let job = mpi.job().filter(|_| readers::are_installed())?;
    let (program, run) = (mpi.compile(&job, program), job.path("run"));
    let command = [&[&*program], arguments].concat();
    let _turn = turn();
    let finished = if is_inside {
        let rank = [&[NONIUS, "run", "-o", &run], &TRACED[..], &["--"], &command].concat();
        job.bare(&words(&mpi.launch(3, &rank)))
    } else {
        job.start_with(&TRACED, &words(&mpi.launch(3, &command))).finish()
    };
    Some((job, finished.status.success()))
}

fn sorted(rows: impl IntoIterator<Item = Value>) -> Vec<String> {
    let mut rows: Vec<_> = rows.into_iter().map(|row| row.to_string()).collect();
    rows.sort();
    rows
}

fn sorted_rows(table: &Value) -> Vec<String> {
    sorted(table.as_array().unwrap().iter().cloned())
}

/// The calls as rank, name and place, and the messages as source, destination and size.
fn books(job: &Job) -> (Vec<String>, Vec<String>) {
    let (mut calls, mut messages) = (Vec::new(), Vec::new());
    for entry in std::fs::read_dir(job.path("work")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let rank: u64 = between(&text, "\nrank ", "\n").parse().unwrap();
        for line in text.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["call", name, file, line, ..] => {
                    calls.push(json!([rank, name, format!("{file}:{line}")]))
                }
                ["message", ref numbers @ ..] => {
                    messages.push(numbers.iter().map(|it| it.parse::<u64>().unwrap()).collect());
                }
                _ => {}
            }
        }
    }
    (sorted(calls), sorted(messages))
}

fn rank(slice: &Slice) -> u64 {
    slice.process.strip_prefix("rank ").unwrap().parse().unwrap()
}

/// The records of one kind, each with its rank.
fn records<'a>(all: &'a Timelines, kind: &'a str) -> impl Iterator<Item = (u64, &'a str)> {
    all.otf2.iter().flat_map(move |slice| {
        slice.records.iter().filter(move |it| it.0 == kind).map(move |it| (rank(slice), &*it.1))
    })
}

/// Those as source, destination and size. The peer is the location that the reader finds for it.
fn otf2_messages(all: &Timelines, kind: &str, is_outgoing: bool) -> Vec<Value> {
    let message = |(own, fields): (u64, &str)| {
        let peer: u64 = between(fields.split_once(" (\"").unwrap().1, "\" <", ">").parse().unwrap();
        let key = if kind.starts_with("RMA") { "Bytes: " } else { "Length: " };
        let bytes: u64 = between(fields, key, ",").parse().unwrap();
        if is_outgoing { json!([own, peer, bytes]) } else { json!([peer, own, bytes]) }
    };
    records(all, kind).map(message).collect()
}

/// A slice's transfers in one role, as peer, tag and size.
fn transfers(slice: &Slice, role: &str) -> Vec<Value> {
    let one = [Value::Object(slice.arguments.clone())];
    let all = slice.arguments.get("transfers").and_then(Value::as_array).map_or(&one[..], |it| it);
    let of_role = all.iter().filter(|it| it["role"] == role && it["peer"].is_u64());
    of_role.map(|it| json!([it["peer"], it["tag"], it["bytes"]])).collect()
}

/// Checks all three formats against the books, and returns how many messages have both ends.
fn check_traffic(job: &Job) -> (Timelines, usize) {
    let (calls, messages) = books(job);
    let all = job.timelines();
    assert_eq!(all.notes, [""; 0]);
    let call = |slice: &Slice| {
        let place = slice.arguments["site"].as_str().unwrap().rsplit('/').next();
        json!([rank(slice), slice.name, place])
    };
    assert_eq!(sorted(all.otf2.iter().filter(|it| it.category == "mpi").map(call)), calls);

    let sends = otf2_messages(&all, "MPI_SEND", true);
    let one_sided = [otf2_messages(&all, "RMA_PUT", true), otf2_messages(&all, "RMA_GET", false)];
    assert_eq!(sorted(one_sided.concat().into_iter().chain(sends.clone())), messages);
    let mut unreceived = sends;
    for received in otf2_messages(&all, "MPI_RECV", false) {
        unreceived.remove(unreceived.iter().position(|sent| *sent == received).unwrap());
    }

    let mut flows = HashMap::new();
    for slice in &all.perfetto {
        assert_eq!(slice.started.len(), transfers(slice, "send").len(), "{slice:?}");
        for (flow, sent) in slice.started.iter().zip(transfers(slice, "send")) {
            assert!(flows.insert(flow, (slice, sent)).is_none(), "two messages share a flow");
        }
    }
    let mut matched = 0;
    for slice in &all.perfetto {
        for (flow, received) in slice.ended.iter().zip(transfers(slice, "receive")) {
            let (sender, sent) = flows.remove(flow).unwrap();
            assert_eq!(sent, json!([rank(slice), received[1], received[2]]));
            assert!(received[0] == rank(sender) && sender.start <= slice.end);
            matched += 1;
        }
    }
    assert_eq!(flows.len(), unreceived.len());

    assert_eq!(job.export("parquet"), [""; 0]);
    let place = "parse_filename(file) || ':' || line";
    let tables = job.query(&[
        &format!("SELECT rank, name, {place} FROM events JOIN sites USING (site) WHERE kind = 'mpi'"),
        &format!("SELECT rank, name, {place} FROM mpi_calls JOIN sites USING (site), range(calls)"),
        "SELECT rank, peer, bytes FROM transfers WHERE role IN ('send', 'put')
         UNION ALL SELECT peer, rank, bytes FROM transfers WHERE role = 'get'",
        "SELECT if(role = 'get', peer, rank), if(role = 'get', rank, peer), count(*), sum(bytes)
         FROM transfers WHERE role IN ('send', 'put', 'get') GROUP BY ALL",
        "SELECT src, dst, messages, bytes FROM mpi_matrix",
        "SELECT count(*) FROM transfers t ANTI JOIN communicators c
         ON (t.communicator, t.peer) = (c.communicator, c.rank) WHERE t.communicator > 1 AND peer >= 0",
    ]);
    assert_eq!([sorted_rows(&tables[0]), sorted_rows(&tables[1])], [calls.clone(), calls]);
    assert_eq!(sorted_rows(&tables[2]), messages);
    assert_eq!(sorted_rows(&tables[3]), sorted_rows(&tables[4]));
    assert_eq!(tables[5], json!([[0]]), "a peer is not in its communicator");
    (all, matched)
}

fn ends_of(all: &Timelines, name: &str) -> Vec<String> {
    let slices = all.otf2.iter().filter(|slice| slice.name == name);
    let end = |slice: &Slice| {
        let [(begin, _), (end, fields)] = &slice.records[..] else { panic!("{slice:?}") };
        assert_eq!([begin, end], ["MPI_COLLECTIVE_BEGIN", "MPI_COLLECTIVE_END"]);
        let root = between(fields, "Root: ", ",").split(' ').next().unwrap();
        let [operation, sent, received] =
            ["Operation: ", "Sent: ", "Received: "].map(|key| between(fields, key, ","));
        format!("{operation} {root} {sent} {received}")
    };
    slices.map(end).collect()
}

#[test]
fn communicators_and_windows_have_their_own_ranks() {
    let Some((job, succeeded)) = trace(Mpi::Open, "mpi/communicators.c", &[], false) else {
        return;
    };
    assert!(succeeded);
    let (all, matched) = check_traffic(&job);
    // Nine rings of three, and four messages between the groups. A receive from any source whose
    // communicator has been freed does not learn its peer.
    assert_eq!(matched, 9 * 3 + 4);
    assert_eq!(
        all.otf2_notes,
        ["9 messages left out, with no known peer in the same MPI_COMM_WORLD"]
    );
    let count = |kind| all.definitions.iter().filter(|line| line.starts_with(kind)).count();
    assert_eq!([count("INTER_COMM "), count("RMA_WIN ")], [1, 2]);
    let by_rank = [
        ["BCAST 0 0 36", "BCAST SELF 44 0"],
        ["BCAST SELF 36 0", "BCAST 1 0 44"],
        ["BCAST 0 0 36", "BCAST THIS_GROUP 0 0"],
    ];
    assert_eq!(ends_of(&all, "MPI_Bcast"), by_rank.concat());

    let page = include_str!("../../../../../docs/export.md");
    let queries =
        Vec::from_iter(page.split("```sql").skip(1).map(|it| it.split("```").next().unwrap()));
    assert_eq!(queries.len(), 4);
    for (rows, query) in job.query(&queries).iter().zip(queries) {
        assert_ne!(rows, &json!([]), "{query}");
    }
}

#[test]
fn every_message_of_ranks_with_their_own_collectors_has_both_ends() {
    let Some((job, succeeded)) = trace(Mpi::Mpich, "mpi/ring.c", &[], true) else { return };
    assert!(succeeded);
    let (all, matched) = check_traffic(&job);
    assert_eq!((matched, &all.otf2_notes), (3, &vec![]));
    assert_eq!(ends_of(&all, "MPI_Allreduce"), ["ALLREDUCE NONE 12 12"; 3]);
}

#[test]
fn collectives_have_their_operations_roots_and_sizes() {
    let Some((job, succeeded)) = trace(Mpi::Open, "mpi/collectives.c", &[], false) else { return };
    assert!(succeeded);
    let all = job.timelines();
    assert_eq!(all.otf2_notes, [""; 0]);
    let rooted = |others: &str, root: &str, times: usize| {
        [others, root, others].map(|end| vec![end.to_owned(); times]).concat()
    };
    assert_eq!(ends_of(&all, "MPI_Ibcast"), rooted("BCAST 1 0 56", "BCAST 1 56 0", 1));
    assert_eq!(ends_of(&all, "MPI_Reduce"), rooted("REDUCE 1 36 0", "REDUCE 1 36 36", 1));
    assert_eq!(ends_of(&all, "MPI_Gather"), rooted("GATHER 1 20 0", "GATHER 1 20 60", 2));
    assert_eq!(ends_of(&all, "MPI_Scatter"), rooted("SCATTER 1 0 24", "SCATTER 1 72 24", 2));
    for (name, ends) in [
        ("MPI_Scan", &["SCAN NONE 26 26"][..]),
        ("MPI_Iexscan", &["EXSCAN NONE 120 120"]),
        ("MPI_Reduce_scatter", &["REDUCE_SCATTER NONE 212 0"]),
        ("MPI_Reduce_scatter_block", &["REDUCE_SCATTER_BLOCK NONE 204 68"]),
        ("MPI_Allgather", &["ALLGATHER NONE 76 228", "ALLGATHER NONE 84 252"]),
        ("MPI_Alltoall", &["ALLTOALL NONE 276 276", "ALLTOALL NONE 300 300"]),
        ("MPI_Ialltoallv", &["ALLTOALLV NONE 212 0"]),
        ("MPI_Ialltoallw", &["ALLTOALLW NONE 343 0"]),
    ] {
        assert_eq!(ends_of(&all, name), ends.repeat(3), "{name}");
    }
}

#[test]
fn ranks_that_are_killed_end_in_the_call_that_they_were_in() {
    let Some((job, succeeded)) = trace(Mpi::Mpich, "jobs/stuck.c", &["crash"], false) else {
        return;
    };
    assert!(!succeeded);
    let all = job.timelines();
    let calls = all.otf2.iter().filter(|it| it.category == "mpi" && it.name != "MPI_Comm_rank");
    let calls = Vec::from_iter(calls.map(|it| format!("{} {}", rank(it), it.outline())));
    let waiting = |rank| [format!("{rank} MPI_Init"), format!("{rank} MPI_Sendrecv (unfinished)")];
    assert_eq!(calls[..4], [waiting(0), waiting(1)].concat());
    assert_eq!(calls[4..], ["2 MPI_Init", "2 MPI_Recv", "2 MPI_Recv"]);
    assert_eq!(all.notes, ["2 spans marked `unfinished`, since the trace lacks the end"]);
}
