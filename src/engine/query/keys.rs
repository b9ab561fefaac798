//! The query keys that the library answers itself. All others are the host's.

use super::Asking;
use crate::engine::Engine;
use crate::types::{Directives, Info, Query, Set, Text, Value, comma_separated, key, support};

/// When on a query's way a key is answered. A function that returns `None` lets the query go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// In the caller's own process, and again in the server.
    Process,
    /// In the server, before the host is asked.
    Server,
    /// On the way back, if no one further on had an answer.
    Fallback,
    /// On the way back, with whatever answer there is.
    Amend,
}

struct LocalKey {
    key: &'static [u8],
    stage: Stage,
    qualifiers: &'static [&'static [u8]],
    answer: fn(&Engine, &Asking) -> Option<Value>,
}

const fn row(
    key: &'static [u8],
    stage: Stage,
    qualifiers: &'static [&'static [u8]],
    answer: fn(&Engine, &Asking) -> Option<Value>,
) -> LocalKey {
    LocalKey { key, stage, qualifiers, answer }
}

/// A key may have a row for each of several stages. A server's answer shows only what
/// [`Engine::is_visible`] allows the caller.
static KEYS: &[LocalKey] = {
    use Stage::*;
    use key::*;
    &[
        row(QUERY_STABLE_ABI_VERSION, Process, &[], |_, _| Some(ABI_VERSION.into())),
        row(QUERY_PROVISIONAL_ABI_VERSION, Process, &[], |_, _| Some(ABI_VERSION.into())),
        // These three do not have one value for one key, so the caller of this table answers them.
        row(QUERY_AVAIL_SERVERS, Process, &[SERVER_TMPDIR, SYSTEM_TMPDIR], |_, _| None),
        row(QUERY_ATTRIBUTE_SUPPORT, Process, support::LEVELS, |_, _| None),
        row(QUERY_SUPPORTED_QUALIFIERS, Process, &[], |_, _| None),
        row(QUERY_SUPPORTED_KEYS, Amend, &[], Engine::supported_keys),
        row(FERRO_QUERY_HANDLERS, Process, &[PROCID], Engine::query_handlers),
        row(FERRO_QUERY_COLLECTIVES, Server, &[NSPACE, PROCID], Engine::query_collectives),
        row(FERRO_QUERY_SETUP, Server, &[NSPACE], Engine::query_setup),
        row(QUERY_NAMESPACES, Fallback, &[], Engine::query_namespaces),
        row(SERVER_URI, Server, &[], Engine::query_server_uri),
        row(QUERY_RESOLVE_PEERS, Process, &[NSPACE, HOSTNAME], Engine::peers_of_named_job),
        row(QUERY_RESOLVE_PEERS, Amend, &[NSPACE, HOSTNAME], Engine::peers_of_all_jobs),
        row(QUERY_RESOLVE_NODE, Process, &[NSPACE], Engine::nodes_of_named_job),
        row(QUERY_RESOLVE_NODE, Fallback, &[NSPACE], Engine::nodes_of_all_jobs),
        // The host knows the sets and groups of all nodes, so it is asked first.
        row(QUERY_NUM_PSETS, Fallback, &[], |engine, asking| {
            Some(Value::size(engine.known_sets(asking.caller).len()))
        }),
        row(QUERY_PSET_NAMES, Fallback, &[], Engine::query_set_names),
        row(QUERY_PSET_MEMBERSHIP, Fallback, &[PSET_NAME], Engine::query_set_members),
        row(QUERY_NUM_GROUPS, Fallback, &[], |engine, asking| {
            Some(Value::size(engine.known_groups(asking.caller).len()))
        }),
        row(QUERY_GROUP_NAMES, Fallback, &[], Engine::query_group_names),
        row(QUERY_GROUP_MEMBERSHIP, Fallback, &[GROUP_ID], Engine::query_group_members),
    ]
};

/// Of both the stable and the provisional interface.
const ABI_VERSION: &str = "5.0";

/// The results of queries that ask for nothing but ABI versions, which need no init.
pub fn abi_versions(queries: &[Query]) -> Option<Vec<Info>> {
    let version = |key: &Text| {
        matches!(&**key, key::QUERY_STABLE_ABI_VERSION | key::QUERY_PROVISIONAL_ABI_VERSION)
            .then(|| Info::new(key, ABI_VERSION))
    };
    let versions: Option<Vec<_>> = queries.iter().flat_map(|query| &query.keys).map(version).collect();
    versions.filter(|versions| !versions.is_empty())
}

/// A comma list in which each name stands once.
pub(in crate::engine) fn comma_joined<'a>(names: impl IntoIterator<Item = &'a [u8]>) -> Value {
    let mut seen = Set::default();
    let names: Vec<_> = names.into_iter().filter(|name| !name.is_empty() && seen.insert(*name)).collect();
    Text::from(names.join(&b',')).into()
}

pub(super) fn asks_for_qualifiers(asking: &Asking) -> bool {
    asking.qualifiers.flag(key::QUERY_SUPPORTED_QUALIFIERS) == Ok(true)
}

/// What a query on `keys` may be qualified by. `None` if one of them is the host's.
pub(super) fn qualifiers_of(keys: &[Text]) -> Option<Value> {
    let rows: Option<Vec<_>> = keys.iter().map(|key| KEYS.iter().find(|row| *row.key == **key)).collect();
    let general = if keys.is_empty() { support::QUERY } else { &[key::QUERY_REFRESH_CACHE, key::TIMEOUT] };
    Some(comma_joined(rows?.iter().flat_map(|row| row.qualifiers).chain(general).copied()))
}

impl Engine {
    pub(super) fn local_key(&self, key: &[u8], stage: Stage, asking: &Asking) -> Option<Value> {
        let applies =
            |row: &&LocalKey| row.stage == stage || (row.stage, stage) == (Stage::Process, Stage::Server);
        KEYS.iter().filter(|row| row.key == key).filter(applies).find_map(|row| (row.answer)(self, asking))
    }

    /// The library's keys, and those that the host names or has registered.
    fn supported_keys(&self, asking: &Asking) -> Option<Value> {
        if asks_for_qualifiers(asking) {
            return None;
        }
        let served =
            |row: &&LocalKey| asking.caller.is_some() || matches!(row.stage, Stage::Process | Stage::Amend);
        let named = asking.so_far.and_then(Value::as_text).into_iter().flat_map(|list| comma_separated(list));
        let registered = self.host_attributes.keys_of("PMIx_Query_info");
        Some(comma_joined(KEYS.iter().filter(served).map(|row| row.key).chain(named).chain(registered)))
    }
}
