//! The one call of `pmix_provider.h`.

use super::boundary::guard;
use super::call::{SERVER, at_once};
use crate::abi::{pmix_provider_t, pmix_status_t};
use crate::cmem::host::provider;

/// Adds a provider to this server, for every job that has not been activated yet. The table is copied.
///
/// Returns `PMIX_ERR_EXISTS` if the name is taken, and `PMIX_ERR_NOT_SUPPORTED` for a later version.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PMIx_server_register_provider(provider: *const pmix_provider_t) -> pmix_status_t {
    guard(|| {
        SERVER.wait(|_| {
            let plugin = unsafe { provider::read(provider) }?;
            Ok(at_once(|engine| engine.register_provider(plugin)))
        })
    })
}
