//! Compressed data as stock frames it: the plain length in 32 bits of host order, then a zlib stream.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};

use crate::abi::*;
use crate::types::{Result, Status, Value, limits, until_nul};

const HEADER: usize = size_of::<u32>();

/// Refuses what [`inflate`] would refuse to bring back.
pub fn deflate(plain: &[u8]) -> Result<Vec<u8>> {
    if plain.len() > limits::INFLATED_BYTES {
        return Err(Status::OUT_OF_RESOURCE);
    }
    let mut framed = (plain.len() as u32).to_ne_bytes().to_vec();
    ZlibEncoder::new(plain, Compression::default()).read_to_end(&mut framed).map_err(|_| Status::NOMEM)?;
    Ok(framed)
}

pub fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// The plain length that compressed data announces.
pub fn inflated_length(framed: &[u8]) -> Option<usize> {
    Some(u32::from_ne_bytes(*framed.first_chunk()?) as usize)
}

/// Memory follows what the stream yields, not what its header announces.
pub fn inflate(framed: &[u8]) -> Result<Vec<u8>> {
    let length = inflated_length(framed).ok_or(Status::UNPACK_FAILURE)?;
    if length > limits::INFLATED_BYTES {
        return Err(Status::OUT_OF_RESOURCE);
    }
    let mut plain = Vec::new();
    match ZlibDecoder::new(&framed[HEADER..]).take(length as u64 + 1).read_to_end(&mut plain) {
        Ok(found) if found == length => Ok(plain),
        Err(error) if error.kind() == std::io::ErrorKind::OutOfMemory => Err(Status::NOMEM),
        _ => Err(Status::UNPACK_FAILURE),
    }
}

/// Turns a compressed string or byte object into a plain one, and leaves any other value alone.
pub fn plain(value: Value) -> Result<Value> {
    match value {
        Value::Bytes(PMIX_COMPRESSED_BYTE_OBJECT, framed) => Ok(bytes::Bytes::from(inflate(&framed)?).into()),
        Value::Bytes(PMIX_COMPRESSED_STRING, framed) => {
            let mut text = inflate(&framed)?;
            text.truncate(until_nul(&text).len());
            Ok(Value::String(Some(text.into())))
        }
        other => Ok(other),
    }
}
