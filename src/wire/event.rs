//! An event, and the message that carries one from a server to a client.

use bytes::Bytes;

use super::{Reader, Writer};
use crate::abi::*;
use crate::types::{Array, Info, Proc, Result, Status, Value};

const NOTIFY_COMMAND: u64 = 12;

fn memory_of_infos(infos: &[Info]) -> usize {
    infos.iter().map(|info| size_of::<pmix_info_t>() + memory(&info.value)).sum()
}

fn memory(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::Undef | Value::Scalar(..) => 0,
            Value::Bytes(_, bytes) | Value::Array(Array::Scalars(_, bytes)) => bytes.len(),
            Value::Array(Array::Infos(infos)) => memory_of_infos(infos),
            Value::Array(Array::Values(_, values)) | Value::Record(_, values) => {
                values.iter().map(memory).sum()
            }
            // That counts compressed data as plain, which is why it serves only for the rest.
            _ => super::footprint(value.kind(), value).unwrap_or(0),
        }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub code: Status,
    pub source: Proc,
    pub range: pmix_data_range_t,
    pub info: Vec<Info>,
}

impl Event {
    /// Roughly the memory that it takes, here or in C.
    pub fn memory(&self) -> usize {
        memory_of_infos(&self.info)
    }

    pub fn encode(&self) -> Result<Bytes> {
        let mut out = Writer::default();
        out.number(PMIX_COMMAND, NOTIFY_COMMAND).item(&self.code).item(&self.source).list(&self.info);
        out.number(PMIX_DATA_RANGE, self.range.into());
        out.finish()
    }

    pub fn decode(input: &mut Reader) -> Result<Self> {
        input.number::<u8>(PMIX_COMMAND)?;
        let (code, source, info) = (input.item()?, input.item()?, input.list()?);
        // Stock leaves the range off the events that it replays.
        let range = if input.is_empty() { PMIX_RANGE_LOCAL } else { input.number(PMIX_DATA_RANGE)? };
        Ok(Self { code, source, range, info })
    }
}
