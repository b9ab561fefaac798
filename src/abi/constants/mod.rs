//! Integer types and their named values. build.rs compiles this module too, to write their C form.

use std::ffi::CStr;

/// The longest namespace, without its NUL.
pub const PMIX_MAX_NSLEN: usize = 255;
/// The longest key, without its NUL.
pub const PMIX_MAX_KEYLEN: usize = 511;
/// The version of `pmix_provider_t`.
pub const PMIX_PROVIDER_VERSION: u32 = 1;
/// Every application of a job.
pub const PMIX_APP_WILDCARD: u32 = u32::MAX;

/// An integer type with its named values.
pub struct Family {
    pub doc: &'static str,
    pub typedef: &'static str,
    /// The Rust type behind the typedef.
    pub integer: &'static str,
    names: &'static str,
    values: &'static [i64],
}

impl Family {
    pub fn members(&self) -> impl Iterator<Item = (&'static CStr, i64)> + use<> {
        c_texts(self.names).zip(self.values.iter().copied())
    }
}

/// Declares a typedef, its constants, and the [`Family`] that lists them.
macro_rules! family {
    (#[doc = $doc:literal] $family:ident: $typedef:ident = $integer:ty { $($name:ident = $value:expr,)* }) => {
        #[doc = $doc]
        pub type $typedef = $integer;
        $(pub const $name: $typedef = $value;)*
        pub const $family: super::Family = super::Family {
            doc: $doc,
            typedef: stringify!($typedef),
            integer: stringify!($integer),
            names: concat!($(stringify!($name), "\0"),*),
            values: &[$($name as i64),*],
        };
    };
}

mod enumerations;
mod status;

pub use enumerations::*;
pub use status::*;

pub const FAMILIES: &[Family] = &[
    STATUSES,
    RANKS,
    PROC_STATES,
    JOB_STATES,
    DATA_TYPES,
    SCOPES,
    RANGES,
    PERSISTENCES,
    INFO_FLAGS,
    ALLOC_DIRECTIVES,
    RESOURCE_BLOCK_DIRECTIVES,
    IOF_CHANNELS,
    STORAGE_MEDIA,
    STORAGE_ACCESSIBILITIES,
    STORAGE_PERSISTENCES,
    STORAGE_ACCESS_TYPES,
    COORD_VIEWS,
    LINK_STATES,
    BIND_ENVELOPES,
    LOCALITIES,
    DEVICE_TYPES,
    COMPARISONS,
    GROUP_OPTIONS,
    GROUP_OPERATIONS,
    BOOLEANS,
    FABRIC_OPERATIONS,
];

/// For text that a macro put together, where a `c""` literal cannot be written.
pub const fn c_text(terminated: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(terminated.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the text must end in its only NUL"),
    }
}

/// The C strings that lie end to end in `joined`. Tables are kept in this form because every process
/// that loads the library would have to relocate an array of pointers.
pub fn c_texts(joined: &'static str) -> impl Iterator<Item = &'static CStr> {
    joined.split_inclusive('\0').map(c_text)
}
