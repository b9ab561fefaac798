use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::types::datatype::{self, Holding};
use crate::types::limits;
use crate::wire::{Format, compress};

fn text() -> impl Strategy<Value = Text> {
    vec(1..=u8::MAX, 0..40).prop_map(Text::from)
}

fn scalar(number: Number, size: usize) -> BoxedStrategy<u64> {
    match number {
        Number::Bool => (0..=1u64).boxed(),
        Number::Pointer => Just(0).boxed(),
        Number::Float if size == 4 => any::<f32>().prop_map(|real| real.to_bits().into()).boxed(),
        Number::Float => any::<f64>().prop_map(f64::to_bits).boxed(),
        _ => (any::<i64>(), 0..64)
            .prop_map(move |(bits, shift)| number.widen((bits >> shift) as u64, size))
            .boxed(),
    }
}

fn kinds(wanted: fn(&Layout) -> bool) -> impl Strategy<Value = DataType> {
    select(datatype::all().filter(|(_, layout)| wanted(layout)).map(|(kind, _)| kind).collect::<Vec<_>>())
}

fn array(kind: DataType, depth: u32) -> BoxedStrategy<Value> {
    let &Layout { shape, size, .. } = layout(kind).unwrap();
    let elements = if depth == 0 || kind == PMIX_UNDEF {
        Just(Vec::new()).boxed()
    } else {
        vec(element(kind, depth - 1), 0..4).boxed()
    };
    let gather = move |values: Vec<Value>| match (kind, shape) {
        (PMIX_INFO, _) => Array::Infos(values.into_iter().filter_map(Info::from_record).collect()),
        (PMIX_PROC, _) => {
            Array::Procs(values.iter().flat_map(|value| value.as_procs().unwrap().to_vec()).collect())
        }
        (_, Shape::Scalar(_)) => {
            let mut memory = vec![0; values.len() * size];
            for (slot, value) in memory.chunks_mut(size).zip(values) {
                let Value::Scalar(_, bits) = value else { unreachable!() };
                Number::store(bits, slot);
            }
            Array::Scalars(kind, memory.into())
        }
        _ => Array::Values(kind, values),
    };
    elements.prop_map(gather).prop_map(Value::Array).boxed()
}

fn field(field: &Field, depth: u32) -> BoxedStrategy<Value> {
    match field.form {
        Form::One(kind) if field.packed => element(kind, depth),
        Form::One(kind) => Just(Value::Scalar(kind, 0)).boxed(),
        Form::Chars(_) => text().prop_map(Value::from).boxed(),
        Form::Argv => vec(text(), 0..3).prop_map(|texts| Value::strings(&texts)).boxed(),
        Form::Counted(kind, _) => array(kind, depth),
    }
}

fn element(kind: DataType, depth: u32) -> BoxedStrategy<Value> {
    let (layout, optional) = (layout(kind).unwrap(), || prop::option::of(text()));
    match layout.shape {
        Shape::Undef => Just(Value::Undef).boxed(),
        Shape::Scalar(number) => {
            scalar(number, layout.size).prop_map(move |bits| Value::Scalar(kind, bits)).boxed()
        }
        Shape::String => optional().prop_map(Value::String).boxed(),
        Shape::Bytes | Shape::Buffer => {
            vec(any::<u8>(), 0..200).prop_map(move |bytes| Value::Bytes(kind, bytes.into())).boxed()
        }
        Shape::Regex => select(vec![
            &b""[..],
            b"raw:a,b\0",
            b"pmix[n[2:1-3]]\0",
            b"a,b\0",
            b"blob:\0component=zlib:\0size=2:\0\0x",
        ])
        .prop_map(move |regex| Value::Bytes(kind, regex.into()))
        .boxed(),
        Shape::Array => kinds(|_| true).prop_flat_map(move |kind| array(kind, depth)).boxed(),
        Shape::Value => kinds(|layout| layout.holding != Holding::Never)
            .prop_flat_map(move |kind| element(kind, depth))
            .boxed(),
        Shape::Cpuset => {
            optional().prop_map(move |list| Value::Record(kind, vec![Value::String(list)])).boxed()
        }
        Shape::Topology => Just(Value::Record(kind, vec![Value::String(None)])).boxed(),
        Shape::Record(_) if kind == PMIX_PROC => {
            (text(), any::<u32>()).prop_map(|(nspace, rank)| Proc { nspace, rank }.into()).boxed()
        }
        Shape::Record(_) if kind == PMIX_ENVAR => (optional(), optional(), any::<u8>())
            .prop_map(|(name, value, separator)| Envar { name, value, separator }.into())
            .boxed(),
        Shape::Record(fields) => {
            let fields: Vec<_> = fields.iter().map(|it| field(it, depth)).collect();
            fields.prop_map(move |values| Value::Record(kind, values)).boxed()
        }
    }
}

fn encoded(write: impl FnOnce(&mut Writer)) -> Bytes {
    let mut out = Writer::new(Format::Plain);
    write(&mut out);
    out.finish().unwrap()
}

fn reader(bytes: impl Into<Bytes>) -> Reader {
    Reader::new(bytes.into(), Format::Plain)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_type_round_trips((kind, value) in kinds(|_| true).prop_flat_map(|kind| (Just(kind), element(kind, 3)))) {
        let mut input = reader(encoded(|out| out.element(kind, &value)));
        prop_assert_eq!(input.element(kind), Ok(value));
        prop_assert!(input.is_empty());
    }

    #[test]
    fn skipping_agrees_with_reading_on_damaged_input(value in element(PMIX_VALUE, 3), at: usize, byte: u8, keep: usize) {
        let mut bytes = encoded(|out| value.write(out)).to_vec();
        let length = bytes.len();
        bytes[at % length] = byte;
        bytes.truncate(keep % (2 * length));
        let (mut reading, mut skipping) = (reader(bytes.clone()), reader(bytes));
        let read = Value::read(&mut reading);
        prop_assert_eq!(skipping.skip_value(), read.clone().map(|value| value.kind()));
        if let Ok(value) = read {
            prop_assert_eq!(skipping.position(), reading.position());
            encoded(|out| value.write(out));
        }
    }

    #[test]
    fn applications_round_trip(record in element(PMIX_APP, 2)) {
        let app = App::from_record(record).unwrap();
        prop_assert_eq!(App::read(&mut reader(encoded(|out| app.write(out)))), Ok(app));
    }

    #[test]
    fn compressed_text_round_trips(text in text()) {
        let framed = compress::deflate(&text).unwrap();
        prop_assert_eq!(compress::plain(Value::Bytes(PMIX_COMPRESSED_STRING, framed.into())), Ok(text.into()));
    }
}

#[test]
fn nesting_is_bounded() {
    let nested = |levels| [[PMIX_DATA_ARRAY as u8, 1].repeat(levels - 1), vec![0, 0]].concat();
    assert!(reader(nested(limits::NESTING)).element(PMIX_DATA_ARRAY).is_ok());
    assert_eq!(reader(nested(limits::NESTING + 1)).element(PMIX_DATA_ARRAY), Err(Status::UNPACK_FAILURE));
}

#[test]
fn tiny_elements_cannot_claim_much_memory() {
    let claim = |kind: DataType, count: u64, body: usize| {
        let bytes = encoded(|out| {
            out.unsigned(kind.into());
            out.unsigned(count);
            out.raw(&vec![0; body]);
        });
        reader(bytes).element(PMIX_DATA_ARRAY)
    };
    assert_eq!(claim(PMIX_UNDEF, u64::MAX, 0), Ok(Value::Array(Array::Values(PMIX_UNDEF, Vec::new()))));
    assert_eq!(claim(PMIX_POINTER, 1 << 40, 1), Err(Status::OUT_OF_RESOURCE));
    assert_eq!(claim(PMIX_INFO, 1 << 40, 100), Err(Status::READ_PAST_END));
    assert_eq!(claim(PMIX_VALUE, 1 << 21, 1 << 21), Err(Status::OUT_OF_RESOURCE));
}

#[test]
fn names_fit_their_c_arrays() {
    let proc = |length| encoded(|out| Proc::new(vec![b'n'; length], 0).write(out));
    assert!(Proc::read(&mut reader(proc(NSPACE_SIZE - 1))).is_ok());
    assert_eq!(Proc::read(&mut reader(proc(NSPACE_SIZE))), Err(Status::UNPACK_FAILURE));
    let info = encoded(|out| Info::new(&[b'k'; KEY_SIZE], true).write(out));
    assert_eq!(Info::read(&mut reader(info)), Err(Status::UNPACK_FAILURE));
}

#[test]
fn an_unsigned_int_travels_as_a_signed_one() {
    assert_eq!(encoded(|out| out.element(PMIX_UINT, &Value::Scalar(PMIX_UINT, 3))), [6][..]);
}

#[test]
fn inflating_holds_the_stream_to_its_header() {
    let mut framed = compress::deflate(&[7; 1000]).unwrap();
    for (length, failure) in
        [(999, Status::UNPACK_FAILURE), (1001, Status::UNPACK_FAILURE), (u32::MAX, Status::OUT_OF_RESOURCE)]
    {
        framed[..4].copy_from_slice(&length.to_ne_bytes());
        assert_eq!(compress::inflate(&framed), Err(failure));
    }
}
