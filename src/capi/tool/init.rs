//! Starting and ending a tool.

use super::attach::Attacher;
use super::parent;
use crate::abi::*;
use crate::capi::boundary::guard;
use crate::capi::call::{LOCAL, at_once};
use crate::capi::init;
use crate::capi::server;
use crate::cmem::{Mirror, copy_own_environment, host, read_all};
use crate::engine::Engine;
use crate::engine::client::{Contact, Purpose};
use crate::engine::tool::Kind;
use crate::progress::{self, Library, Reach};
use crate::sys::process::{take_variable, variable};
use crate::transport::rendezvous::Notice;
use crate::transport::search::Lead;
use crate::types::{Directives, Info, Proc, Result, Status, Text, as_path, key, support};

/// The name that the tool has chosen, or that its launcher has given it.
fn given_name(info: &[Info]) -> Result<Option<Proc>> {
    match (info.text(key::TOOL_NSPACE)?, info.integer(key::TOOL_RANK)?) {
        (Some(nspace), rank) => {
            let proc = Proc::new(nspace.clone(), rank.unwrap_or(0));
            let is_valid = (1..=PMIX_MAX_NSLEN).contains(&nspace.len()) && proc.is_single();
            is_valid.then_some(Some(proc)).ok_or(Status::BAD_PARAM)
        }
        (None, Some(_)) => Err(Status::BAD_PARAM),
        (None, None) => init::launched_as(),
    }
}

/// Finds the tool's first server, unless it may do without.
fn connect(library: &Library, info: &[Info], parent: Option<&Lead>) -> Result<()> {
    let mut attacher = Attacher::new(library, info)?;
    if info.flag(key::TOOL_DO_NOT_CONNECT)? {
        return Ok(());
    }
    // What a launcher has left in the environment is of no concern to a tool that names its server.
    let inherited = if attacher.search.is_specific {
        None
    } else {
        Contact::from_variables(variable)?.map(Lead::Address)
    };
    let is_launched = init::launched_as()?.as_ref() == Some(&library.snapshot().me);
    let exists = |path: &Text| Notice::read(as_path(path)).is_ok_and(|it| it.is_live != Some(false));
    let otherwise = match inherited {
        _ if variable("PMIX_LAUNCHER_RNDZ_FILE").is_some_and(|path| exists(&path)) => Vec::from_iter(
            take_variable("PMIX_LAUNCHER_RNDZ_FILE").map(|path| (Lead::File(path), Purpose::Primary)),
        ),
        Some(server) if is_launched => vec![(server, Purpose::Home)],
        Some(server) => vec![(server, Purpose::Primary), (Lead::Any, Purpose::Primary)],
        None => vec![(Lead::Any, Purpose::Primary)],
    };
    if let Some(parent) = parent.filter(|_| !attacher.search.is_specific) {
        attacher.beside(parent);
    }
    match attacher.attach(Purpose::Primary, &otherwise) {
        Err(Status::UNREACH | Status::TIMEOUT) if attacher.is_optional() => Ok(()),
        outcome => outcome.map(drop),
    }
}

fn become_tool(library: &Library, info: Vec<Info>, needs_name: bool) -> Result<()> {
    let (is_launcher, is_scheduler) = (info.flag(key::LAUNCHER)?, info.flag(key::SERVER_SCHEDULER)?);
    let kind = Kind { is_launcher, is_scheduler, needs_name: needs_name && !is_scheduler };
    let output = [vec![Info::new(key::IOF_LOCAL_OUTPUT, true)], info.clone()];
    let has_server = library.wait(
        Reach::Engine,
        at_once(move |engine| {
            if !engine.is_tool() {
                engine.start_tool(kind)?;
                for directives in &output {
                    engine.set_output_defaults(directives);
                }
            }
            Ok(engine.has_primary())
        }),
    )?;
    parent::watch(library);
    let parent = parent::named()?;
    if !has_server {
        connect(library, &info, parent.as_ref())?;
    }
    // The caller is about to be told its name.
    library.post(Engine::keep_name);
    if (is_launcher || is_scheduler) && !library.is_server() {
        server::init::serve(library, info)?;
        let environment = copy_own_environment();
        library.post(|engine| engine.set_launch_environment(environment));
    }
    let has_parent = parent.is_some();
    if let Some(parent) = parent {
        parent::attach(library, parent, is_launcher)?;
    }
    if has_server { Ok(()) } else { parent::await_debugger(library, has_parent) }
}

/// Makes this process a tool, attaches it to a server as `info` directs, and gives its identity in `proc`.
///
/// With `PMIX_LAUNCHER` it is a server too. Calls nest, and each needs its own `PMIx_tool_finalize`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_tool_init(
    proc: *mut pmix_proc_t,
    info: *mut pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| {
        let info: Vec<Info> = unsafe { read_all(info, ninfo) }?;
        info.refuse_unhandled(
            &[support::ANY_INIT, support::TOOL_INIT, support::ATTACH, support::LISTEN, support::OUTPUT]
                .concat(),
        )?;
        let (mut life, mut needs_name) = (progress::life()?, false);
        let library = match life.join() {
            Some(library) => library,
            None => {
                let setup = init::setup(&info, |hostname, pid| {
                    let given = given_name(&info)?;
                    needs_name = given.is_none();
                    Ok(given.unwrap_or_else(|| Proc::new(format!("{hostname}:{pid}"), 0)))
                })?;
                // The module of an earlier server in this process is not this tool's.
                unsafe { host::set_module(std::ptr::null(), 0) };
                life.start(setup, at_once(|_| Ok(())))?
            }
        };
        let started = become_tool(&library, info, needs_name).and_then(|()| library.snapshot().me.to_c());
        let me = started.inspect_err(|_| _ = init::finalize(&mut life))?;
        if let Some(proc) = unsafe { proc.as_mut() } {
            *proc = me;
        }
        Ok(())
    })
}

/// Undoes one `PMIx_tool_init`. The last leaves every server, and ends the processes that this tool has
/// started itself, unless they were started with `PMIX_NOHUP`.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_tool_finalize() -> pmix_status_t {
    guard(|| init::finalize(&mut *progress::life()?))
}

/// Gives a launcher the upcalls of a host. What the module lacks goes on to the launcher's own server.
///
/// Only the slots up to `client_connected2` are read, since releases differ after it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_tool_set_server_module(module: *mut pmix_server_module_t) -> pmix_status_t {
    guard(|| {
        let library = LOCAL.library()?;
        if module.is_null() {
            return Err(Status::BAD_PARAM);
        }
        let vets_tools = unsafe { (*module).tool_connected }.is_some();
        library.post(move |engine| engine.set_host_vets_tools(vets_tools));
        unsafe { host::set_module(module, host::COMMON_MODULE_SIZE) };
        // Two threads must not both start the server.
        let _life = progress::life()?;
        if library.is_server() { Ok(()) } else { server::init::serve(&library, Vec::new()) }
    })
}
