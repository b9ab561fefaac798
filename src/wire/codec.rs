//! Stock's `v41` encoding: primitives, and the top-level items that messages are made of.
//!
//! An *element* is the bare encoding of one value. A top-level *item* is a count and then that many
//! elements; in a described buffer the count and the elements are each preceded by their type.

use bytes::Bytes;

use super::scalar::{LONGEST_NUMBER, decode_number, encode_number, unzigzag, zigzag};
use crate::abi::*;
use crate::types::{DataType, Info, Result, Status, Text, Value, limits, try_vec, until_nul};

/// How a buffer is written. The numbers are those of the greeting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Plain = 1,
    /// What a debug build of stock uses.
    Described = 2,
}

/// A Rust type that travels as an element of one PMIx type.
pub trait Item: Sized {
    const TYPE: DataType;
    fn write(&self, out: &mut Writer);
    fn read(input: &mut Reader) -> Result<Self>;
}

/// Builds a buffer. The first failure sticks, and [`Writer::finish`] reports it.
#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    format: Format,
    failure: Option<Status>,
    /// Print floats with six decimals as stock does, although that loses digits.
    pub rounds_floats: bool,
}

impl Writer {
    pub fn new(format: Format) -> Self {
        Self { format, ..Self::default() }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn written(&self) -> &[u8] {
        &self.bytes
    }

    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
    }

    pub fn fail(&mut self, status: Status) {
        self.failure.get_or_insert(status);
    }

    pub fn finish(self) -> Result<Bytes> {
        self.failure.map_or(Ok(self.bytes.into()), Err)
    }

    /// What was written, or the first failure.
    pub fn outcome(&self) -> Result<&[u8]> {
        self.failure.map_or(Ok(&self.bytes), Err)
    }

    pub fn reserve(&mut self, additional: usize) {
        if self.bytes.try_reserve(additional).is_err() {
            self.fail(Status::NOMEM);
        }
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        match self.bytes.try_reserve(bytes.len()) {
            Ok(()) => self.bytes.extend_from_slice(bytes),
            Err(_) => self.fail(Status::NOMEM),
        }
    }

    #[inline(always)]
    pub fn unsigned(&mut self, number: u64) {
        if number < 0x80 && self.bytes.len() < self.bytes.capacity() {
            return self.bytes.push(number as u8);
        }
        self.long_unsigned(number);
    }

    fn long_unsigned(&mut self, number: u64) {
        let (mut encoded, end) = ([0; LONGEST_NUMBER], self.bytes.len());
        let length = encode_number(number, &mut encoded);
        // A copy of a fixed size needs no call.
        self.raw(&encoded);
        self.bytes.truncate(end + length);
    }

    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.unsigned(zigzag(number));
    }

    #[inline]
    pub fn c_string(&mut self, text: Option<&[u8]>) {
        let Some(text) = text else { return self.signed(0) };
        self.signed(text.len() as i64 + 1);
        self.raw(text);
        self.raw(&[0]);
    }

    #[inline]
    pub fn sized_bytes(&mut self, bytes: &[u8]) {
        self.unsigned(bytes.len() as u64);
        self.raw(bytes);
    }

    /// Starts a top-level item of `count` elements.
    #[inline]
    pub fn item_header(&mut self, kind: DataType, count: usize) -> &mut Self {
        let described = self.format == Format::Described;
        if described {
            self.unsigned(PMIX_INT32.into());
        }
        self.signed(count as i64);
        if described {
            self.unsigned(kind.into());
        }
        self
    }

    pub fn item<T: Item>(&mut self, item: &T) -> &mut Self {
        item.write(self.item_header(T::TYPE, 1));
        self
    }

    /// A size, and then, unless it is zero, one item with all the elements.
    pub fn list<T: Item>(&mut self, items: &[T]) -> &mut Self {
        self.list_with(T::TYPE, items, T::write)
    }

    pub fn list_with<T>(&mut self, kind: DataType, items: &[T], write: impl Fn(&T, &mut Self)) -> &mut Self {
        self.number(PMIX_SIZE, items.len() as u64);
        if !items.is_empty() {
            self.item_header(kind, items.len());
            for item in items {
                write(item, self);
            }
        }
        self
    }

    /// An item of a scalar type, given as the bits of a [`Value::Scalar`].
    pub fn number(&mut self, kind: DataType, bits: u64) -> &mut Self {
        self.item_header(kind, 1).element(kind, &Value::Scalar(kind, bits));
        self
    }

    pub fn string(&mut self, text: Option<&[u8]>) -> &mut Self {
        self.item_header(PMIX_STRING, 1).c_string(text);
        self
    }

    pub fn byte_object(&mut self, bytes: &[u8]) -> &mut Self {
        self.item_header(PMIX_BYTE_OBJECT, 1).sized_bytes(bytes);
        self
    }

    /// A byte object that holds the items that `fill` writes.
    pub fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> &mut Self {
        let mut inner = Self::new(self.format);
        fill(&mut inner);
        self.failure = self.failure.or(inner.failure);
        self.byte_object(&inner.bytes)
    }

    pub fn key_value(&mut self, key: &[u8], value: &Value) -> &mut Self {
        self.item_header(PMIX_KVAL, 1).c_string(Some(key));
        value.write(self);
        self
    }

    pub fn key_values(&mut self, infos: &[Info]) -> &mut Self {
        infos.iter().fold(self, |out, info| out.key_value(&info.key, &info.value))
    }
}

/// Reads a buffer. Byte objects come out as views of it, not as copies.
#[derive(Clone)]
pub struct Reader {
    bytes: Bytes,
    position: usize,
    format: Format,
    depth: usize,
    /// The memory that the elements decoded so far take.
    decoded: usize,
    allowance: usize,
    /// Whether a topology was among them. Handing one to C has hwloc parse its XML.
    pub has_read_topology: bool,
}

impl Reader {
    pub fn new(bytes: Bytes, format: Format) -> Self {
        let allowance = limits::DECODED_ALLOWANCE;
        Self { bytes, position: 0, format, depth: 0, decoded: 0, allowance, has_read_topology: false }
    }

    /// A reader for the caller's own data, which may take any amount of memory.
    pub fn unmetered(bytes: Bytes, format: Format) -> Self {
        Self { allowance: usize::MAX, ..Self::new(bytes, format) }
    }

    /// Accounts for decoded memory, since an element of one byte can take sixty.
    #[inline]
    pub fn charge(&mut self, memory: usize) -> Result<()> {
        self.decoded = self.decoded.saturating_add(memory);
        let excess = self.decoded.saturating_sub(self.position * limits::DECODED_PER_BYTE);
        if excess > self.allowance { Err(Status::OUT_OF_RESOURCE) } else { Ok(()) }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The memory that the elements read so far take.
    pub fn decoded(&self) -> usize {
        self.decoded
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.position..]
    }

    pub fn is_empty(&self) -> bool {
        self.position == self.bytes.len()
    }

    /// Takes all that is left.
    pub fn rest(&mut self) -> Bytes {
        let start = std::mem::replace(&mut self.position, self.bytes.len());
        self.bytes.slice(start..)
    }

    #[inline]
    pub fn raw(&mut self, length: usize) -> Result<&[u8]> {
        let taken = self.bytes[self.position..].get(..length).ok_or(Status::READ_PAST_END)?;
        self.position += length;
        Ok(taken)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.raw(1)?[0])
    }

    #[inline(always)]
    pub fn unsigned(&mut self) -> Result<u64> {
        match self.bytes.get(self.position) {
            Some(&byte @ ..0x80) => {
                self.position += 1;
                Ok(byte.into())
            }
            _ => self.long_unsigned(),
        }
    }

    fn long_unsigned(&mut self) -> Result<u64> {
        let (number, length) = decode_number(self.unread())?;
        self.position += length;
        Ok(number)
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.unsigned().map(unzigzag)
    }

    /// Checks an announced count of bytes or elements against the bytes that are left.
    #[inline]
    pub fn plausible(&self, count: impl TryInto<usize>) -> Result<usize> {
        count.try_into().ok().filter(|&count| count <= self.unread().len()).ok_or(Status::READ_PAST_END)
    }

    /// A string as C would see it: up to its first NUL.
    #[inline]
    pub fn c_string(&mut self) -> Result<Option<&[u8]>> {
        Ok(self.terminated()?.map(until_nul))
    }

    /// A string without its last NUL, for a copy into C memory, where earlier ones do no harm.
    #[inline(always)]
    pub fn terminated(&mut self) -> Result<Option<&[u8]>> {
        let length = self.signed()?.try_into().map_err(|_| Status::READ_PAST_END)?;
        match self.raw(length)? {
            [] => Ok(None),
            [text @ .., 0] => Ok(Some(text)),
            _ => Err(Status::UNPACK_FAILURE),
        }
    }

    /// Like [`Reader::sized_bytes`], but only borrowed.
    #[inline]
    pub fn sized_slice(&mut self) -> Result<&[u8]> {
        let length = self.unsigned()?.try_into().map_err(|_| Status::READ_PAST_END)?;
        self.raw(length)
    }

    pub fn sized_bytes(&mut self) -> Result<Bytes> {
        let length = self.unsigned()?;
        let start = self.position;
        self.position += self.plausible(length)?;
        Ok(self.bytes.slice(start..self.position))
    }

    /// The bytes that were read since `start`, an earlier position.
    pub fn since(&self, start: usize) -> Bytes {
        self.bytes.slice(start..self.position)
    }

    /// Reads one level further down, within [`limits::NESTING`].
    pub fn descend<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(Status::UNPACK_FAILURE);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Starts a top-level item, and gives the number of its elements.
    #[inline]
    pub fn item_header(&mut self, kind: DataType) -> Result<usize> {
        self.description(PMIX_INT32)?;
        let count = self.signed()?;
        self.description(kind)?;
        self.plausible(count)
    }

    #[inline]
    fn description(&mut self, kind: DataType) -> Result<()> {
        if self.format == Format::Described && self.unsigned()? != kind.into() {
            return Err(Status::TYPE_MISMATCH);
        }
        Ok(())
    }

    /// Starts a top-level item that has to hold exactly one element.
    #[inline]
    pub fn single(&mut self, kind: DataType) -> Result<&mut Self> {
        if self.item_header(kind)? == 1 { Ok(self) } else { Err(Status::UNPACK_FAILURE) }
    }

    pub fn item<T: Item>(&mut self) -> Result<T> {
        T::read(self.single(T::TYPE)?)
    }

    /// Collects `count` results. Memory follows what was read, not what was announced.
    pub fn repeat<T>(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = try_vec(count.min(64))?;
        for _ in 0..count {
            self.charge(size_of::<T>())?;
            items.try_reserve(1)?;
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Collects results until the buffer ends.
    pub fn until_end<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.is_empty() {
            self.charge(size_of::<T>())?;
            items.try_reserve(1)?;
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// The counterpart of [`Writer::list`].
    pub fn list<T: Item>(&mut self) -> Result<Vec<T>> {
        self.list_with(T::TYPE, T::read)
    }

    pub fn list_with<T>(
        &mut self,
        kind: DataType,
        read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = self.number(PMIX_SIZE)?;
        if count > 0 && self.item_header(kind)? != count {
            return Err(Status::UNPACK_FAILURE);
        }
        self.repeat(count, read)
    }

    pub fn number<T: TryFrom<i128>>(&mut self, kind: DataType) -> Result<T> {
        self.single(kind)?.element(kind)?.as_integer().ok_or(Status::UNPACK_FAILURE)
    }

    pub fn string(&mut self) -> Result<Option<Text>> {
        self.single(PMIX_STRING)?.c_string()?.map(Text::try_new).transpose()
    }

    pub fn byte_object(&mut self) -> Result<Bytes> {
        self.single(PMIX_BYTE_OBJECT)?.sized_bytes()
    }

    /// A reader for the items inside a byte object.
    pub fn nested(&mut self) -> Result<Self> {
        Ok(Self::new(self.byte_object()?, self.format))
    }

    pub fn key_value(&mut self) -> Result<Info> {
        let key = Text::try_new(self.single(PMIX_KVAL)?.key()?)?;
        Ok(Info { key, flags: 0, value: Value::read(self)? })
    }
}
