//! The inventory calls, and the server's side of `PMIx_Fabric_register` and `PMIx_Fabric_update`.

use crate::engine::server::Call;
use crate::engine::{Done, Engine};
use crate::fabric::{Selection, Step};
use crate::sys::process;
use crate::types::{Directives, Info, Result, Status, key, support};
use crate::wire::{Answer, Request};

/// PRRTE 3.0 unpacks its daemons' one-byte "has an inventory" flag into an uninitialised `int32_t`, so a launch on
/// several nodes is safe only if they have none.
fn host_misreads_inventory() -> bool {
    process::is_program("prted")
}

impl Engine {
    /// `PMIx_server_collect_inventory`.
    pub fn collect_inventory(&mut self, directives: Vec<Info>, done: Done<Answer>) {
        match self.refuse_unless_plugins(&directives) {
            Ok(()) if host_misreads_inventory() => self.complete(done, Ok(Answer::default())),
            Ok(()) => self.survey(directives, |engine, found| engine.complete(done, found.map(Answer::from))),
            Err(status) => self.complete(done, Err(status)),
        }
    }

    /// `PMIx_server_deliver_inventory`.
    pub fn deliver_inventory(&mut self, infos: &[Info], directives: &[Info]) -> Result<()> {
        self.refuse_unless_plugins(directives)?;
        self.setups.fabric.inventory.deliver(infos, directives.text(key::HOSTNAME)?.cloned())
    }

    fn refuse_unless_plugins(&self, directives: &[Info]) -> Result<()> {
        let may_be_theirs = !self.setups.fabric.plugins().is_empty();
        if may_be_theirs { Ok(()) } else { directives.refuse_unhandled(support::INVENTORY) }
    }

    /// Lists this node's devices, and brings the inventory up to date with them.
    fn survey(
        &mut self,
        directives: Vec<Info>,
        then: impl FnOnce(&mut Self, Result<Vec<Info>>) + Send + 'static,
    ) {
        let own = self.setups.fabric.local_devices();
        self.consult(Step::Inventory, None, directives, own, |engine, found| {
            let found =
                found.and_then(|found| engine.setups.fabric.inventory.deliver(&found, None).map(|()| found));
            then(engine, found);
        });
    }

    /// The host may know the whole system, so a peer's request goes to it first.
    pub(in crate::engine::server) fn serve_fabric(&mut self, call: Call, request: Request) {
        if call.link().is_none() {
            return self.describe_fabric(call, &request);
        }
        self.ask_host(&call.caller.clone(), request.clone(), move |engine, outcome| match outcome {
            Err(Status::NOT_SUPPORTED) => engine.describe_fabric(call, &request),
            answered => engine.respond(call, answered),
        });
    }

    fn describe_fabric(&mut self, call: Call, request: &Request) {
        let selection = match *request {
            Request::FabricUpdate { index } => self.setups.fabric.inventory.selection(index as usize),
            _ => Selection::read(request.directives()),
        };
        match selection {
            Ok(selection) => self.survey(Vec::new(), |engine, found| {
                let fabric = found.and_then(|_| engine.setups.fabric.inventory.describe(selection));
                engine.respond(call, fabric.map(Answer::from));
            }),
            Err(status) => self.respond(call, Err(status)),
        }
    }
}
