//! What a server sends back.

use bytes::Bytes;

use super::{Format, Reader, Writer};
use crate::abi::PMIX_QUERY_PARTIAL_SUCCESS;
use crate::types::{Info, Proc, Published, Result, Status};

/// What a server or a host gave in answer to a request. Each request uses only some of the fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// The status, if it says that only a part of the request was met.
    pub partial: Option<Status>,
    pub infos: Vec<Info>,
    pub published: Vec<Published>,
    /// A spawned job, or the identity given to a tool.
    pub proc: Option<Proc>,
    pub data: Bytes,
}

impl Answer {
    /// An empty answer, or the failure that `status` stands for.
    pub fn with_status(status: Status) -> Result<Self> {
        match status {
            Status::PARTIAL_SUCCESS | Status(PMIX_QUERY_PARTIAL_SUCCESS) => {
                Ok(Self { partial: Some(status), ..Self::default() })
            }
            _ => status.into_result().map(|()| Self::default()),
        }
    }

    pub fn status(&self) -> Status {
        self.partial.unwrap_or(Status::SUCCESS)
    }

    /// For a call that has no results, where partial success is all that there is to report.
    pub fn complete(self) -> Result<()> {
        self.status().into_result()
    }
}

impl From<Vec<Info>> for Answer {
    fn from(infos: Vec<Info>) -> Self {
        Self { infos, ..Self::default() }
    }
}

impl From<Bytes> for Answer {
    fn from(data: Bytes) -> Self {
        Self { data, ..Self::default() }
    }
}

/// What follows the status in a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyForm {
    /// There is no reply.
    Never,
    Bare,
    Infos,
    Published,
    Nspace,
    Credential,
    /// Items that the two ends lay out themselves, in [`Answer::data`].
    Raw,
    /// The same, and not even a status before them.
    WithoutStatus,
}

impl ReplyForm {
    pub fn encode(self, outcome: &Result<Answer>) -> Result<Bytes> {
        let mut out = Writer::default();
        if self != Self::WithoutStatus {
            out.item(&outcome.as_ref().map_or_else(|failure| *failure, Answer::status));
        }
        if let Ok(answer) = outcome {
            match self {
                Self::Never | Self::Bare => {}
                Self::Infos => _ = out.list(&answer.infos),
                Self::Published => _ = out.list(&answer.published),
                Self::Nspace => _ = out.string(answer.proc.as_ref().map(|job| &*job.nspace)),
                Self::Credential => _ = out.byte_object(&answer.data).list(&answer.infos),
                Self::Raw | Self::WithoutStatus => out.raw(&answer.data),
            }
        }
        out.finish()
    }

    /// A reply may stop after its status, even on success.
    pub fn decode(self, body: Bytes, format: Format) -> Result<Answer> {
        if body.is_empty() {
            return Err(Status::UNREACH);
        }
        let mut input = Reader::new(body, format);
        let mut answer =
            if self == Self::WithoutStatus { Answer::default() } else { Answer::with_status(input.item()?)? };
        if input.is_empty() {
            return Ok(answer);
        }
        match self {
            Self::Infos => answer.infos = input.list()?,
            Self::Published => answer.published = input.list()?,
            Self::Credential => (answer.data, answer.infos) = (input.byte_object()?, input.list()?),
            Self::Nspace => (answer.proc, answer.data) = (input.string()?.map(Proc::wildcard), input.rest()),
            Self::Never | Self::Bare | Self::Raw | Self::WithoutStatus => answer.data = input.rest(),
        }
        Ok(answer)
    }
}
