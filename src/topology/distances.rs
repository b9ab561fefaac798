//! How far a set of processors is from each device.

use std::ptr;

use crate::abi::*;
use crate::sys::hwloc::{Bitmap, Object, Topology};
use crate::types::{Directives, Info, Result, Status, Text, Value, key, support};

/// In the order of hwloc's numbers for them.
const DEVICE_TYPES: [(pmix_device_type_t, &str); 6] = [
    (PMIX_DEVTYPE_BLOCK, "block"),
    (PMIX_DEVTYPE_GPU, "gpu"),
    (PMIX_DEVTYPE_NETWORK, "net"),
    (PMIX_DEVTYPE_OPENFABRICS, "fab"),
    (PMIX_DEVTYPE_DMA, "dma"),
    (PMIX_DEVTYPE_COPROC, "coproc"),
];

/// A `PMIX_DEVICE_DIST` for each device that `directives` select, or for all. None is `PMIX_ERR_NOT_FOUND`.
pub fn distances(
    topology: &Topology,
    cpuset: &Bitmap,
    hostname: &Text,
    directives: &[Info],
) -> Result<Vec<Value>> {
    directives.refuse_unhandled(support::DISTANCES)?;
    let given = |key| directives.iter().filter(move |info| info.is(key)).map(|info| &info.value);
    let types = given(key::DEVICE_TYPE).try_fold(0, |types, value| Some(types | value.as_integer::<u64>()?));
    let ids: Option<Vec<_>> = given(key::DEVICE_ID).map(Value::as_text).collect();
    let (types, ids) = types.zip(ids).ok_or(Status::BAD_PARAM)?;
    let places = places(topology, cpuset);
    if places.is_empty() {
        return Err(Status::NOT_AVAILABLE);
    }

    let mut found = Vec::new();
    for (number, &(kind, scheme)) in
        (0..).zip(&DEVICE_TYPES).filter(|(_, (kind, _))| types == 0 || types & kind != 0)
    {
        for device in topology.os_devices().filter(|device| device.device_type() == Some(number)) {
            let uuid = uuid(device, scheme, hostname);
            let is_named =
                |id: &&Text| id.eq_ignore_ascii_case(device.name()) || id.eq_ignore_ascii_case(&uuid);
            // A GPU appears as a display card and again as the render node that computes.
            let is_display = kind == PMIX_DEVTYPE_GPU && device.name().starts_with(b"card");
            let is_wanted = if ids.is_empty() { !is_display } else { ids.iter().any(is_named) };
            if is_wanted {
                let all = places.iter().map(|place| distance(topology, place, device));
                let [least, most] =
                    [all.clone().min(), all.max()].map(|distance| distance.unwrap_or(u16::MAX).into());
                let name = Text::from(device.name()).into();
                found.push(Value::Record(
                    PMIX_DEVICE_DIST,
                    vec![uuid.into(), name, Value::Scalar(PMIX_DEVTYPE, kind), least, most],
                ));
            }
        }
    }
    if found.is_empty() { Err(Status::NOT_FOUND) } else { Ok(found) }
}

/// The smallest object that holds the whole cpuset. If only the machine does, the largest ones that it touches.
fn places<'a>(topology: &'a Topology, cpuset: &Bitmap) -> Vec<&'a Object> {
    let holds = |object: &&Object| {
        object.touches(cpuset) && object.cpuset().is_some_and(|set| cpuset.is_within(&set))
    };
    match (1..topology.depth()).rev().find_map(|depth| topology.level(depth).find(holds)) {
        Some(object) => vec![object],
        None => topology.level(1).filter(|object| object.touches(cpuset)).collect(),
    }
}

/// Stock's measure: the levels below the common ancestor, and more when that is the whole machine.
fn distance(topology: &Topology, place: &Object, device: &Object) -> u16 {
    let common = device.lineage().find(|above| place.lineage().any(|other| ptr::eq(*above, other)));
    let levels = match common.map_or(0, |ancestor| ancestor.depth) {
        0 => topology.depth() + place.depth,
        depth => topology.depth() - depth,
    };
    levels.try_into().unwrap_or(u16::MAX)
}

/// Open MPI matches these against libfabric's addresses, so they have stock's form.
fn uuid(device: &Object, scheme: &str, hostname: &Text) -> Text {
    const ETHERNET_ADDRESS: usize = "00:00:00:00:00:00".len();
    let parts: [&[u8]; 5] =
        match (device.info("Address"), device.info("NodeGUID").zip(device.info("SysImageGUID"))) {
            (_, Some((node, image))) => [b"fab", b"://", node, b"::", image],
            (Some(address), _) => {
                [if address.len() == ETHERNET_ADDRESS { b"ipv4" } else { b"ipv6" }, b"://", address, b"", b""]
            }
            _ => [scheme.as_bytes(), b"://", hostname, b"::", device.name()],
        };
    parts.concat().into()
}
