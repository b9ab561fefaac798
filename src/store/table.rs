//! A flat, immutable table of values: a column per key, and a row per rank, node or application.
//!
//! A column is a sorted list of runs. A run covers consecutive rows whose cells form an arithmetic
//! sequence, so the usual columns (constant, counting, repeating per node) take a few bytes.

use std::ops::Range;

use bytes::Bytes;
use zerocopy::byteorder::native_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::types::{DataType, Info, Map, Result, Status, Text, Value, try_vec};
use crate::wire::{Format, Item, Reader, Writer};

/// The kind of a cell that is the offset of an encoded value, and not a small scalar itself.
const IN_HEAP: DataType = DataType::MAX;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Run {
    first_row: U32,
    count: U32,
    kind: U16,
    first_cell: U32,
    step: U32,
}

impl Run {
    fn rows(&self) -> Range<u32> {
        self.first_row.get()..self.first_row.get().saturating_add(self.count.get())
    }

    fn cell(&self, row: u32) -> u32 {
        self.first_cell.get().wrapping_add((row - self.first_row.get()).wrapping_mul(self.step.get()))
    }
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Column {
    key: [U32; 2],
    runs: [U32; 2],
}

fn range([start, end]: [U32; 2]) -> Range<usize> {
    start.get() as usize..end.get() as usize
}

#[derive(Clone, Default)]
pub struct Table {
    /// Sorted by the key's length, then by the key.
    columns: Bytes,
    runs: Bytes,
    heap: Bytes,
}

impl Table {
    /// Takes the table that [`TableBuilder::write`] wrote, as a view. This reads none of its cells.
    pub fn read(input: &mut Reader) -> Result<Self> {
        Ok(Self { columns: input.sized_bytes()?, runs: input.sized_bytes()?, heap: input.sized_bytes()? })
    }

    fn columns(&self) -> &[Column] {
        <[Column]>::ref_from_bytes(&self.columns).unwrap_or_default()
    }

    fn key(&self, column: &Column) -> &[u8] {
        self.heap.get(range(column.key)).unwrap_or_default()
    }

    fn runs(&self, column: &Column) -> &[Run] {
        <[Run]>::ref_from_bytes(&self.runs)
            .ok()
            .and_then(|runs| runs.get(range(column.runs)))
            .unwrap_or_default()
    }

    fn cell(&self, column: &Column, row: u32) -> Option<Value> {
        let runs = self.runs(column);
        let run = runs[..runs.partition_point(|run| run.first_row.get() <= row)].last()?;
        let cell = run.rows().contains(&row).then(|| run.cell(row))?;
        match run.kind.get() {
            IN_HEAP if (cell as usize) < self.heap.len() => {
                Value::read(&mut Reader::new(self.heap.slice(cell as usize..), Format::Plain)).ok()
            }
            IN_HEAP => None,
            kind => Some(Value::Scalar(kind, cell.into())),
        }
    }

    pub fn has_column(&self, key: &[u8]) -> bool {
        self.columns().iter().any(|column| self.key(column) == key)
    }

    pub fn get(&self, row: u32, key: &[u8]) -> Option<Value> {
        let columns = self.columns();
        let found = columns.binary_search_by(|column| {
            range(column.key).len().cmp(&key.len()).then_with(|| self.key(column).cmp(key))
        });
        self.cell(&columns[found.ok()?], row)
    }

    pub fn number(&self, row: u32, key: &[u8]) -> Option<u32> {
        self.get(row, key)?.as_integer()
    }

    pub fn row(&self, row: u32) -> Vec<Info> {
        self.columns()
            .iter()
            .filter_map(|column| Some(Info::new(self.key(column), self.cell(column, row)?)))
            .collect()
    }

    /// The rows that have a value in any of `tables`, in order.
    pub fn rows_of(tables: &[&Self]) -> impl Iterator<Item = u32> + use<> {
        let mut spans: Vec<_> = tables
            .iter()
            .flat_map(|table| table.columns().iter().flat_map(|column| table.runs(column)).map(Run::rows))
            .collect();
        spans.sort_unstable_by_key(|rows| rows.start);
        let mut next = 0;
        spans.into_iter().flat_map(move |rows| {
            let unseen = rows.start.max(next)..rows.end;
            next = next.max(rows.end);
            unseen
        })
    }
}

#[derive(Default)]
struct OpenColumn {
    key: Text,
    runs: Vec<Run>,
    out_of_order: bool,
    /// Where the last value went in the heap. The next row often has the same.
    last_in_heap: Range<usize>,
}

impl OpenColumn {
    #[inline]
    fn push(&mut self, row: u32, kind: DataType, cell: u32) -> Result<()> {
        if let Some(last) =
            self.runs.last_mut().filter(|last| last.rows().end == row && last.kind.get() == kind)
        {
            if last.count.get() == 1 {
                last.step = cell.wrapping_sub(last.first_cell.get()).into();
            }
            if last.cell(row) == cell {
                last.count += 1;
                return Ok(());
            }
        }
        self.push_run(row..row.saturating_add(1), kind, cell, 0)
    }

    fn push_run(&mut self, rows: Range<u32>, kind: DataType, first_cell: u32, step: u32) -> Result<()> {
        self.out_of_order |= self.runs.last().is_some_and(|last| last.rows().end > rows.start);
        self.runs.try_reserve(1)?;
        let (first_row, count) = (rows.start.into(), (rows.end - rows.start).into());
        self.runs.push(Run {
            first_row,
            count,
            kind: kind.into(),
            first_cell: first_cell.into(),
            step: step.into(),
        });
        Ok(())
    }

    /// Of two values for one row, the later stays.
    fn sort(&mut self) -> Result<()> {
        let mut cells = try_vec(self.runs.iter().map(|run| run.rows().len()).sum())?;
        for run in std::mem::take(&mut self.runs).iter().rev() {
            cells.extend(run.rows().map(|row| (row, run.kind.get(), run.cell(row))));
        }
        cells.sort_by_key(|&(row, ..)| row);
        cells.dedup_by_key(|&mut (row, ..)| row);
        cells.into_iter().try_for_each(|(row, kind, cell)| self.push(row, kind, cell))
    }
}

#[derive(Default)]
pub struct TableBuilder {
    columns: Vec<OpenColumn>,
    /// Left empty while a scan of `columns` is quicker.
    by_key: Map<Text, usize>,
    /// Hosts list the same keys in the same order for every row.
    likely_next: usize,
    heap: Writer,
}

impl TableBuilder {
    #[inline]
    fn column(&mut self, key: &[u8]) -> Result<usize> {
        let index = match self.columns.get(self.likely_next) {
            Some(column) if *column.key == *key => self.likely_next,
            _ => self.find_or_add(key)?,
        };
        self.likely_next = index + 1;
        Ok(index)
    }

    fn find_or_add(&mut self, key: &[u8]) -> Result<usize> {
        const SCANNED: usize = 16;
        let scanned = self.columns.iter().take(SCANNED).position(|column| *column.key == *key);
        if let Some(index) = scanned.or_else(|| self.by_key.get(key).copied()) {
            return Ok(index);
        }
        let (index, key) = (self.columns.len(), Text::from(key));
        if index >= SCANNED {
            self.by_key.try_reserve(1)?;
            self.by_key.insert(key.clone(), index);
        }
        self.columns.try_reserve(1)?;
        self.columns.push(OpenColumn { key, ..OpenColumn::default() });
        Ok(index)
    }

    #[inline]
    pub fn set(&mut self, row: u32, key: &[u8], value: &Value) -> Result<()> {
        let index = self.column(key)?;
        let column = &mut self.columns[index];
        if let Value::Scalar(kind, bits) = *value
            && let Ok(cell) = u32::try_from(bits)
        {
            return column.push(row, kind, cell);
        }
        let start = self.heap.written().len();
        value.write(&mut self.heap);
        let heap = self.heap.written();
        if heap[start..] == heap[column.last_in_heap.clone()] {
            self.heap.truncate(start);
        } else {
            column.last_in_heap = start..heap.len();
        }
        column.push(row, IN_HEAP, offset(column.last_in_heap.start)?.get())
    }

    /// Gives consecutive rows the numbers `first`, `first + step`, and so on.
    pub fn set_sequence(
        &mut self,
        rows: Range<u32>,
        key: &[u8],
        kind: DataType,
        first: u32,
        step: u32,
    ) -> Result<()> {
        let index = self.column(key)?;
        match rows.len() {
            1 => self.columns[index].push(rows.start, kind, first),
            _ => self.columns[index].push_run(rows, kind, first, step),
        }
    }

    pub fn write(mut self, out: &mut Writer) -> Result<()> {
        self.columns.sort_unstable_by(|a, b| (a.key.len(), &a.key).cmp(&(b.key.len(), &b.key)));
        let mut columns = try_vec(self.columns.len())?;
        let mut runs = 0;
        for column in &mut self.columns {
            if column.out_of_order {
                column.sort()?;
            }
            let (key_start, first_run) = (self.heap.written().len(), runs);
            self.heap.raw(&column.key);
            runs += column.runs.len();
            let key = [offset(key_start)?, offset(self.heap.written().len())?];
            columns.push(Column { key, runs: [offset(first_run)?, offset(runs)?] });
        }
        out.sized_bytes(columns.as_bytes());
        out.unsigned((runs * size_of::<Run>()) as u64);
        for column in &self.columns {
            out.raw(column.runs.as_bytes());
        }
        out.sized_bytes(&self.heap.finish()?);
        Ok(())
    }
}

/// A position in a block of bytes, as the block holds it.
pub(super) fn offset(position: usize) -> Result<U32> {
    u32::try_from(position).map(U32::new).map_err(|_| Status::OUT_OF_RESOURCE)
}
