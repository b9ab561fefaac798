//! One job's output that no one has asked for yet.

use std::collections::VecDeque;

use bytes::Bytes;

use super::flow::PIECE_OVERHEAD;
use crate::abi::{PMIX_VALUE, pmix_iof_channel_t};
use crate::types::Map;
use crate::wire::{Chunk, footprint};

#[derive(Default)]
struct Queue {
    /// Each with its place in the order of arrival over all channels.
    chunks: VecDeque<(u64, Chunk)>,
    bytes: usize,
}

#[derive(Default)]
pub struct Cache {
    queues: Map<pmix_iof_channel_t, Queue>,
    arrivals: u64,
    /// The memory that it takes.
    pub weight: usize,
}

pub fn weight(chunk: &Chunk) -> usize {
    chunk.data.len()
        + PIECE_OVERHEAD
        + chunk
            .info
            .iter()
            .map(|info| PIECE_OVERHEAD + footprint(PMIX_VALUE, &info.value).unwrap_or(0))
            .sum::<usize>()
}

impl Cache {
    /// Keeps at most `limit` bytes of the chunk's channel, and grows by no more than `room`.
    pub fn keep(&mut self, chunk: &Chunk, limit: usize, drop_oldest: bool, room: usize) {
        let queue = self.queues.entry(chunk.channel).or_default();
        let limit = limit.min(queue.bytes + room);
        let kept = if drop_oldest {
            &chunk.data[chunk.data.len().saturating_sub(limit)..]
        } else {
            &chunk.data[..chunk.data.len().min(limit.saturating_sub(queue.bytes))]
        };
        if kept.is_empty() && !chunk.data.is_empty() {
            return;
        }
        // A slice would keep the whole of a large chunk alive.
        let data =
            if kept.len() == chunk.data.len() { chunk.data.clone() } else { Bytes::copy_from_slice(kept) };
        let (chunk, ceiling) = (Chunk { data, ..chunk.clone() }, self.weight + room);
        (queue.bytes, self.weight) = (queue.bytes + chunk.data.len(), self.weight + weight(&chunk));
        self.arrivals += 1;
        queue.chunks.push_back((self.arrivals, chunk));
        while queue.bytes > limit && drop_oldest || self.weight > ceiling {
            let excess = queue.bytes.saturating_sub(limit);
            if let Some((_, oldest)) = queue
                .chunks
                .front_mut()
                .filter(|(_, oldest)| drop_oldest && (1..oldest.data.len()).contains(&excess))
            {
                oldest.data = oldest.data.slice(excess..);
                (queue.bytes, self.weight) = (queue.bytes - excess, self.weight - excess);
                continue;
            }
            let Some((_, dropped)) =
                (if drop_oldest { queue.chunks.pop_front() } else { queue.chunks.pop_back() })
            else {
                break;
            };
            (queue.bytes, self.weight) = (queue.bytes - dropped.data.len(), self.weight - weight(&dropped));
        }
    }

    /// Removes the chunks that are wanted, in the order in which they came.
    pub fn take(&mut self, wanted: impl Fn(&Chunk) -> bool) -> Vec<Chunk> {
        let mut taken = Vec::new();
        for queue in self.queues.values_mut() {
            for (arrival, chunk) in std::mem::take(&mut queue.chunks) {
                if wanted(&chunk) {
                    (queue.bytes, self.weight) =
                        (queue.bytes - chunk.data.len(), self.weight - weight(&chunk));
                    taken.push((arrival, chunk));
                } else {
                    queue.chunks.push_back((arrival, chunk));
                }
            }
        }
        taken.sort_by_key(|(arrival, _)| *arrival);
        taken.into_iter().map(|(_, chunk)| chunk).collect()
    }
}
