//! A `pmix_provider_t` as a [`Provider`], from the host or from a shared object.

use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use nix::unistd::geteuid;

use super::loan::Debt;
use super::{answer, with_loan};
use crate::abi::*;
use crate::cmem::{CArray, Mirror, c_bytes, read_text};
use crate::engine::Ticket;
use crate::fabric::{PLUGINS_SETTING, Plugin, Provider, Step, Task, is_variable_name};
use crate::types::param_file::only_root_controls;
use crate::types::{Environment, Info, Proc, Result, Settings, Status, Text, as_path};

struct CProvider {
    name: Text,
    table: pmix_provider_t,
}

// SAFETY: the table's name is not used again, and its context is only handed back. The header says
// on which threads the functions are called.
unsafe impl Send for CProvider {}
unsafe impl Sync for CProvider {}

/// Copies a provider's table.
///
/// # Safety
/// `table` is NULL or a table of its stated version, whose functions stay callable until finalize.
pub unsafe fn read(table: *const pmix_provider_t) -> Result<Plugin> {
    // The version says how much more there is to read.
    match unsafe { table.cast::<u32>().as_ref() } {
        None | Some(0) => return Err(Status::BAD_PARAM),
        Some(&PMIX_PROVIDER_VERSION) => {}
        Some(_) => return Err(Status::NOT_SUPPORTED),
    }
    let table = unsafe { *table };
    let name = unsafe { read_text(table.name) }?.filter(|name| !name.is_empty()).ok_or(Status::BAD_PARAM)?;
    Ok(Arc::new(CProvider { name, table }))
}

/// Loads the providers that the server's settings name.
pub fn load_all(settings: &Settings) -> Result<Vec<Plugin>> {
    let load_or_report = |path: &[u8]| {
        load(as_path(path)).map_err(|(status, cause)| {
            log::error!(
                "the provider {:?} of PMIX_MCA_{PLUGINS_SETTING} cannot be used: {cause}",
                Text::from(path)
            );
            status
        })
    };
    settings.list(PLUGINS_SETTING).map(load_or_report).collect()
}

fn load(path: &Path) -> std::result::Result<Plugin, (Status, String)> {
    if !path.is_absolute() {
        return Err((Status::BAD_PARAM, "give its absolute path".into()));
    }
    let real = path.canonicalize().map_err(|error| (Status::NOT_FOUND, error.to_string()))?;
    if geteuid().is_root() && !(only_root_controls(path) && only_root_controls(&real)) {
        return Err((
            Status::NO_PERMISSIONS,
            "root loads it only if no other user can change it or its directories".into(),
        ));
    }
    let failed = |error: libloading::Error| {
        (
            Status::NOT_FOUND,
            std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string),
        )
    };
    // SAFETY: the administrator vouches for the file. It is never unloaded, as its threads may outlive the server.
    unsafe {
        let library =
            std::mem::ManuallyDrop::new(Library::open(Some(&real), RTLD_NOW | RTLD_LOCAL).map_err(failed)?);
        let table = *library.get::<*const pmix_provider_t>(b"pmix_provider\0").map_err(failed)?;
        read(table)
            .map_err(|status| (status, format!("its table needs a name and version {PMIX_PROVIDER_VERSION}")))
    }
}

impl CProvider {
    fn function(&self, step: Step) -> pmix_provider_step_fn_t {
        match step {
            Step::Allocate => self.table.allocate,
            Step::Check => self.table.check,
            Step::Activate => self.table.activate,
            Step::Inventory => self.table.inventory,
        }
    }
}

impl Provider for CProvider {
    fn name(&self) -> &Text {
        &self.name
    }

    fn takes(&self, step: Step) -> bool {
        self.function(step).is_some()
    }

    fn start(&self, Task { step, nspace, infos }: &Task, ticket: usize) -> Status {
        with_loan(Ticket(ticket), Debt::Answer, |loan, ticket| {
            let function = self.function(*step).ok_or(Status::OPERATION_SUCCEEDED)?;
            let (nspace, first) = (loan.text(nspace.as_ref())?, loan.all(infos)?);
            // SAFETY: the loan keeps the arguments until the provider answers.
            Ok(unsafe {
                function(self.table.context, nspace, first, infos.len(), Some(answer::infos), ticket)
            })
        })
    }

    fn add_to_environment(
        &self,
        rank: &Proc,
        data: &[Info],
        mut environment: &mut dyn Environment,
    ) -> Result<()> {
        let Some(function) = self.table.environment else { return Ok(()) };
        let (rank, data, environment) = (rank.to_c()?, CArray::new(data)?, (&raw mut environment).cast());
        // SAFETY: all of the arguments outlive the call.
        Status(unsafe {
            function(self.table.context, &rank, data.as_ptr(), data.len(), Some(set_variable), environment)
        })
        .into_result()
    }

    fn tear_down(&self, nspace: &Text) {
        if let Some(function) = self.table.teardown {
            // SAFETY: the name ends with a NUL, and outlives the call.
            unsafe { function(self.table.context, [nspace, &b"\0"[..]].concat().as_ptr().cast()) };
        }
    }
}

unsafe extern "C" fn set_variable(
    environment: *mut c_void,
    name: *const c_char,
    value: *const c_char,
) -> pmix_status_t {
    // SAFETY: the provider passes C strings, and the handle that it was given for this call.
    let (environment, name, value) =
        unsafe { (environment.cast::<&mut dyn Environment>().as_mut(), c_bytes(name), c_bytes(value)) };
    let result = catch_unwind(AssertUnwindSafe(|| {
        let (environment, name) =
            environment.zip(name.filter(|name| is_variable_name(name))).ok_or(Status::BAD_PARAM)?;
        match value {
            Some(value) => environment.set(name, value)?,
            None => environment.remove(&|other| other == name),
        }
        Ok(())
    }));
    Status::of(&result.unwrap_or(Err(Status::ERROR))).0
}
