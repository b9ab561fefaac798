//! What a host asks of `PMIx_server_setup_application`.

use crate::abi::PMIX_MAX_KEYLEN;
use crate::types::{Directives, Info, Result, Status, Text, Value, key, support};

/// One `PMIX_ALLOC_FABRIC`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Allocation {
    pub id: Option<Text>,
    pub kind: Option<Text>,
    pub plane: Option<Text>,
    pub per_rank: u32,
    pub per_node: u32,
    pub wants_key: bool,
    pub is_required: bool,
}

impl Allocation {
    fn read(infos: &[Info], is_required: bool) -> Result<Self> {
        // The Standard makes the request for a key a byte object; PRRTE and Open MPI pass a flag.
        let is_wanted = |value: &Value| value.as_bytes().map(|_| true).or(value.as_flag());
        let allocation = Self {
            id: infos.text(key::ALLOC_FABRIC_ID)?.cloned(),
            kind: infos.text(key::ALLOC_FABRIC_TYPE)?.cloned(),
            plane: infos.text(key::ALLOC_FABRIC_PLANE)?.cloned(),
            per_rank: infos.integer(key::ALLOC_FABRIC_ENDPTS)?.unwrap_or(0),
            per_node: infos.integer(key::ALLOC_FABRIC_ENDPTS_NODE)?.unwrap_or(0),
            wants_key: infos.typed(key::ALLOC_FABRIC_SEC_KEY, is_wanted)?.unwrap_or(false),
            is_required: is_required
                || infos.iter().any(|info| info.is(key::ALLOC_FABRIC_TYPE) && info.is_required()),
        };
        // The id becomes a key of the job's data.
        let is_usable = |id: &Text| (1..=PMIX_MAX_KEYLEN).contains(&id.len());
        if !allocation.id.as_ref().map_or(!allocation.wants_ports(), is_usable) {
            return Err(Status::BAD_PARAM);
        }
        Ok(allocation)
    }

    pub fn wants_ports(&self) -> bool {
        self.per_rank > 0 || self.per_node > 0
    }
}

#[derive(Debug, Default)]
pub struct Request {
    pub wants_variables: bool,
    pub wants_key: bool,
    pub is_open_mpi: bool,
    pub user: Option<u32>,
    pub allocations: Vec<Allocation>,
}

impl Request {
    /// With plug-ins, any directive may be meant for one of them.
    pub fn read(infos: &[Info], has_plugins: bool) -> Result<Self> {
        let mut request = Self { user: infos.integer(key::USERID)?, ..Self::default() };
        request.read_level(infos, false, has_plugins)?;
        for info in infos {
            match &*info.key {
                key::ALLOC_FABRIC => request.read_level(
                    info.value.as_infos().ok_or(Status::BAD_PARAM)?,
                    info.is_required(),
                    has_plugins,
                )?,
                key::PERSONALITY | key::PROGRAMMING_MODEL if !matches!(info.value, Value::String(_)) => {
                    return Err(Status::BAD_PARAM);
                }
                key::PERSONALITY | key::PROGRAMMING_MODEL => {
                    request.is_open_mpi |= names_open_mpi(&info.value)
                }
                _ => {}
            }
        }
        Ok(request)
    }

    /// The same directives are found both inside a `PMIX_ALLOC_FABRIC` and beside it.
    fn read_level(&mut self, infos: &[Info], is_required: bool, has_plugins: bool) -> Result<()> {
        if !has_plugins {
            infos.refuse_unhandled(support::SETUP_APPLICATION)?;
        }
        let all = infos.flag(key::SETUP_APP_ALL)?;
        let allocation = Allocation::read(infos, is_required)?;
        self.wants_variables |= all | infos.flag(key::SETUP_APP_ENVARS)?;
        self.wants_key |= all | infos.flag(key::SETUP_APP_NONENVARS)? | allocation.wants_key;
        self.allocations.extend(allocation.id.is_some().then_some(allocation));
        Ok(())
    }
}

/// Whether a list of personalities or programming models has Open MPI in it.
pub fn names_open_mpi(models: &Value) -> bool {
    models.as_text().is_some_and(|models| models.windows(4).any(|word| word == b"ompi"))
}
