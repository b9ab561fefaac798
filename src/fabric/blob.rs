//! The byte objects in which a family's variables travel: packed `pmix_envar_t`s, as stock has them.

use bytes::Bytes;

use crate::abi::{PMIX_BYTE_OBJECT, PMIX_COMPRESSED_BYTE_OBJECT, PMIX_INT32};
use crate::types::{Envar, Result, Status, Text, Value};
use crate::wire::{Format, Reader, Writer, compress};

/// Stock's layout cannot tell that it was cut between two variables, or that a value was changed.
/// Our blobs therefore start with a checksum, in the shape of one more variable.
const SEAL: &[u8] = b"FERROPMIX_BLOB_CHECKSUM";

fn seal_of(rest: &[u8]) -> Text {
    format!("{:08x}", compress::checksum(rest)).into()
}

pub fn encode(variables: impl IntoIterator<Item = (Text, Text)>) -> Result<Bytes> {
    let write = |out: &mut Writer, name, value| {
        out.item(&Envar { name: Some(name), value: Some(value), separator: b':' });
    };
    let (mut blob, mut rest) = (Writer::default(), Writer::default());
    for (name, value) in variables {
        write(&mut rest, name, value);
    }
    write(&mut blob, SEAL.into(), seal_of(rest.written()));
    blob.raw(&rest.finish()?);
    blob.finish()
}

pub fn decode(blob: &Value) -> Result<Vec<(Text, Text)>> {
    let bytes = match blob {
        Value::Bytes(PMIX_BYTE_OBJECT, bytes) => bytes.clone(),
        Value::Bytes(PMIX_COMPRESSED_BYTE_OBJECT, bytes) => compress::inflate(bytes)?.into(),
        _ => return Err(Status::BAD_PARAM),
    };
    let is_described = bytes.first().is_some_and(|&first| u16::from(first) == PMIX_INT32);
    let mut input = Reader::new(bytes, if is_described { Format::Described } else { Format::Plain });
    let mut variables = input.until_end(|input| match input.item()? {
        Envar { name: Some(name), value, .. } if super::directives::is_variable_name(&name) => {
            let value = value.unwrap_or_default();
            let is_broken = *name == *SEAL && value != seal_of(input.unread());
            if is_broken { Err(Status::UNPACK_FAILURE) } else { Ok((name, value)) }
        }
        _ => Err(Status::UNPACK_FAILURE),
    })?;
    variables.retain(|(name, _)| **name != *SEAL);
    Ok(variables)
}
