//! The receiving end of forwarded output: `PMIx_IOF_pull`, and the output of jobs that this process spawned.

use std::sync::Arc;
use std::time::Duration;

use super::label::{Origin, decorate};
use super::printer::{Lines, Printer};
use super::{PIECE_OVERHEAD, Style, overlaid};
use crate::abi::{PMIX_SIZE, pmix_iof_channel_t};
use crate::engine::{Done, Engine, Io, LinkId, Timer};
use crate::types::{Directives, Info, Map, Proc, Result, Status, Text, key, limits};
use crate::wire::{Answer, Chunk, Format, Reader, Request};

/// A caller's function, which takes the number of its registration too.
pub type Handler = Arc<dyn Fn(usize, &Chunk) + Send + Sync>;

#[derive(Default)]
pub(super) struct Pulls {
    by_id: Map<u64, Pull>,
    /// Numbers start at 1, since 0 stands for the output of a spawned job.
    last_id: u64,
    /// The styles of the spawns that are under way. A stock server may send output before its reply.
    spawning: Vec<(u64, Style)>,
    spawns: u64,
}

impl Pulls {
    pub fn spawn_style(&self) -> Option<&Style> {
        self.spawning.first().map(|(_, style)| style)
    }
}

struct Pull {
    /// Without one, the output is printed.
    handler: Option<Handler>,
    printer: Printer,
    lines: Lines,
    /// The server that was asked, unless it is this process, and its own number for the request.
    server: Option<LinkId>,
    servers_id: u64,
    batch_bytes: usize,
    batch_time: Option<Duration>,
    batch: Vec<Chunk>,
    batched: usize,
    timer: Option<Timer>,
}

impl Engine {
    pub fn pull_output(
        &mut self,
        procs: Vec<Proc>,
        info: Vec<Info>,
        channels: pmix_iof_channel_t,
        handler: Option<Handler>,
        done: Done<usize>,
    ) {
        let pull = match self.new_pull(&info, handler) {
            Ok(pull) => pull,
            Err(status) => return self.complete(done, Err(status)),
        };
        self.output.pulls.last_id += 1;
        let (id, format) = (
            self.output.pulls.last_id,
            self.stream_server().and(self.upstream()).map_or(Format::Plain, |upstream| upstream.format),
        );
        self.output.pulls.by_id.insert(id, pull);
        self.ask_about_streams(Request::IofPull { procs, info, channels, id }, move |engine, outcome| {
            let servers_id = outcome.and_then(|answer| Reader::new(answer.data, format).number(PMIX_SIZE));
            match servers_id {
                Ok(servers_id) => {
                    _ = engine.output.pulls.by_id.entry(id).and_modify(|pull| pull.servers_id = servers_id)
                }
                Err(_) => _ = engine.output.pulls.by_id.remove(&id),
            }
            engine.complete(done, servers_id.map(|_| id as usize));
        });
    }

    fn new_pull(&self, info: &[Info], handler: Option<Handler>) -> Result<Pull> {
        let base = if handler.is_some() {
            Style::default()
        } else {
            Style { local: None, ..self.output.defaults.clone() }
        };
        let batch_time = info.integer::<u32>(key::IOF_BUFFERING_TIME)?.filter(|&seconds| seconds > 0);
        let batch_bytes = info.integer(key::IOF_BUFFERING_SIZE)?.or(batch_time.map(|_| usize::MAX));
        Ok(Pull {
            handler,
            printer: Printer::new(base.with(info)?, Some((self.uid, self.gid))),
            lines: Lines::default(),
            server: self.stream_server(),
            servers_id: 0,
            batch_bytes: batch_bytes.unwrap_or(0).min(limits::OUTPUT_HELD_BYTES),
            batch_time: batch_time.map(|seconds| Duration::from_secs(seconds.into())),
            batch: Vec::new(),
            batched: 0,
            timer: None,
        })
    }

    /// What the server sent before it heard of this is still delivered, and nothing is after `done`.
    pub fn stop_pulling(&mut self, id: u64, info: Vec<Info>, done: Done<()>) {
        let Some(pull) = self.output.pulls.by_id.get(&id) else {
            return self.complete(done, Err(Status::BAD_PARAM));
        };
        let (server, request) = (pull.server, Request::IofDeregister { info, id: pull.servers_id });
        let then = move |engine: &mut Self, outcome: Result<Answer>| {
            engine.end_pull(id);
            engine.complete(done, outcome.and_then(Answer::complete));
        };
        match server {
            Some(link) => self.ask(link, &request, then),
            None => self.serve_own(request, Box::new(then)),
        }
    }

    fn end_pull(&mut self, id: u64) {
        if let Some(mut pull) = self.output.pulls.by_id.remove(&id) {
            for chunk in pull.lines.take_unfinished() {
                self.pass_on(id, &mut pull, chunk);
            }
            self.flush_batch(id, &mut pull);
        }
    }

    pub(super) fn end_pulls(&mut self) {
        let ids: Vec<_> = self.output.pulls.by_id.keys().copied().collect();
        for id in ids {
            self.end_pull(id);
        }
    }

    /// While the console is far behind, the server is not read from, and holds its own host back.
    pub(in crate::engine) fn output_from_server(&mut self, link: LinkId, mut message: Reader) {
        let (id, chunk) = match Chunk::decode(&mut message) {
            Ok(decoded) => decoded,
            Err(status) => return log::warn!("output from the server could not be read ({status})"),
        };
        self.pace_source(link, |engine| engine.output_received(id, chunk));
    }

    /// Stops reading from `link` for as long as what `write` has queued is far behind.
    pub(in crate::engine) fn pace_source(&mut self, link: LinkId, write: impl FnOnce(&mut Self)) {
        let ((), outlets) = self.noting_outlets(write);
        if outlets.iter().any(|&outlet| self.backlog(outlet) > limits::OUTPUT_HELD_BYTES) {
            self.io.push(Io::Hold(link, true));
            self.when_drained(outlets, limits::OUTPUT_HELD_BYTES / 2, move |engine| {
                engine.io.push(Io::Hold(link, false))
            });
        }
    }

    pub(in crate::engine) fn output_received(&mut self, id: u64, chunk: Chunk) {
        if id == 0 {
            _ = self.print_output(&chunk, true);
            return;
        }
        let Some(mut pull) = self.output.pulls.by_id.remove(&id) else { return };
        let (style, is_last) = (&pull.printer.style, chunk.is_last());
        let by_line = !style.raw && (pull.handler.is_none() || style.is_decorated());
        let data = if by_line { pull.lines.feed(&chunk) } else { chunk.data.clone() };
        if is_last || !data.is_empty() {
            self.pass_on(id, &mut pull, Chunk { data, ..chunk });
        }
        if is_last {
            self.flush_batch(id, &mut pull);
        }
        self.output.pulls.by_id.insert(id, pull);
    }

    fn pass_on(&mut self, id: u64, pull: &mut Pull, mut chunk: Chunk) {
        let origin = Origin { source: &chunk.source, channel: chunk.channel, time: None };
        if pull.handler.is_none() || pull.printer.style.files.is_some() {
            _ = self.print(&pull.printer, &origin, chunk.data.clone(), pull.handler.is_none());
        }
        if pull.handler.is_none() {
            return;
        }
        chunk.data = decorate(&pull.printer.style, &self.store, &origin, chunk.data);
        pull.batched += chunk.data.len();
        pull.batch.push(chunk);
        if pull.batched >= pull.batch_bytes || pull.batch.len() * PIECE_OVERHEAD > limits::OUTPUT_HELD_BYTES {
            self.flush_batch(id, pull);
        } else if let (None, Some(time)) = (pull.timer, pull.batch_time) {
            pull.timer = Some(self.after(time, move |engine| {
                if let Some(mut pull) = engine.output.pulls.by_id.remove(&id) {
                    engine.flush_batch(id, &mut pull);
                    engine.output.pulls.by_id.insert(id, pull);
                }
            }));
        }
    }

    /// Chunks that follow one another in one stream reach the handler as one.
    fn flush_batch(&mut self, id: u64, pull: &mut Pull) {
        self.cancel(pull.timer.take());
        pull.batched = 0;
        let Some(handler) = pull.handler.clone().filter(|_| !pull.batch.is_empty()) else { return };
        let batch = std::mem::take(&mut pull.batch);
        self.run_outside(move || {
            let continues = |a: &Chunk, b: &Chunk| {
                (&a.source, a.channel, &a.info) == (&b.source, b.channel, &b.info)
                    && !a.is_last()
                    && !b.is_last()
            };
            for run in batch.chunk_by(continues) {
                let joined = (run.len() > 1).then(|| {
                    let data = run.iter().map(|chunk| &*chunk.data).collect::<Vec<_>>().concat().into();
                    Chunk { data, ..run[0].clone() }
                });
                handler(id as usize, joined.as_ref().unwrap_or(&run[0]));
            }
        });
    }

    /// Call the result when the spawn has ended, with the job's name if there is one.
    pub(in crate::engine) fn expect_output(
        &mut self,
        info: &[Info],
    ) -> impl FnOnce(&mut Self, Option<&Text>) + Send + use<> {
        self.output.pulls.spawns += 1;
        let (spawn, mut style) = (self.output.pulls.spawns, overlaid(&self.output.defaults, info));
        // The job's servers write its files.
        if style.files.take().is_some() && style.file_only {
            style.local = Some(false);
        }
        let is_remote = self.stream_server().is_some();
        self.output.pulls.spawning.extend(is_remote.then(|| (spawn, style.clone())));
        move |engine, nspace| {
            engine.output.pulls.spawning.retain(|(other, _)| *other != spawn);
            if let Some(nspace) = nspace.filter(|_| is_remote) {
                engine.job_output(nspace).printer = Printer::new(style, None).into();
            }
        }
    }
}
