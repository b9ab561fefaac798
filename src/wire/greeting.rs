//! The first bytes on a connection, and the addresses that lead to one.

use std::fmt;
use std::net::SocketAddr;

use bytes::{Buf, BufMut, Bytes};

use super::{Format, Reader, Writer};
use crate::abi::PMIX_MAX_NSLEN;
use crate::types::{Info, Proc, Result, Status, Text};

/// A library's release, which decides the form of a few messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u32; 3]);

impl Version {
    /// The stock release whose messages this library sends.
    pub const OURS: Self = Self([5, 0, 8]);

    /// Reads three leading numbers, as in `4.2.2rc2`. A missing one is zero.
    pub fn parse(text: &[u8]) -> Self {
        let mut numbers = text.split(|byte| !byte.is_ascii_digit()).map(|digits| Text::from(digits).parse());
        Self([(); 3].map(|()| numbers.next().flatten().unwrap_or(0)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(out, "{major}.{minor}.{patch}")
    }
}

/// Who a server is and where it listens: `nspace.rank;tcp4://127.0.0.1:port`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uri {
    pub server: Proc,
    pub address: SocketAddr,
}

impl Uri {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (server, address) = std::str::from_utf8(text).ok()?.trim().rsplit_once(';')?;
        // A server that reports its address to a pipe puts the names of its variables in front.
        let server = server
            .strip_prefix("PMIX_SERVER_URI")
            .and_then(|rest| rest.split_once(';'))
            .map_or(server, |it| it.1);
        let address = address.strip_prefix("tcp4://").or(address.strip_prefix("tcp6://"))?;
        Some(Self { server: Proc::parse(server.as_bytes())?, address: address.parse().ok()? })
    }

    pub fn to_text(&self) -> Text {
        let family = if self.address.is_ipv4() { 4 } else { 6 };
        let tail = format!(".{};tcp{family}://{}", self.server.rank, self.address);
        [&self.server.nspace, tail.as_bytes()].concat().into()
    }
}

/// What the connecting side says it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Role(pub u8);

impl Role {
    pub const CLIENT: Self = Self(0);
    pub const TOOL_WITHOUT_ID: Self = Self(3);
    pub const TOOL: Self = Self(4);
    pub const TOOL_CLIENT: Self = Self(5);
    pub const LAUNCHER_WITHOUT_ID: Self = Self(6);
    pub const LAUNCHER: Self = Self(7);
    pub const LAUNCHER_CLIENT: Self = Self(8);
    pub const SINGLETON: Self = Self(9);
    pub const SCHEDULER: Self = Self(10);

    /// Whether it is answered with a [`ToolWelcome`].
    pub fn is_tool(self) -> bool {
        matches!(self.0, 3..=10)
    }

    pub fn states_identity(self) -> bool {
        matches!(self.0, 0 | 4 | 5 | 7..=10)
    }
}

/// What the connecting side sends first. Nothing in it is proof of anything.
#[derive(Clone, Debug, PartialEq)]
pub struct Greeting {
    pub security: Text,
    pub credential: Bytes,
    pub role: Role,
    /// User and group. A plain client sends them only inside its credential.
    pub claimed_ids: (u32, u32),
    pub identity: Option<Proc>,
    pub version: Version,
    pub encoding: Text,
    pub format: Format,
    pub store: Text,
    pub extra: Vec<Info>,
}

impl Greeting {
    /// The one combination that every stock server accepts.
    pub fn new(role: Role, identity: Option<Proc>, (uid, gid): (u32, u32), format: Format) -> Self {
        Self {
            security: "native".into(),
            credential: [uid.to_ne_bytes(), gid.to_ne_bytes()].concat().into(),
            role,
            claimed_ids: (uid, gid),
            identity,
            version: Version::OURS,
            encoding: "v41".into(),
            format,
            store: "hash".into(),
            extra: Vec::new(),
        }
    }

    /// The greeting with its header.
    pub fn encode(&self) -> Result<Bytes> {
        let put_text = |body: &mut Vec<u8>, text: &[u8]| body.extend(text.iter().chain(&[0]));
        let mut body = Vec::new();
        put_text(&mut body, &self.security);
        body.put_u32(self.credential.len() as u32);
        body.put_slice(&self.credential);
        body.put_u8(self.role.0);
        if self.role != Role::CLIENT {
            body.put_u32(self.claimed_ids.0);
            body.put_u32(self.claimed_ids.1);
        }
        if let Some(identity) = &self.identity {
            put_text(&mut body, &identity.nspace);
            body.put_u32(identity.rank);
        }
        put_text(&mut body, self.version.to_string().as_bytes());
        put_text(&mut body, &self.encoding);
        body.put_u8(self.format as u8);
        put_text(&mut body, &self.store);
        if !self.extra.is_empty() {
            let mut extra = Writer::new(self.format);
            extra.list(&self.extra);
            body.put(extra.finish()?);
        }
        Ok([&[0xff; 8][..], &(body.len() as u32).to_ne_bytes(), &[0; 4], &body].concat().into())
    }

    pub fn decode(body: Bytes) -> Result<Self> {
        let mut fields = Fields(body);
        let security = fields.text()?;
        let length = fields.number()?;
        let credential = fields.bytes(length as usize)?;
        let role = Role(fields.bytes(1)?[0]);
        let claimed_ids = if role == Role::CLIENT {
            let mut ids = &credential[..];
            (ids.try_get_u32_ne().unwrap_or(u32::MAX), ids.try_get_u32_ne().unwrap_or(u32::MAX))
        } else {
            (fields.number()?, fields.number()?)
        };
        let identity =
            if role.states_identity() { Some(Proc::new(fields.text()?, fields.number()?)) } else { None };
        let (version, encoding) = (Version::parse(&fields.text()?), fields.text()?);
        let format =
            if fields.bytes(1)?[0] == Format::Described as u8 { Format::Described } else { Format::Plain };
        let store = fields.text()?;
        // Stock 4.2 ends with a stray zero.
        let has_extra = fields.0.iter().any(|&byte| byte != 0);
        let extra = if has_extra { Reader::new(fields.0, format).list()? } else { Vec::new() };
        Ok(Self {
            security,
            credential,
            role,
            claimed_ids,
            identity,
            version,
            encoding,
            format,
            store,
            extra,
        })
    }
}

/// How a server accepts a tool: its names, between two statuses.
pub struct ToolWelcome {
    /// The name for a tool that came without one.
    pub assigned: Option<Proc>,
    pub server: Proc,
}

impl ToolWelcome {
    const NSPACE_BYTES: usize = PMIX_MAX_NSLEN + 1;

    pub fn length(role: Role) -> usize {
        let names = if role.states_identity() { 1 } else { 2 };
        2 * size_of::<i32>() + names * (Self::NSPACE_BYTES + size_of::<u32>())
    }

    pub fn encode(&self) -> Bytes {
        let mut out = Vec::new();
        out.put_i32(Status::SUCCESS.0);
        for Proc { nspace, rank } in self.assigned.iter().chain([&self.server]) {
            out.extend(nspace.iter().chain(std::iter::repeat(&0)).take(Self::NSPACE_BYTES));
            out.put_u32(*rank);
        }
        out.put_i32(Status::SUCCESS.0);
        out.into()
    }

    pub fn decode(bytes: Bytes, role: Role) -> Result<Self> {
        let mut fields = Fields(bytes);
        Status(fields.number()?.cast_signed()).into_result()?;
        let mut name = || {
            Ok::<_, Status>(Proc::new(Fields(fields.bytes(Self::NSPACE_BYTES)?).text()?, fields.number()?))
        };
        let assigned = if role.states_identity() { None } else { Some(name()?) };
        let server = name()?;
        Status(fields.number()?.cast_signed()).into_result().map(|()| Self { assigned, server })
    }
}

struct Fields(Bytes);

impl Fields {
    fn bytes(&mut self, length: usize) -> Result<Bytes> {
        if length <= self.0.len() { Ok(self.0.split_to(length)) } else { Err(Status::READ_PAST_END) }
    }

    fn number(&mut self) -> Result<u32> {
        Ok(self.bytes(4)?.get_u32())
    }

    fn text(&mut self) -> Result<Text> {
        let length = memchr::memchr(0, &self.0).filter(|&length| length <= PMIX_MAX_NSLEN);
        let length = length.ok_or(Status::UNPACK_FAILURE)?;
        Ok(self.bytes(length + 1)?[..length].into())
    }
}
