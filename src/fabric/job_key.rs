//! The secret that all ranks of a job share, which Omni-Path uses to keep jobs apart.

use crate::types::{Result, Status, Text};

/// Where Open MPI looks for it.
pub const VARIABLE: &str = "OMPI_MCA_orte_precondition_transports";

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, Copy)]
pub struct JobKey(pub [u8; 16]);

impl JobKey {
    pub fn random() -> Result<Self> {
        let mut bytes = [0; 16];
        // PSM takes a word of zeros for a missing key.
        while bytes.as_chunks().0.contains(&[0; 4]) {
            getrandom::fill(&mut bytes).map_err(|_| Status::OUT_OF_RESOURCE)?;
        }
        Ok(Self(bytes))
    }

    pub fn text(self) -> Text {
        let number = u128::from_be_bytes(self.0);
        format!("{:016x}-{:016x}", number >> 64, number as u64).into()
    }
}
