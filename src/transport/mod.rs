//! Sockets: listening, connecting, peer identity and per-peer buffers.
