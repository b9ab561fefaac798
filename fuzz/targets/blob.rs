//! What reaches the library as one block of bytes. The first byte says which kind it is.
#![no_main]

use bytes::Bytes;
use ferropmix_fuzz::*;
use pmix::abi::PMIX_COMPRESSED_BYTE_OBJECT;
use pmix::store::{Harvest, Image, Row};
use pmix::types::{Proc, Value, key};
use pmix::wire::Reader;
use pmix::wire::fence_blob::{self, BlobForm, Owner, Part};

fn seeds() {
    let key_values = written(|out| _ = out.key_values(&sample_infos()));
    let fence =
        |form, owner| fence_blob::encode(form, &[Part { owner, key_values: key_values.clone() }]).unwrap();
    let blobs = [
        (0, fence(BlobForm::Before6, Owner::Offset(2))),
        (0, fence(BlobForm::Since6, Owner::Proc(Proc::new("job", 2)))),
        (1, key_values.clone()),
        (2, Harvest::from_iter([(1, Row::from_infos(&sample_infos()).unwrap())]).bytes().clone()),
        (3, written(|out| _ = out.key_values(&description()))),
        (5, pmix::fabric::blob::encode([("UCX_TLS".into(), "rc".into())]).unwrap()),
        (4, build(description()).unwrap().bytes().clone()),
    ];
    seed("blob", blobs.map(|(kind, blob)| [&[kind], &blob[..]].concat()));
}

fn index(items: &[u8]) {
    let Ok(row) = Row::index([reader(items)]) else { return };
    assert!(row.entries().iter().flatten().all(|entry| row.get(&entry.key).is_some()));
}

fn look_into(image: Image) {
    for key in [key::HOSTNAME, key::LOCAL_RANK, key::APP_RANK, key::GLOBAL_RANK, b"k"] {
        image.rank_value(1, key);
    }
    image.node_value(image.this_node(), key::LOCAL_SIZE);
    image.session_entries();
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    let Some((kind, blob)) = data.split_first() else { return };
    let bytes = Bytes::copy_from_slice(blob);
    match kind {
        0 => fence_blob::decode(bytes).iter().flatten().for_each(|part| index(&part.key_values)),
        1 => index(blob),
        2 => {
            let harvest = Harvest::open(bytes);
            harvest.ranks().filter_map(|rank| harvest.row(rank)).for_each(|row| _ = (row.get(b"k"), row.entries()));
        }
        3 => reader(blob).until_end(Reader::key_value).and_then(build).into_iter().for_each(look_into),
        4 => Image::open(bytes, b"here").into_iter().for_each(look_into),
        5 => _ = pmix::fabric::blob::decode(&bytes.into()),
        _ => _ = pmix::fabric::blob::decode(&Value::Bytes(PMIX_COMPRESSED_BYTE_OBJECT, bytes)),
    }
});
