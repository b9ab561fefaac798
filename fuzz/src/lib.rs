//! What the targets share: well-formed inputs to start from, and a server in memory.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use pmix::abi::*;
use pmix::engine::server::{Listening, ToolPolicy};
use pmix::engine::{Action, Engine, Identity};
use pmix::store::{Image, ImageBuilder};
use pmix::types::{Envar, Info, Proc, Settings, Status, Value, key};
use pmix::wire::{Format, Reader, Uri, Writer, compress};

pub const USER: u32 = 4242;

/// Puts `inputs` into the target's corpus, which libFuzzer reads next.
pub fn seed(target: &str, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, input) in inputs.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), input).unwrap();
    }
}

pub fn reader(bytes: &[u8]) -> Reader {
    Reader::new(Bytes::copy_from_slice(bytes), Format::Plain)
}

pub fn written(write: impl FnOnce(&mut Writer)) -> Bytes {
    let mut out = Writer::default();
    write(&mut out);
    out.finish().unwrap()
}

pub fn sample_infos() -> Vec<Info> {
    let envar = Envar { name: Some("A".into()), value: Some("b".into()), separator: b':' };
    vec![
        Info::new(key::COLLECT_DATA, true),
        Info::new(key::TIMEOUT, 3),
        Info::new(key::EVENT_CUSTOM_RANGE, vec![Proc::wildcard("job")]),
        Info::new(b"k", Value::Bytes(PMIX_COMPRESSED_STRING, compress::deflate(b"aaaa").unwrap().into())),
        Info::new(b"nested", vec![Info::new(b"e", envar), Info::new(b"s", "text")]),
    ]
}

/// Ranks 0 and 1 are on this node, and rank 2 is elsewhere.
pub fn description() -> Vec<Info> {
    vec![
        Info::new(key::NODE_MAP, "here,there"),
        Info::new(key::PROC_MAP, "0-1;2"),
        Info::new(key::APP_INFO_ARRAY, vec![Info::new(key::APPNUM, 0u32), Info::new(key::APP_SIZE, 3u32)]),
        Info::new(key::NODE_INFO_ARRAY, vec![Info::new(key::HOSTNAME, "here")]),
        Info::new(key::PROC_INFO_ARRAY, vec![Info::new(key::RANK, Value::rank(1)), Info::new(b"k", "v")]),
    ]
}

pub fn build(description: Vec<Info>) -> Result<Image, Status> {
    let mut builder = ImageBuilder::default();
    builder.add(key::JOB_INFO_ARRAY, &description.into())?;
    builder.finish(b"here")
}

pub fn engine(proc: Proc, uid: u32) -> Engine {
    let identity = Identity { proc, hostname: "here".into(), uid, gid: uid, pid: 1 };
    Engine::new(identity, Arc::new(Settings::default()), Instant::now())
}

pub fn uri() -> Uri {
    Uri::parse(b"server.0;tcp4://127.0.0.1:1").unwrap()
}

/// A server with [`USER`]'s job "job". It has no sockets.
pub fn server() -> Engine {
    let mut server = engine(uri().server, 0);
    let (server_tmpdir, system_tmpdir, directives) = Default::default();
    let tools = ToolPolicy { any: true, ..Default::default() };
    server.start_server(Listening {
        uri: uri(),
        public: uri(),
        tools,
        unix: None,
        server_tmpdir,
        system_tmpdir,
        directives,
    });
    server.register_nspace(&"job".into(), Some(2), build(description()).unwrap().into()).unwrap();
    (0..2).for_each(|rank| server.register_client(&Proc::new("job", rank), USER, USER, 0));
    server
}

/// Agrees to every upcall. All other actions are dropped unrun: one could remove the files that an input names.
pub fn play_host(engine: &mut Engine) {
    let mut actions = VecDeque::new();
    while !engine.queued_actions().is_empty() {
        engine.swap_actions(&mut actions);
        for action in actions.drain(..) {
            if let Action::Upcall(ticket, _) = action {
                engine.upcall_returned(ticket, Status(PMIX_OPERATION_SUCCEEDED));
            }
        }
    }
}
