//! The keys that ranks have put, kept as they travel and indexed so that one can be found in place.

use bytes::Bytes;
use zerocopy::byteorder::native_endian::U32;
use zerocopy::{FromBytes, IntoBytes};

use super::table::offset;
use crate::abi::{PMIX_COMPRESSED_BYTE_OBJECT, PMIX_COMPRESSED_STRING, PMIX_KVAL, PMIX_MAX_KEYLEN};
use crate::types::{Info, Rank, Result, Status, Text, Value, limits};
use crate::wire::{Format, Item, Reader, Writer, compress};

/// Start and end of a key, which its NUL and then its value follow.
type Entry = [U32; 2];

/// Splits off a trailer of `T`s, whose count is the last four bytes.
fn split_trailer<T: FromBytes + zerocopy::Immutable>(bytes: &[u8]) -> Option<(&[u8], &[T])> {
    let (bytes, count) = U32::read_from_suffix(bytes).ok()?;
    <[T]>::ref_from_suffix_with_elems(bytes, count.get() as usize).ok()
}

/// One rank's keys and values as plain items, then an index of them sorted by key.
#[derive(Clone, Default, PartialEq)]
pub struct Row(Bytes);

impl Row {
    /// Checks and indexes the items that are left in each of `sources`. Compressed values become
    /// plain, since stock hands them to its callers as they are. Of two equal keys the later wins.
    pub fn index(sources: impl IntoIterator<Item = Reader>) -> Result<Self> {
        let mut out = Writer::default();
        Self::write(sources, &mut Vec::new(), &mut out)?;
        out.finish().map(Self)
    }

    /// Appends such a row to `out`. `entries` is room to work in.
    fn write(
        sources: impl IntoIterator<Item = Reader>,
        entries: &mut Vec<Entry>,
        out: &mut Writer,
    ) -> Result<()> {
        let start = out.written().len();
        entries.clear();
        for mut input in sources {
            while !input.is_empty() {
                let key = input.single(PMIX_KVAL)?.c_string()?.ok_or(Status::UNPACK_FAILURE)?;
                if key.len() > PMIX_MAX_KEYLEN {
                    return Err(Status::UNPACK_FAILURE);
                }
                out.item_header(PMIX_KVAL, 1).c_string(Some(key));
                let key_end = out.outcome()?.len() - start - 1;
                entries.try_reserve(1)?;
                entries.push([offset(key_end - key.len())?, offset(key_end)?]);
                let mut value = input.clone();
                match input.skip_value()? {
                    PMIX_COMPRESSED_STRING | PMIX_COMPRESSED_BYTE_OBJECT => {
                        compress::plain(Value::read(&mut value)?)?.write(out);
                    }
                    _ => out.raw(value.raw(input.position() - value.position())?),
                }
                if out.written().len() - start > limits::MESSAGE_BYTES {
                    return Err(Status::OUT_OF_RESOURCE);
                }
            }
        }
        let items = &out.written()[start..];
        entries.sort_by(|a, b| Self::key(items, a).cmp(Self::key(items, b)));
        out.raw(entries.as_bytes());
        out.raw(offset(entries.len())?.as_bytes());
        Ok(())
    }

    #[cfg(any(test, fuzzing))]
    pub fn from_infos(infos: &[Info]) -> Result<Self> {
        let mut out = Writer::default();
        out.key_values(infos);
        Self::index([Reader::new(out.finish()?, Format::Plain)])
    }

    /// This row, and the values of `earlier` whose keys are in none of `newer`.
    pub fn with_rest_of(self, earlier: &Self, newer: &[Option<Self>]) -> Result<Self> {
        let mut rest = earlier.entries()?;
        rest.retain(|info| newer.iter().flatten().all(|row| row.get(&info.key).is_none()));
        if rest.is_empty() {
            return Ok(self);
        }
        let mut out = Writer::default();
        out.key_values(&rest);
        Self::index([out.finish()?, self.items()].map(|items| Reader::new(items, Format::Plain)))
    }

    fn key<'a>(items: &'a [u8], [start, end]: &Entry) -> &'a [u8] {
        items.get(start.get() as usize..end.get() as usize).unwrap_or_default()
    }

    fn parts(&self) -> (&[u8], &[Entry]) {
        split_trailer(&self.0).unwrap_or_default()
    }

    /// The keys and values, as items.
    pub fn items(&self) -> Bytes {
        self.0.slice(..self.parts().0.len())
    }

    /// The values under a key, latest first. Only qualified values have more than one that counts.
    pub fn all<'a>(&'a self, key: &'a [u8]) -> impl Iterator<Item = Value> + 'a {
        let (items, entries) = self.parts();
        let end = entries.partition_point(|entry| Self::key(items, entry) <= key);
        entries[..end].iter().rev().take_while(move |entry| Self::key(items, entry) == key).filter_map(
            |[_, key_end]| {
                let start = (key_end.get() as usize + 1).min(items.len());
                Value::read(&mut Reader::new(self.0.slice(start..items.len()), Format::Plain)).ok()
            },
        )
    }

    pub fn get(&self, key: &[u8]) -> Option<Value> {
        self.all(key).next()
    }

    pub fn entries(&self) -> Result<Vec<Info>> {
        Reader::new(self.items(), Format::Plain).until_end(Reader::key_value)
    }
}

/// The rows of many ranks of one job, then a directory of them sorted by rank. A fence's result is
/// one of these per job, which every rank on the node maps.
#[derive(Clone, Default)]
pub struct Harvest(Bytes);

impl Harvest {
    /// Reads each job's name and harvest, up to the end.
    pub fn read_all(input: &mut Reader) -> Result<Vec<(Text, Self)>> {
        input.until_end(|input| Ok((input.item()?, Self::open(input.byte_object()?))))
    }

    pub fn open(bytes: Bytes) -> Self {
        Self(bytes)
    }

    pub fn bytes(&self) -> &Bytes {
        &self.0
    }

    fn directory(&self) -> &[[U32; 3]] {
        split_trailer(&self.0).unwrap_or_default().1
    }

    fn find(&self, rank: Rank) -> Option<&[U32; 3]> {
        let directory = self.directory();
        directory.binary_search_by_key(&rank, |[rank, ..]| rank.get()).ok().map(|index| &directory[index])
    }

    pub fn has(&self, rank: Rank) -> bool {
        self.find(rank).is_some()
    }

    pub fn row(&self, rank: Rank) -> Option<Row> {
        let [_, start, end] = self.find(rank)?;
        self.0.get(start.get() as usize..end.get() as usize).map(|row| Row(self.0.slice_ref(row)))
    }

    pub fn ranks(&self) -> impl Iterator<Item = Rank> + '_ {
        self.directory().iter().map(|[rank, ..]| rank.get())
    }
}

/// Collects rows straight into the block that becomes a [`Harvest`].
#[derive(Default)]
pub struct HarvestBuilder {
    rows: Writer,
    directory: Vec<[U32; 3]>,
    entries: Vec<Entry>,
}

impl HarvestBuilder {
    pub fn add(&mut self, rank: Rank, row: &Row) -> Result<()> {
        let start = self.rows.written().len();
        self.rows.raw(&row.0);
        self.list(rank, start)
    }

    /// Adds what [`Row::index`] would make of `items`.
    pub fn add_items(&mut self, rank: Rank, items: Reader) -> Result<()> {
        let start = self.rows.written().len();
        Row::write([items], &mut self.entries, &mut self.rows)?;
        self.list(rank, start)
    }

    fn list(&mut self, rank: Rank, start: usize) -> Result<()> {
        self.directory.try_reserve(1)?;
        self.directory.push([U32::new(rank), offset(start)?, offset(self.rows.written().len())?]);
        Ok(())
    }

    /// Of two rows for one rank, the first stays.
    pub fn finish(mut self) -> Result<Harvest> {
        self.directory.sort_by_key(|[rank, ..]| rank.get());
        self.directory.dedup_by_key(|[rank, ..]| *rank);
        self.rows.raw(self.directory.as_bytes());
        self.rows.raw(offset(self.directory.len())?.as_bytes());
        self.rows.finish().map(Harvest)
    }
}

#[cfg(any(test, fuzzing))]
impl FromIterator<(Rank, Row)> for Harvest {
    fn from_iter<I: IntoIterator<Item = (Rank, Row)>>(rows: I) -> Self {
        let mut builder = HarvestBuilder::default();
        rows.into_iter().for_each(|(rank, row)| builder.add(rank, &row).unwrap());
        builder.finish().unwrap()
    }
}
