//! Sets of port numbers, kept as ranges.

use std::fmt;

/// Sorted ranges that neither overlap nor touch, each from its first port to one past its last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PortSet(Vec<(u32, u32)>);

impl PortSet {
    pub fn of(ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|(start, end)| start < end).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges)
    }

    /// Reads a list such as `32000-32100,33005`.
    pub fn parse(text: &str) -> Option<Self> {
        let port = |text: &str| text.trim().parse::<u16>().ok().filter(|&port| port > 0).map(u32::from);
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some((port(first)?, port(last)? + 1)).filter(|(start, end)| start < end)
        };
        text.split(',').map(range).collect::<Option<Vec<_>>>().map(Self::of)
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn with(&self, other: &Self) -> Self {
        Self::of(self.0.iter().chain(&other.0).copied())
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut left = Vec::new();
        for &(mut start, end) in &self.0 {
            let first_hole = other.0.partition_point(|hole| hole.1 <= start);
            for hole in other.0[first_hole..].iter().take_while(|hole| hole.0 < end) {
                left.push((start, hole.0));
                start = hole.1;
            }
            left.push((start, end));
        }
        Self::of(left)
    }

    /// The `count` lowest ports, if there are that many.
    pub fn lowest(&self, count: usize) -> Option<Self> {
        let mut wanted = u32::try_from(count).ok()?;
        let taken = Self::of(self.0.iter().map(|&(start, end)| {
            let length = wanted.min(end - start);
            wanted -= length;
            (start, start + length)
        }));
        (wanted == 0).then_some(taken)
    }
}

impl fmt::Display for PortSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, &(start, end)) in self.0.iter().enumerate() {
            write!(out, "{}{start}", if index == 0 { "" } else { "," })?;
            if end - start > 1 {
                write!(out, "-{}", end - 1)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> PortSet {
        PortSet::parse(text).unwrap()
    }

    #[test]
    fn lists_are_normalised_or_refused() {
        assert_eq!(set("30, 10-12,13,11 - 14,65535").to_string(), "10-14,30,65535");
        for bad in ["", "0", "65536", "9-3", "1,,2", "a"] {
            assert_eq!(PortSet::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn ports_are_taken_around_holes() {
        let free = set("10-19,30-39").without(&set("5-10,12,18-31"));
        assert_eq!(free.to_string(), "11,13-17,32-39");
        assert_eq!(free.lowest(7).unwrap().to_string(), "11,13-17,32");
        assert_eq!(free.lowest(15), None);
    }
}
