//! A node map and a rank map, with a newline between them, and the job that they describe.
#![no_main]

use bytes::Bytes;
use ferropmix_fuzz::*;
use pmix::abi::PMIX_REGEX;
use pmix::types::{Info, Value, key};
use pmix::wire::{compress, maps};

/// Larger jobs are only parsed, which keeps the fuzzer quick.
const SMALL: usize = 2000;

fn seeds() {
    let blob =
        [&b"blob:\0component=zlib:\0size=20:\0"[..], &compress::deflate(b"a,b").unwrap(), b"\n0;1"].concat();
    seed(
        "map",
        [&b"pmix[n[2:1-3,7],login,gpu[1:1-2]a]\npmix[0-3;4,6]"[..], b"raw:a,here\nraw:0,2,4;1,3,5", &blob],
    );
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    let mut halves = data.splitn(2, |&byte| byte == b'\n').map(Bytes::copy_from_slice);
    let [node_map, rank_map] = [(); 2].map(|()| Value::Bytes(PMIX_REGEX, halves.next().unwrap_or_default()));
    let (Ok(names), Ok(spans)) = (maps::nodes(&node_map), maps::ranks(&rank_map)) else { return };
    if names.len() + spans.len() > SMALL {
        return;
    }
    let Ok(image) = build(vec![Info::new(key::NODE_MAP, node_map), Info::new(key::PROC_MAP, rank_map)]) else {
        return;
    };
    for (node, spans) in (0..).zip(spans) {
        let mut ranks = spans.into_iter().flat_map(|span| span.ranks().take(10));
        assert!(ranks.all(|rank| image.node_of(rank) == Some(node)));
    }
    if image.size().is_some_and(|size| (size as usize) < SMALL / 10) {
        written(|out| image.write_for_stock(pmix::store::RankShape::Blobs, out));
        _ = image.updated(&image, b"here");
    }
});
