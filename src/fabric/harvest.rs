//! The variables and parameter files of the launch node that a job's ranks are to see.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nix::unistd::{Uid, User, geteuid};
use smallvec::SmallVec;

use super::devices::selects_devices;
use super::directives::HARVESTED;
use super::hardware::{FAMILIES, Hardware};
use super::provider::PLUGINS_SETTING;
use crate::types::param_file::ParamFile;
use crate::types::settings::{FILES_PASSED, PREFIX};
use crate::types::{Envar, Info, Settings, Text, as_path, comma_list, key};

/// Tells Open MPI that it need not read the user's parameter file.
pub const USER_FILE_PASSED: &str = "OPAL_USER_PARAMS_GIVEN";
const SYSTEM_FILE_PASSED: &str = "OPAL_SYS_PARAMS_GIVEN";

const OPEN_MPI_PREFIX: &[u8] = b"OMPI_MCA_";
const PRRTE_PREFIX: &[u8] = b"PRTE_MCA_";

/// The three projects share their files, and the first word of a name says whose it is.
const PMIX_WORDS: &str = "pmix,ferropmix,mca,bfrops,gds,pcompress,pdl,pgpu,pif,pinstalldirs,plog,pmdl,pnet,preg,psec,\
                          psensor,psquash,pstat,ptl";
const PRRTE_WORDS: &str = "prte,errmgr,ess,filem,grpcomm,hwloc,if,iof,odls,oob,plm,prtebacktrace,prtedl,\
                           prteinstalldirs,prtereachable,ras,reachable,rmaps,rml,routed,rtc,schizo,state";
/// Words that Open MPI has as well.
const SHARED_WORDS: &str = "mca,hwloc,if,reachable";

/// The names and values of the launching process's environment.
type Variables<'a> = &'a [(&'a [u8], &'a [u8])];

/// Splits `NAME=value` entries, each of which ends with a NUL.
pub fn variables(environment: &[u8]) -> Vec<(&[u8], &[u8])> {
    let mut start = 0;
    let entries = memchr::memchr_iter(0, environment)
        .map(|end| &environment[std::mem::replace(&mut start, end + 1)..end]);
    entries
        .filter_map(|entry| memchr::memchr(b'=', entry).map(|at| (&entry[..at], &entry[at + 1..])))
        .collect()
}

/// Comma lists of names in which `*` stands for any text and `?` for one character.
struct Patterns<'a> {
    include: &'a [u8],
    exclude: &'a [u8],
}

impl<'a> Patterns<'a> {
    fn of(settings: &'a Settings, provider: &str, default: &'a str) -> Self {
        let include = [provider, "_include_envars"].concat();
        let list = |name: &str| settings.get(name).map_or(&[][..], |list| list);
        Self {
            include: if settings.has(&include) { list(&include) } else { default.as_bytes() },
            exclude: list(&[provider, "_exclude_envars"].concat()),
        }
    }

    fn forbids(&self, name: &[u8]) -> bool {
        selects_devices(name) || comma_list(self.exclude).any(|pattern| matches(pattern, name))
    }

    fn collect(&self, variables: Variables, found: &mut BTreeMap<Text, Text>) {
        let include: SmallVec<[_; 8]> = comma_list(self.include).collect();
        for &(name, value) in variables {
            if include.iter().any(|pattern| matches(pattern, name)) && !self.forbids(name) {
                found.insert(name.into(), value.into());
            }
        }
    }
}

#[inline]
fn matches(pattern: &[u8], name: &[u8]) -> bool {
    let agree = |&(wanted, found): &(&u8, &u8)| *wanted != b'*' && (wanted == found || *wanted == b'?');
    let common = pattern.iter().zip(name).take_while(agree).count();
    match (&pattern[common..], &name[common..]) {
        ([b'*'], _) | ([], []) => true,
        ([b'*', rest @ ..], name) => matches_an_end(rest, name),
        _ => false,
    }
}

fn matches_an_end(pattern: &[u8], name: &[u8]) -> bool {
    (0..=name.len()).any(|skipped| matches(pattern, &name[skipped..]))
}

/// The variables of each of the [`FAMILIES`] whose hardware is here or that the settings ask for.
pub fn families(
    hardware: &Hardware,
    settings: &Settings,
    variables: Variables,
) -> [BTreeMap<Text, Text>; FAMILIES.len()] {
    FAMILIES.map(|family| {
        let mut found = BTreeMap::new();
        let is_named = settings.names(family.framework, family.name);
        if settings.allows(family.framework, family.name) {
            let provider = [family.framework, "_", family.name].concat();
            Patterns::of(settings, &provider, family.variables).collect(variables, &mut found);
        }
        // The bus is scanned only when there is something to forward.
        if !found.is_empty() && !is_named && !hardware.has(family) {
            found.clear();
        }
        found
    })
}

/// Directives for PMIx's own settings, and for Open MPI's if `open_mpi_user` says whose files to read.
pub fn models(open_mpi_user: Option<Uid>, settings: &Settings, variables: Variables) -> Vec<Info> {
    let mut found = BTreeMap::new();
    let mut library_path = None;
    for (name, value) in settings.of_files() {
        found.insert([PREFIX, name].concat().into(), value.clone());
    }
    if let Some(user) = open_mpi_user {
        let patterns = Patterns::of(settings, "pmdl_ompi", "OMPI_*,OPAL_*");
        for (name, value) in settings.of_files() {
            add_parameter(name, value, &mut found);
        }
        read_open_mpi_files(user, variables, &mut found);
        found.retain(|name, _| !patterns.forbids(name));
        patterns.collect(variables, &mut found);
        library_path = found.get(&b"OPAL_PREFIX"[..]).map(|prefix| [prefix, &b"/lib"[..]].concat());
    }
    Patterns { include: b"PMIX_MCA_*", exclude: b"" }.collect(variables, &mut found);
    // Only a server's own settings may name code to load.
    found.remove(&*[PREFIX, PLUGINS_SETTING.as_bytes()].concat());

    let directive = |key, name, value, separator| {
        Info::new(key, Envar { name: Some(name), value: Some(value), separator })
    };
    let passed = (FILES_PASSED.into(), "1".into());
    let set = found
        .into_iter()
        .chain([passed])
        .map(|(name, value)| directive(key::SET_ENVAR, name, value, HARVESTED));
    set.chain(
        library_path.map(|path| directive(key::PREPEND_ENVAR, "LD_LIBRARY_PATH".into(), path.into(), b':')),
    )
    .collect()
}

fn read_open_mpi_files(user: Uid, variables: Variables, found: &mut BTreeMap<Text, Text>) {
    let directory = |name: &[u8]| variables.iter().find(|it| it.0 == name).map(|it| as_path(it.1).to_owned());
    let (installation, home) = (directory(b"OMPIHOME"), directory(b"HOME"));
    let own = geteuid();
    let home: Option<PathBuf> =
        home.filter(|_| user == own).or_else(|| Some(User::from_uid(user).ok()??.dir));
    let system_file =
        installation.map(|root| (root.join("etc/openmpi-mca-params.conf"), own, SYSTEM_FILE_PASSED));
    let user_file = home.map(|home| (home.join(".openmpi/mca-params.conf"), user, USER_FILE_PASSED));

    for (path, owner, marker) in system_file.into_iter().chain(user_file) {
        let Some(file) = ParamFile::read(&path, owner) else { continue };
        for param in &file.params {
            add_parameter(&param.name, &param.value, found);
        }
        for complaint in &file.complaints {
            log::error!("{complaint}");
        }
        // Otherwise Open MPI may make more of the file than we did.
        if file.complaints.is_empty() {
            found.insert(marker.into(), "1".into());
        }
    }
}

fn add_parameter(name: &[u8], value: &Text, found: &mut BTreeMap<Text, Text>) {
    let word = name.split(|&byte| byte == b'_').next().unwrap_or(name);
    let is_among = |words: &str| comma_list(words.as_bytes()).any(|known| known == word);
    let (is_pmix, is_prrte) = (is_among(PMIX_WORDS), is_among(PRRTE_WORDS));
    let is_open_mpi = !(is_pmix || is_prrte) || is_among(SHARED_WORDS);
    for (applies, prefix) in [(is_pmix, PREFIX), (is_prrte, PRRTE_PREFIX), (is_open_mpi, OPEN_MPI_PREFIX)] {
        if applies {
            found.insert([prefix, name].concat().into(), value.clone());
        }
    }
}

/// Whether stock's harvest could have produced the variable.
pub fn is_of_a_model(name: &[u8]) -> bool {
    [PREFIX, PRRTE_PREFIX, b"OMPI_", b"OPAL_"].iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fabric::hardware::{NVIDIA_GPU, NVIDIA_NETWORK};
    use crate::fabric::testing::Tree;
    use crate::types::Value;

    fn bytes<'a>(pairs: &[(&'a str, &'a str)]) -> Vec<(&'a [u8], &'a [u8])> {
        pairs.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())).collect()
    }

    #[test]
    fn a_family_needs_its_hardware_or_its_name() {
        let device = "sys/bus/pci/devices/0000:03:00.0";
        let tree = Tree::new(
            "bus",
            &[(&format!("{device}/vendor"), "0x15b3"), (&format!("{device}/class"), "0x020700")],
        );
        let pairs = [
            ("UCX_TLS", "rc"),
            ("UCX_NET_DEVICES", "x"),
            ("NCCL_A1", ""),
            ("CUDA_X", ""),
            ("CUDA_VISIBLE_DEVICES", "0"),
        ];
        let names = |which, settings: &[_]| {
            let found = families(&Hardware::under(&tree.0), &Settings::from_pairs(settings), &bytes(&pairs));
            let found = &found[FAMILIES.iter().position(|&family| family == which).unwrap()];
            found.keys().map(Text::to_string).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(names(&NVIDIA_NETWORK, &[]), "NCCL_A1 UCX_TLS");
        assert_eq!(names(&NVIDIA_NETWORK, &[("pnet", "^nvd")]), "");
        assert_eq!(names(&NVIDIA_NETWORK, &[("pnet_nvd_exclude_envars", "N*_A?")]), "UCX_TLS");
        assert_eq!(names(&NVIDIA_NETWORK, &[("pnet_nvd_include_envars", "CUDA_*,UCX")]), "CUDA_X");
        assert_eq!(names(&NVIDIA_GPU, &[]), "");
        assert_eq!(names(&NVIDIA_GPU, &[("pgpu", "nvd")]), "CUDA_X NCCL_A1");
    }

    #[test]
    fn the_environment_beats_the_users_file_which_beats_the_systems() {
        let system = ("etc/openmpi-mca-params.conf", "btl = system\npml = system\nosc = system\ngds = hash");
        let tree =
            Tree::new("ompi", &[system, (".openmpi/mca-params.conf", "pml = user\nosc = user\nrmaps_x = 1")]);
        let root = tree.0.to_str().unwrap();
        let pairs = [
            ("HOME", root),
            ("OMPIHOME", root),
            ("OMPI_MCA_osc", "exported"),
            ("OPAL_PREFIX", "/opt/ompi"),
            ("PMIX_MCA_ferropmix_providers", "/a.so"),
            ("PATH", "/bin"),
        ];
        let text = |info: &Info| match &info.value {
            Value::Envar(Envar { name: Some(name), value: Some(value), .. }) => format!("{name}={value}"),
            other => panic!("{other:?}"),
        };
        let found: Vec<_> =
            models(Some(geteuid()), &Settings::default(), &bytes(&pairs)).iter().map(text).collect();
        let expected = "OMPI_MCA_btl=system OMPI_MCA_osc=exported OMPI_MCA_pml=user OPAL_PREFIX=/opt/ompi \
                        OPAL_SYS_PARAMS_GIVEN=1 OPAL_USER_PARAMS_GIVEN=1 PMIX_MCA_gds=hash PRTE_MCA_rmaps_x=1 \
                        PMIX_PARAM_FILE_PASSED=1 LD_LIBRARY_PATH=/opt/ompi/lib";
        assert_eq!(found.join(" "), expected);
    }
}
