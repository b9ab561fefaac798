//! Cpuset strings, as in `hwloc:0-3`, and locality strings, as in `hwloc:SK0:L30:CR1:HT2-3:NM0`.

use std::ops::RangeInclusive;

use crate::abi::*;
use crate::sys::hwloc::{Bitmap, Object, Topology, object_type, parse_list};
use crate::types::{Result, Status, Text};

const PREFIX: &[u8] = b"hwloc:";

/// What two processes can share: its label in a locality string, hwloc's type for it, and its bit.
const LEVELS: [(&[u8], i32, pmix_locality_t); 7] = [
    (b"SK", object_type::PACKAGE, PMIX_LOCALITY_SHARE_PACKAGE),
    (b"L3", object_type::L3_CACHE, PMIX_LOCALITY_SHARE_L3CACHE),
    (b"L2", object_type::L2_CACHE, PMIX_LOCALITY_SHARE_L2CACHE),
    (b"L1", object_type::L1_CACHE, PMIX_LOCALITY_SHARE_L1CACHE),
    (b"CR", object_type::CORE, PMIX_LOCALITY_SHARE_CORE),
    (b"HT", object_type::PU, PMIX_LOCALITY_SHARE_HWTHREAD),
    (b"NM", object_type::NUMA_NODE, PMIX_LOCALITY_SHARE_NUMA),
];

pub fn cpuset_string(cpuset: &Bitmap) -> Result<Text> {
    Ok([PREFIX, &cpuset.list()?].concat().into())
}

pub fn parse_cpuset(text: &[u8]) -> Result<Bitmap> {
    let (source, list) = text.split_at(memchr::memchr(b':', text).ok_or(Status::BAD_PARAM)? + 1);
    if source.eq_ignore_ascii_case(PREFIX) { Bitmap::parse(list) } else { Err(Status::NOT_SUPPORTED) }
}

/// The objects that `cpuset` touches, level by level, by their logical numbers.
pub fn locality_string(topology: &Topology, cpuset: &Bitmap) -> Result<Text> {
    let touched = |object: &&Object| object.touches(cpuset);
    let levels = (1..topology.depth()).map(|depth| topology.level(depth).filter(touched).collect::<Vec<_>>());
    let mut parts = Vec::new();
    for objects in levels.chain([topology.numa_nodes().filter(touched).collect()]) {
        let kind = objects.first().map(|object| object.kind);
        if let Some((label, ..)) = LEVELS.iter().find(|level| Some(level.1) == kind) {
            let numbers =
                Bitmap::of(objects.iter().map(|object| object.logical_index..=object.logical_index))?;
            parts.push([label, &*numbers.list()?].concat());
        }
    }
    Ok([PREFIX, &parts.join(&b':')].concat().into())
}

/// The numbers that a locality string gives for each of [`LEVELS`]. Stock leaves the prefix out.
fn parse_locality(text: &[u8]) -> Result<[Vec<RangeInclusive<u32>>; LEVELS.len()]> {
    let mut levels: [Vec<_>; LEVELS.len()] = Default::default();
    for part in text
        .split(|&byte| byte == b':')
        .filter(|part| !part.is_empty() && !part.eq_ignore_ascii_case(b"hwloc"))
    {
        let level =
            LEVELS.iter().position(|(label, ..)| part.starts_with(label)).ok_or(Status::NOT_SUPPORTED)?;
        levels[level] = parse_list(&part[LEVELS[level].0.len()..])?;
    }
    Ok(levels)
}

/// What two processes on one node share. This needs no hwloc.
pub fn relative_locality(first: &[u8], second: &[u8]) -> Result<pmix_locality_t> {
    let overlap =
        |a: &RangeInclusive<u32>, b: &RangeInclusive<u32>| a.start() <= b.end() && b.start() <= a.end();
    let levels = LEVELS.iter().zip(parse_locality(first)?).zip(parse_locality(second)?);
    let shared =
        levels.filter(|((_, first), second)| first.iter().any(|a| second.iter().any(|b| overlap(a, b))));
    Ok(shared.fold(PMIX_LOCALITY_SHARE_NODE, |bits, ((level, _), _)| bits | level.2))
}
