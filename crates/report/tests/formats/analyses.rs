//! The analyses of events, for jobs that are too large or too far apart to run here.

use crate::text::plain;
use nonius_plugins::{Analyses, Output, Pace, Results};
use nonius_profile::{Profile, Site, SiteId};
use nonius_report::{write_json, write_text};
use nonius_trace::{Communicator, Descriptor, Event, HostClock, Pack, Role, Subject, Transfer};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

const MS: u64 = 1_000_000;

/// Each rank has a host of its own, and rank 7 is 40 ms late to each of two barriers.
fn barriers(ranks: u32, error_ns: Option<u64>) -> Results {
    let mut analyses = Analyses::new(&[], Pace::Wait);
    for (sequence, rank) in (0..2).flat_map(|step| (0..ranks).map(move |rank| (step, rank))) {
        let (mut descriptor, mut pack) = (Descriptor::default(), Pack::default());
        descriptor.locus.stream = rank.into();
        descriptor.locus.clock = HostClock { id: rank.into(), unix_offset_ns: 0, error_ns };
        (pack.locus.rank, pack.first_event) = (Some(rank), sequence);
        pack.subjects.push(Subject::Mpi { function: "MPI_Barrier".into(), site: sequence + 1 });
        let late_ns = if rank == 7 { 40 * MS } else { 0 };
        let (time_ns, duration_ns) = (sequence * 50 * MS + late_ns, 41 * MS - late_ns);
        pack.events.push(Event {
            time_ns,
            duration_ns,
            calls: 1,
            transfers: 1,
            ..Event::default()
        });
        pack.transfers.push(Transfer {
            role: Role::Collective,
            communicator: Communicator { id: Communicator::WORLD, size: ranks },
            sequence: Some(sequence as u32),
            ..Transfer::default()
        });
        let stream = analyses.open(&descriptor);
        analyses.feed(stream, &pack);
    }
    analyses.snapshot()
}

/// Both barriers are on one line.
fn profile() -> Profile {
    let site = |offset| Site { file: Some("a.c".into()), line: Some(9), offset, ..Site::default() };
    Profile { sites: [1, 2].map(|id| (SiteId(id), site(id))).into(), ..Profile::default() }
}

fn text(results: &Results, width: usize) -> String {
    let mut bytes = Vec::new();
    write_text(&profile(), Some(results), &plain(width), &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_large_job_has_one_cause_and_few_rows_in_its_maps() {
    let mut bytes = Vec::new();
    write_json(&profile(), Some(&barriers(601, Some(MS))), &mut bytes).unwrap();
    let analyses = serde_json::from_slice::<Value>(&bytes).unwrap()["analyses"].take();
    let words = "rank 7 comes late to MPI_Barrier at a.c:9: ranks 0-6, 8-600 waited 48.0 s in all \
        over 1,200 calls";
    assert_eq!(
        analyses["waits"]["verdicts"],
        json!([{"id": "late-arrival", "text": words, "cause": 0}])
    );
    let [cause] = &analyses["waits"]["causes"].as_array().unwrap()[..] else { panic!() };
    assert_eq!([&cause["waiting_ranks"], &cause["unpaired_ns"]], [600, 0]);

    let rows = analyses["maps"]["rows"].as_array().unwrap();
    let outline = |row: &Value| {
        let calls = row["groups"]["collectives"]["calls"].as_array().unwrap();
        json!([
            row["label"],
            row["rank"],
            row["ranks"],
            calls.iter().flat_map(Value::as_u64).sum::<u64>()
        ])
    };
    assert_eq!(rows.len(), 201);
    assert_eq!(outline(&rows[1]), json!(["ranks 3-5", 3, 3, 6]));
    assert_eq!(outline(&rows[200]), json!(["rank 600", 600, 1, 2]));
}

#[test]
fn a_wait_within_the_error_of_the_clocks_is_said_to_be() {
    for (error_ns, words) in [
        (Some(MS), "those of 8 hosts are aligned to within 2.00 ms\n"),
        (Some(30 * MS), "560 ms of the wait is within the error of the clocks, 60.0 ms\n"),
        (None, "560 ms of the wait is within the error of the clocks, which is unknown\n"),
    ] {
        let text = text(&barriers(8, error_ns), 300);
        assert!(text.contains(words), "{text}");
        assert_eq!(text.contains("Within error"), error_ns != Some(MS));
    }
}

#[test]
fn what_a_plug_in_prints_stays_text_and_fits() {
    let mut results = barriers(8, None);
    let results_of = vec![format!("[\"\u{9b}2J\",\"{}\"]", "界".repeat(900))];
    let output =
        Output { results: results_of, dropped: 3, errors: vec!["\x1b[2J".into()], running: 0 };
    results.plugins.add("mine".into(), output);
    for width in [40, 80] {
        let text = text(&results, width);
        assert!(text.lines().all(|line| line.width() <= width && !line.contains(char::is_control)));
        assert!(text.contains("the rest in --format json") && text.contains("it missed 3 events"));
    }
}
