//! This node's topology. Nothing here loads hwloc or scans until a topology is asked for.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::Store;
use crate::abi::PMIX_TOPO;
use crate::sys::hwloc::Topology;
use crate::types::{Info, Result, Text, Value, key};

/// Where a job's data may hold a topology, best first.
const XML_KEYS: [&[u8]; 3] = [key::HWLOC_XML_V2, key::LOCAL_TOPO, key::HWLOC_XML_V1];

#[derive(Clone, Default)]
pub struct Hardware {
    /// The `PMIX_TOPO` that the caller of init gave.
    pub given: Option<Value>,
    /// Present in a server that shares its topology: the XML for hwloc 2 and for hwloc 1, once made.
    shared: Option<Arc<[OnceCell<Option<Text>>; 2]>>,
}

impl Hardware {
    pub fn share(&mut self) {
        self.shared = Some(Arc::default());
    }
}

fn xml_in(value: &Value) -> Option<Text> {
    match value {
        Value::Record(PMIX_TOPO, fields) => fields.first()?.as_text().cloned(),
        _ => value.as_text().cloned(),
    }
}

impl Store {
    fn own_value(&self, key: &[u8]) -> Option<Value> {
        self.job(&self.me.nspace)?.value(self.me.rank, key)
    }

    /// The topology that init was given, or else the one in the job's data.
    pub fn topology_xml(&self) -> Option<Text> {
        let in_job =
            || [key::TOPOLOGY2].into_iter().chain(XML_KEYS).find_map(|key| xml_in(&self.own_value(key)?));
        self.hardware.given.as_ref().and_then(xml_in).or_else(in_job)
    }

    /// Scans the machine if there is no XML, or none that this hwloc can read.
    pub fn topology(&self) -> Result<&'static Topology> {
        let from_xml = self.topology_xml().and_then(|xml| Topology::lent(Some(&xml)).ok());
        from_xml.map_or_else(|| Topology::lent(None), Ok)
    }

    /// Whether `key` names XML that this process's server makes when it is asked.
    #[inline]
    pub fn server_shares(&self, key: &[u8]) -> bool {
        XML_KEYS.contains(&key)
            && self.own_value(key::SERVER_SHARE_TOPOLOGY).is_some_and(|flag| flag == true.into())
    }

    /// The value of a key that stands for this node's topology.
    pub(super) fn topology_value(&self, key: &[u8]) -> Option<Value> {
        let shared = self.hardware.shared.as_deref();
        let xml = match key {
            key::TOPOLOGY2 => {
                return self.hardware.given.clone().or_else(|| self.topology().ok()?.to_value().ok());
            }
            key::HWLOC_XML_V2 | key::LOCAL_TOPO => {
                shared?[0].get_or_init(|| self.topology_xml().or_else(|| self.topology().ok()?.xml().ok()))
            }
            key::HWLOC_XML_V1 => shared?[1].get_or_init(|| self.topology().ok()?.old_xml().ok()),
            _ => return None,
        };
        xml.clone().map(Value::from)
    }

    /// What a sharing server adds to a job's description. A stock client needs the XML during its init;
    /// ours is only told that it can ask.
    pub fn shared_topology(&self, native: bool) -> Vec<Info> {
        match self.hardware.shared {
            None => Vec::new(),
            Some(_) if native => vec![Info::new(key::SERVER_SHARE_TOPOLOGY, true)],
            Some(_) => XML_KEYS[..2]
                .iter()
                .filter_map(|key| Some(Info::new(key, self.topology_value(key)?)))
                .collect(),
        }
    }
}
