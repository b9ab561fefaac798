//! Credentials for a host that has none of its own, and the one in a greeting.
//!
//! A native credential is a secret that this engine has given to a user whom the kernel named, so it
//! is valid only here. munge's is valid across a cluster, and only the process itself can obtain it.

use std::time::Duration;

use bytes::Bytes;

use super::server::Call;
use super::{Done, Engine, Then};
use crate::sys::munge;
use crate::sys::rights::Ids;
use crate::types::{Directives, Info, Map, Result, Status, Text, comma_list, key, support};
use crate::wire::{Answer, Greeting, Request};

const NATIVE: &[u8] = b"native";
const MUNGE: &[u8] = b"munge";
const NONE: &[u8] = b"none";
const SECRET_BYTES: usize = 32;
/// Far longer than any credential of munge's.
const MUNGE_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub(super) struct Issued {
    by_user: Map<Ids, Bytes>,
    by_secret: Map<Bytes, Ids>,
}

fn allows(info: &[Info], kind: &[u8]) -> Result<bool> {
    Ok(info.text(key::CRED_TYPE)?.is_none_or(|kinds| comma_list(kinds).any(|listed| listed == kind)))
}

fn type_info(kind: &[u8]) -> Info {
    Info::new(key::CRED_TYPE, Text::from(kind))
}

fn verdict(kind: &[u8], (uid, gid): Ids) -> Answer {
    vec![type_info(kind), Info::new(key::USERID, uid), Info::new(key::GRPID, gid)].into()
}

fn limit(info: &[Info]) -> Result<Option<Duration>> {
    info.refuse_unhandled(support::CREDENTIALS).and(info.timeout())
}

impl Engine {
    fn issue_native(&mut self, ids: Ids, info: &[Info]) -> Result<Answer> {
        limit(info)?;
        if !allows(info, NATIVE)? {
            return Err(Status::NOT_SUPPORTED);
        }
        let Issued { by_user, by_secret } = &mut self.issued;
        let mut fresh = vec![0; SECRET_BYTES];
        getrandom::fill(&mut fresh).or(Err(Status::NOT_AVAILABLE))?;
        let secret = by_user.entry(ids).or_insert(fresh.into());
        by_secret.insert(secret.clone(), ids);
        Ok(Answer { data: secret.clone(), infos: vec![type_info(NATIVE)], ..Answer::default() })
    }

    /// `asker` is who the kernel says is asking.
    fn validate_here(&mut self, asker: Ids, credential: Bytes, info: &[Info], then: Then<Answer>) {
        let kind = if credential.starts_with(munge::PREFIX) && credential.len() <= MUNGE_BYTES {
            MUNGE
        } else {
            NATIVE
        };
        let checked = limit(info).and_then(|limit| {
            match (allows(info, kind)?, allows(info, NATIVE)? || allows(info, MUNGE)?) {
                (true, _) => Ok(limit),
                (false, true) => Err(Status::INVALID_CRED),
                (false, false) => Err(Status::NOT_SUPPORTED),
            }
        });
        match checked {
            Err(status) => then(self, Err(status)),
            Ok(limit) if kind == MUNGE => self.in_background(
                limit,
                move || munge::decode(&credential).map(|ids| verdict(MUNGE, ids)),
                then,
            ),
            Ok(_) => {
                // Stock's native credential merely states a user and a group, so it holds only for the asker's own.
                let is_askers = credential == [asker.0.to_ne_bytes(), asker.1.to_ne_bytes()].concat();
                let ids = self.issued.by_secret.get(&credential).copied().or(is_askers.then_some(asker));
                then(self, ids.map(|ids| verdict(NATIVE, ids)).ok_or(Status::INVALID_CRED));
            }
        }
    }

    /// The server's side of both requests: the host first.
    pub(super) fn serve_credential(&mut self, call: Call, request: Request) {
        let ids = (call.caller.uid, call.caller.gid);
        self.ask_host(&call.caller.clone(), request.clone(), move |engine, outcome| {
            match (outcome, request) {
                (Err(Status::NOT_SUPPORTED), Request::GetCredential { info }) => {
                    let outcome = engine.issue_native(ids, &info);
                    engine.respond(call, outcome);
                }
                (Err(Status::NOT_SUPPORTED), Request::ValidateCredential { credential, info }) => {
                    engine.validate_here(
                        ids,
                        credential,
                        &info,
                        Box::new(|engine, outcome| engine.respond(call, outcome)),
                    );
                }
                (outcome, _) => engine.respond(call, outcome),
            }
        });
    }

    /// `PMIx_Get_credential`. A host's credential stands; otherwise munge's is tried if it is preferred.
    pub fn get_credential(&mut self, info: Vec<Info>, done: Done<Answer>) {
        self.request(Request::GetCredential { info: info.clone() }, move |engine, outcome| {
            let native = match outcome {
                Err(Status::NOT_SUPPORTED | Status::UNREACH) => {
                    engine.issue_native((engine.uid, engine.gid), &info)
                }
                Ok(answer) if answer.infos == [type_info(NATIVE)] => Ok(answer),
                outcome => return engine.complete(done, outcome),
            };
            let (prefers_munge, or_native) = match info.text(key::CRED_TYPE) {
                Ok(Some(kinds)) => {
                    (comma_list(kinds).find(|kind| [NATIVE, MUNGE].contains(kind)) == Some(MUNGE), true)
                }
                _ => (engine.settings.names("psec", "munge"), engine.settings.allows("psec", "native")),
            };
            let (true, Ok(limit)) = (prefers_munge, limit(&info)) else {
                return engine.complete(done, native);
            };
            engine.in_background(limit, munge::encode, move |engine, encoded| {
                let answer =
                    encoded.map(|data| Answer { data, infos: vec![type_info(MUNGE)], ..Answer::default() });
                engine
                    .complete(done, answer.or_else(|status| native.ok().filter(|_| or_native).ok_or(status)));
            });
        });
    }

    /// `PMIx_Validate_credential`.
    pub fn validate_credential(&mut self, credential: Bytes, info: Vec<Info>, done: Done<Answer>) {
        let request = Request::ValidateCredential { credential: credential.clone(), info: info.clone() };
        self.request(request, move |engine, outcome| match outcome {
            Err(Status::NOT_SUPPORTED | Status::UNREACH) => {
                let then = Box::new(|engine: &mut Self, outcome| engine.complete(done, outcome));
                engine.validate_here((engine.uid, engine.gid), credential, &info, then);
            }
            outcome => engine.complete(done, outcome),
        });
    }

    /// The value of `PMIX_SECURITY_MODE`. A stock client that inherits this server's `PMIX_MCA_psec`
    /// starts only if its choice is offered. Whichever it takes, its identity comes from the kernel.
    pub(super) fn security_offer(&self) -> Text {
        let named = ["munge", "none"].into_iter().filter(|mode| self.settings.names("psec", mode));
        std::iter::once("native").chain(named).collect::<Vec<_>>().join(",").into()
    }

    /// The greeting for a server that offers these modes. If that is not known, the settings decide.
    pub(super) fn secured(&self, greeting: &Greeting, offer: Option<&Text>) -> Result<Greeting> {
        let offers = |mode: &str| match offer {
            Some(offer) => comma_list(offer).any(|offered| offered == mode.as_bytes()),
            None => self.settings.names("psec", mode),
        };
        let (security, credential) = match ["native", "munge", "none"]
            .into_iter()
            .find(|mode| offers(mode))
            .map(str::as_bytes)
        {
            Some(MUNGE) => {
                let explain = |_: &Status| {
                    log::error!(
                        "{} needs munge to reach its PMIx server, and munge does not answer; make libmunge.so.2 and munged's socket available to it, or start the server with PMIX_MCA_psec=native",
                        self.me()
                    )
                };
                (MUNGE, munge::encode().inspect_err(explain)?)
            }
            Some(NONE) => (NONE, Bytes::new()),
            _ => return Ok(greeting.clone()),
        };
        Ok(Greeting { security: security.into(), credential, ..greeting.clone() })
    }
}
