//! The encoding of numbers, one at a time and in runs.

use super::{Reader, Writer};
use crate::abi::*;
use crate::types::datatype::{Layout, Number, Shape, layout};
use crate::types::{DataType, Result, Status};

/// What stands for a run of pointers, however long. Addresses mean nothing to a peer.
const POINTER_MARK: u8 = 1;

pub(super) const LONGEST_NUMBER: usize = 9;
/// The numbers of a run that are encoded between two visits to the writer.
const BATCH: usize = 32;

/// Seven bits to a byte, low group first. Unlike LEB128, a ninth byte carries a full eight.
#[inline(always)]
pub(super) fn encode_number(mut number: u64, out: &mut [u8]) -> usize {
    let (out, mut length) = (&mut out[..LONGEST_NUMBER], 0);
    while number >= 0x80 && length < LONGEST_NUMBER - 1 {
        out[length] = number as u8 | 0x80;
        (number, length) = (number >> 7, length + 1);
    }
    out[length] = number as u8;
    length + 1
}

/// The number at the start of `bytes`, and its length.
#[inline(always)]
pub(super) fn decode_number(bytes: &[u8]) -> Result<(u64, usize)> {
    let mut number = 0;
    for index in 0..LONGEST_NUMBER - 1 {
        let byte = *bytes.get(index).ok_or(Status::READ_PAST_END)?;
        number |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((number, index + 1));
        }
    }
    let last = *bytes.get(LONGEST_NUMBER - 1).ok_or(Status::READ_PAST_END)?;
    Ok((number | u64::from(last) << 56, LONGEST_NUMBER))
}

#[inline(always)]
pub(super) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)).cast_unsigned()
}

#[inline(always)]
pub(super) fn unzigzag(number: u64) -> i64 {
    (number >> 1).cast_signed() ^ -(number & 1).cast_signed()
}

/// The unsigned number that stands for an integer of more than one byte.
#[inline(always)]
fn to_wire(number: Number, size: usize, bits: u64) -> u64 {
    match number {
        Number::Signed | Number::UnsignedBits => zigzag(Number::Signed.widen(bits, size).cast_signed()),
        _ => Number::Unsigned.widen(bits, size),
    }
}

#[inline(always)]
fn from_wire(number: Number, size: usize, sent: u64) -> Result<u64> {
    match number {
        _ if Number::Unsigned.widen(sent, size) != sent => Err(Status::UNPACK_FAILURE),
        Number::Signed | Number::UnsignedBits => Ok(number.widen(unzigzag(sent).cast_unsigned(), size)),
        _ => Ok(number.widen(sent, size)),
    }
}

fn scalar_layout(kind: DataType) -> Result<(Number, usize)> {
    match *layout(kind)? {
        Layout { shape: Shape::Scalar(number), size, .. } => Ok((number, size)),
        _ => Err(Status::TYPE_MISMATCH),
    }
}

impl Writer {
    /// Writes what precedes a run of numbers, once for the whole run.
    #[inline]
    fn run_prefix(&mut self, kind: DataType) {
        match kind {
            PMIX_PID => self.unsigned(PMIX_UINT32.into()),
            PMIX_POINTER => self.raw(&[POINTER_MARK]),
            _ => {}
        }
    }

    #[inline(always)]
    fn scalar(&mut self, number: Number, size: usize, bits: u64) {
        match number {
            Number::Pointer => {}
            Number::Float => self.float(size, bits),
            _ if size == 1 => self.raw(&[bits as u8]),
            _ => self.unsigned(to_wire(number, size, bits)),
        }
    }

    /// One number as a whole element.
    #[inline(always)]
    pub fn lone_scalar(&mut self, kind: DataType, number: Number, size: usize, bits: u64) {
        self.run_prefix(kind);
        self.scalar(number, size, bits);
    }

    fn float(&mut self, size: usize, bits: u64) {
        let real = Number::real(bits, size);
        let text = match real.is_nan() {
            true => if real.is_sign_negative() { "-nan" } else { "nan" }.to_owned(),
            false if self.rounds_floats => format!("{real:.6}"),
            false => format!("{real:?}"),
        };
        self.c_string(Some(text.as_bytes()));
    }

    /// The elements of an array of numbers, given as they lie in C memory.
    pub fn scalars(&mut self, kind: DataType, memory: &[u8]) {
        let (number, size) = match scalar_layout(kind) {
            Ok(found) => found,
            Err(status) => return self.fail(status),
        };
        self.run_prefix(kind);
        match (number, size) {
            _ if memory.len() == size => self.scalar(number, size, number.load(memory)),
            (Number::Bool | Number::Float | Number::Pointer, _) => {
                for element in memory.chunks_exact(size) {
                    self.scalar(number, size, number.load(element));
                }
            }
            (_, 1) => self.raw(memory),
            (_, 2) => self.integers::<2>(number, memory),
            (_, 4) => self.integers::<4>(number, memory),
            _ => self.integers::<8>(number, memory),
        }
    }

    fn integers<const SIZE: usize>(&mut self, number: Number, memory: &[u8]) {
        let mut encoded = [0; BATCH * LONGEST_NUMBER];
        for batch in memory.as_chunks::<SIZE>().0.chunks(BATCH) {
            let sent = batch.iter().map(|element| to_wire(number, SIZE, Number::Unsigned.load(element)));
            let length = sent.fold(0, |length, sent| length + encode_number(sent, &mut encoded[length..]));
            self.raw(&encoded[..length]);
        }
    }
}

impl Reader {
    #[inline]
    fn run_prefix(&mut self, kind: DataType) -> Result<()> {
        match kind {
            PMIX_PID if self.unsigned()? != PMIX_UINT32.into() => Err(Status::UNPACK_FAILURE),
            PMIX_POINTER => self.byte().map(drop),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, number: Number, size: usize) -> Result<u64> {
        match number {
            Number::Pointer => Ok(0),
            Number::Float => self.float(size),
            _ if size == 1 => Ok(number.load(self.raw(1)?)),
            _ => from_wire(number, size, self.unsigned()?),
        }
    }

    /// One number as a whole element.
    #[inline(always)]
    pub fn lone_scalar(&mut self, kind: DataType, number: Number, size: usize) -> Result<u64> {
        self.run_prefix(kind)?;
        self.scalar(number, size)
    }

    fn float(&mut self, size: usize) -> Result<u64> {
        // Stock prints with the decimal mark of its locale.
        let text = String::from_utf8_lossy(self.c_string()?.unwrap_or(b"0")).replace(',', ".");
        let bits = match size {
            4 => text.parse().map(|real: f32| real.to_bits().into()),
            _ => text.parse().map(f64::to_bits),
        };
        bits.map_err(|_| Status::UNPACK_FAILURE)
    }

    /// Fills `memory` with the elements of an array of numbers, as C lays them out.
    pub fn scalars(&mut self, kind: DataType, memory: &mut [u8]) -> Result<()> {
        let (number, size) = scalar_layout(kind)?;
        self.run_prefix(kind)?;
        match (number, size) {
            (Number::Bool | Number::Float | Number::Pointer, _) => memory
                .chunks_exact_mut(size)
                .try_for_each(|element| self.scalar(number, size).map(|bits| Number::store(bits, element))),
            (_, 1) => self.raw(memory.len()).map(|bytes| memory.copy_from_slice(bytes)),
            (_, 2) => self.integers::<2>(number, memory),
            (_, 4) => self.integers::<4>(number, memory),
            _ => self.integers::<8>(number, memory),
        }
    }

    fn integers<const SIZE: usize>(&mut self, number: Number, memory: &mut [u8]) -> Result<()> {
        let (encoded, mut used) = (self.unread(), 0);
        for element in memory.as_chunks_mut::<SIZE>().0 {
            let (sent, length) = decode_number(&encoded[used..])?;
            Number::store(from_wire(number, SIZE, sent)?, element);
            used += length;
        }
        self.raw(used).map(drop)
    }
}
