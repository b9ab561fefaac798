//! Values that share a key, and that qualifiers tell apart.
//!
//! Each travels under `PMIX_QUALIFIED_VALUE`, as an array of the key and value and then the qualifiers.

use bytes::Bytes;

use super::{Job, SharedMap, shared_map};
use crate::abi::{PMIX_INFO_QUALIFIER, PMIX_RANK_WILDCARD};
use crate::types::{Directives, Info, Rank, Value, key};
use crate::wire::Writer;

/// By rank, then by [`identity`].
#[derive(Clone)]
pub struct Qualified(SharedMap<Rank, SharedMap<Bytes, Value>>);

impl Default for Qualified {
    fn default() -> Self {
        Self(shared_map())
    }
}

/// A value in the form in which it travels.
pub fn qualify(primary: Info, qualifiers: &[Info]) -> Value {
    let marked = qualifiers.iter().map(|info| Info { flags: PMIX_INFO_QUALIFIER, ..info.clone() });
    std::iter::once(primary).chain(marked).collect::<Vec<_>>().into()
}

/// What two values have in common if one replaces the other. `None` if it is not a qualified value.
pub fn qualified_identity(value: &Value) -> Option<Bytes> {
    let (primary, qualifiers) = value.as_infos()?.split_first()?;
    identity(&primary.key, qualifiers)
}

fn identity(key: &[u8], qualifiers: &[Info]) -> Option<Bytes> {
    let mut sorted: Vec<_> = qualifiers.iter().collect();
    sorted.sort_by_key(|info| &info.key);
    let mut out = Writer::default();
    out.string(Some(key));
    for info in sorted {
        out.key_value(&info.key, &info.value);
    }
    out.finish().ok()
}

/// The value inside, if it has this key and at least these qualifiers.
fn matching(value: &Value, key: &[u8], wanted: &[Info]) -> Option<Value> {
    let (primary, qualifiers) = value.as_infos()?.split_first()?;
    let has_all = || wanted.iter().all(|info| qualifiers.find(&info.key) == Some(&info.value));
    (primary.is(key) && has_all()).then(|| primary.value.clone())
}

impl Qualified {
    pub fn insert(&mut self, rank: Rank, value: Value) {
        let Some(identity) = qualified_identity(&value) else { return };
        match self.0.get_mut(&rank) {
            Some(values) => values.insert_mut(identity, value),
            None => self.0.insert_mut(rank, shared_map().insert(identity, value)),
        }
    }

    pub fn entries(&self, rank: Rank) -> impl Iterator<Item = Info> {
        let values = self.0.get(&rank).into_iter().flat_map(|values| values.values());
        values.map(|value| Info::new(key::QUALIFIED_VALUE, value.clone()))
    }

    fn find(&self, rank: Rank, key: &[u8], wanted: &[Info]) -> Option<Value> {
        let values = self.0.get(&rank)?;
        let exact = identity(key, wanted).and_then(|identity| values.get(&identity));
        exact.into_iter().chain(values.values()).find_map(|value| matching(value, key, wanted))
    }
}

impl Job {
    pub(super) fn qualified_value(&self, rank: Rank, key: &[u8], wanted: &[Info]) -> Option<Value> {
        let put =
            || self.row(rank)?.all(key::QUALIFIED_VALUE).find_map(|value| matching(&value, key, wanted));
        let registered = || match rank {
            PMIX_RANK_WILDCARD => self.image.job_value(key::QUALIFIED_VALUE),
            _ => self.image.rank_value(rank, key::QUALIFIED_VALUE),
        };
        self.qualified.find(rank, key, wanted).or_else(put).or_else(|| matching(&registered()?, key, wanted))
    }
}
