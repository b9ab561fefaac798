//! What the host has registered about nodes, for every job.

use super::{Scope, Store, short_name};
use crate::types::{Directives, Info, Proc, Text, Value, comma_separated, key};

/// The key under which our server sends our client the node arrays.
pub const NODE_RESOURCES_KEY: &[u8] = b"ferropmix.nodes";

impl Store {
    /// Oldest first.
    pub fn node_arrays(&self) -> impl DoubleEndedIterator<Item = &Info> {
        self.resources.iter().filter(|info| info.is(key::NODE_INFO_ARRAY))
    }

    /// A value from the arrays of the node that `scope` names, or else that `target` is on.
    pub fn node_resource(&self, target: &Proc, key: &[u8], scope: &Scope) -> Option<Value> {
        let mut arrays = self.node_arrays().rev().filter_map(|info| info.value.as_infos()).peekable();
        arrays.peek().filter(|_| scope.may_mean_node(target, key))?;
        let (name, id) = self.node_identity(target, scope)?;
        let is_meant = |array: &&[Info]| match (array.text(key::HOSTNAME), &name) {
            (Ok(Some(own)), Some(name)) => {
                let aliases = array.text(key::HOSTNAME_ALIASES).ok().flatten();
                own == name
                    || short_name(own) == &**name
                    || short_name(name) == &**own
                    || aliases.is_some_and(|list| comma_separated(list).any(|alias| alias == &**name))
            }
            _ => id.is_some() && array.integer(key::NODEID) == Ok(id),
        };
        arrays.filter(is_meant).find_map(|array| array.find(key).cloned())
    }

    /// The node's name and id, as far as the caller or the job gives them.
    fn node_identity(&self, target: &Proc, scope: &Scope) -> Option<(Option<Text>, Option<u32>)> {
        let image = self.job(&target.nspace).map(|job| &job.image);
        let (node, name) = match (&scope.hostname, scope.node_id) {
            (Some(name), _) => (image.and_then(|image| image.node_named(name)), Some(name.clone())),
            (None, Some(id)) => return Some((None, Some(id))),
            _ if target.is_single() && *target != self.me => (Some(image?.node_of(target.rank)?), None),
            _ => (image.and_then(|image| image.this_node()), Some(self.hostname.clone())),
        };
        let value = |key| image?.node_value(Some(node?), key);
        let name = name.or_else(|| value(key::HOSTNAME)?.as_text().cloned());
        Some((name, value(key::NODEID).and_then(|id| id.as_integer())))
    }
}
