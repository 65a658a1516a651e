//! Packs and descriptors come back as they were, and damaged ones are refused.

use fastrand::Rng;
use nonius_profile::{Gap, Profile};
use nonius_trace::*;

/// Small and large numbers alike.
fn number(random: &mut Rng) -> u64 {
    random.u64(..) >> random.u32(..64)
}

fn subject(random: &mut Rng) -> Subject {
    let (name, site) = (vec![random.u8(..); random.usize(..5)], number(random));
    match random.u8(..9) {
        0 => Subject::None,
        1 => Subject::Fact { key: "command".into(), value: name },
        2 => Subject::Members { communicator: site, ranks: vec![3, 0, u32::MAX], remote: vec![7] },
        3 => Subject::Mpi { function: "MPI_Send".into(), site },
        4 => Subject::Posix { operation: "read".into(), path: name, errno: 11, site },
        5 => Subject::Enter { name, site },
        6 => Subject::Leave { name, site },
        7 => Subject::Module { path: name, build_id: vec![1, 2], start: site, end: u64::MAX },
        _ => Subject::Cpu { cpu: random.u32(..) },
    }
}

fn pack(random: &mut Rng) -> Pack {
    let subjects: Vec<_> = (0..random.u8(1..40)).map(|_| subject(random)).collect();
    let rank = random.bool().then(|| random.u32(..));
    let locus = PackLocus { process: number(random), thread: 2, pid: 3, tid: 4, rank, world: 5 };
    let mut pack = Pack { locus, first_event: number(random), subjects, ..Pack::default() };
    for _ in 0..random.u8(..) {
        let (duration_ns, transfers) = (number(random) / 2, random.u32(..3));
        pack.events.push(Event {
            time_ns: number(random) / 2,
            duration_ns,
            bytes: number(random),
            subject: random.u32(..pack.subjects.len() as u32),
            calls: random.u32(..3),
            transfers,
        });
        for _ in 0..transfers {
            pack.transfers.push(Transfer {
                role: Role::ALL[random.usize(..Role::ALL.len())],
                subject: random.u32(..pack.subjects.len() as u32),
                peer: random.bool().then(|| random.u32(..)),
                tag: random.i32(..),
                communicator: Communicator { id: number(random), size: random.u32(..) },
                sequence: random.bool().then(|| random.u32(..)),
                bytes: number(random),
                ns: if random.bool() { duration_ns } else { number(random) },
            });
        }
    }
    pack
}

fn descriptor(edge: Edge) -> Descriptor {
    let clock = HostClock { id: 9, unix_offset_ns: -5, error_ns: Some(0) };
    let command = vec![b"a\xff".to_vec(), vec![]];
    let (streams, rank, host) = (Some(4), None, "alpha".into());
    let locus =
        JobLocus { job: u64::MAX, stream: 7, streams, rank, command, host, clock, start_ns: 8 };
    Descriptor { edge, source: Source::Process, locus, events: 12 }
}

#[test]
fn kinds_and_sources_have_their_numbers_and_names() {
    let kinds: Vec<_> = Kind::ALL.iter().map(|kind| kind.name()).collect();
    assert_eq!(
        kinds,
        ["None", "Meta-Data", "MPI event", "Posix event", "Region event", "MAP Event"]
    );
    let sources: Vec<_> = Source::ALL.iter().map(|source| source.name()).collect();
    assert_eq!(sources, ["unknown", "node", "process", "VCPU", "task", "thread"]);
}

#[test]
fn a_pack_comes_back_whole_and_a_damaged_one_names_no_missing_subject() {
    let (mut random, mut decoded) = (Rng::with_seed(1), Pack::default());
    for _ in 0..300 {
        let (pack, mut bytes) = (pack(&mut random), Vec::new());
        pack.encode(&mut bytes);
        assert_eq!(decoded.decode(&bytes), Ok(()));
        assert_eq!(decoded, pack);
        assert_eq!(decoded.decode(&bytes[..random.usize(..bytes.len())]), Err(Malformed));
        for _ in 0..20 {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            let _ = decoded.decode(&bytes);
            let of_events = decoded.events.iter().map(|event| event.subject);
            let mut indices = of_events.chain(decoded.transfers.iter().map(|it| it.subject));
            assert!(indices.all(|index| (index as usize) < decoded.subjects.len()));
        }
    }
}

#[test]
fn a_stored_stream_ends_at_its_limit_or_its_first_damage() {
    let (directory, mut random) = (tempfile::tempdir().unwrap(), Rng::with_seed(2));
    let packs: Vec<_> = (0..5).map(|_| pack(&mut random)).collect();
    let frames: Vec<_> = packs.iter().map(frame::of_pack).collect();
    let room =
        12 + frame::of_descriptor(&descriptor(Edge::Open)).len() + frames[..3].concat().len();
    let mut writer = TraceWriter::new(directory.path(), room as u64);
    writer.open(&descriptor(Edge::Open));
    frames.iter().for_each(|frame| writer.pack(frame, 10));
    assert_eq!(writer.dropped(), (Gap::TraceFull, 20));
    let notice = writer.close(&descriptor(Edge::Close), &Profile::default()).unwrap();
    assert!(notice.contains("--trace-limit"), "{notice}");

    let [path] = &stored_streams(directory.path()).unwrap()[..] else { panic!("not one file") };
    let read = || {
        let (mut stream, mut pack) = (StoredStream::open(path).unwrap().unwrap(), Pack::default());
        assert_eq!(stream.opening, descriptor(Edge::Open));
        let next = || {
            stream.park();
            stream.next_pack(&mut pack).unwrap().then(|| pack.clone())
        };
        (std::iter::from_fn(next).collect::<Vec<_>>(), stream.closing)
    };
    assert_eq!(read(), (packs[..3].to_vec(), Some(descriptor(Edge::Close))));
    let mut bytes = std::fs::read(path).unwrap();
    std::fs::write(path, &bytes[..room - 1]).unwrap();
    assert_eq!(read(), (packs[..2].to_vec(), None));
    bytes[8] = 2;
    std::fs::write(path, &bytes).unwrap();
    assert!(matches!(StoredStream::open(path), Err(Error::Newer { version: 2, .. })));
}

#[test]
fn a_descriptor_comes_back_whole() {
    let random = &mut Rng::with_seed(3);
    for _ in 0..300 {
        let (mut descriptor, mut bytes) = (descriptor(Edge::ALL[random.usize(..2)]), Vec::new());
        let JobLocus { job, stream, rank, clock, start_ns, .. } = &mut descriptor.locus;
        [*job, *stream, *start_ns, clock.id, descriptor.events] = [(); 5].map(|()| number(random));
        (*rank, clock.unix_offset_ns) = (random.bool().then(|| random.u32(..)), random.i64(..));
        clock.error_ns = random.bool().then(|| number(random) / 2);
        descriptor.encode(&mut bytes);
        assert_eq!(Descriptor::decode(&bytes), Ok(descriptor));
        assert_eq!(Descriptor::decode(&bytes[..random.usize(..bytes.len())]), Err(Malformed));
    }
}

#[test]
fn a_pack_is_read_at_each_limit_and_refused_past_it() {
    let decodes = |[subjects, events, transfers]: [usize; 3]| {
        let (mut pack, mut bytes) = (Pack::default(), Vec::new());
        (pack.subjects, pack.events) =
            (vec![Subject::None; subjects], vec![Event::default(); events]);
        pack.transfers = vec![Transfer::default(); transfers];
        pack.events[0].transfers = transfers as u32;
        pack.encode(&mut bytes);
        pack.decode(&bytes).is_ok()
    };
    for (field, limit) in [16 * PACK_EVENTS, PACK_EVENTS, PACK_TRANSFERS].into_iter().enumerate() {
        let counts = |count| std::array::from_fn(|at| if at == field { count } else { 1 });
        assert!(decodes(counts(limit)) && !decodes(counts(limit + 1)), "{limit}");
    }
}

#[test]
fn a_frame_past_the_limit_is_refused_by_its_header() {
    let bytes = frame::encode(frame::PACK, |out| out.resize(1000, 7));
    assert!(frame::read(&mut &bytes[..], 1000).unwrap().is_some());
    let mut rest = &bytes[..];
    assert_eq!((frame::read(&mut rest, 999).unwrap(), rest), (None, &bytes[12..]));
}
