//! The registered handlers, for an administrator to read.

use super::Handler;
use crate::engine::Engine;
use crate::engine::query::Asking;
use crate::types::{Status, Value};

fn line(handler: &Handler) -> String {
    let codes: Vec<_> = handler.registration.codes.iter().map(Status::to_string).collect();
    let codes = if codes.is_empty() { "default".into() } else { codes.join(",") };
    let name = handler.registration.name().map_or("-".into(), |name| format!("{name:?}"));
    format!("{} {name} {codes}\n", handler.id)
}

impl Engine {
    /// A server shows its own handlers only to root and to its own user.
    pub(in crate::engine) fn query_handlers(&self, asking: &Asking) -> Option<Value> {
        let is_meant = asking.subject.is_none_or(|subject| subject == self.me());
        let may_know = asking.caller.is_none_or(|caller| caller.is_privileged(self.uid));
        (is_meant && may_know)
            .then(|| self.events.handlers.in_calling_order().map(line).collect::<String>().into())
    }
}
