//! Starting and ending a server.

use super::advertise::advertise;
use crate::abi::*;
use crate::capi::boundary::guard;
use crate::capi::call::at_once;
use crate::capi::{init, tool};
use crate::cmem::{host, read_all};
use crate::engine::server::Listening;
use crate::progress::{self, Library};
use crate::sys::process::variable;
use crate::transport::search::Places;
use crate::transport::{Listener, Ports};
use crate::types::{Directives, Info, Proc, Result, Status, Text, key, support};
use crate::wire::Uri;

fn identity(info: &[Info], hostname: &Text, pid: u32) -> Result<Proc> {
    let nspace = info.text(key::SERVER_NSPACE)?.cloned().or_else(|| variable("PMIX_SERVER_NSPACE"));
    let rank = info.integer(key::SERVER_RANK)?.or_else(|| variable("PMIX_SERVER_RANK")?.parse());
    let proc =
        Proc::new(nspace.unwrap_or_else(|| format!("pmix-{hostname}-{pid}").into()), rank.unwrap_or(0));
    if proc.nspace.len() <= PMIX_MAX_NSLEN { Ok(proc) } else { Err(Status::BAD_PARAM) }
}

fn directory(info: &[Info], key: &[u8], name: &str) -> Result<Text> {
    let inherited = || [name, "TMPDIR", "TEMP", "TMP"].into_iter().find_map(variable);
    Ok(info.text(key)?.cloned().or_else(inherited).unwrap_or("/tmp".into()))
}

pub(in crate::capi) fn places(info: &[Info], hostname: Text) -> Result<Places> {
    Ok(Places {
        server_tmpdir: directory(info, key::SERVER_TMPDIR, "PMIX_SERVER_TMPDIR")?,
        system_tmpdir: directory(info, key::SYSTEM_TMPDIR, "PMIX_SYSTEM_TMPDIR")?,
        hostname,
    })
}

/// The process that has started this server for its own sake, given as `NAME.RANK`.
fn singleton(info: &[Info]) -> Result<Option<Proc>> {
    let name = |text: &Text| {
        Proc::parse(text).filter(|proc| proc.nspace.len() <= PMIX_MAX_NSLEN && proc.is_single())
    };
    info.text(key::SINGLETON)?.map(|text| name(text).ok_or(Status::BAD_PARAM)).transpose()
}

/// Adds the server role to an initialised library.
pub(in crate::capi) fn serve(library: &Library, directives: Vec<Info>) -> Result<()> {
    let (places, singleton) =
        (places(&directives, library.snapshot().hostname.clone())?, singleton(&directives)?);
    let settings = library.with_engine(|engine| engine.settings.clone()).ok_or(Status::INIT)?;
    for plugin in host::provider::load_all(&settings)? {
        library.with_engine(|engine| engine.register_provider(plugin)).ok_or(Status::INIT)??;
    }
    let Ports { listeners, local, public } = Ports::open(&directives, &settings)?;
    // Without it, our own clients use TCP as stock's do.
    let (unix_listener, unix) = Listener::unix().ok().unzip();
    let [uri, public] = [local, public].map(|address| Uri { server: library.snapshot().me.clone(), address });
    let (notices, tools) = advertise(&directives, &settings, &places, (&public, unix.as_ref()))?;
    let Places { server_tmpdir, system_tmpdir, .. } = places;
    let listening = Listening { uri, public, unix, server_tmpdir, system_tmpdir, tools, directives };
    library.listen(unix_listener.into_iter().chain(listeners).collect(), notices, |engine| {
        engine.start_server(listening);
        if let Some(proc) = &singleton {
            engine.register_singleton(proc);
        }
    })
}

/// Makes this process a server, which asks its host for help through `module`; that may be NULL.
///
/// Only the slots up to `client_connected2` are read, since releases differ after it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_init(
    module: *mut pmix_server_module_t,
    info: *mut pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    unsafe { PMIx_server_init_sized(module, host::COMMON_MODULE_SIZE, info, ninfo) }
}

/// `PMIx_server_init` for a module of `size` bytes, laid out as in this header.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_init_sized(
    module: *mut pmix_server_module_t,
    size: usize,
    info: *mut pmix_info_t,
    ninfo: usize,
) -> pmix_status_t {
    guard(|| {
        let info: Vec<Info> = unsafe { read_all(info, ninfo) }?;
        info.refuse_unhandled(
            &[support::SERVER_INIT, support::LISTEN, support::OUTPUT, support::ANY_INIT].concat(),
        )?;
        let mut life = progress::life()?;
        let library = match life.join() {
            Some(library) if library.is_server() => return Ok(()),
            Some(library) => library,
            None => life.start(
                init::setup(&info, |hostname, pid| identity(&info, hostname, pid))?,
                at_once(|_| Ok(())),
            )?,
        };
        unsafe { host::set_module(module, size) };
        serve(&library, info)
            .and_then(|()| tool::parent::join_as_server(&library))
            .inspect_err(|_| _ = init::finalize(&mut life))
    })
}

/// Undoes one `PMIx_server_init`. After the last, no callback, handler or upcall runs any more.
#[unsafe(no_mangle)]
pub extern "C" fn PMIx_server_finalize() -> pmix_status_t {
    guard(|| {
        if !progress::initialized()?.is_server() {
            return Err(Status::INIT);
        }
        init::finalize(&mut *progress::life()?)
    })
}
