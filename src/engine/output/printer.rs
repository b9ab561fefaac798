//! Putting chunks together into lines, and writing those where a style says.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::Style;
use super::flow::{Outlet, Target};
use super::label::{Origin, decorate};
use crate::abi::{PMIX_FWD_STDOUT_CHANNEL, pmix_iof_channel_t};
use crate::engine::Engine;
use crate::sys::console::{self, Stream};
use crate::sys::output_files::OutputFiles;
use crate::sys::rights::Ids;
use crate::types::{Proc, Result, limits, lock};
use crate::wire::Chunk;

/// The unfinished last line of each stream.
#[derive(Default)]
pub struct Lines {
    unfinished: BTreeMap<(Proc, pmix_iof_channel_t), Vec<u8>>,
    bytes: usize,
}

impl Lines {
    /// The lines that this chunk completes. A line that is too long to hold counts as complete.
    pub fn feed(&mut self, chunk: &Chunk) -> Bytes {
        let mut end = memchr::memrchr(b'\n', &chunk.data).map_or(0, |newline| newline + 1);
        if end == chunk.data.len() && self.unfinished.is_empty() {
            return chunk.data.clone();
        }
        let stream = (chunk.source.clone(), chunk.channel);
        let mut held = self.unfinished.remove(&stream).unwrap_or_default();
        self.bytes -= held.len();
        let left = chunk.data.len() - end + if end == 0 { held.len() } else { 0 };
        let ends = chunk.is_last()
            || left > limits::OUTPUT_LINE_BYTES
            || self.bytes + left > limits::OUTPUT_HELD_BYTES;
        if ends {
            end = chunk.data.len();
        }
        let whole = if end == 0 && !ends {
            Bytes::new()
        } else if held.is_empty() {
            chunk.data.slice(..end)
        } else {
            held.extend_from_slice(&chunk.data[..end]);
            std::mem::take(&mut held).into()
        };
        held.extend_from_slice(&chunk.data[end..]);
        if !held.is_empty() {
            self.bytes += held.len();
            self.unfinished.insert(stream, held);
        }
        whole
    }

    pub fn take_unfinished(&mut self) -> impl Iterator<Item = Chunk> + use<> {
        std::mem::take(self)
            .unfinished
            .into_iter()
            .map(|((source, channel), text)| Chunk::new(source, channel, text))
    }
}

/// A style, with the files that it has led to.
#[derive(Clone)]
pub struct Printer {
    pub style: Style,
    /// Whose rights the files are made with, if not those of the job's user.
    owner: Option<Ids>,
    files: Option<Arc<Mutex<OutputFiles>>>,
}

impl Printer {
    pub fn new(style: Style, owner: Option<Ids>) -> Self {
        Self { files: style.files.as_ref().map(|_| Arc::default()), style, owner }
    }

    pub fn prints(&self) -> bool {
        self.files.is_some() || self.style.local != Some(false)
    }
}

impl Engine {
    /// Labels whole lines, and queues them for their file and, if `to_console`, for the console.
    pub(super) fn print(
        &mut self,
        printer: &Printer,
        origin: &Origin,
        text: Bytes,
        to_console: bool,
    ) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let Printer { style, files, owner } = printer;
        let text = decorate(style, &self.store, origin, text);
        let stream = if style.merge || origin.channel & PMIX_FWD_STDOUT_CHANNEL != 0 {
            Stream::Out
        } else {
            Stream::Err
        };
        let to_console = to_console && style.local != Some(false);
        let Some(files) = files.clone() else {
            return if to_console { self.write_console(stream, text) } else { Ok(()) };
        };
        let size = self.store.size_of(&origin.source.nspace);
        let (place, file_only) = (style.file_of(origin.source, stream, size.unwrap_or(0)), style.file_only);
        let owner = owner.or_else(|| self.owner_ids(&origin.source.nspace)).unwrap_or((self.uid, self.gid));
        let write = move |text: &[u8]| {
            let append = |place| lock(&files).append(owner, &place, text);
            if !place.is_some_and(append) && to_console && file_only {
                _ = console::write_all(stream, text);
            }
        };
        self.write_out(Outlet::Files, Target::Other(Box::new(write)), text.clone())?;
        if to_console && !file_only { self.write_console(stream, text) } else { Ok(()) }
    }

    pub(super) fn print_unfinished(&mut self, printer: &Printer, lines: &mut Lines) {
        for Chunk { source, channel, data, .. } in lines.take_unfinished() {
            _ = self.print(printer, &Origin { source: &source, channel, time: None }, data, true);
        }
    }
}
