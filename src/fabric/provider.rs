//! Plug-in providers, as the rest of the library sees them. `pmix_provider.h` is the C side.

use std::fmt;
use std::sync::Arc;

use crate::types::{Environment, Info, Proc, Result, Status, Text};

/// The setting that lists shared objects to load.
pub const PLUGINS_SETTING: &str = "ferropmix_providers";

/// The work that a provider may finish later.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Allocate,
    Check,
    Activate,
    Inventory,
}

impl Step {
    /// The member of `pmix_provider_t`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allocate => "allocate",
            Self::Check => "check",
            Self::Activate => "activate",
            Self::Inventory => "inventory",
        }
    }
}

/// A step and its arguments.
pub struct Task {
    pub step: Step,
    pub nspace: Option<Text>,
    pub infos: Vec<Info>,
}

/// The infos are left out, since they may hold the job's key.
impl fmt::Debug for Task {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} step", self.step.name())?;
        match &self.nspace {
            Some(nspace) => write!(out, " for {nspace}"),
            None => Ok(()),
        }
    }
}

/// Every method but the first two runs foreign code, which may call the library.
pub trait Provider: Send + Sync {
    fn name(&self) -> &Text;
    fn takes(&self, step: Step) -> bool;
    /// Answers as a host answers an upcall: by its result, or later under `ticket`.
    fn start(&self, task: &Task, ticket: usize) -> Status;
    /// Runs on the host's thread, possibly in a forked child.
    fn add_to_environment(&self, rank: &Proc, data: &[Info], environment: &mut dyn Environment)
    -> Result<()>;
    fn tear_down(&self, nspace: &Text);
}

pub type Plugin = Arc<dyn Provider>;

impl fmt::Debug for dyn Provider {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(out)
    }
}
