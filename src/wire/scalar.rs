//! The encoding of numbers, one at a time and in runs.

use super::{Reader, Writer};
use crate::abi::*;
use crate::types::datatype::{Layout, Number, Shape, layout};
use crate::types::{DataType, Result, Status};

/// What stands for a run of pointers, however long. Addresses mean nothing to a peer.
const POINTER_MARK: u8 = 1;

fn scalar_layout(kind: DataType) -> Result<(Number, usize)> {
    match *layout(kind)? {
        Layout { shape: Shape::Scalar(number), size, .. } => Ok((number, size)),
        _ => Err(Status::TYPE_MISMATCH),
    }
}

impl Writer {
    /// Writes what precedes a run of numbers, once for the whole run.
    #[inline]
    pub(super) fn run_prefix(&mut self, kind: DataType) {
        match kind {
            PMIX_PID => self.unsigned(PMIX_UINT32.into()),
            PMIX_POINTER => self.raw(&[POINTER_MARK]),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn scalar(&mut self, number: Number, size: usize, bits: u64) {
        match number {
            Number::Pointer => {}
            Number::Float => self.float(size, bits),
            _ if size == 1 => self.raw(&[bits as u8]),
            Number::Signed | Number::UnsignedBits => {
                self.signed(Number::Signed.widen(bits, size).cast_signed())
            }
            _ => self.unsigned(Number::Unsigned.widen(bits, size)),
        }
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
        if size == 1 && number != Number::Bool {
            return self.raw(memory);
        }
        memory.chunks_exact(size).for_each(|element| self.scalar(number, size, number.load(element)));
    }
}

impl Reader {
    #[inline]
    pub(super) fn run_prefix(&mut self, kind: DataType) -> Result<()> {
        match kind {
            PMIX_PID if self.unsigned()? != PMIX_UINT32.into() => Err(Status::UNPACK_FAILURE),
            PMIX_POINTER => self.byte().map(drop),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn scalar(&mut self, number: Number, size: usize) -> Result<u64> {
        let (bits, sent_as) = match number {
            Number::Pointer => return Ok(0),
            Number::Float => return self.float(size),
            _ if size == 1 => return Ok(number.load(self.raw(1)?)),
            Number::Signed | Number::UnsignedBits => (self.signed()?.cast_unsigned(), Number::Signed),
            _ => (self.unsigned()?, Number::Unsigned),
        };
        if sent_as.widen(bits, size) == bits {
            Ok(number.widen(bits, size))
        } else {
            Err(Status::UNPACK_FAILURE)
        }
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
        if size == 1 && number != Number::Bool {
            memory.copy_from_slice(self.raw(memory.len())?);
            return Ok(());
        }
        memory
            .chunks_exact_mut(size)
            .try_for_each(|element| self.scalar(number, size).map(|bits| Number::store(bits, element)))
    }
}
