//! The families of adapters and GPUs, and what the kernel says about this node's.

use std::fs;
use std::path::{Path, PathBuf};

use once_cell::unsync::OnceCell;

use crate::store::KEY_BLOB;
use crate::types::{Settings, as_path};

pub const INTEL: u32 = 0x8086;
pub const CORNELIS: u32 = 0x434e;
pub const MELLANOX: u32 = 0x15b3;
pub const NVIDIA: u32 = 0x10de;
pub const AMD: u32 = 0x1002;

const ETHERNET: u32 = 0x0200;
const INFINIBAND: u32 = 0x0207;
const FABRIC: u32 = 0x0208;
const DISPLAYS: &[u32] = &[0x0300, 0x0302, 0x0380];

/// One of stock's hardware providers.
#[derive(Debug, PartialEq)]
pub struct Family {
    pub framework: &'static str,
    pub name: &'static str,
    /// The key under which its variables travel.
    pub blob_key: &'static [u8],
    /// The variables that it forwards, unless the settings say otherwise.
    pub variables: &'static str,
    vendors: &'static [u32],
    classes: &'static [u32],
}

pub const OMNI_PATH: Family = Family {
    framework: "pnet",
    name: "opa",
    blob_key: KEY_BLOB,
    variables: "HFI_*,PSM2_*,PSM3_*",
    vendors: &[INTEL, CORNELIS],
    classes: &[FABRIC],
};

pub const NVIDIA_NETWORK: Family = Family {
    framework: "pnet",
    name: "nvd",
    blob_key: b"pmix.pnet.nvd.blob",
    variables: "UCX_*,HCOLL_*,UCC_*,SHARP_*,NCCL_*",
    vendors: &[MELLANOX, NVIDIA],
    classes: &[INFINIBAND, ETHERNET],
};

pub const NVIDIA_GPU: Family = Family {
    framework: "pgpu",
    name: "nvd",
    blob_key: b"pmix.pgpu.nvd.blob",
    variables: "CUDA_*,NCCL_*",
    vendors: &[NVIDIA],
    classes: DISPLAYS,
};

pub const AMD_GPU: Family = Family {
    framework: "pgpu",
    name: "amd",
    blob_key: b"pmix.pgpu.amd.blob",
    variables: "",
    vendors: &[AMD],
    classes: &[0x0300, 0x0302, 0x0380, 0x1200],
};

pub const INTEL_GPU: Family = Family {
    framework: "pgpu",
    name: "intel",
    blob_key: b"pmix.pgpu.intel.blob",
    variables: "",
    vendors: &[INTEL],
    classes: &[0x0380],
};

pub const FAMILIES: [&Family; 5] = [&OMNI_PATH, &NVIDIA_NETWORK, &NVIDIA_GPU, &AMD_GPU, &INTEL_GPU];

impl Family {
    /// Whether the settings shut the family out with `^`.
    pub fn is_excluded(&self, settings: &Settings) -> bool {
        settings.excludes(self.framework, self.name)
    }

    /// The family of the PCI function whose directory this is.
    pub fn of_device(directory: &Path) -> Option<&'static Self> {
        let (vendor, class) =
            (hexadecimal(&directory.join("vendor"))?, hexadecimal(&directory.join("class"))? >> 8);
        FAMILIES
            .into_iter()
            .find(|family| family.vendors.contains(&vendor) && family.classes.contains(&class))
    }
}

/// This node's `/sys` and `/proc`. Nothing is read until it is asked for.
pub struct Hardware {
    root: PathBuf,
    present: OnceCell<Vec<&'static Family>>,
}

impl Default for Hardware {
    fn default() -> Self {
        Self::under(Path::new("/"))
    }
}

impl Hardware {
    pub fn under(root: &Path) -> Self {
        Self { root: root.to_owned(), present: OnceCell::new() }
    }

    pub fn has(&self, family: &Family) -> bool {
        let scan = || {
            entries(&self.path("sys/bus/pci/devices")).iter().filter_map(|it| Family::of_device(it)).collect()
        };
        self.present.get_or_init(scan).contains(&family)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// The directory of a device of `class`, such as `net`, whose name came from outside.
    pub fn device(&self, class: &str, name: &[u8]) -> Option<PathBuf> {
        let directory = self.path("sys/class").join(class).join(as_path(name)).join("device");
        (!name.contains(&b'/') && directory.exists()).then_some(directory)
    }
}

/// The contents of a directory, sorted; nothing if there is no such directory.
pub fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(directory).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

pub fn last_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_str()?.to_owned())
}

/// The name that a symbolic link leads to.
pub fn link_name(link: &Path) -> Option<String> {
    last_name(&link.canonicalize().ok()?)
}

pub fn attribute(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().to_owned()).filter(|text| !text.is_empty())
}

pub fn hexadecimal(file: &Path) -> Option<u32> {
    u32::from_str_radix(attribute(file)?.trim_start_matches("0x"), 16).ok()
}
