//! Streams and HTTP requests, to an analyzer in this process on a free port of loopback.

use crate::script::Script;
use nonius_serve::{Analyzer, Home, Limits, Settings};
use nonius_trace::net::{self, Frame, Hello, Reply, Request, Token};
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

const TOKEN: &str = "the-token-of-the-harness";

/// Each collector's frames, with its tallies before the last. The pages must then still answer.
pub fn frames(input: &[u8]) -> bool {
    with_analyzer(|address| {
        let mut all_closed = true;
        for collector in Script::parse(input).collectors {
            let mut frames = collector.frames();
            let last = frames.pop();
            frames.extend(net::frames_of_tallies(&collector.log()).chain(last));
            all_closed &= stream(address, &frames.concat());
        }
        let get = |path: &str| {
            let answer =
                ask(address, format!("GET {path}?token={TOKEN} HTTP/1.1\r\n\r\n").as_bytes());
            assert!(answer.starts_with(b"HTTP/1.1 "), "{path} gave no answer");
            answer.starts_with(b"HTTP/1.1 200")
        };
        ["/jobs", "/metrics", "/jobs/job-0000000000000001/page"].map(get) == [true; 3] && all_closed
    })
}

/// What a caller says first, be it a hello or HTTP.
pub fn request(input: &[u8]) -> bool {
    with_analyzer(|address| {
        let answer = ask(address, input);
        answer.starts_with(b"HTTP/1.1 200") || answer.ends_with(&Reply::Welcome.frame())
    })
}

fn with_analyzer(call: impl FnOnce(SocketAddr) -> bool) -> bool {
    let (scratch, listener) = (crate::scratch(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    let settings = Settings {
        home: Home::Parent(scratch.path().to_owned()),
        token: Token::parse(TOKEN).unwrap(),
        plugins: Vec::new(),
        limits: Limits { linger: Duration::ZERO, ..Limits::default() },
    };
    let analyzer = Analyzer::start(listener, settings, |_| {}).unwrap();
    let is_accepted = call(address);
    analyzer.stop();
    is_accepted
}

/// Returns whether the analyzer took it to its close.
fn stream(address: SocketAddr, frames: &[u8]) -> bool {
    let hello =
        Hello { token: TOKEN.into(), events_version: nonius_trace::VERSION, share: Some(2) };
    let mut socket = TcpStream::connect(address).unwrap();
    socket.write_all(&[net::preamble(), Request::Hello(hello).frame()].concat()).unwrap();
    socket.read_exact(&mut [0; net::PREAMBLE_BYTES]).unwrap();
    let mut replies = &exchange(socket, frames)[..];
    let reply = || match Frame::read(&mut replies, net::MOST_FRAME_BYTES, &mut Vec::new()) {
        Ok(Frame::Message(reply)) => Some(reply),
        _ => None,
    };
    std::iter::from_fn(reply).last() == Some(Reply::Closed)
}

fn ask(address: SocketAddr, bytes: &[u8]) -> Vec<u8> {
    exchange(TcpStream::connect(address).unwrap(), bytes)
}

/// The analyzer may hang up before the end.
fn exchange(mut socket: TcpStream, bytes: &[u8]) -> Vec<u8> {
    let _ = socket.write_all(bytes).and_then(|()| socket.shutdown(Shutdown::Write));
    let mut answer = Vec::new();
    let _ = socket.read_to_end(&mut answer);
    answer
}
