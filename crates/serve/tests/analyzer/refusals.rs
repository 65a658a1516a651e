//! Each refusal, and that it disturbs no other job.

use crate::support::{Caller, Served, TOKEN, greeting, opening, pack, patient, profile};
use nonius_profile::store::snapshot;
use nonius_serve::Limits;
use nonius_trace::net::{self, Reason, Reply, Request};
use nonius_trace::{VERSION, frame};
use std::time::Duration;

/// Runs `trouble` in the middle of another job's stream.
fn beside_a_job(limits: Limits, trouble: impl FnOnce(&Served)) -> Served {
    let served = Served::new(limits);
    let mut good = served.open(&opening(1));
    good.feed(0, 10);
    trouble(&served);
    good.feed(10, 5);
    good.close(&opening(1), 15);
    assert_eq!(served.events(1), (15, 0));
    served
}

/// One that claims these lengths, with nothing after it.
fn header(stored: u32, payload: u32) -> Vec<u8> {
    [0, stored, payload].map(u32::to_le_bytes).concat()
}

fn flipped(mut bytes: Vec<u8>) -> Vec<u8> {
    *bytes.last_mut().unwrap() ^= 1;
    bytes
}

#[test]
fn a_bad_greeting_is_refused_at_once_and_leaves_nothing() {
    let after_preamble = |bytes: Vec<u8>| [net::preamble(), bytes].concat();
    let served = beside_a_job(patient(), |served| {
        for (bytes, reason) in [
            (greeting("the-token-of-these-testS", VERSION), Reason::Token),
            (greeting(&TOKEN[..20], VERSION), Reason::Token),
            (greeting("", VERSION), Reason::Token),
            (greeting(TOKEN, VERSION + 1), Reason::Version),
            ([&net::MAGIC[..], &2u32.to_le_bytes()].concat(), Reason::Version),
            (b"\x89PNG\r\n\x1a\n\0\0\0\r".to_vec(), Reason::Garbled),
            (flipped(greeting(TOKEN, VERSION)), Reason::Garbled),
            (after_preamble(header(100, 2000)), Reason::Oversized),
            (after_preamble(frame::of_descriptor(&opening(2))), Reason::Malformed),
        ] {
            assert_eq!(served.greet(&bytes).refusal(), reason);
        }
    });
    assert_eq!(std::fs::read_dir(served.path_of(1).parent().unwrap()).unwrap().count(), 1);
    assert!(served.get("/metrics").1.contains("nonius_refusals_total{reason=\"token\"} 3\n"));
}

#[test]
fn a_bad_frame_ends_its_stream_and_keeps_what_came_before() {
    let mut beyond_its_subjects = pack(3, 1);
    beyond_its_subjects.events[0].subject = 9;
    let tallies = snapshot::encode(&profile(b"other")).unwrap();
    let as_tallies = |bytes: &[u8]| net::frames_of_tallies(bytes).flatten().collect();
    let not_json = nonius_profile::store::frame::encode(b"{").unwrap();
    beside_a_job(patient(), |served| {
        for (job, (bytes, reason)) in (2..).zip([
            (flipped(frame::of_pack(&pack(3, 100))), Reason::Garbled),
            (header(u32::MAX, 1000), Reason::Garbled),
            (header(1 << 20, net::MOST_FRAME_BYTES as u32 + 1), Reason::Oversized),
            (frame::of_pack(&beyond_its_subjects), Reason::Malformed),
            (frame::encode(99, |_| {}), Reason::Malformed),
            (frame::of_descriptor(&opening(1)), Reason::Malformed),
            (as_tallies(&tallies[..tallies.len() - 1]), Reason::Malformed),
            (as_tallies(&not_json), Reason::Malformed),
        ]) {
            let mut bad = served.open(&opening(job));
            bad.feed(0, 3);
            bad.send_tallies(&profile(b"kept"));
            bad.send(&bytes);
            assert_eq!(bad.refusal(), reason, "job {job}");
            served.open(&opening(job)).close(&opening(job), 4);
            assert_eq!((served.events(job), served.profile(job)), ((3, 1), profile(b"kept")));
        }
        let mut early = served.welcomed();
        early.send(&frame::of_pack(&pack(0, 1)));
        assert_eq!(early.refusal(), Reason::Malformed);
    });
}

#[test]
fn tallies_are_held_to_their_limits() {
    let piece = net::frames_of_tallies(&vec![0; (1 << 20) + 1]).next().unwrap();
    for (tally_bytes, reason) in [(3 << 20, Reason::Busy), (1 << 30, Reason::Oversized)] {
        beside_a_job(Limits { tally_bytes, ..patient() }, |served| {
            let mut greedy = served.open(&opening(2));
            greedy.send(&piece.repeat((net::MOST_TALLY_BYTES >> 20) + 1));
            assert_eq!(greedy.refusal(), reason);
        });
    }
}

#[test]
fn a_stalled_caller_holds_up_nobody() {
    let mut stalled = Vec::new();
    beside_a_job(Limits { strangers: 8, ..patient() }, |served| {
        let mut midway = served.open(&opening(2));
        midway.send(&frame::of_pack(&pack(0, 100))[..20]);
        let mut first = served.call(&[]);
        stalled = (0..40).map(|_| served.call(b"GET / HT")).chain([midway]).collect();
        first.assert_ended();
        served.open(&opening(3)).close(&opening(3), 0);
        assert_eq!(served.get("/jobs").0, 200);
    });
}

#[test]
fn a_stalled_caller_is_refused_even_if_it_trickles() {
    let moment = Duration::from_millis(200);
    let served = Served::new(Limits { greeting: moment, ..patient() });
    let (mut silent, browser) = (served.call(&[]), served.call(b"GET / HTTP/1.1\r\n"));
    assert_eq!(served.greet(&greeting(TOKEN, VERSION)[..20]).refusal(), Reason::Stalled);
    assert_eq!(browser.response().0, 408);
    silent.assert_ended();

    let served = Served::new(Limits { frame: moment, ..patient() });
    let (idle, slow) = (served.welcomed(), served.welcomed());
    let mut writer = Caller(slow.0.try_clone().unwrap());
    writer.send(&header(1 << 20, 1 << 20));
    std::thread::spawn(move || {
        while std::io::Write::write(&mut writer.0, &[0]).is_ok() {
            std::thread::sleep(moment / 50);
        }
    });
    assert_eq!([idle.refusal(), slow.refusal()], [Reason::Stalled; 2]);
}

#[test]
fn streams_and_jobs_past_their_limits_are_told_to_come_again() {
    beside_a_job(Limits { streams: 1, ..patient() }, |served| {
        assert_eq!(served.greet(&greeting(TOKEN, VERSION)).refusal(), Reason::Busy);
        assert_eq!(served.get("/jobs").0, 200);
    });
    beside_a_job(Limits { jobs: 1, pages: 0, ..patient() }, |served| {
        let mut second = served.welcomed();
        assert!(matches!(second.ask(&Request::Ping(7).frame()), Reply::Pong(7, _)));
        second.send(&frame::of_descriptor(&opening(2)));
        assert_eq!((second.refusal(), served.get("/jobs").0), (Reason::Busy, 503));
    });
}

#[test]
fn a_job_that_cannot_be_saved_is_told_so() {
    beside_a_job(patient(), |served| {
        std::fs::write(served.path_of(2), "in the way").unwrap();
        let mut caller = served.welcomed();
        caller.send(&frame::of_descriptor(&opening(2)));
        assert_eq!(caller.refusal(), Reason::Storage);
    });
}
