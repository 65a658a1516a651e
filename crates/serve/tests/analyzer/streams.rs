//! Sound streams in awkward circumstances.

use crate::support::{Served, TOKEN, closing, noise, opening, pack, patient, profile, wait_until};
use nonius_plugins::Results;
use nonius_profile::Gap;
use nonius_serve::Limits;
use nonius_trace::net::{Destination, Offset, Progress, Reply, Request, StreamSender, Token};
use nonius_trace::{Descriptor, Sink, Subject, frame};
use std::io::{self, Read};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

fn sender(address: SocketAddr, is_lossless: bool) -> (StreamSender, mpsc::Receiver<String>) {
    let (say, said) = mpsc::channel();
    let mut sender = StreamSender::new(Destination {
        address: address.into(),
        token: Token::parse(TOKEN).unwrap(),
        token_place: String::new(),
        share: Some(1),
        takes_tallies: true,
        is_lossless,
        say: Box::new(move |text| drop(say.send(text.to_owned()))),
    });
    sender.open(&opening(1));
    (sender, said)
}

/// A frame of 10 events, and a little over this many bytes.
fn fat_frame(first_event: u64, ballast: &[u8]) -> Vec<u8> {
    let mut pack = pack(first_event, 10);
    pack.subjects.push(Subject::Fact { key: String::new(), value: ballast.to_vec() });
    frame::of_pack(&pack)
}

/// Passes each connection on, and cuts it after that many of the collector's bytes.
fn relay(listener: TcpListener, analyzer: SocketAddr, cuts: Vec<u64>) {
    thread::spawn(move || {
        for (near, cut) in listener.incoming().flatten().zip(cuts) {
            let far = TcpStream::connect(analyzer).unwrap();
            [&near, &far].iter().for_each(|it| it.set_nodelay(true).unwrap());
            thread::scope(|scope| {
                scope.spawn(|| io::copy(&mut &far, &mut &near));
                let _ = io::copy(&mut (&near).take(cut), &mut &far);
                [&near, &far].iter().for_each(|it| drop(it.shutdown(Shutdown::Both)));
            });
        }
    });
}

fn unanswered() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

#[test]
fn broken_connections_lose_and_repeat_nothing() {
    let (served, (listener, address)) = (Served::new(patient()), unanswered());
    relay(listener, served.address, vec![30, 25_000, 60_000, u64::MAX]);
    let ((mut sender, said), ballast) = (sender(address, true), noise(10_000));
    (0..20).for_each(|index| sender.pack(&fat_frame(10 * index, &ballast), 10));
    // Large enough to go in pieces.
    let tallies = profile(&noise(1_200_000));
    sender.flush();
    sender.close(&closing(&opening(1), 200), &tallies);
    assert_eq!((sender.dropped(), served.events(1)), ((Gap::EventsNotStreamed, 0), (200, 0)));
    assert!(served.profile(1) == tallies);
    assert_eq!(said.try_iter().filter(|text| !text.starts_with("--lossless")).count(), 1);
}

#[test]
fn a_full_queue_drops_and_counts_or_else_has_no_room() {
    let ballast = noise(1 << 19);
    let frames: Vec<_> = (0..18).map(|index| fat_frame(10 * index, &ballast)).collect();
    for is_lossless in [false, true] {
        let (served, (listener, address)) = (Served::new(patient()), unanswered());
        let (mut sender, _) = sender(address, is_lossless);
        for (index, frame) in frames.iter().enumerate() {
            assert_eq!(sender.has_room(), index < 16);
            sender.pack(frame, 10);
        }
        let dropped = if is_lossless { 0 } else { 20 };
        assert_eq!(sender.dropped().1, dropped);
        relay(listener, served.address, vec![u64::MAX]);
        let has_all = || served.get("/metrics").1.contains(&format!("}} {}\n", 180 - dropped));
        wait_until("the queue is saved", has_all);
        sender.flush();
        sender.close(&closing(&opening(1), 180), &profile(b"app"));
        assert_eq!(sender.dropped().1, dropped);
        wait_until("the stream is closed", || served.events(1) == (180 - dropped, dropped));
    }
}

#[test]
fn a_stream_goes_on_from_what_was_saved() {
    let served = Served::new(Limits { linger: Duration::ZERO, ..patient() });
    let mut first = served.open(&opening(1));
    assert_eq!(first.feed(0, 10), 10);
    assert_eq!(
        first.ask_patiently(&Request::Save.frame()),
        Reply::Saved(Progress { taken: 10, saved: 10 })
    );

    // The analyzer has not noticed that the first is dead.
    let mut second = served.open(&opening(1));
    first.assert_ended();
    assert_eq!([second.feed(0, 10), second.feed(15, 5)], [10, 15]);
    second.close(&opening(1), 20);

    // The answer to its close was lost.
    let mut third = served.open(&opening(1));
    assert_eq!(third.feed(15, 5), 15);
    third.close(&opening(1), 20);
    assert_eq!(served.events(1), (15, 5));
}

#[test]
fn two_jobs_of_one_name_are_kept_apart() {
    let served = Served::new(patient());
    let rank_0_as = |stream| {
        let mut opening = opening(1);
        (opening.locus.rank, opening.locus.stream) = (Some(0), stream);
        opening
    };
    let begin = |opening: &Descriptor| {
        let mut caller = served.open(opening);
        caller.feed(0, opening.locus.stream as usize);
        caller.send_tallies(&profile(b"app"));
        caller
    };
    let together = [10, 20].map(|stream| (begin(&rank_0_as(stream)), stream));
    together.into_iter().for_each(|(caller, stream)| caller.close(&rank_0_as(stream), stream));
    begin(&rank_0_as(30)).close(&rank_0_as(30), 30);
    assert_eq!([1, 2, 3].map(|job| served.events(job)), [(10, 0), (20, 0), (30, 0)]);
}

#[test]
fn clocks_that_analyzers_on_two_hosts_have_measured_have_no_known_error() {
    let served = Served::new(patient());
    for stream in [1, 2] {
        let (mut opening, mut caller) = (opening(1), served.welcomed());
        (opening.locus.stream, opening.locus.clock.id) = (stream, stream);
        caller.send(&Request::Clock(Offset { ns: -5, error_ns: 100 * stream }).frame());
        caller.ask(&frame::of_descriptor(&opening));
        caller.close(&opening, 0);
    }
    let mut results = Results::load(&served.path_of(1)).unwrap().unwrap();
    assert_eq!((results.events.clock_error_ns(), results.events.references.len()), (Some(300), 1));
    results.events.references.insert("another host's boot id".to_owned(), 1);
    assert_eq!(results.events.clock_error_ns(), None);
}

#[test]
fn no_name_in_a_stream_chooses_a_path() {
    let served = Served::new(patient());
    let outside = served.root.path().join("outside").display().to_string();
    for (job, name) in [(1, "../../outside"), (2, &outside)] {
        let (mut opening, mut tallies) = (opening(job), profile(name.as_bytes()));
        (opening.locus.host, opening.locus.command) = (name.into(), vec![name.into()]);
        tallies.processes[0].host = name.into();
        let mut caller = served.open(&opening);
        caller.send_tallies(&tallies);
        caller.close(&opening, 0);
        assert_eq!(served.profile(job), tallies);
    }
    let mut paths = vec![served.root.path().to_owned()];
    while let Some(path) = paths.pop() {
        assert!(!path.to_str().unwrap().contains("outside"), "{path:?}");
        paths.extend(fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
}
