//! Telling tools where this server is.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::engine::server::ToolPolicy;
use crate::sys::{child, process};
use crate::transport::rendezvous::{Notices, Office};
use crate::transport::search::Places;
use crate::types::{Directives, Info, Result, Settings, Status, Text, as_path, key};
use crate::wire::Uri;

/// Writes the rendezvous files that the host has asked for, which also says whether it wants tools.
pub fn advertise(
    info: &[Info],
    settings: &Settings,
    places: &Places,
    (uri, unix): (&Uri, Option<&Text>),
) -> Result<(Option<Notices>, ToolPolicy)> {
    let is_launcher = info.flag(key::LAUNCHER)?;
    let (foreign, remote) =
        (info.flag(key::SERVER_ALLOW_FOREIGN_TOOLS)?, info.flag(key::SERVER_REMOTE_CONNECTIONS)?);
    let (mut notices, mut any) = (None, remote);
    let mut post = |path: &Path, need: Need| {
        let notices = notices.get_or_insert_with(|| Notices::new(uri, unix, is_launcher, foreign));
        need.judge(path, notices.post(path, need == Need::Named))
    };

    let offices = [
        (key::SERVER_SYSTEM_SUPPORT, Office::System),
        (key::SERVER_SCHEDULER, Office::Scheduler),
        (key::SERVER_SYS_CONTROLLER, Office::Controller),
    ];
    for (key, office) in offices {
        if info.flag(key)? {
            post(&office.file(&places.system_tmpdir, &places.hostname), Need::Sole)?;
            any = true;
        }
    }
    let mut endings = Vec::new();
    if info.flag(key::SERVER_TOOL_SUPPORT)? || is_launcher {
        endings.extend([Some(std::process::id().to_string().into()), Some(uri.server.nspace.clone())]);
    }
    endings.extend(info.flag(key::SERVER_SESSION_SUPPORT)?.then_some(None));
    for ending in &endings {
        post(&places.tool_file(ending.as_deref()), Need::IfFree)?;
    }
    let inherited = process::take_variable("PMIX_LAUNCHER_RNDZ_FILE");
    let named = info.text(key::LAUNCHER_RENDEZVOUS_FILE)?.cloned().or(inherited);
    if let Some(path) = &named {
        post(as_path(path), Need::Named)?;
    }
    any |= named.is_some() || !endings.is_empty();

    if let Some(place) = info.text(key::TCP_REPORT_URI)?.or(settings.get("ptl_base_report_uri")) {
        match report(place, uri) {
            Some(written) => Need::Named.judge(as_path(place), written)?,
            None => post(as_path(place), Need::Named)?,
        }
    }
    Ok((notices, ToolPolicy { any, foreign, remote }))
}

/// Writes the address to standard output (`-`), standard error (`+`) or a descriptor. `None` for a path.
fn report(place: &Text, uri: &Uri) -> Option<io::Result<()>> {
    let line = [&uri.to_text(), &b"\n"[..]].concat();
    Some(match &**place {
        b"-" => io::stdout().write_all(&line),
        b"+" => io::stderr().write_all(&line),
        // The form that stock's `PMIx_Init` expects of Open MPI's singletons.
        _ => {
            child::write_and_close(place.parse()?, &[b"PMIX_SERVER_URI41;", &*uri.to_text(), b"\0"].concat())
        }
    })
}

/// How much a server depends on one file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// A node has one such server.
    Sole,
    Named,
    /// Tools can find the server by its other files.
    IfFree,
}

impl Need {
    fn judge(self, path: &Path, outcome: io::Result<()>) -> Result<()> {
        let Err(error) = outcome else { return Ok(()) };
        let (remedy, status) = match (error.kind(), self) {
            (ErrorKind::AlreadyExists | ErrorKind::InvalidFilename, Self::IfFree) => {
                log::info!("the rendezvous file {path:?} is left out: {error}");
                return Ok(());
            }
            (ErrorKind::AlreadyExists, _) => {
                ("end the server that it belongs to, or remove it", Status::EXISTS)
            }
            (_, Self::Sole) => ("set PMIX_SYSTEM_TMPDIR to a writable directory", Status::INIT),
            (_, Self::IfFree) => ("set PMIX_SERVER_TMPDIR to a writable directory", Status::INIT),
            (_, Self::Named) => ("name a place that this user can write to", Status::INIT),
        };
        log::error!("the PMIx server cannot write its address to {path:?} ({error}); {remedy}");
        Err(status)
    }
}
