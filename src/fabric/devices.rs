//! The variables that confine a rank to the adapters and GPUs of its `PMIX_DEVICE_ID`.

use std::env;
use std::path::Path;

use super::hardware::{
    AMD_GPU, FAMILIES, Family, Hardware, INTEL_GPU, NVIDIA_GPU, NVIDIA_NETWORK, OMNI_PATH, attribute,
    entries, last_name, link_name,
};
use crate::abi::PMIX_DEVICE;
use crate::types::{Array, Environment, Result, Settings, Value, comma_list};

const CUDA: &str = "CUDA_VISIBLE_DEVICES";
const ROCM: &str = "ROCR_VISIBLE_DEVICES";
const LEVEL_ZERO: &str = "ZE_AFFINITY_MASK";
const LEVEL_ZERO_HIERARCHY: &str = "ZE_FLAT_DEVICE_HIERARCHY";

/// Whether the variable picks devices of the node where it is set, and so means nothing on another.
pub fn selects_devices(name: &[u8]) -> bool {
    const NAMES: [&str; 9] = [
        LEVEL_ZERO,
        "GPU_DEVICE_ORDINAL",
        "ONEAPI_DEVICE_SELECTOR",
        "UCX_NET_DEVICES",
        "NCCL_IB_HCA",
        "HCOLL_MAIN_IB",
        "PSM3_NIC",
        "HFI_UNIT",
        "HFI_PORT",
    ];
    name.ends_with(b"_VISIBLE_DEVICES") || NAMES.iter().any(|known| known.as_bytes() == name)
}

/// A device as its vendor's runtime spells it.
type Selector = (&'static Family, String);

pub fn apply(
    assigned: &Value,
    hardware: &Hardware,
    settings: &Settings,
    rank: &mut dyn Environment,
) -> Result<()> {
    let mut selectors = Vec::new();
    for names in devices(assigned) {
        match names
            .iter()
            .filter_map(|name| str::from_utf8(name).ok())
            .find_map(|name| resolve(name, hardware))
        {
            Some(selector) if selectors.contains(&selector) => {}
            Some(selector) => selectors.push(selector),
            None => log::warn!("no variable is known that selects the device {}", names[0].escape_ascii()),
        }
    }
    for family in FAMILIES.into_iter().filter(|family| !family.is_excluded(settings)) {
        let chosen: Vec<_> = selectors.iter().filter(|it| it.0 == family).map(|it| it.1.as_str()).collect();
        if chosen.is_empty() {
            continue;
        }
        let variable = match *family {
            OMNI_PATH => "PSM3_NIC",
            NVIDIA_NETWORK => {
                rank.set(b"UCX_NET_DEVICES", (chosen.join(":*,") + ":*").as_bytes())?;
                "NCCL_IB_HCA"
            }
            NVIDIA_GPU => CUDA,
            AMD_GPU => ROCM,
            _ => {
                name_level_zero_hierarchy(&chosen, rank)?;
                LEVEL_ZERO
            }
        };
        rank.set(variable.as_bytes(), chosen.join(",").as_bytes())?;
    }
    Ok(())
}

/// Level Zero's ordinals count cards or tiles according to the hierarchy in force.
fn name_level_zero_hierarchy(chosen: &[&str], rank: &mut dyn Environment) -> Result<()> {
    let has_tiles = chosen.iter().any(|ordinal| ordinal.contains('.'));
    match env::var(LEVEL_ZERO_HIERARCHY).ok().or_else(|| has_tiles.then(|| "COMPOSITE".into())) {
        Some(hierarchy) if rank.get(LEVEL_ZERO_HIERARCHY.as_bytes()).is_none() => {
            rank.set(LEVEL_ZERO_HIERARCHY.as_bytes(), hierarchy.as_bytes())
        }
        _ => Ok(()),
    }
}

/// The names of each device, the most telling first. Hosts give `pmix_device_t`s, or strings as the
/// Standard has it.
fn devices(assigned: &Value) -> Vec<Vec<&[u8]>> {
    match assigned {
        Value::String(Some(list)) => comma_list(list).map(|name| vec![name]).collect(),
        Value::Record(PMIX_DEVICE, fields) => {
            let names: Vec<&[u8]> = fields.iter().filter_map(Value::as_text).map(|name| &**name).collect();
            if names.is_empty() { Vec::new() } else { vec![names] }
        }
        Value::Array(Array::Values(_, elements)) => elements.iter().flat_map(devices).collect(),
        _ => Vec::new(),
    }
}

fn resolve(name: &str, hardware: &Hardware) -> Option<Selector> {
    // Stock makes up a GPU's UUID as gpu://HOST::NAME.
    let name = name.strip_prefix("gpu://").and_then(|rest| rest.rsplit("::").next()).unwrap_or(name);
    by_runtime_name(name, hardware)
        .or_else(|| adapter(name, hardware))
        .or_else(|| render_node(name, hardware))
}

/// The names that hwloc's GPU back ends give, and the vendors' own UUIDs.
fn by_runtime_name(name: &str, hardware: &Hardware) -> Option<Selector> {
    if let Some(id) = name.strip_prefix("GPU-").or_else(|| name.strip_prefix("MIG-")) {
        let is_amd = id.len() == 16 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        return Some((if is_amd { &AMD_GPU } else { &NVIDIA_GPU }, name.to_owned()));
    }
    let (runtime, ordinal) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
    let (card, tile) = ordinal.split_at(ordinal.find('.').unwrap_or(ordinal.len()));
    let card: usize = card.parse().ok()?;
    let nvidia_gpus = || entries(&hardware.path("proc/driver/nvidia/gpus"));
    match runtime {
        "cuda" => Some((&NVIDIA_GPU, seen_by_server(CUDA, card))),
        // The management library counts in the order of the bus, and hides nothing.
        "nvml" => {
            let uuid = nvidia_gpus().get(card).and_then(|gpu| nvidia_field(gpu, "GPU UUID"));
            Some((&NVIDIA_GPU, uuid.unwrap_or_else(|| card.to_string())))
        }
        "nvidia" => {
            let gpu = nvidia_gpus()
                .into_iter()
                .find(|gpu| nvidia_field(gpu, "Device Minor").is_some_and(|it| it == ordinal))?;
            Some((&NVIDIA_GPU, nvidia_field(&gpu, "GPU UUID")?))
        }
        "rsmi" => Some((&AMD_GPU, card.to_string())),
        "ze" => Some((&INTEL_GPU, seen_by_server(LEVEL_ZERO, card) + tile)),
        _ => None,
    }
}

/// The host numbered only the devices that its own copy of the variable let it see.
fn seen_by_server(variable: &str, ordinal: usize) -> String {
    let visible = env::var(variable).unwrap_or_default();
    let entry = visible.split(',').nth(ordinal).filter(|entry| !entry.is_empty());
    entry.map_or_else(|| ordinal.to_string(), str::to_owned)
}

fn nvidia_field(gpu: &Path, field: &str) -> Option<String> {
    let information = attribute(&gpu.join("information"))?;
    information.lines().find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().to_owned()))
}

/// The runtimes take the name of the RDMA device, and not that of the interface on top of it.
fn adapter(name: &str, hardware: &Hardware) -> Option<Selector> {
    let name = match hardware.device("net", name.as_bytes()) {
        Some(device) => last_name(entries(&device.join("infiniband")).first()?)?,
        None => name.to_owned(),
    };
    let family = match name.split_once('_') {
        Some(("mlx4" | "mlx5", _)) => &NVIDIA_NETWORK,
        Some(("hfi1", _)) => &OMNI_PATH,
        _ => Family::of_device(&hardware.device("infiniband", name.as_bytes())?)?,
    };
    Some((family, name))
}

fn render_node(name: &str, hardware: &Hardware) -> Option<Selector> {
    let device = hardware.device("drm", name.as_bytes())?;
    let family = Family::of_device(&device)?;
    let id = match *family {
        NVIDIA_GPU => {
            nvidia_field(&hardware.path("proc/driver/nvidia/gpus").join(link_name(&device)?), "GPU UUID")?
        }
        AMD_GPU => format!("GPU-{}", attribute(&device.join("unique_id"))?),
        _ => return None,
    };
    Some((family, id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fabric::testing::{Tree, Variables};

    fn variables(assigned: Value, root: &Path, settings: &[(&str, &str)]) -> Variables {
        let mut rank = Variables::default();
        apply(&assigned, &Hardware::under(root), &Settings::from_pairs(settings), &mut rank).unwrap();
        rank
    }

    #[test]
    fn names_are_resolved_through_the_kernel() {
        let tree = Tree::new(
            "devices",
            &[
                ("sys/class/net/ib0/device/infiniband/ibp3s0/node_type", "1: CA"),
                ("sys/class/net/eth0/device/vendor", "0x8086"),
                ("sys/class/infiniband/ibp3s0/device/vendor", "0x15b3\n"),
                ("sys/class/infiniband/ibp3s0/device/class", "0x020700\n"),
                ("sys/class/drm/renderD128/device/vendor", "0x1002\n"),
                ("sys/class/drm/renderD128/device/class", "0x038000\n"),
                ("sys/class/drm/renderD128/device/unique_id", "00112233aabbccdd\n"),
                (
                    "proc/driver/nvidia/gpus/0000:07:00.0/information",
                    "GPU UUID: \t GPU-a-1\nDevice Minor: \t 1\n",
                ),
                (
                    "proc/driver/nvidia/gpus/0000:0f:00.0/information",
                    "GPU UUID: \t GPU-b-2\nDevice Minor: \t 0\n",
                ),
            ],
        );
        let expected = Variables::of(&[
            ("NCCL_IB_HCA", "ibp3s0,mlx5_1"),
            ("UCX_NET_DEVICES", "ibp3s0:*,mlx5_1:*"),
            ("ROCR_VISIBLE_DEVICES", "GPU-00112233aabbccdd"),
            ("CUDA_VISIBLE_DEVICES", "GPU-b-2,GPU-a-1"),
        ]);
        let assigned = "ib0,mlx5_1,eth0,renderD128,nvml1,nvidia0,nvidia1,../drm/renderD128";
        assert_eq!(variables(assigned.into(), &tree.0, &[]), expected);
    }

    #[test]
    fn a_vendors_uuid_beats_an_ordinal_and_exclusion_beats_both() {
        let device =
            |uuid: &str, name: &str| Value::Record(PMIX_DEVICE, vec![uuid.into(), name.into(), 2u64.into()]);
        let devices =
            vec![device("GPU-c-3", "cuda0"), device("gpu://n::rsmi2", "rsmi2"), device("fab://", "hfi1_0")];
        let assigned = Value::Array(Array::Values(PMIX_DEVICE, devices));
        let expected = Variables::of(&[("CUDA_VISIBLE_DEVICES", "GPU-c-3"), ("ROCR_VISIBLE_DEVICES", "2")]);
        assert_eq!(variables(assigned, Path::new("/nonexistent"), &[("pnet", "^opa")]), expected);
    }
}
