//! A piece of a process's output, and the message that carries one from a server to a tool.

use bytes::Bytes;

use super::{Reader, Writer};
use crate::abi::*;
use crate::types::{Directives, Info, Proc, Result, key};

#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub source: Proc,
    pub channel: pmix_iof_channel_t,
    pub info: Vec<Info>,
    pub data: Bytes,
}

impl Chunk {
    pub fn new(source: Proc, channel: pmix_iof_channel_t, data: impl Into<Bytes>) -> Self {
        Self { source, channel, info: Vec::new(), data: data.into() }
    }

    /// Whether the source has closed the channel.
    pub fn is_last(&self) -> bool {
        self.data.is_empty() || self.info.flag(key::IOF_COMPLETE) == Ok(true)
    }

    /// `handler` is the receiver's own number for its request, or 0 for the output of a job that it spawned.
    pub fn encode(&self, handler: u64) -> Result<Bytes> {
        let mut out = Writer::default();
        out.item(&self.source).number(PMIX_IOF_CHANNEL, self.channel.into()).number(PMIX_SIZE, handler);
        out.list(&self.info).byte_object(&self.data);
        out.finish()
    }

    pub fn decode(input: &mut Reader) -> Result<(u64, Self)> {
        let (source, channel, handler) =
            (input.item()?, input.number(PMIX_IOF_CHANNEL)?, input.number(PMIX_SIZE)?);
        Ok((handler, Self { source, channel, info: input.list()?, data: input.byte_object()? }))
    }
}
