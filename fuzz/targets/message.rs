//! Requests from two admitted ranks, and the same bytes as replies to a client.
#![no_main]

use std::time::Duration;

use ferropmix_fuzz::*;
use pmix::abi::*;
use pmix::engine::client::{Contact, Wanted};
use pmix::engine::{Channel, Credentials, Done, Io, Style};
use pmix::types::{App, Info, Proc, Query, Status, key};
use pmix::wire::{Chunk, Event, Format, Greeting, Header, Inbox, Request, Role, Version, tag};

/// An input is a series of bodies, each behind two bytes: who sends it, and its length.
fn messages(mut data: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let ([sender, length], rest) = data.split_first_chunk()?;
        let body;
        (body, data) = rest.split_at(rest.len().min((*length).into()));
        Some((*sender, body))
    })
}

fn framed(tag: u32, body: &[u8]) -> Vec<u8> {
    [&Header { peer_index: 0, tag }.inline(body.len() as u32), body].concat()
}

fn seeds() {
    let (procs, info, code) = (|| vec![Proc::wildcard("job")], sample_infos, Status(7));
    let requests = [
        Request::JobInfo {},
        Request::Commit { buffers: vec![(PMIX_GLOBAL, written(|out| _ = out.key_values(&info())))] },
        Request::Fence { procs: procs(), info: info() },
        Request::Get { target: Proc::new("job", 1), info: info(), key: Some("k".into()) },
        Request::Get { target: Proc::new("other", 2), info: Vec::new(), key: None },
        Request::Connect { procs: procs(), info: info() },
        Request::Subscribe { codes: vec![code], info: Vec::new() },
        Request::Notify { code, range: PMIX_RANGE_CUSTOM, info: info() },
        Request::JobControl { targets: procs(), info: vec![Info::new(key::REGISTER_CLEANUP, "/none/a")] },
        Request::Spawn { info: info(), apps: vec![App::default()] },
        Request::Query {
            queries: vec![Query { keys: vec![key::QUERY_NAMESPACES.into()], qualifiers: info() }],
        },
        Request::GroupConstruct { id: "group".into(), procs: procs(), info: info() },
        Request::IofPull { procs: procs(), info: info(), channels: 6, id: 1 },
        Request::GroupDestruct { id: "group".into(), procs: procs(), info: Vec::new() },
        Request::Log { time: 1, data: info(), info: Vec::new() },
        Request::Finalize {},
    ];
    let event = Event { code, source: Proc::new("job", 1), range: PMIX_RANGE_LOCAL, info: info() };
    let job = written(|out| _ = out.string(Some(b"job")).key_values(&description()));
    let bodies = requests.iter().map(|request| request.encode(Format::Plain, Version::OURS).unwrap());
    let inputs: Vec<_> = (bodies.chain([event.encode().unwrap(), job]))
        .map(|body| [0, 1].map(|sender| [&[sender, body.len() as u8], &body[..]].concat()).concat())
        .collect();
    seed("message", inputs.iter().chain([&inputs.concat()]));
}

/// These would reach beyond the engine, to munge, syslog, hwloc or files, so they are only decoded.
fn leaves_the_engine(body: &[u8]) -> bool {
    use Request::*;
    matches!(
        Request::decode(&mut reader(body), Version::OURS),
        Ok(GetCredential { .. }
            | ValidateCredential { .. }
            | Log { .. }
            | Monitor { .. }
            | Distances { .. }
            | FabricRegister { .. }
            | FabricUpdate { .. })
    )
}

fn to_server(data: &[u8]) {
    let mut server = server();
    let links = [(0, Channel::Unix), (1, Channel::Tcp)].map(|(rank, channel)| {
        let link = server.link_accepted(channel, Credentials { uid: Some(USER), ..Default::default() });
        let greeting = Greeting::new(Role::CLIENT, Some(Proc::new("job", rank)), (USER, USER), Format::Plain);
        server.link_received(link, &greeting.encode().unwrap(), None);
        play_host(&mut server);
        link
    });
    for (sender, body) in messages(data).filter(|(_, body)| !leaves_the_engine(body)) {
        server.link_received(links[usize::from(sender & 1)], &framed(tag::REQUESTS.start, body), None);
        play_host(&mut server);
        server.set_time(server.now() + Duration::from_secs((sender >> 6).into()));
        server.take_io();
    }
    links.into_iter().for_each(|link| server.link_closed(link, ""));
    server.deregister_nspace(&"job".into());
    play_host(&mut server);
}

fn to_client(data: &[u8]) {
    let mut client = engine(Proc::new("job", 0), USER);
    let contact = Contact::at(uri());
    client.start_client(contact, None, Done::new(Style::Callback, drop));
    let Some(Io::Connect(link, _)) = client.take_io().into_iter().next() else { unreachable!() };
    client.link_opened(link, if data.len().is_multiple_of(2) { Channel::Unix } else { Channel::Tcp });
    client.link_received(link, &[0; 8], None);
    client.fence(Vec::new(), Vec::new(), Done::new(Style::Callback, drop));
    client.connect(Vec::new(), Vec::new(), Done::new(Style::Callback, drop));
    let (scope, info) = Default::default();
    let wanted = Wanted { target: Proc::new("job", 1), key: Some("k".into()), scope, info };
    client.get(wanted, Done::new(Style::Callback, drop));
    for (sender, body) in messages(data) {
        let tags = [101, tag::EVENT, 102, 103, 104];
        _ = Chunk::decode(&mut reader(body));
        client.link_received(link, &framed(tags[usize::from(sender) % tags.len()], body), None);
    }
    client.link_closed(link, "");
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    let mut inbox = Inbox::default();
    inbox.push(data).unwrap();
    while let Ok(Some(_)) = inbox.frame(data.len()) {}
    to_server(data);
    to_client(data);
});
