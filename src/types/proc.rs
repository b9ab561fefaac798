use std::fmt;

use super::Text;
use crate::abi::{PMIX_RANK_UNDEF, PMIX_RANK_VALID, PMIX_RANK_WILDCARD, pmix_rank_t};

pub type Rank = pmix_rank_t;

/// A process, or with the wildcard rank all processes of a namespace.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Proc {
    pub nspace: Text,
    pub rank: Rank,
}

impl Proc {
    pub fn new(nspace: impl Into<Text>, rank: Rank) -> Self {
        Self { nspace: nspace.into(), rank }
    }

    pub fn wildcard(nspace: impl Into<Text>) -> Self {
        Self::new(nspace, PMIX_RANK_WILDCARD)
    }

    /// Reads `NAME.RANK`. Namespaces contain dots themselves.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let dot = memchr::memrchr(b'.', text).filter(|&dot| dot > 0)?;
        Some(Self::new(&text[..dot], Text::from(&text[dot + 1..]).parse()?))
    }

    /// How an event names the resource manager as its source.
    pub fn resource_manager() -> Self {
        Self::new("", PMIX_RANK_UNDEF)
    }

    pub fn is_wildcard(&self) -> bool {
        self.rank == PMIX_RANK_WILDCARD
    }

    /// Whether the rank is a number and not one of the special values.
    pub fn is_single(&self) -> bool {
        self.rank < PMIX_RANK_VALID
    }

    /// Whether the two have a process in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.rank == other.rank || self.is_wildcard() || other.is_wildcard()) && self.nspace == other.nspace
    }

    pub fn is_among(&self, procs: &[Self]) -> bool {
        procs.iter().any(|proc| proc.overlaps(self))
    }
}

impl fmt::Display for Proc {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rank {
            PMIX_RANK_WILDCARD => write!(out, "{}:*", self.nspace),
            PMIX_RANK_UNDEF => write!(out, "{}:?", self.nspace),
            rank => write!(out, "{}:{rank}", self.nspace),
        }
    }
}

impl fmt::Debug for Proc {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
