//! What servers hand each other, through their host, in a fence.

use bytes::Bytes;

use super::{Format, Reader, Writer, compress};
use crate::abi::*;
use crate::types::{Proc, Result, Status, Text, Value, limits};

const COLLECTED: u8 = 1;
const HAS_KEY_TABLE: u8 = 2;
/// Our own flag: a rank on that server died. Not every host passes a failure on by itself.
const FAILED: u8 = 0x80;

/// Stock changed the layout in 6.0, and the two sides of a fence cannot negotiate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlobForm {
    Before6,
    Since6,
}

/// Whose keys a part of a blob holds.
#[derive(Debug, PartialEq)]
pub enum Owner {
    Proc(Proc),
    /// A rank plus the sizes of the namespaces that precede its own among the participants.
    Offset(u32),
}

/// One rank's part: its keys and values, as items.
#[derive(Debug, PartialEq)]
pub struct Part {
    pub owner: Owner,
    pub key_values: Bytes,
}

/// One server's contribution. The owners have to be of the kind that `form` uses.
pub fn encode(form: BlobForm, parts: &[Part]) -> Result<Bytes> {
    let collected = |out: &mut Writer| {
        out.number(PMIX_BYTE, COLLECTED.into());
        for part in parts {
            out.nested(|out| {
                match &part.owner {
                    Owner::Proc(proc) => out.item(proc),
                    Owner::Offset(offset) => out.number(PMIX_PROC_RANK, (*offset).into()),
                };
                out.raw(&part.key_values);
            });
        }
    };
    let mut out = Writer::default();
    match form {
        BlobForm::Before6 => out.nested(collected),
        BlobForm::Since6 => out.nested(|out| _ = out.number(PMIX_BOOL, 0).nested(collected)),
    };
    out.finish()
}

/// What a server contributes to a fence that collects nothing.
pub fn encode_empty(form: BlobForm) -> Result<Bytes> {
    let mut out = Writer::default();
    if form == BlobForm::Since6 {
        out.nested(|out| _ = out.number(PMIX_BOOL, 0).nested(|out| _ = out.number(PMIX_BYTE, 0)));
    }
    out.finish()
}

pub fn encode_failure(status: Status) -> Result<Bytes> {
    let mut out = Writer::default();
    out.nested(|out| _ = out.number(PMIX_BYTE, FAILED.into()).item(&status));
    out.finish()
}

/// Reads the contributions of all servers, in either form. One that reports a failure fails the whole.
pub fn decode(blob: Bytes) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let mut contributions = Reader::new(blob, Format::Plain);
    // One budget for the whole blob: each small contribution could stand for a huge one.
    let mut budget = limits::INFLATED_BYTES.max(contributions.unread().len() * limits::DECODED_PER_BYTE);
    while !contributions.is_empty() {
        let mut input = contributions.nested()?;
        let mut found = match input.number::<u8>(PMIX_BYTE)? {
            FAILED => return Err(input.item()?),
            0 if input.is_empty() => continue,
            0 => since_6(input.nested()?)?,
            // This is the old form's "collected" and the new form's "compressed" alike.
            COLLECTED => match inflated(input.clone()) {
                Some(plain) => {
                    budget = budget.checked_sub(plain.unread().len()).ok_or(Status::OUT_OF_RESOURCE)?;
                    since_6(plain)?
                }
                None => before_6(input, None, &mut budget)?,
            },
            flags if flags & HAS_KEY_TABLE != 0 => {
                input.number::<u32>(PMIX_UINT32)?;
                let count = if input.is_empty() { 0 } else { input.item_header(PMIX_STRING)? };
                let keys = input.repeat(count, <Text as super::Item>::read)?;
                before_6(input, Some(&keys), &mut budget)?
            }
            _ => return Err(Status::UNPACK_FAILURE),
        };
        parts.try_reserve(found.len())?;
        parts.append(&mut found);
    }
    Ok(parts)
}

fn inflated(mut input: Reader) -> Option<Reader> {
    let only_object = input.byte_object().ok().filter(|_| input.is_empty())?;
    Some(Reader::new(compress::inflate(&only_object).ok()?.into(), Format::Plain))
}

fn since_6(mut input: Reader) -> Result<Vec<Part>> {
    input.number::<u8>(PMIX_BYTE)?;
    input.until_end(|input| {
        let mut part = input.nested()?;
        Ok(Part { owner: Owner::Proc(part.item()?), key_values: part.rest() })
    })
}

fn before_6(mut input: Reader, keys: Option<&[Text]>, budget: &mut usize) -> Result<Vec<Part>> {
    input.until_end(|input| {
        let mut part = input.nested()?;
        let owner = Owner::Offset(part.number(PMIX_PROC_RANK)?);
        let Some(keys) = keys else { return Ok(Part { owner, key_values: part.rest() }) };
        let mut out = Writer::default();
        while !part.is_empty() {
            let key = keys.get(part.number::<usize>(PMIX_UINT32)?).ok_or(Status::UNPACK_FAILURE)?;
            *budget = budget.checked_sub(key.len()).ok_or(Status::OUT_OF_RESOURCE)?;
            out.key_value(key, &part.item::<Value>()?);
        }
        Ok(Part { owner, key_values: out.finish()? })
    })
}
