//! `PMIx_Get`, as far as the data that is already held can answer it.

use super::{Job, Realm, Store};
use crate::abi::*;
use crate::types::{Directives, Info, Proc, Rank, Result, Status, Text, Value, key, support};
use crate::wire::Version;

/// What a caller's directives say about where to look.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    realm: Option<Realm>,
    pub(super) hostname: Option<Text>,
    pub(super) node_id: Option<u32>,
    app: Option<u32>,
    /// The value has to have been stored with these.
    pub qualifiers: Vec<Info>,
    /// `PMIX_DATA_SCOPE`, if it is narrower than all data.
    pub audience: Option<pmix_scope_t>,
    /// Do not ask the server.
    pub optional: bool,
    /// Ask the server, but do not wait for anyone else.
    pub immediate: bool,
    /// Ask the server even for what is held.
    pub refresh: bool,
}

impl Scope {
    pub fn new(info: &[Info]) -> Result<Self> {
        use key::*;
        if info.is_empty() {
            return Ok(Self::default());
        }
        let mut scope = Self::default();
        for directive @ Info { key, value, .. } in info {
            let flag = || value.as_flag().ok_or(Status::BAD_PARAM);
            let number = || value.as_integer().ok_or(Status::BAD_PARAM);
            match &**key {
                OPTIONAL => scope.optional = flag()?,
                IMMEDIATE => scope.immediate = flag()?,
                GET_REFRESH_CACHE => scope.refresh = flag()?,
                SESSION_INFO if flag()? => scope.realm = Some(Realm::Session),
                JOB_INFO if flag()? => scope.realm = Some(Realm::Job),
                APP_INFO if flag()? => scope.realm = Some(Realm::App),
                NODE_INFO if flag()? => scope.realm = Some(Realm::Node),
                HOSTNAME => scope.hostname = Some(value.as_text().ok_or(Status::BAD_PARAM)?.clone()),
                NODEID => scope.node_id = Some(number()?),
                APPNUM => scope.app = Some(number()?),
                DATA_SCOPE => match value.as_integer().ok_or(Status::BAD_PARAM)? {
                    PMIX_SCOPE_UNDEF | PMIX_GLOBAL => {}
                    audience @ (PMIX_LOCAL | PMIX_REMOTE | PMIX_INTERNAL) => scope.audience = Some(audience),
                    _ => return Err(Status::BAD_PARAM),
                },
                known if support::GET.contains(&known) => {}
                _ if directive.has_flag(PMIX_INFO_QUALIFIER) => scope.qualifiers.push(directive.clone()),
                _ => std::slice::from_ref(directive).refuse_unhandled(&[PSET_NAME])?,
            }
        }
        scope.optional |= scope.audience == Some(PMIX_INTERNAL);
        Ok(scope)
    }

    /// Differs between two scopes that can give different values for one process and key.
    pub fn selector(&self) -> Vec<u8> {
        match (self.realm, &self.hostname, self.node_id, self.app) {
            (None, None, None, None) if self.qualifiers.is_empty() => Vec::new(),
            choice => format!("{choice:?}{:?}", self.qualifiers).into_bytes(),
        }
    }

    /// Whether the caller says that it asks about a node.
    pub fn is_about_node(&self) -> bool {
        self.realm.map_or(self.names_node(), |realm| realm == Realm::Node)
    }

    /// A rank's own key is not its node's, unless the caller says so.
    pub(super) fn may_mean_node(&self, target: &Proc, key: &[u8]) -> bool {
        self.is_about_node() || self.realm.is_none() && (!target.is_single() || super::is_reserved(key))
    }

    fn names_node(&self) -> bool {
        self.hostname.is_some() || self.node_id.is_some()
    }

    /// Whether only the job's description can hold the answer.
    pub fn is_descriptive(&self) -> bool {
        self.realm.is_some()
    }
}

impl Store {
    /// The process that a caller means: its own namespace for an empty one, and a member for a group rank.
    pub fn resolve_target(&self, mut target: Proc) -> Proc {
        if target.nspace.is_empty() {
            target.nspace = self.me.nspace.clone();
        }
        self.group_member(&target).unwrap_or(target)
    }

    /// What [`Self::lookup`] gives with no directives, for the cases that need only the job itself.
    #[inline]
    pub fn plain_value(&self, nspace: &[u8], rank: Rank, key: &[u8]) -> Option<Value> {
        let is_plain = rank < PMIX_RANK_VALID || rank == PMIX_RANK_WILDCARD && Realm::of(key) != Realm::App;
        let may_be_group = !self.groups.is_empty() && self.groups.contains_key(nspace);
        self.job(nspace).filter(|_| is_plain && !may_be_group)?.value(rank, key)
    }

    /// With no key, the result is an array of all that is held.
    pub fn lookup(&self, target: &Proc, key: Option<&[u8]>, scope: &Scope) -> Option<Value> {
        if let Some(key) = key.filter(|_| !scope.qualifiers.is_empty()) {
            let job = self.job(&target.nspace)?;
            let mine =
                (target.rank == PMIX_RANK_UNDEF && target.nspace == self.me.nspace).then_some(self.me.rank);
            let rank = if target.is_single() { target.rank } else { PMIX_RANK_WILDCARD };
            return mine
                .into_iter()
                .chain([rank])
                .find_map(|rank| job.qualified_value(rank, key, &scope.qualifiers));
        }
        let held = self.job(&target.nspace).and_then(|job| match key {
            Some(key) => self.in_job(job, target, key, scope),
            None => self.all_in_job(job, target, scope),
        });
        held.or_else(|| self.node_resource(target, key?, scope))
            .or_else(|| self.about_library(target, key?, scope))
    }

    fn all_in_job(&self, job: &Job, target: &Proc, scope: &Scope) -> Option<Value> {
        let entries = match scope.realm {
            Some(Realm::Node) => job.image.node_entries(node_meant(job, target.rank, scope)??),
            Some(Realm::App) => job.image.app_entries(self.app_meant(job, target, scope)?),
            Some(Realm::Session) => job.image.session_entries(),
            Some(Realm::Job) => job.entries(PMIX_RANK_WILDCARD).ok()?,
            None => job.entries(target.rank).ok()?,
        };
        (!entries.is_empty()).then(|| entries.into())
    }

    fn in_job(&self, job: &Job, target: &Proc, key: &[u8], scope: &Scope) -> Option<Value> {
        let image = &job.image;
        let of_app = || image.app_value(self.app_meant(job, target, scope)?, key);
        let realm = scope.realm.or_else(|| {
            let implied =
                (scope.names_node() || scope.app.is_some() || !target.is_single()).then(|| Realm::of(key))?;
            let stored = || job.stored(PMIX_RANK_WILDCARD, key).is_some();
            (implied == Realm::Node && scope.names_node() || implied == Realm::App && !stored())
                .then_some(implied)
        });
        match realm {
            Some(Realm::Node) => image.node_value(node_meant(job, target.rank, scope)?, key),
            Some(Realm::App) if scope.app.is_some() || scope.realm.is_some() => of_app(),
            Some(Realm::App) => of_app().or_else(|| image.job_value(key)),
            Some(Realm::Session) => image.session_value(key).or_else(|| job.value(PMIX_RANK_WILDCARD, key)),
            Some(Realm::Job) => job.value(PMIX_RANK_WILDCARD, key),
            None if target.rank == PMIX_RANK_UNDEF => {
                let mine = || (target.nspace == self.me.nspace).then(|| job.value(self.me.rank, key))?;
                job.value(PMIX_RANK_WILDCARD, key)
                    .or_else(mine)
                    .or_else(|| job.value(job.owner_of(key)?, key))
            }
            None => job.value(target.rank, key).or_else(|| match key {
                key::APPNUM if !target.is_single() => of_app(),
                _ => None,
            }),
        }
    }

    fn app_meant(&self, job: &Job, target: &Proc, scope: &Scope) -> Option<u32> {
        let ours = target.nspace == self.me.nspace;
        let rank = if target.is_single() {
            target.rank
        } else if ours {
            self.me.rank
        } else {
            0
        };
        scope.app.or_else(|| job.image.app_of(rank))
    }

    /// What the library knows with no host's help, and what holds for every job on this node.
    fn about_library(&self, target: &Proc, key: &[u8], scope: &Scope) -> Option<Value> {
        let ours = target.nspace == self.me.nspace;
        let here = ours && (!target.is_single() || *target == self.me) && !scope.names_node();
        match key {
            key::VERSION_NUMERIC => {
                let [major, minor, patch] = Version::OURS.0;
                Some((major << 16 | minor << 8 | patch).into())
            }
            key::PROCID if here => Some(self.me.clone().into()),
            key::RANK if here => Some(Value::rank(self.me.rank)),
            key::HOSTNAME if here => Some(self.hostname.clone().into()),
            key::NSPACE if ours || self.job(&target.nspace).is_some() => Some(target.nspace.clone().into()),
            _ if super::is_reserved(key) || !target.is_single() || ours && here => {
                let known = ours || self.job(&target.nspace).is_some();
                let elsewhere = scope.hostname.as_ref().is_some_and(|name| *name != self.hostname);
                let registered = self.resources.iter().find(|info| known && !elsewhere && info.is(key));
                let of_this_node = || (known && !scope.names_node()).then(|| self.topology_value(key))?;
                // PRRTE names no session, and programs count on stock's number for that.
                let no_session = || (ours && key == key::SESSION_ID).then(|| u32::MAX.into());
                registered.map(|info| info.value.clone()).or_else(of_this_node).or_else(no_session)
            }
            _ => None,
        }
    }
}

/// The outer `None` is a node that the job does not have; the inner one is as for `node_value`.
fn node_meant(job: &Job, rank: Rank, scope: &Scope) -> Option<Option<u32>> {
    let image = &job.image;
    match (&scope.hostname, scope.node_id) {
        (Some(name), _) => image.node_named(name).map(Some),
        (None, Some(id)) => image.node_with_id(id).map(Some),
        (None, None) => Some(image.node_of(rank).or(image.this_node())),
    }
}
