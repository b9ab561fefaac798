use std::collections::TryReserveError;

use crate::abi::{self, pmix_status_t};

/// A PMIx status or event code. Any integer is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Status(pub pmix_status_t);

pub type Result<T> = std::result::Result<T, Status>;

impl Status {
    pub const SUCCESS: Self = Self(abi::PMIX_SUCCESS);
    pub const OPERATION_SUCCEEDED: Self = Self(abi::PMIX_OPERATION_SUCCEEDED);
    pub const ERROR: Self = Self(abi::PMIX_ERROR);
    pub const BAD_PARAM: Self = Self(abi::PMIX_ERR_BAD_PARAM);
    pub const EVENT_REGISTRATION: Self = Self(abi::PMIX_ERR_EVENT_REGISTRATION);
    pub const EXISTS: Self = Self(abi::PMIX_ERR_EXISTS);
    pub const INIT: Self = Self(abi::PMIX_ERR_INIT);
    pub const INVALID_CRED: Self = Self(abi::PMIX_ERR_INVALID_CRED);
    pub const LOST_CONNECTION: Self = Self(abi::PMIX_ERR_LOST_CONNECTION);
    pub const NOMEM: Self = Self(abi::PMIX_ERR_NOMEM);
    pub const NOT_AVAILABLE: Self = Self(abi::PMIX_ERR_NOT_AVAILABLE);
    pub const NOT_FOUND: Self = Self(abi::PMIX_ERR_NOT_FOUND);
    pub const NOT_SUPPORTED: Self = Self(abi::PMIX_ERR_NOT_SUPPORTED);
    pub const NO_PERMISSIONS: Self = Self(abi::PMIX_ERR_NO_PERMISSIONS);
    pub const OUT_OF_RESOURCE: Self = Self(abi::PMIX_ERR_OUT_OF_RESOURCE);
    pub const PACK_FAILURE: Self = Self(abi::PMIX_ERR_PACK_FAILURE);
    pub const PARTIAL_SUCCESS: Self = Self(abi::PMIX_ERR_PARTIAL_SUCCESS);
    pub const READ_PAST_END: Self = Self(abi::PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    pub const TIMEOUT: Self = Self(abi::PMIX_ERR_TIMEOUT);
    pub const TYPE_MISMATCH: Self = Self(abi::PMIX_ERR_TYPE_MISMATCH);
    pub const UNKNOWN_DATA_TYPE: Self = Self(abi::PMIX_ERR_UNKNOWN_DATA_TYPE);
    pub const UNPACK_FAILURE: Self = Self(abi::PMIX_ERR_UNPACK_FAILURE);
    pub const UNREACH: Self = Self(abi::PMIX_ERR_UNREACH);
    pub const WOULD_BLOCK: Self = Self(abi::PMIX_ERR_WOULD_BLOCK);

    /// Both of PMIx's ways to say "done" are success.
    pub fn into_result(self) -> Result<()> {
        match self {
            Self::SUCCESS | Self::OPERATION_SUCCEEDED => Ok(()),
            failure => Err(failure),
        }
    }

    pub fn of<T>(result: &Result<T>) -> Self {
        result.as_ref().map_or_else(|failure| *failure, |_| Self::SUCCESS)
    }
}

impl From<TryReserveError> for Status {
    fn from(_: TryReserveError) -> Self {
        Self::NOMEM
    }
}

/// An empty vector with room for a count that a caller or a peer chose.
pub fn try_vec<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity)?;
    Ok(items)
}

/// A copy of a slice whose size a caller or a peer chose.
pub fn try_copy<T: Copy>(items: &[T]) -> Result<Vec<T>> {
    let mut copy = try_vec(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}
