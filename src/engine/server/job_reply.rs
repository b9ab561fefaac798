//! A job's description as it goes to clients, encoded once and shared by all who ask.

use std::sync::Arc;

use super::Call;
use super::registry::is_array;
use crate::abi::PMIX_RANK_WILDCARD;
use crate::engine::{Engine, SharedBody};
use crate::store::{IMAGE_KEY, RankShape};
use crate::types::{Directives, Info, Result, Status, Text, key};
use crate::wire::Writer;

/// The replies to a client's first request: for stock clients, and for ours.
#[derive(Default)]
pub(super) struct Replies([Option<Arc<SharedBody>>; 2]);

impl Replies {
    pub fn clear(&mut self) {
        self.0 = Default::default();
    }
}

impl Engine {
    pub(super) fn serve_job_info(&mut self, call: Call) {
        match self.named_job(&call.caller.proc.nspace, call.caller.native) {
            Ok(body) => self.respond_shared(call, &body),
            Err(status) => self.respond(call, Err(status)),
        }
    }

    /// A job's name and then its description.
    pub(super) fn named_job(&mut self, nspace: &Text, native: bool) -> Result<Arc<SharedBody>> {
        let namespace = self.server.namespaces.get(nspace).ok_or(Status::NOT_FOUND)?;
        if let Some(body) = &namespace.replies.0[usize::from(native)] {
            return Ok(body.clone());
        }
        let mut out = Writer::default();
        self.write_job(nspace, native, RankShape::Blobs, out.item(nspace));
        let body = SharedBody::new(out.finish()?);
        self.server
            .namespaces
            .entry(nspace.clone())
            .and_modify(|namespace| namespace.replies.0[usize::from(native)] = Some(body.clone()));
        Ok(body)
    }

    pub(super) fn write_job(&self, nspace: &Text, native: bool, shape: RankShape, out: &mut Writer) {
        let job = self.store.job(nspace).cloned().unwrap_or_default();
        if native {
            out.key_value(IMAGE_KEY, &job.image.bytes().clone().into());
        } else {
            job.image.write_for_stock(shape, out);
        }
        let mut general: Vec<_> =
            self.store.resources.iter().filter(|info| !is_array(info)).cloned().collect();
        general.extend([Info::new(key::SERVER_NSPACE, self.me().nspace.clone())]);
        general.extend([Info::new(key::SERVER_RANK, crate::types::Value::rank(self.me().rank))]);
        let stored = job.stored_entries(PMIX_RANK_WILDCARD);
        general.retain(|info| {
            stored.find(&info.key).is_none() && job.value(PMIX_RANK_WILDCARD, &info.key).is_none()
        });
        out.key_values(&general).key_values(&stored);
    }
}
