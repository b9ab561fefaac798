//! The ties of a tool or a server to the tool that started it.

use super::attach::Attacher;
use crate::engine::client::Purpose;
use crate::engine::tool::{KEEPALIVE_VARIABLE, stops_in_init};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Reach};
use crate::sys::{child, process};
use crate::transport::search::Lead;
use crate::types::{Info, Result, key};

/// Watches the pipe that `PMIX_KEEPALIVE_PIPE` names, if it does.
pub fn watch(library: &Library) {
    let Some(number) = process::take_variable(KEEPALIVE_VARIABLE) else { return };
    match child::inherited_pipe(number.parse().unwrap_or(-1)) {
        Ok(pipe) => library.post(|engine| engine.watch_parent(pipe)),
        Err(error) => log::warn!("{KEEPALIVE_VARIABLE}={number} is ignored: {error}"),
    }
}

/// The tool that `PMIX_LAUNCHER_RNDZ_URI` says to connect back to.
pub fn named() -> Result<Option<Lead>> {
    process::take_variable("PMIX_LAUNCHER_RNDZ_URI").as_ref().map(Lead::of_uri).transpose()
}

pub fn attach(library: &Library, parent: Lead, is_launcher: bool) -> Result<()> {
    let info = [Info::new(key::LAUNCHER, is_launcher)];
    Attacher::new(library, &info)?.attach(Purpose::Parent, &[(parent, Purpose::Parent)]).map(drop)
}

/// Returns once no debugger wants this process stopped. A debugger that has left directives for a launcher
/// counts on it to stop, as stock's always do.
pub fn await_debugger(library: &Library, is_launcher: bool) -> Result<()> {
    let store = library.snapshot();
    let has_directives =
        || store.lookup(&store.me, Some(key::LAUNCH_DIRECTIVES), &Default::default()).is_some();
    if !(stops_in_init(&store) || is_launcher && has_directives()) {
        return Ok(());
    }
    drop(store);
    library.wait(Reach::Peer, |engine: &mut Engine, done: Done<()>| engine.hold_for_debugger(done))
}

/// What a server does for a tool that has started it.
pub fn join_as_server(library: &Library) -> Result<()> {
    watch(library);
    let Some(parent) = named()? else { return Ok(()) };
    attach(library, parent, true)?;
    await_debugger(library, true)
}
