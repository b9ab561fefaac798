//! The text for codes, enumerations and attributes. It equals stock's, since scripts and tests match on it.

use std::ffi::CStr;
use std::fmt;

use super::{DataType, Status};
use crate::abi::*;

fn name_in(family: &Family, value: i64) -> Option<&'static CStr> {
    family.members().find(|member| member.1 == value).map(|member| member.0)
}

fn known_status_name(status: Status) -> Option<&'static CStr> {
    // The first code of the users' range is a boundary, and theirs to name.
    name_in(&STATUSES, status.0.into()).filter(|_| status.0 != PMIX_EXTERNAL_ERR_BASE)
}

pub fn status_name(status: Status) -> &'static CStr {
    known_status_name(status).unwrap_or(c"ERROR STRING NOT FOUND")
}

/// The status with this C name, in any case.
pub fn status_named(name: &[u8]) -> Option<Status> {
    let (_, code) = STATUSES.members().find(|member| member.0.to_bytes().eq_ignore_ascii_case(name))?;
    code.try_into().ok().map(Status)
}

/// The C name, or the number if it has none.
impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match known_status_name(*self) {
            Some(name) => name.to_string_lossy().fmt(formatter),
            None => self.0.fmt(formatter),
        }
    }
}

pub fn type_name(data_type: DataType) -> &'static CStr {
    let is_a_type = !matches!(data_type, PMIX_UNDEF | PMIX_DATA_TYPE_MAX);
    name_in(&DATA_TYPES, data_type.into()).filter(|_| is_a_type).unwrap_or(c"UNKNOWN")
}

/// The key of the attribute with this C name, in any case: `pmix.job.size` for `PMIX_JOB_SIZE`.
pub fn attribute_key(name: &[u8]) -> Option<&'static CStr> {
    key::table().find(|row| row.0.to_bytes().eq_ignore_ascii_case(name)).map(|row| row.1)
}

/// The type of the attribute with this key.
pub fn attribute_type(key: &[u8]) -> DataType {
    key::table().position(|row| row.1.to_bytes() == key).map_or(PMIX_UNDEF, |row| key::TYPES[row])
}

/// The C name of the attribute with this key, in any case.
pub fn attribute_name(key: &[u8]) -> Option<&'static CStr> {
    key::table().find(|row| row.1.to_bytes().eq_ignore_ascii_case(key)).map(|row| row.0)
}

pub fn proc_state_name(state: pmix_proc_state_t) -> &'static CStr {
    match state {
        PMIX_PROC_STATE_UNDEF => c"UNDEFINED",
        PMIX_PROC_STATE_PREPPED => c"PREPPED FOR LAUNCH",
        PMIX_PROC_STATE_LAUNCH_UNDERWAY => c"LAUNCH UNDERWAY",
        PMIX_PROC_STATE_RESTART => c"PROC READY FOR RESTART",
        PMIX_PROC_STATE_TERMINATE => c"PROC MARKED FOR TERMINATION",
        PMIX_PROC_STATE_RUNNING => c"PROC EXECUTING",
        PMIX_PROC_STATE_CONNECTED => c"PROC HAS CONNECTED TO LOCAL PMIX SERVER",
        PMIX_PROC_STATE_UNTERMINATED => c"PROC HAS NOT TERMINATED",
        PMIX_PROC_STATE_TERMINATED => c"PROC HAS TERMINATED",
        PMIX_PROC_STATE_ERROR => c"PROC ERROR",
        PMIX_PROC_STATE_KILLED_BY_CMD => c"PROC KILLED BY CMD",
        PMIX_PROC_STATE_ABORTED => c"PROC ABNORMALLY ABORTED",
        PMIX_PROC_STATE_FAILED_TO_START => c"PROC FAILED TO START",
        PMIX_PROC_STATE_ABORTED_BY_SIG => c"PROC ABORTED BY SIGNAL",
        PMIX_PROC_STATE_TERM_WO_SYNC => c"PROC TERMINATED WITHOUT CALLING PMIx_Finalize",
        PMIX_PROC_STATE_COMM_FAILED => c"PROC LOST COMMUNICATION",
        PMIX_PROC_STATE_SENSOR_BOUND_EXCEEDED => c"PROC SENSOR BOUND EXCEEDED",
        PMIX_PROC_STATE_CALLED_ABORT => c"PROC CALLED PMIx_Abort",
        PMIX_PROC_STATE_HEARTBEAT_FAILED => c"PROC FAILED TO REPORT HEARTBEAT",
        PMIX_PROC_STATE_MIGRATING => c"PROC WAITING TO MIGRATE",
        PMIX_PROC_STATE_CANNOT_RESTART => c"PROC CANNOT BE RESTARTED",
        PMIX_PROC_STATE_TERM_NON_ZERO => c"PROC TERMINATED WITH NON-ZERO STATUS",
        PMIX_PROC_STATE_FAILED_TO_LAUNCH => c"PROC FAILED TO LAUNCH",
        _ => c"UNKNOWN STATE",
    }
}

pub fn job_state_name(state: pmix_job_state_t) -> &'static CStr {
    match state {
        PMIX_JOB_STATE_UNDEF => c"UNDEFINED",
        PMIX_JOB_STATE_AWAITING_ALLOC => c"PREPPED FOR LAUNCH",
        PMIX_JOB_STATE_LAUNCH_UNDERWAY => c"LAUNCHING",
        PMIX_JOB_STATE_RUNNING => c"RUNNING",
        PMIX_JOB_STATE_SUSPENDED => c"SUSPENDED",
        PMIX_JOB_STATE_CONNECTED => c"CONNECTED",
        PMIX_JOB_STATE_UNTERMINATED => c"UNTERMINATED",
        PMIX_JOB_STATE_TERMINATED => c"TERMINATED",
        PMIX_JOB_STATE_TERMINATED_WITH_ERROR => c"TERMINATED WITH ERROR",
        _ => c"UNKNOWN",
    }
}

pub fn scope_name(scope: pmix_scope_t) -> &'static CStr {
    match scope {
        PMIX_SCOPE_UNDEF => c"UNDEFINED",
        PMIX_LOCAL => c"SHARE ON LOCAL NODE ONLY",
        PMIX_REMOTE => c"SHARE ON REMOTE NODES ONLY",
        PMIX_GLOBAL => c"SHARE ACROSS ALL NODES",
        PMIX_INTERNAL => c"STORE INTERNALLY",
        _ => c"UNKNOWN SCOPE",
    }
}

pub fn persistence_name(persistence: pmix_persistence_t) -> &'static CStr {
    match persistence {
        PMIX_PERSIST_INDEF => c"INDEFINITE",
        PMIX_PERSIST_FIRST_READ => c"DELETE ON FIRST ACCESS",
        PMIX_PERSIST_PROC => c"RETAIN UNTIL PUBLISHING PROCESS TERMINATES",
        PMIX_PERSIST_APP => c"RETAIN UNTIL APPLICATION OF PUBLISHING PROCESS TERMINATES",
        PMIX_PERSIST_SESSION => c"RETAIN UNTIL ALLOCATION OF PUBLISHING PROCESS TERMINATES",
        PMIX_PERSIST_INVALID => c"INVALID",
        _ => c"UNKNOWN PERSISTENCE",
    }
}

pub fn range_name(range: pmix_data_range_t) -> &'static CStr {
    match range {
        PMIX_RANGE_UNDEF => c"UNDEFINED",
        PMIX_RANGE_RM => c"INTENDED FOR HOST RESOURCE MANAGER ONLY",
        PMIX_RANGE_LOCAL => c"AVAIL ON LOCAL NODE ONLY",
        PMIX_RANGE_NAMESPACE => c"AVAIL TO PROCESSES IN SAME JOB ONLY",
        PMIX_RANGE_SESSION => c"AVAIL TO PROCESSES IN SAME ALLOCATION ONLY",
        PMIX_RANGE_GLOBAL => c"AVAIL TO ANYONE WITH AUTHORIZATION",
        PMIX_RANGE_CUSTOM => c"AVAIL AS SPECIFIED IN DIRECTIVES",
        PMIX_RANGE_PROC_LOCAL => c"AVAIL ON LOCAL PROC ONLY",
        PMIX_RANGE_INVALID => c"INVALID",
        _ => c"UNKNOWN",
    }
}

pub fn alloc_directive_name(directive: pmix_alloc_directive_t) -> &'static CStr {
    match directive {
        PMIX_ALLOC_NEW => c"NEW",
        PMIX_ALLOC_EXTEND => c"EXTEND",
        PMIX_ALLOC_RELEASE => c"RELEASE",
        PMIX_ALLOC_REAQUIRE => c"REACQUIRE",
        PMIX_ALLOC_REQ_CANCEL => c"CANCEL",
        _ => c"UNSPECIFIED",
    }
}

pub fn resource_block_directive_name(directive: pmix_resource_block_directive_t) -> &'static CStr {
    match directive {
        PMIX_RESOURCE_BLOCK_DEFINE => c"DEFINE",
        PMIX_RESOURCE_BLOCK_EXTEND => c"EXTEND",
        PMIX_RESOURCE_BLOCK_REMOVE => c"REMOVE",
        PMIX_RESOURCE_BLOCK_DELETE => c"DELETE",
        _ => c"UNSPECIFIED",
    }
}

pub fn link_state_name(state: pmix_link_state_t) -> &'static CStr {
    match state {
        PMIX_LINK_DOWN => c"INACTIVE",
        PMIX_LINK_UP => c"ACTIVE",
        _ => c"UNKNOWN",
    }
}

pub fn device_type_name(device: pmix_device_type_t) -> &'static CStr {
    match device {
        PMIX_DEVTYPE_BLOCK => c"BLOCK",
        PMIX_DEVTYPE_GPU => c"GPU",
        PMIX_DEVTYPE_NETWORK => c"NETWORK",
        PMIX_DEVTYPE_OPENFABRICS => c"OPENFABRICS",
        PMIX_DEVTYPE_DMA => c"DMA",
        PMIX_DEVTYPE_COPROC => c"COPROCESSOR",
        PMIX_DEVTYPE_MEMORY => c"MEMORY",
        PMIX_DEVTYPE_CORE => c"CORE",
        PMIX_DEVTYPE_HWT => c"HWT",
        PMIX_DEVTYPE_CPU => c"CPU",
        PMIX_DEVTYPE_NODE => c"NODE",
        _ => c"UNKNOWN",
    }
}

pub fn comparison_name(comparison: pmix_value_cmp_t) -> &'static CStr {
    match comparison {
        PMIX_EQUAL => c"EQUAL",
        PMIX_VALUE1_GREATER => c"VALUE1 GREATER",
        PMIX_VALUE2_GREATER => c"VALUE2 GREATER",
        PMIX_VALUE_TYPE_DIFFERENT => c"DIFFERENT TYPES",
        PMIX_VALUE_INCOMPATIBLE_OBJECTS => c"INCOMPATIBLE OBJECTS",
        PMIX_VALUE_COMPARISON_NOT_AVAIL => c"COMPARISON NOT AVAILABLE",
        _ => c"UNKNOWN VALUE",
    }
}

pub fn group_operation_name(operation: pmix_group_operation_t) -> &'static CStr {
    match operation {
        PMIX_GROUP_CONSTRUCT => c"CONSTRUCT",
        PMIX_GROUP_DESTRUCT => c"DESTRUCT",
        PMIX_GROUP_NONE => c"NONE",
        _ => c"UNKNOWN VALUE",
    }
}

/// Each stream that is set, followed by a space.
pub fn channel_names(channels: pmix_iof_channel_t) -> &'static CStr {
    // C gets static text, so every combination is spelt out.
    const COMBINATIONS: [&CStr; 16] = [
        c"NONE",
        c"STDIN ",
        c"STDOUT ",
        c"STDIN STDOUT ",
        c"STDERR ",
        c"STDIN STDERR ",
        c"STDOUT STDERR ",
        c"STDIN STDOUT STDERR ",
        c"STDDIAG ",
        c"STDIN STDDIAG ",
        c"STDOUT STDDIAG ",
        c"STDIN STDOUT STDDIAG ",
        c"STDERR STDDIAG ",
        c"STDIN STDERR STDDIAG ",
        c"STDOUT STDERR STDDIAG ",
        c"STDIN STDOUT STDERR STDDIAG ",
    ];
    COMBINATIONS[usize::from(channels) % COMBINATIONS.len()]
}

pub fn directive_names(flags: pmix_info_directives_t) -> &'static CStr {
    if flags & PMIX_INFO_QUALIFIER != 0 {
        return c"QUALIFIER";
    }
    const COMBINATIONS: [&CStr; 8] = [
        c"OPTIONAL",
        c"REQUIRED",
        c"OPTIONAL:END",
        c"REQUIRED:END",
        c"OPTIONAL:PROCESSED",
        c"REQUIRED:PROCESSED",
        c"OPTIONAL:PROCESSED:END",
        c"REQUIRED:PROCESSED:END",
    ];
    COMBINATIONS[flags as usize % COMBINATIONS.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_prints_as_its_name_or_else_its_number() {
        assert_eq!(Status::TIMEOUT.to_string(), "PMIX_ERR_TIMEOUT");
        assert_eq!(Status(-7000).to_string(), "-7000");
    }
}
