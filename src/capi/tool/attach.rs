//! Trying servers until one accepts. This reads directories and sleeps, so it runs on the caller's thread.

use std::time::{Duration, Instant};

use crate::abi::PMIX_POINTER;
use crate::capi::call::at_once;
use crate::capi::server::init::places;
use crate::engine::client::{Attached, Attempt, Contact, Purpose};
use crate::engine::{Done, Engine};
use crate::progress::{Library, Reach};
use crate::transport::search::{Lead, Places, Search};
use crate::types::{Directives, Info, Proc, Result, Status, Text, Value, key, limits, support};
use crate::wire::Uri;

/// How long a server that the caller has not named may take before the next one is tried.
const CANDIDATE_TIME: Duration = Duration::from_secs(10);

pub struct Attacher<'a> {
    library: &'a Library,
    pub search: Search,
    places: Places,
    deadline: Option<Instant>,
    introduction: Vec<Info>,
    is_optional: bool,
    /// A server that a search is not to settle on.
    unwanted: Option<Uri>,
}

impl<'a> Attacher<'a> {
    pub fn new(library: &'a Library, info: &[Info]) -> Result<Self> {
        let (me, hostname) = (library.snapshot().me.clone(), library.snapshot().hostname.clone());
        // A pointer means nothing in another process, and a host may take it for one of its own.
        let travels = |info: &&Info| {
            !support::ATTACH.contains(&&*info.key)
                && !matches!(info.value, Value::Scalar(PMIX_POINTER, _) | Value::Record(..))
        };
        let mut introduction: Vec<_> = info.iter().filter(travels).cloned().collect();
        let words: Vec<_> = std::env::args_os().map(|word| word.into_encoded_bytes()).collect();
        let mut command = words.join(&b' ');
        command.truncate(limits::GREETING_BYTES / 4);
        introduction.push(Info::new(key::CMD_LINE, Text::from(command)));
        Ok(Self {
            library,
            search: Search::new(info, &me.nspace)?,
            places: places(info, hostname)?,
            deadline: info.timeout()?.map(|limit| Instant::now() + limit),
            introduction,
            is_optional: info.flag(key::TOOL_CONNECT_OPTIONAL)?,
            unwanted: None,
        })
    }

    /// A tool that has its parent to talk to can do without a server, and is not looking for that parent.
    pub fn beside(&mut self, parent: &Lead) {
        self.unwanted = parent.follow(&self.places).ok().and_then(|mut found| found.pop()).map(|it| it.uri);
        self.is_optional = true;
    }

    pub fn is_optional(&self) -> bool {
        self.is_optional
    }

    /// Attaches to the server that the directives name or, if they leave that open, to one of `otherwise`.
    pub fn attach(&self, purpose: Purpose, otherwise: &[(Lead, Purpose)]) -> Result<Proc> {
        let asked: Vec<_> = self.search.leads.iter().map(|lead| (lead.clone(), purpose)).collect();
        let mut outcome = self.try_leads(&asked)?;
        for _ in 0..if asked.is_empty() { 0 } else { self.search.retries } {
            if outcome.is_ok() || self.time_left().is_some_and(|left| left < self.search.delay) {
                break;
            }
            std::thread::sleep(self.search.delay);
            outcome = self.try_leads(&asked)?;
        }
        if outcome.is_err() && !self.search.is_specific {
            outcome = self.try_leads(otherwise)?;
        }
        outcome.map_err(|cause| {
            let level = if self.is_optional { log::Level::Info } else { log::Level::Error };
            log::log!(level, "this tool cannot attach to a PMIx server: {cause}");
            if self.time_left() == Some(Duration::ZERO) { Status::TIMEOUT } else { Status::UNREACH }
        })
    }

    fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn try_leads(&self, leads: &[(Lead, Purpose)]) -> Result<Attached> {
        let mut outcome = Err("none was named".into());
        for (lead, purpose) in leads {
            let is_guess = matches!(lead, Lead::Any);
            let contacts = lead.follow(&self.places).inspect_err(|cause| outcome = Err(cause.clone()));
            for contact in contacts.unwrap_or_default() {
                if is_guess
                    && (self.unwanted.as_ref() == Some(&contact.uri)
                        || self.is_attached_at(contact.clone())?)
                {
                    outcome = Err("it is attached to every one that it can find".into());
                    continue;
                }
                let limit = self.time_left().into_iter().chain(is_guess.then_some(CANDIDATE_TIME)).min();
                let attempt =
                    Attempt { contact, limit, introduction: self.introduction.clone(), purpose: *purpose };
                let work = |engine: &mut Engine, done: Done<Attached>| engine.attach(attempt, done);
                outcome = self.library.wait(Reach::Peer, work)?;
                if outcome.is_ok() {
                    return Ok(outcome);
                }
            }
        }
        Ok(outcome)
    }

    fn is_attached_at(&self, contact: Contact) -> Result<bool> {
        self.library.wait(Reach::Engine, at_once(move |engine| Ok(engine.is_attached_at(&contact))))
    }
}

/// Attaches a process that has no launcher to a server, if `PMIx_Init` names one. Open MPI starts one
/// for its first `MPI_Comm_spawn`. Says whether it did.
pub fn attach_singleton(library: &Library, info: &[Info]) -> Result<bool> {
    if !info.iter().any(|info| support::ATTACH.contains(&&*info.key)) {
        return Ok(false);
    }
    let attacher = Attacher::new(library, info)?;
    let is_alone = at_once(|engine| Ok(!engine.has_primary() && !engine.is_server()));
    if attacher.search.leads.is_empty() || !library.wait(Reach::Engine, is_alone)? {
        return Ok(false);
    }
    match attacher.attach(Purpose::Primary, &[]) {
        Err(Status::UNREACH) if !attacher.search.is_specific || attacher.is_optional => Ok(false),
        outcome => outcome.map(|_| true),
    }
}
