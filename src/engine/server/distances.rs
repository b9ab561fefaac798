//! Device distances for a stock client, which asks when it could not compute them itself.

use super::Call;
use crate::abi::PMIX_DEVICE_DIST;
use crate::engine::Engine;
use crate::sys::hwloc::Bitmap;
use crate::topology;
use crate::types::{Info, Proc, Result, Status, Text, Value, key};
use crate::wire::{Answer, Writer};

/// The XML of a topology or the list of a cpuset, unless it is empty.
fn contents(value: &Value) -> Option<&Text> {
    let Value::Record(_, fields) = value else { return None };
    fields.first()?.as_text()
}

impl Engine {
    pub(super) fn serve_distances(&mut self, call: Call, topology: &Value, cpuset: &Value, info: &[Info]) {
        let outcome = match contents(topology).and(contents(cpuset)) {
            // The client has tried these already, and a root daemon should not parse a client's XML.
            // With no cpuset it means its own binding, and so this node.
            Some(_) => Err(Status::NOT_AVAILABLE),
            None => self.distances(&call.caller.proc, cpuset, info),
        };
        self.respond(call, outcome);
    }

    fn distances(&self, caller: &Proc, cpuset: &Value, info: &[Info]) -> Result<Answer> {
        let registered = self.store.job(&caller.nspace).and_then(|job| job.value(caller.rank, key::CPUSET));
        let cpuset = match (contents(cpuset), registered.as_ref().and_then(Value::as_text)) {
            (Some(list), _) => Bitmap::parse(list)?,
            (None, Some(text)) => topology::parse_cpuset(text)?,
            (None, None) => return Err(Status::NOT_FOUND),
        };
        let found = topology::distances(self.store.topology()?, &cpuset, &self.store.hostname, info)?;
        let mut out = Writer::default();
        out.list_with(PMIX_DEVICE_DIST, &found, |distance, out| out.element(PMIX_DEVICE_DIST, distance));
        out.finish().map(Answer::from)
    }
}
