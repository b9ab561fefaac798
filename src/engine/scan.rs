//! Reading ahead for a process that gets from one rank after another, where a fence has brought it no data.

use crate::types::{Proc, Rank};

/// How many ranks in a row make a scan. Neighbours in a ring or a tree are fewer.
const SHORTEST: Rank = 4;
const MOST_AHEAD: Rank = 256;

/// The ranks from `first` up to `next` have been asked for or read ahead.
#[derive(Default)]
pub(super) struct Scan {
    first: Option<Proc>,
    next: Rank,
}

impl Scan {
    /// Notes that `reader` has asked for `owner`, and offers `take` the following ranks until it declines.
    /// They are never more than those before, so a scan that stops has not had much for nothing.
    pub fn advance(&mut self, reader: &Proc, owner: &Proc, mut take: impl FnMut(Rank) -> bool) {
        let is_reader = |rank| rank == reader.rank && owner.nspace == reader.nspace;
        let follows = owner.rank == self.next || is_reader(self.next) && owner.rank == self.next + 1;
        let first = match &self.first {
            Some(first) if follows && first.nspace == owner.nspace => first.rank,
            _ => self.first.insert(owner.clone()).rank,
        };
        self.next = owner.rank + 1;
        let length = self.next - first;
        if length >= SHORTEST {
            let end = self.next.saturating_add(length.min(MOST_AHEAD)).min(crate::abi::PMIX_RANK_VALID);
            self.next = (self.next..end).find(|&rank| !(is_reader(rank) || take(rank))).unwrap_or(end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ranks that `reader` has to ask for, and those that come unasked, if it wants `ranks` of a job of 64.
    fn read(reader: Rank, ranks: impl IntoIterator<Item = Rank>) -> (Vec<Rank>, Vec<Rank>) {
        let (mut scan, mut asked, mut ahead) = (Scan::default(), Vec::new(), Vec::new());
        for rank in ranks.into_iter().filter(|&rank| rank != reader) {
            if !ahead.contains(&rank) {
                asked.push(rank);
                scan.advance(&Proc::new("job", reader), &Proc::new("job", rank), |rank| {
                    ahead.extend((rank < 64).then_some(rank));
                    rank < 64
                });
            }
        }
        (asked, ahead)
    }

    #[test]
    fn a_scan_takes_ever_longer_steps_and_leaves_out_the_reader() {
        for (reader, expected) in
            [(63, &[0, 1, 2, 3, 8, 18, 38][..]), (2, &[0, 1, 3, 8, 18, 38]), (8, &[0, 1, 2, 3, 9, 20, 42])]
        {
            let (asked, ahead) = read(reader, 0..64);
            assert_eq!(asked, expected);
            assert_eq!(asked.len() + ahead.len(), 63);
            assert!(!ahead.contains(&reader));
        }
    }

    #[test]
    fn other_orders_read_nothing_ahead() {
        assert_eq!(read(9, [8, 10, 1, 17]).1, []);
        assert_eq!(read(9, (0..64).rev()).1, []);
        assert_eq!(read(9, (0..64).step_by(2)).1, []);
    }
}
