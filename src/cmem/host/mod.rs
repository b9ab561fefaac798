//! The host's module of upcalls.

mod answer;
mod loan;
pub mod provider;

use std::ffi::c_void;
use std::ptr::{null_mut, with_exposed_provenance_mut, without_provenance_mut};

use arc_swap::ArcSwapOption;

use super::malloc_bytes;
use crate::abi::*;
use crate::engine::{Ticket, Upcall};
use crate::progress;
use crate::sys::python;
use crate::types::{Info, Proc, Result, Status, Value, key, lock};
use crate::wire::Request;

/// The slots that every release has in the same place. What follows them in an older host's memory is not a function.
pub const COMMON_MODULE_SIZE: usize = std::mem::offset_of!(pmix_server_module_t, tool_connected2);

static MODULE: ArcSwapOption<pmix_server_module_t> = ArcSwapOption::const_empty();

/// Copies the host's module. NULL is a host with no upcalls.
///
/// # Safety
/// `module` is NULL or has `size` readable bytes, of functions that stay callable until finalize.
pub unsafe fn set_module(module: *const pmix_server_module_t, size: usize) {
    let size = size.min(size_of::<pmix_server_module_t>()) / size_of::<usize>() * size_of::<usize>();
    // SAFETY: all zeros is a module of NULL functions.
    let mut copy: pmix_server_module_t = unsafe { std::mem::zeroed() };
    if !module.is_null() {
        unsafe { module.cast::<u8>().copy_to_nonoverlapping((&raw mut copy).cast(), size) };
    }
    python::expect_callbacks();
    MODULE.store(Some(copy.into()));
}

pub fn upcall(ticket: Ticket, upcall: Upcall) -> Status {
    if let Upcall::Provider(plugin, task) = upcall {
        return plugin.start(&task, ticket.0);
    }
    let Some(module) = MODULE.load_full() else { return Status::NOT_SUPPORTED };
    let debt = match upcall {
        Upcall::Connected { .. } | Upcall::Finalized { .. } => loan::Debt::Arrival,
        Upcall::Notify(_)
        | Upcall::Relay {
            request: Request::Subscribe { .. } | Request::Unsubscribe { .. } | Request::Abort { .. },
            ..
        } => loan::Debt::Notice,
        _ => loan::Debt::Answer,
    };
    // SAFETY: the host vouched for its functions, and the loan keeps their arguments until it answers.
    with_loan(ticket, debt, |loan, ticket| unsafe { invoke(&module, upcall, loan, ticket) })
}

/// Calls a C function that may answer later, under the `cbdata` that `call` is given.
fn with_loan(
    ticket: Ticket,
    debt: loan::Debt,
    call: impl FnOnce(&mut loan::Loan, *mut c_void) -> Result<pmix_status_t>,
) -> Status {
    let loan = loan::open(ticket, debt);
    let returned = call(&mut lock(&loan), without_provenance_mut(ticket.0));
    let status = returned.map_or_else(|status| status, Status);
    if status != Status::SUCCESS {
        loan::close(ticket);
    }
    status
}

fn filled<T>(slot: Option<T>) -> Result<T> {
    slot.ok_or(Status::NOT_SUPPORTED)
}

unsafe fn invoke(
    host: &pmix_server_module_t,
    upcall: Upcall,
    loan: &mut loan::Loan,
    ticket: *mut c_void,
) -> Result<pmix_status_t> {
    let op: pmix_op_cbfunc_t = Some(answer::op);
    Ok(unsafe {
        match upcall {
            Upcall::Connected { proc, object, info } => {
                let (proc, object) = (loan.one(&proc)?, with_exposed_provenance_mut(object));
                match host.client_connected2 {
                    Some(connected) => connected(proc, object, loan.all(&info)?, info.len(), op, ticket),
                    None => filled(host.client_connected)?(proc, object, op, ticket),
                }
            }
            Upcall::Finalized { proc, object } => filled(host.client_finalized)?(
                loan.one(&proc)?,
                with_exposed_provenance_mut(object),
                op,
                ticket,
            ),
            Upcall::Fence { procs, info, data } => {
                let (fence, first_proc, first_info) =
                    (filled(host.fence_nb)?, loan.all(&procs)?, loan.all(&info)?);
                // Some hosts free the data and some do not, so it can never be freed here.
                let bytes = if data.is_empty() { null_mut() } else { malloc_bytes(&data)? };
                fence(
                    first_proc,
                    procs.len(),
                    first_info,
                    info.len(),
                    bytes,
                    data.len(),
                    Some(answer::modex),
                    ticket,
                )
            }
            Upcall::DirectModex { proc, info } => filled(host.direct_modex)?(
                loan.one(&proc)?,
                loan.all(&info)?,
                info.len(),
                Some(answer::modex),
                ticket,
            ),
            Upcall::Notify(event) => {
                let notify = filled(host.notify_event)?;
                notify(
                    event.code.0,
                    loan.one(&event.source)?,
                    event.range,
                    loan.all(&event.info)?,
                    event.info.len(),
                    op,
                    ticket,
                )
            }
            Upcall::ToolConnected { info } => match host.tool_connected2 {
                Some(connected) => connected(loan.all(&info)?, info.len(), Some(answer::tool), ticket),
                None => {
                    filled(host.tool_connected)?(loan.all(&info)?, info.len(), Some(answer::tool), ticket);
                    PMIX_SUCCESS
                }
            },
            Upcall::Group { operation, id, procs, info } => {
                let (group, id) = (filled(host.group)?, loan.text(Some(&id))?);
                group(
                    operation,
                    id,
                    loan.all(&procs)?,
                    procs.len(),
                    loan.all(&info)?,
                    info.len(),
                    Some(answer::infos),
                    ticket,
                )
            }
            Upcall::Provider(..) => PMIX_ERR_NOT_SUPPORTED,
            Upcall::Relay { caller, object, request } => relay(host, &caller, object, request, loan, ticket)?,
        }
    })
}

unsafe fn relay(
    host: &pmix_server_module_t,
    caller: &Proc,
    object: usize,
    request: Request,
    loan: &mut loan::Loan,
    ticket: *mut c_void,
) -> Result<pmix_status_t> {
    let (op, infos): (pmix_op_cbfunc_t, pmix_info_cbfunc_t) = (Some(answer::op), Some(answer::infos));
    let is_own = progress::initialized().is_ok_and(|library| library.snapshot().me == *caller);
    let (caller, ninfo) = (loan.one(caller)?, request.directives().len());
    let info = loan.all(request.directives())?;
    Ok(unsafe {
        match request {
            Request::Abort { status, message, procs } => {
                let (abort, object, message) =
                    (filled(host.abort)?, with_exposed_provenance_mut(object), loan.text(message.as_ref())?);
                abort(caller, object, status.0, message, loan.all(&procs)?, procs.len(), op, ticket)
            }
            Request::Publish { .. } => filled(host.publish)?(caller, info, ninfo, op, ticket),
            Request::Lookup { keys, .. } => {
                filled(host.lookup)?(caller, loan.argv(&keys)?, info, ninfo, Some(answer::lookup), ticket)
            }
            Request::Unpublish { keys, .. } => {
                filled(host.unpublish)?(caller, loan.argv(&keys)?, info, ninfo, op, ticket)
            }
            Request::Spawn { apps, .. } => filled(host.spawn)?(
                caller,
                info,
                ninfo,
                loan.all(&apps)?,
                apps.len(),
                Some(if is_own { answer::own_spawn } else { answer::spawn }),
                ticket,
            ),
            Request::Connect { procs, .. } => {
                filled(host.connect)?(loan.all(&procs)?, procs.len(), info, ninfo, op, ticket)
            }
            Request::Disconnect { procs, .. } => {
                filled(host.disconnect)?(loan.all(&procs)?, procs.len(), info, ninfo, op, ticket)
            }
            Request::Subscribe { codes, .. } => {
                filled(host.register_events)?(loan.all(&codes)?, codes.len(), info, ninfo, op, ticket)
            }
            Request::Unsubscribe { codes } => {
                filled(host.deregister_events)?(loan.all(&codes)?, codes.len(), op, ticket)
            }
            Request::Query { queries } => {
                filled(host.query)?(caller, loan.all(&queries)?, queries.len(), infos, ticket)
            }
            Request::Log { data, .. } => match host.log2 {
                Some(log) => log(caller, loan.all(&data)?, data.len(), info, ninfo, op, ticket),
                None => {
                    filled(host.log)?(caller, loan.all(&data)?, data.len(), info, ninfo, op, ticket);
                    PMIX_SUCCESS
                }
            },
            Request::Allocate { directive, .. } => {
                filled(host.allocate)?(caller, directive, info, ninfo, infos, ticket)
            }
            Request::JobControl { targets, .. } => filled(host.job_control)?(
                caller,
                loan.all(&targets)?,
                targets.len(),
                info,
                ninfo,
                infos,
                ticket,
            ),
            Request::Monitor { monitor, alert, .. } => {
                filled(host.monitor)?(caller, loan.one(&monitor)?, alert.0, info, ninfo, infos, ticket)
            }
            Request::GetCredential { .. } => {
                filled(host.get_credential)?(caller, info, ninfo, Some(answer::credential), ticket)
            }
            Request::ValidateCredential { credential, .. } => filled(host.validate_credential)?(
                caller,
                loan.one(&credential)?,
                info,
                ninfo,
                Some(answer::validation),
                ticket,
            ),
            Request::IofPull { procs, channels, .. } => {
                filled(host.iof_pull)?(loan.all(&procs)?, procs.len(), info, ninfo, channels, op, ticket)
            }
            Request::IofPush { targets, data, .. } => filled(host.push_stdin)?(
                caller,
                loan.all(&targets)?,
                targets.len(),
                info,
                ninfo,
                loan.one(&data)?,
                op,
                ticket,
            ),
            Request::FabricRegister { .. } => {
                filled(host.fabric)?(caller, PMIX_FABRIC_REQUEST_INFO, info, ninfo, infos, ticket)
            }
            Request::FabricUpdate { index } => {
                let index = Info::new(key::FABRIC_INDEX, Value::Scalar(PMIX_SIZE, index));
                filled(host.fabric)?(caller, PMIX_FABRIC_UPDATE_INFO, loan.one(&index)?, 1, infos, ticket)
            }
            Request::SessionControl { session, .. } => {
                filled(host.session_control)?(caller, session, info, ninfo, infos, ticket)
            }
            Request::ResourceBlock { directive, block, units, .. } => {
                let mut written = vec![std::mem::zeroed::<pmix_resource_unit_t>(); units.len()];
                for (unit, target) in units.iter().zip(&mut written) {
                    super::write_element(PMIX_RESOURCE_UNIT, unit, std::ptr::from_mut(target).cast())?;
                }
                let (block, first_unit) = (loan.text(block.as_ref())?, loan.keep(written));
                filled(host.resource_block)?(
                    caller,
                    directive,
                    block,
                    first_unit,
                    units.len(),
                    info,
                    ninfo,
                    op,
                    ticket,
                )
            }
            _ => return Err(Status::NOT_SUPPORTED),
        }
    })
}
