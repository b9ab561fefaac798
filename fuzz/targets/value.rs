//! One value of any type: what is read can be printed, measured, copied to C and written again.
#![no_main]

use ferropmix_fuzz::*;
use pmix::abi::*;
use pmix::cmem::CArray;
use pmix::types::{Info, Value, datatype, print};
use pmix::wire::{Item, Writer, compress, footprint};

fn seeds() {
    let arrays =
        datatype::all().map(|(kind, _)| vec![PMIX_DATA_ARRAY as u8, kind as u8, 1, 2, 0, 0, 0, 0, 0, 0]);
    seed("value", arrays.chain([written(|out| Value::from(sample_infos()).write(out)).to_vec()]));
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    let mut input = reader(data);
    let Ok(value) = Value::read(&mut input) else { return };
    let mut skipping = reader(data);
    assert_eq!((skipping.skip_value(), skipping.position()), (Ok(value.kind()), input.position()));
    // Pointers take no bytes on the wire, so a few bytes stand for as many as the limit allows.
    if footprint(PMIX_VALUE, &value).is_ok_and(|bytes| bytes < 1 << 20) {
        _ = print::element(None, PMIX_VALUE, &value);
        _ = CArray::new(&[Info::new(b"k", value.clone())]);
        let mut out = Writer::default();
        value.write(&mut out);
        if let Ok(again) = out.finish() {
            assert_eq!(written(|out| Value::read(&mut reader(&again)).unwrap().write(out)), again);
        }
    }
    _ = compress::plain(value);
});
