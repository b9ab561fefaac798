//! The providers' share of `PMIx_server_setup_fork`.

use std::sync::Arc;

use super::directives::Edits;
use super::hardware::Hardware;
use super::provider::Plugin;
use super::{devices, open_mpi};
use crate::abi::PMIX_RANK_WILDCARD;
use crate::store::{Job, Launch};
use crate::types::{Environment, Proc, Result, Settings, key};

/// What a job's set-up has decided so far. Cloning is cheap.
#[derive(Clone, Default)]
pub struct Plan {
    pub(super) edits: Edits,
    pub(super) is_open_mpi: bool,
    /// The outcome of the job's activation, once there is one.
    pub activation: Option<Result<()>>,
}

impl Plan {
    pub(super) fn serves_open_mpi(&self, job: &Job, settings: &Settings) -> bool {
        (self.is_open_mpi || open_mpi::is_registered_as(job)) && settings.allows("pmdl", "ompi")
    }
}

/// A plan as it is published, with all that is needed to carry it out away from the engine.
pub(super) struct Published {
    pub plan: Plan,
    pub settings: Arc<Settings>,
    pub plugins: Arc<[Plugin]>,
}

impl Launch for Published {
    fn is_activated(&self) -> bool {
        self.plan.activation.is_some()
    }

    /// From what is true of the job to what is true of the rank, so that the particular wins.
    fn prepare(&self, proc: &Proc, job: &Job, environment: &mut dyn Environment) -> Result<()> {
        self.plan.activation.unwrap_or(Ok(()))?;
        self.plan.edits.apply(environment)?;
        if self.plan.serves_open_mpi(job, &self.settings) {
            open_mpi::apply(job, proc.rank, environment)?;
        }
        if let Some(assigned) = job.image.rank_value(proc.rank, key::DEVICE_ID) {
            devices::apply(&assigned, &Hardware::default(), &self.settings, environment)?;
        }
        if !self.plugins.is_empty() {
            let data = job.stored_entries(PMIX_RANK_WILDCARD);
            self.plugins.iter().try_for_each(|plugin| plugin.add_to_environment(proc, &data, environment))?;
        }
        Ok(())
    }
}
