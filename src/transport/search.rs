//! Which servers a tool tries, and in what order.

use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::rendezvous::{Notice, Office, file_name};
use crate::engine::client::Contact;
use crate::store::short_name;
use crate::types::{Directives, Info, Result, Set, Status, Text, as_path, comma_list, key, names};
use crate::wire::Uri;

/// How far below a temporary directory a launcher's session directory may lie.
const DEPTH: usize = 4;

/// One way to look for a server.
#[derive(Clone, Debug)]
pub enum Lead {
    Address(Contact),
    File(Text),
    Pid(u32),
    Namespace(Text),
    Office(Office),
    /// Any server of this user's or of root's.
    Any,
}

/// What a caller's directives say about the server to attach to.
pub struct Search {
    /// To be tried in order.
    pub leads: Vec<Lead>,
    /// Whether the caller wants one of `leads` and no other.
    pub is_specific: bool,
    pub retries: u32,
    pub delay: Duration,
}

impl Search {
    /// `own_nspace` is what a launcher calls its own server, and so names no other.
    pub fn new(info: &[Info], own_nspace: &Text) -> Result<Self> {
        let address = match (info.text(key::SERVER_URI)?, info.text(key::TCP_URI)?) {
            (Some(_), Some(_)) => return Err(Status::BAD_PARAM),
            (general, tcp) => general.or(tcp).map(Lead::of_uri).transpose()?,
        };
        let named = [
            info.text(key::TOOL_ATTACHMENT_FILE)?.cloned().map(Lead::File),
            address,
            info.integer(key::SERVER_PIDINFO)?.map(Lead::Pid),
            info.text(key::SERVER_NSPACE)?
                .filter(|nspace| *nspace != own_nspace)
                .cloned()
                .map(Lead::Namespace),
        ];
        let (leads, is_specific) = match named.into_iter().flatten().next() {
            Some(lead) => (vec![lead], true),
            None => offices(info)?,
        };
        let delay = info.integer::<u32>(key::CONNECT_RETRY_DELAY)?;
        let retries = info.integer(key::CONNECT_MAX_RETRIES)?.unwrap_or(delay.is_some().into());
        Ok(Self { leads, is_specific, retries, delay: Duration::from_secs(delay.unwrap_or(1).into()) })
    }
}

/// The node-wide servers that are asked for, and whether nothing else will do.
fn offices(info: &[Info]) -> Result<(Vec<Lead>, bool)> {
    const CHOICES: [(&[u8], Office); 4] = [
        (key::CONNECT_TO_SYSTEM, Office::System),
        (key::CONNECT_SYSTEM_FIRST, Office::System),
        (key::CONNECT_TO_SCHEDULER, Office::Scheduler),
        (key::CONNECT_TO_SYS_CONTROLLER, Office::Controller),
    ];
    let mut chosen = Vec::new();
    if let Some(order) = info.text(key::CONNECTION_ORDER)? {
        for name in comma_list(order) {
            let wanted = names::attribute_key(name).map_or(name, |key| key.to_bytes());
            chosen.push(CHOICES.into_iter().find(|(key, _)| *key == wanted).ok_or(Status::BAD_PARAM)?);
        }
    } else {
        for choice in CHOICES {
            chosen.extend(info.flag(choice.0)?.then_some(choice));
        }
    }
    let is_specific = chosen.iter().any(|(key, _)| *key != key::CONNECT_SYSTEM_FIRST);
    Ok((chosen.into_iter().map(|(_, office)| Lead::Office(office)).collect(), is_specific))
}

/// Where the rendezvous files of this node are.
#[derive(Clone, Debug)]
pub struct Places {
    pub server_tmpdir: Text,
    pub system_tmpdir: Text,
    pub hostname: Text,
}

impl Lead {
    pub fn of_uri(text: &Text) -> Result<Self> {
        if let Some(path) = text.strip_prefix(b"file:") {
            return Ok(Self::File(path.into()));
        }
        Uri::parse(text).map(|uri| Self::Address(Contact::at(uri))).ok_or_else(|| {
            log::error!(
                "{text:?} is not a PMIx server's address; give NAME.RANK;tcp4://ADDRESS:PORT or file:PATH"
            );
            Status::BAD_PARAM
        })
    }

    /// The servers to try, best first, or why there are none.
    pub fn follow(&self, places: &Places) -> std::result::Result<Vec<Contact>, String> {
        let in_file = |path: &Path, read: fn(&Path) -> std::io::Result<Notice>| match read(path) {
            Ok(notice) if notice.is_live == Some(false) => Err(format!("the server of {path:?} has ended")),
            Ok(notice) => Ok(vec![notice.contact]),
            Err(error) => Err(format!("{path:?} cannot be used: {error}")),
        };
        let among_running = |what: String, ending: Option<&[u8]>, wanted: &dyn Fn(&Notice) -> bool| {
            // Most are right there, which spares a walk through all of /tmp.
            if ending.is_some()
                && let Ok(notice) = Notice::read_found(&places.tool_file(ending))
                && notice.is_live == Some(true)
                && notice.uid == nix::unistd::geteuid().as_raw()
                && wanted(&notice)
            {
                return Ok(vec![notice.contact]);
            }
            let found: Vec<_> = places.servers().into_iter().filter(wanted).map(|it| it.contact).collect();
            let absent = || format!("no {what} has a rendezvous file under {}", places.server_tmpdir);
            if found.is_empty() { Err(absent()) } else { Ok(found) }
        };
        match self {
            Self::Address(contact) => Ok(vec![contact.clone()]),
            // It may be a copy, or another node's, so that neither its lock nor its pid says anything.
            Self::File(path) => {
                in_file(as_path(path), |path| Ok(Notice { is_live: None, ..Notice::read(path)? }))
            }
            Self::Office(office) => {
                in_file(&office.file(&places.system_tmpdir, &places.hostname), Notice::read_found)
            }
            Self::Pid(pid) => {
                among_running(format!("server with pid {pid}"), Some(pid.to_string().as_bytes()), &|notice| {
                    notice.pid == Some(*pid)
                })
            }
            Self::Namespace(nspace) => {
                among_running(format!("server named {nspace}"), Some(nspace), &|notice| {
                    notice.contact.uri.server.nspace == *nspace
                })
            }
            // Anyone can leave a file in /tmp, and a tool hands its server commands and their environment.
            Self::Any => among_running("running server of this user's".into(), None, &|notice| {
                [0, nix::unistd::geteuid().as_raw()].contains(&notice.uid)
                    && notice.pid != Some(std::process::id())
            }),
        }
    }
}

impl Places {
    /// `pmix.HOST.tool`, and after it a server's pid or namespace.
    pub fn tool_file(&self, ending: Option<&[u8]>) -> PathBuf {
        let parts: Vec<&[u8]> = [b"pmix", &*self.hostname, b"tool"].into_iter().chain(ending).collect();
        as_path(&self.server_tmpdir).join(file_name(&parts))
    }

    /// Every running server that this user can find, the node-wide ones included.
    pub fn survey(&self) -> Vec<Info> {
        let offices = [Office::System, Office::Scheduler, Office::Controller]
            .map(|office| Notice::read_found(&office.file(&self.system_tmpdir, &self.hostname)));
        let running = offices.into_iter().flatten().filter(|notice| notice.is_live != Some(false));
        distinct(running.chain(self.servers())).iter().map(Notice::to_info).collect()
    }

    /// Each running server whose file this user can read, once. The user's own come first, and among
    /// those a launcher comes last, since it mostly passes requests on to another.
    pub fn servers(&self) -> Vec<Notice> {
        let node = [b"pmix.", short_name(&self.hostname), b"."].concat();
        let mut roots = vec![&self.server_tmpdir, &self.system_tmpdir];
        roots.dedup();
        let mut found: Vec<(bool, Notice)> = Vec::new();
        let entries = roots.into_iter().flat_map(|root| WalkDir::new(as_path(root)).max_depth(DEPTH));
        for entry in entries.flatten() {
            let name = entry.file_name().as_encoded_bytes();
            if name.starts_with(&node)
                && memchr::memmem::find(name, b".tool").is_some()
                && let Ok(notice) = Notice::read_found(entry.path())
                && notice.is_live != Some(false)
            {
                found.push((name.ends_with(b".tool"), notice));
            }
        }
        let user = nix::unistd::geteuid().as_raw();
        found.sort_by_key(|(serves_session, notice)| {
            (notice.uid != user, notice.is_launcher, !serves_session)
        });
        distinct(found.into_iter().map(|(_, notice)| notice))
    }
}

/// A server has several files.
fn distinct(notices: impl Iterator<Item = Notice>) -> Vec<Notice> {
    let mut seen = Set::default();
    notices.filter(|notice| seen.insert(notice.contact.uri.to_text())).collect()
}
