//! Running the plug-ins: one after another, one step of a job at a time, and never waiting for them.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::{Engine, Then, Upcall};
use crate::fabric::{Plugin, Step, Task};
use crate::types::{Info, Result, Status, Text};

const TIMEOUT_SETTING: &str = "ferropmix_provider_timeout";
const DEFAULT_TIMEOUT_SECONDS: u32 = 60;

/// One step on its way through the plug-ins.
struct Round {
    task: Arc<Task>,
    plugins: Arc<[Plugin]>,
    finished: usize,
    results: Vec<Info>,
    then: Then<Vec<Info>>,
}

impl Engine {
    /// The provider serves every job that has not been activated yet.
    pub fn register_provider(&mut self, plugin: Plugin) -> Result<()> {
        self.setups.fabric.add_plugin(plugin)?;
        let jobs = self.store.jobs().map(|(nspace, _)| nspace.clone());
        let pending: Vec<_> = jobs.filter(|nspace| self.setups.activation(nspace).is_none()).collect();
        for nspace in &pending {
            self.publish_plan(nspace);
        }
        Ok(())
    }

    pub(super) fn would_wait(&self, step: Step, nspace: Option<&Text>) -> bool {
        self.setups.fabric.plugins().iter().any(|plugin| plugin.takes(step))
            || nspace.and_then(|nspace| self.setups.jobs.get(nspace)).is_some_and(|entry| entry.is_busy)
    }

    /// Runs `call` once no plug-in is working on the job, or fails it if the job is deregistered first.
    pub(super) fn in_turn(
        &mut self,
        nspace: Option<Text>,
        call: impl FnOnce(&mut Self, Result<()>) + Send + 'static,
    ) {
        match nspace.and_then(|nspace| self.setups.jobs.get_mut(&nspace)) {
            Some(entry) if entry.is_busy => entry.waiting.push_back(Box::new(call)),
            _ => call(self, Ok(())),
        }
    }

    /// Gives `infos` to each plug-in, and adds their results to `results`. The first failure ends it.
    pub(super) fn consult(
        &mut self,
        step: Step,
        nspace: Option<Text>,
        infos: Vec<Info>,
        results: Vec<Info>,
        then: impl FnOnce(&mut Self, Result<Vec<Info>>) + Send + 'static,
    ) {
        if self.setups.fabric.plugins().is_empty() {
            return then(self, Ok(results));
        }
        if let Some(nspace) = &nspace {
            self.setups.entry(nspace).is_busy = true;
        }
        let plugins = self.setups.fabric.plugins().clone();
        self.advance(Round {
            task: Arc::new(Task { step, nspace, infos }),
            plugins,
            finished: 0,
            results,
            then: Box::new(then),
        });
    }

    fn advance(&mut self, mut round: Round) {
        while let Some(plugin) = round.plugins.get(round.finished).cloned() {
            let takes_step = plugin.takes(round.task.step);
            if let Some(entry) = round.task.nspace.as_ref().map(|nspace| self.setups.entry(nspace)) {
                if entry.is_retired {
                    break;
                }
                // From its activation on, a job is every plug-in's business.
                let is_told = takes_step || round.task.step == Step::Activate;
                if is_told && !entry.involved.iter().any(|known| Arc::ptr_eq(known, &plugin)) {
                    entry.involved.push(plugin.clone());
                }
            }
            if takes_step {
                return self.run_step(plugin, round);
            }
            round.finished += 1;
        }
        self.end_round(round, Ok(()));
    }

    fn run_step(&mut self, plugin: Plugin, mut round: Round) {
        let upcall = Upcall::Provider(plugin.clone(), round.task.clone());
        let ticket = self.upcall(upcall, move |engine, outcome| {
            match outcome.and_then(|it| it.status().into_result().map(|()| it)) {
                Ok(answer) => {
                    round.results.extend(answer.infos);
                    round.finished += 1;
                    engine.advance(round);
                }
                Err(status) => {
                    let advice = if status == Status::TIMEOUT {
                        format!("raise PMIX_MCA_{TIMEOUT_SETTING} if it is only slow")
                    } else {
                        "see its own log".into()
                    };
                    log::error!(
                        "the provider {} failed its {:?} ({status}); {advice}",
                        plugin.name(),
                        round.task
                    );
                    engine.end_round(round, Err(status));
                }
            }
        });
        let seconds = self.settings.number(TIMEOUT_SETTING).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        self.limit_upcall(ticket, (seconds > 0).then(|| Duration::from_secs(seconds.into())));
    }

    fn end_round(&mut self, round: Round, outcome: Result<()>) {
        let Round { task, plugins, finished, results, then, .. } = round;
        let Some(nspace) = task.nspace.clone() else { return then(self, outcome.map(|()| results)) };
        let is_retired = self.setups.entry(&nspace).is_retired;
        if is_retired {
            self.tear_down(&nspace, |_| true);
        } else if outcome.is_err() && task.step == Step::Activate {
            self.tear_down(&nspace, |plugin| {
                plugins[..finished].iter().any(|done| Arc::ptr_eq(done, plugin))
            });
        }
        then(self, if is_retired { Err(Status::NOT_FOUND) } else { outcome.map(|()| results) });

        let entry = self.setups.entry(&nspace);
        (entry.is_busy, entry.is_retired) = (false, false);
        if is_retired && entry.waiting.is_empty() {
            self.setups.jobs.remove(&nspace);
        }
        while let Some(call) =
            self.setups.jobs.get_mut(&nspace).filter(|it| !it.is_busy).and_then(|it| it.waiting.pop_front())
        {
            call(self, Ok(()));
        }
    }

    /// Tears the job down in those of its plug-ins that `chosen` accepts, the latest first.
    pub(super) fn tear_down(&mut self, nspace: &Text, chosen: impl Fn(&Plugin) -> bool) {
        let plugins: Vec<_> =
            self.setups.entry(nspace).involved.extract_if(.., |plugin| chosen(plugin)).collect();
        for plugin in plugins.into_iter().rev() {
            let nspace = nspace.clone();
            self.run_outside(move || plugin.tear_down(&nspace));
        }
    }
}
