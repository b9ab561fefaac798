//! Every limit on what a caller or a peer can make the library hold. `docs/security.md` lists them.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// The body of a greeting; stock's limit too.
pub const GREETING_BYTES: usize = 128 * 1024;
/// How long a new connection may take to finish its greeting.
pub const GREETING_TIME: Duration = Duration::from_secs(30);
/// The body of one message to a server.
pub const MESSAGE_BYTES: usize = 256 * MIB;
/// Arrays inside arrays.
pub const NESTING: usize = 32;
/// The memory that decoding may take for each byte read, beyond [`DECODED_ALLOWANCE`].
pub const DECODED_PER_BYTE: usize = 8;
/// The memory that decoding one buffer may take, however little it has read.
pub const DECODED_ALLOWANCE: usize = 32 * MIB;
/// What one compressed value may inflate to.
pub const INFLATED_BYTES: usize = 256 * MIB;
/// The nodes that a node map may expand to.
pub const MAP_NODES: usize = 1 << 20;
/// The ranks that a rank map may expand to.
pub const MAP_RANKS: usize = 1 << 26;
/// Unsent output past which a server stops reading that peer's requests.
pub const BACKLOG_PAUSE_BYTES: usize = MIB;
/// Unsent output past which a server drops the peer.
pub const BACKLOG_BYTES: usize = 256 * MIB;
/// Events whose handler has not called its completion function yet.
pub const UNFINISHED_EVENTS: usize = 4096;
/// The encoded size of all cached events together.
pub const CACHED_EVENT_BYTES: usize = 64 * MIB;
/// Requests of one peer that are waiting for an answer.
pub const REQUESTS_PER_PEER: usize = 1 << 17;
/// The keys of one call of `PMIx_Query_info`.
pub const QUERY_KEYS: usize = 1 << 16;
/// The qualifiers of one query, and the functions whose attributes it asks for.
pub const QUERY_QUALIFIERS: usize = 1024;
/// The encoded size of what the library itself answers to one call of `PMIx_Query_info`.
pub const QUERY_RESULT_BYTES: usize = 64 * MIB;
/// One parameter file.
pub const PARAM_FILE_BYTES: u64 = MIB as u64;
/// The processor numbers that a cpuset or a locality string may name.
pub const PROCESSORS: u32 = 1 << 20;
/// The event codes that one peer is registered for.
pub const CODES_PER_PEER: usize = 1 << 20;
/// The files and directories that one rank or job has registered for clean-up.
pub const CLEANUP_PATHS: usize = 1 << 16;
/// The different sets of directives with which fabrics have been registered.
pub const FABRIC_SELECTIONS: usize = 1024;
