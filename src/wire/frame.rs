//! Cuts a byte stream into greetings and messages.

use std::collections::VecDeque;

use bytes::{Buf, Bytes};

use crate::types::{Result, Status, limits, try_copy};

pub const HEADER_BYTES: usize = 16;

/// Stands in the header's padding when the body travels as a sealed file instead of inline.
const ATTACHED: u32 = u32::from_be_bytes(*b"memf");

/// What a message is for. A reply repeats the tag of its request.
pub mod tag {
    pub const EVENT: u32 = 0;
    pub const HEARTBEAT: u32 = 1;
    pub const OUTPUT: u32 = 2;
    /// Stock 6.1 keeps the upper half for requests that a server starts.
    pub const REQUESTS: std::ops::Range<u32> = 101..1 << 30;
}

/// What precedes a body, apart from its length.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The number that the server gave this client.
    pub peer_index: u32,
    pub tag: u32,
}

impl Header {
    pub fn inline(self, length: u32) -> [u8; HEADER_BYTES] {
        self.encode(length, 0)
    }

    pub fn attached(self) -> [u8; HEADER_BYTES] {
        self.encode(0, ATTACHED)
    }

    fn encode(self, length: u32, padding: u32) -> [u8; HEADER_BYTES] {
        zerocopy::transmute!([self.peer_index, self.tag, length, padding].map(u32::to_be_bytes))
    }
}

pub struct Frame {
    pub tag: u32,
    pub body: Bytes,
}

/// The bytes of one connection that have arrived and are not yet a whole message.
#[derive(Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    consumed: usize,
    /// What is still to come of a message that there was no memory for.
    to_skip: usize,
    /// The length of the unfinished message, with its header. Zero until the header has been accepted.
    announced: usize,
    attachments: VecDeque<Bytes>,
}

impl Inbox {
    /// If memory runs out in the middle of a large message, that message alone is dropped, and this gives its tag.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Option<u32>> {
        let (skipped, bytes) = bytes.split_at(self.to_skip.min(bytes.len()));
        self.to_skip -= skipped.len();
        self.bytes.drain(..std::mem::take(&mut self.consumed));
        if self.bytes.try_reserve(bytes.len()).is_ok() {
            self.bytes.extend_from_slice(bytes);
            return Ok(None);
        }
        if self.bytes.len() <= 2 * limits::GREETING_BYTES {
            return Err(Status::NOMEM);
        }
        let mut header = &self.bytes[4..];
        let (tag, length) = (header.get_u32(), header.get_u32() as usize);
        self.to_skip = (HEADER_BYTES + length).checked_sub(self.bytes.len()).ok_or(Status::NOMEM)?;
        (self.bytes, self.announced) = (Vec::new(), 0);
        self.push(bytes).map(|_| Some(tag))
    }

    /// Room for up to so many bytes more of the unfinished message, if it lacks `least` or more.
    /// They can be appended in place of a [`Self::push`].
    pub fn room(&mut self, least: usize) -> Option<(&mut Vec<u8>, usize)> {
        /// Beyond this, a peer has to send as much as it makes this side reserve.
        const ON_TRUST: usize = 1 << 20;
        let missing = self.announced.checked_sub(self.unread().len()).filter(|&missing| missing >= least)?;
        self.bytes.drain(..std::mem::take(&mut self.consumed));
        if self.bytes.capacity() - self.bytes.len() < least {
            self.bytes.try_reserve_exact(missing.min(self.bytes.len().max(ON_TRUST))).ok()?;
        }
        Some((&mut self.bytes, missing))
    }

    /// Adds the body for the next header that announces an attachment.
    pub fn attach(&mut self, body: Bytes) {
        self.attachments.push_back(body);
    }

    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.consumed..]
    }

    /// Takes `length` bytes after skipping `skip`, if that many have arrived.
    pub fn take(&mut self, skip: usize, length: usize) -> Result<Option<Bytes>> {
        const WORTH_KEEPING: usize = 4096;
        let (start, end) = (self.consumed + skip, self.consumed + skip + length);
        let Some(wanted) = self.bytes.get(start..end) else { return Ok(None) };
        if length > WORTH_KEEPING && length > self.bytes.len() / 2 {
            // A large message takes the buffer with it, which spares a copy and keeps idle peers small.
            let rest = try_copy(&self.bytes[end..])?;
            self.consumed = 0;
            return Ok(Some(Bytes::from(std::mem::replace(&mut self.bytes, rest)).slice(start..end)));
        }
        let taken = try_copy(wanted)?.into();
        self.consumed = end;
        Ok(Some(taken))
    }

    /// The body of the greeting, whose length alone is in host byte order.
    pub fn greeting(&mut self) -> Result<Option<Bytes>> {
        let Some(mut header) = self.unread().get(8..HEADER_BYTES) else { return Ok(None) };
        match header.get_u32_ne() as usize {
            length @ ..=limits::GREETING_BYTES => self.take(HEADER_BYTES, length),
            _ => Err(Status::OUT_OF_RESOURCE),
        }
    }

    /// The next message. One that announces more than `limit` bytes fails before it has arrived.
    pub fn frame(&mut self, limit: usize) -> Result<Option<Frame>> {
        let Some(mut header) = self.unread().get(4..HEADER_BYTES) else { return Ok(None) };
        let (tag, length, padding) = (header.get_u32(), header.get_u32() as usize, header.get_u32());
        if length > limit {
            return Err(Status::OUT_OF_RESOURCE);
        }
        self.announced = HEADER_BYTES + length;
        let Some(mut body) = self.take(HEADER_BYTES, length)? else { return Ok(None) };
        self.announced = 0;
        if (length, padding) == (0, ATTACHED) {
            body = self.attachments.pop_front().ok_or(Status::UNPACK_FAILURE)?;
        }
        Ok(Some(Frame { tag, body }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_message_is_completed_in_place_and_reserves_no_more_than_it_has_earned() {
        let body: Vec<u8> = (0..5_000_000u32).map(|index| (index % 251) as u8).collect();
        let header = |tag, length: usize| Header { peer_index: 0, tag }.inline(length as u32);
        let stream = [&header(7, 1)[..], b"a", &header(8, body.len()), &body, &header(9, 0)].concat();
        let (mut inbox, mut sent, mut in_place, mut frames) = (Inbox::default(), 0, 0, Vec::new());
        while sent < stream.len() {
            let rest = &stream[sent..];
            sent += match inbox.room(2048) {
                Some((kept, missing)) => {
                    assert!(kept.capacity() <= 2 * sent + (1 << 20));
                    let length = missing.min(kept.capacity() - kept.len()).min(99_999);
                    kept.extend_from_slice(&rest[..length]);
                    in_place += length;
                    length
                }
                None => inbox.push(&rest[..rest.len().min(2048)]).map(|_| 2048).unwrap(),
            };
            frames
                .extend(std::iter::from_fn(|| inbox.frame(usize::MAX).unwrap()).map(|it| (it.tag, it.body)));
        }
        assert!(frames == [(7, "a".into()), (8, body.into()), (9, Bytes::new())]);
        assert!(in_place > 4_990_000);
    }
}
