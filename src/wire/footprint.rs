//! How much C memory a value takes, counted as stock counts it.

use super::compress::inflated_length;
use crate::abi::*;
use crate::types::datatype::{Form, Shape, layout};
use crate::types::{Array, DataType, Result, Text, Value};

/// The size of an element and of all that it owns, with compressed data at its plain size.
pub fn footprint(kind: DataType, value: &Value) -> Result<usize> {
    let owned = match kind {
        PMIX_VALUE => held(value)?,
        _ => owned(value)?,
    };
    Ok(layout(kind)?.size + owned)
}

/// What a `pmix_value_t` adds to its own size.
fn held(value: &Value) -> Result<usize> {
    match value.kind() {
        PMIX_STRING | PMIX_COMPRESSED_STRING | PMIX_COMPRESSED_BYTE_OBJECT => owned(value),
        kind => footprint(kind, value),
    }
}

fn text_size(text: Option<&Text>) -> usize {
    text.map_or(0, |text| text.len()) + 1
}

fn owned(value: &Value) -> Result<usize> {
    Ok(match value {
        Value::Undef | Value::Scalar(..) | Value::Proc(_) => 0,
        Value::String(text) => text_size(text.as_ref()),
        Value::Bytes(PMIX_COMPRESSED_STRING, framed) => inflated_length(framed).unwrap_or(0) + 1,
        Value::Bytes(PMIX_COMPRESSED_BYTE_OBJECT, framed) => inflated_length(framed).unwrap_or(0),
        Value::Bytes(_, bytes) | Value::Array(Array::Scalars(_, bytes)) => bytes.len(),
        Value::Envar(envar) => text_size(envar.name.as_ref()) + text_size(envar.value.as_ref()),
        Value::Array(array) => {
            array.elements().map(|element| footprint(array.kind(), &element)).sum::<Result<_>>()?
        }
        Value::Record(kind, values) => match layout(*kind)?.shape {
            Shape::Record(fields) => fields
                .iter()
                .zip(values)
                .map(|(field, value)| field_size(*kind, field.form, value))
                .sum::<Result<_>>()?,
            _ => values.iter().map(owned).sum::<Result<_>>()?,
        },
    })
}

fn field_size(record: DataType, form: Form, value: &Value) -> Result<usize> {
    match (form, value) {
        (Form::One(PMIX_VALUE), _) => footprint(PMIX_VALUE, value),
        (Form::Chars(_), _) if record != PMIX_INFO => Ok(0),
        (Form::Argv, Value::Array(texts)) => texts.elements().map(|text| owned(&text)).sum(),
        _ => owned(value),
    }
}
