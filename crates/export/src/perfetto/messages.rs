//! The few of Perfetto's protobuf messages and fields that are written.

use prost::Message;

/// A file is a message whose field 1 repeats the packet, so each may be written alone.
pub const PACKET_KEY: u8 = 1 << 3 | 2;

/// The values of [`Packet::sequence_flags`].
pub const STATE_CLEARED: u32 = 1;
pub const NEEDS_STATE: u32 = 2;

/// The values of [`Event::kind`].
pub const SLICE_BEGIN: i32 = 1;
pub const SLICE_END: i32 = 2;

#[derive(Message)]
pub struct Packet {
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub sequence: u32,
    #[prost(message, optional, tag = "11")]
    pub event: Option<Event>,
    #[prost(message, optional, boxed, tag = "12")]
    pub interned: Option<Box<Interned>>,
    #[prost(uint32, tag = "13")]
    pub sequence_flags: u32,
    #[prost(message, optional, tag = "59")]
    pub defaults: Option<Defaults>,
    #[prost(message, optional, boxed, tag = "60")]
    pub track: Option<Box<Track>>,
}

#[derive(Message)]
pub struct Defaults {
    #[prost(message, optional, tag = "11")]
    pub events: Option<EventDefaults>,
}

#[derive(Message)]
pub struct EventDefaults {
    #[prost(uint64, tag = "11")]
    pub track: u64,
}

#[derive(Message)]
pub struct Track {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(message, optional, tag = "3")]
    pub process: Option<Process>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<Thread>,
}

#[derive(Message)]
pub struct Process {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(string, repeated, tag = "2")]
    pub arguments: Vec<String>,
    #[prost(string, tag = "6")]
    pub name: String,
    #[prost(string, repeated, tag = "8")]
    pub labels: Vec<String>,
}

#[derive(Message)]
pub struct Thread {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(int32, tag = "2")]
    pub tid: i32,
    #[prost(string, optional, tag = "5")]
    pub name: Option<String>,
}

#[derive(Message)]
pub struct Event {
    /// A list for readers, which take one value as a list of one.
    #[prost(uint32, optional, tag = "3")]
    pub category: Option<u32>,
    #[prost(message, repeated, tag = "4")]
    pub arguments: Vec<Argument>,
    #[prost(int32, tag = "9")]
    pub kind: i32,
    #[prost(uint32, optional, tag = "10")]
    pub name: Option<u32>,
    #[prost(uint32, optional, tag = "34")]
    pub source: Option<u32>,
    #[prost(fixed64, repeated, packed = "false", tag = "47")]
    pub flows_started: Vec<u64>,
    #[prost(fixed64, repeated, packed = "false", tag = "48")]
    pub flows_ended: Vec<u64>,
}

/// A name with one of the values.
#[derive(Message)]
pub struct Argument {
    #[prost(uint32, optional, tag = "1")]
    pub name: Option<u32>,
    #[prost(bool, optional, tag = "2")]
    pub flag: Option<bool>,
    #[prost(int64, optional, tag = "4")]
    pub number: Option<i64>,
    #[prost(message, repeated, tag = "11")]
    pub fields: Vec<Argument>,
    #[prost(message, repeated, tag = "12")]
    pub items: Vec<Argument>,
    #[prost(uint32, optional, tag = "17")]
    pub text: Option<u32>,
}

/// What later packets of the sequence name by number.
#[derive(Message)]
pub struct Interned {
    #[prost(message, repeated, tag = "1")]
    pub categories: Vec<Text>,
    #[prost(message, repeated, tag = "2")]
    pub names: Vec<Text>,
    #[prost(message, repeated, tag = "3")]
    pub argument_names: Vec<Text>,
    #[prost(message, repeated, tag = "4")]
    pub sources: Vec<Source>,
    #[prost(message, repeated, tag = "29")]
    pub texts: Vec<Text>,
}

#[derive(Message)]
pub struct Text {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, tag = "2")]
    pub text: String,
}

#[derive(Message)]
pub struct Source {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, optional, tag = "2")]
    pub file: Option<String>,
    #[prost(string, optional, tag = "3")]
    pub function: Option<String>,
    #[prost(uint32, optional, tag = "4")]
    pub line: Option<u32>,
}
