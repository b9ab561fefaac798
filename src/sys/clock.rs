//! The time of day.

use std::ffi::CStr;

/// Seconds since 1970 as local time, such as `Sat Jan  2 17:09:08 2027`.
pub fn local_time(seconds: i64) -> String {
    let (seconds, mut text) = (seconds as libc::time_t, [0u8; 64]);
    // SAFETY: it writes at most 26 bytes, and fails on a year that needs more.
    unsafe { libc::ctime_r(&raw const seconds, text.as_mut_ptr().cast()) };
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().trim_end().into()
}

pub fn seconds_now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs().cast_signed())
}
