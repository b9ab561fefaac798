//! Starting a job.

use crate::engine::{Done, Engine};
use crate::types::{App, Info, Text};
use crate::wire::Request;

impl Engine {
    /// The new job's description is fetched when it is first asked about.
    pub fn spawn(&mut self, info: Vec<Info>, apps: Vec<App>, done: Done<Text>) {
        let spawned = self.expect_output(&info);
        self.request(Request::Spawn { info, apps }, |engine, outcome| {
            spawned(engine, outcome.as_ref().ok().and_then(|answer| Some(&answer.proc.as_ref()?.nspace)));
            engine
                .complete(done, outcome.map(|answer| answer.proc.map(|job| job.nspace).unwrap_or_default()));
        });
    }
}
