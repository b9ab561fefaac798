//! A stranger's first bytes: whatever they are, it is not welcomed.
#![no_main]

use ferropmix_fuzz::*;
use pmix::engine::{Channel, Credentials, Io};
use pmix::types::Proc;
use pmix::wire::{Format, Greeting, HEADER_BYTES, Role, Uri};

fn seeds() {
    let greetings = [Role::CLIENT, Role::TOOL, Role::TOOL_CLIENT, Role::SINGLETON].map(|role| {
        let greeting = Greeting::new(role, Some(Proc::new("job", 0)), (USER, USER), Format::Plain);
        Greeting { extra: sample_infos(), ..greeting }.encode().unwrap()
    });
    seed("greeting", greetings.into_iter().chain([uri().to_text().to_vec().into()]));
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    Uri::parse(data);
    if let Ok(greeting) = Greeting::decode(data.get(HEADER_BYTES..).unwrap_or_default().to_vec().into())
        && let Ok(again) = greeting.encode()
    {
        assert_eq!(Greeting::decode(again.slice(HEADER_BYTES..)).unwrap().identity, greeting.identity);
    }
    let mut server = server();
    let link = server.link_accepted(Channel::Tcp, Credentials { uid: Some(USER + 1), ..Default::default() });
    data.chunks(50).for_each(|piece| server.link_received(link, piece, None));
    play_host(&mut server);
    assert!(!server.take_io().iter().any(|io| matches!(io, Io::Send(..))));
});
