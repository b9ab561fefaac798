//! Ordering values, and reading them as another type.

use std::cmp::Ordering;

use super::datatype::{Layout, Number, Shape, layout};
use super::{DataType, Result, Status, Value};
use crate::abi::*;

/// The types that are quantities, as opposed to enumerations, flags and addresses.
fn numeric(kind: DataType) -> Result<(Number, usize)> {
    match (kind, *layout(kind).map_err(|_| Status::BAD_PARAM)?) {
        (
            PMIX_SIZE..=PMIX_DOUBLE | PMIX_STATUS | PMIX_PROC_RANK,
            Layout { shape: Shape::Scalar(number), size, .. },
        ) => Ok((number, size)),
        _ => Err(Status::BAD_PARAM),
    }
}

fn order_numbers(kind: DataType, first: u64, second: u64) -> Result<Ordering> {
    let layout = layout(kind)?;
    Ok(match layout.shape {
        Shape::Scalar(Number::Signed | Number::SignedBits) => first.cast_signed().cmp(&second.cast_signed()),
        Shape::Scalar(Number::Float) => {
            let [first, second] = [first, second].map(|bits| Number::real(bits, layout.size));
            first.partial_cmp(&second).unwrap_or_else(|| first.total_cmp(&second))
        }
        _ => first.cmp(&second),
    })
}

/// The first verdict that is not equality.
fn first_difference(
    mut verdicts: impl Iterator<Item = Result<pmix_value_cmp_t>>,
) -> Result<pmix_value_cmp_t> {
    verdicts.find(|verdict| *verdict != Ok(PMIX_EQUAL)).unwrap_or(Ok(PMIX_EQUAL))
}

impl Value {
    /// Orders by contents. Among byte objects and arrays the longer is the greater, and an info's flags do not count.
    pub fn compare(&self, other: &Self) -> Result<pmix_value_cmp_t> {
        let order = match (self, other) {
            _ if self.kind() != other.kind() => return Ok(PMIX_VALUE_TYPE_DIFFERENT),
            (&Self::Scalar(kind, first), &Self::Scalar(_, second)) => order_numbers(kind, first, second)?,
            (Self::String(first), Self::String(second)) => first.cmp(second),
            (Self::Bytes(_, first), Self::Bytes(_, second)) => {
                (first.len(), first).cmp(&(second.len(), second))
            }
            (Self::Proc(first), Self::Proc(second)) => first.cmp(second),
            (Self::Envar(a), Self::Envar(b)) => {
                (&a.name, &a.value, a.separator).cmp(&(&b.name, &b.value, b.separator))
            }
            (Self::Array(first), Self::Array(second)) => match first.len().cmp(&second.len()) {
                _ if first.kind() != second.kind() => return Ok(PMIX_VALUE_TYPE_DIFFERENT),
                Ordering::Equal => {
                    return first_difference(
                        first.elements().zip(second.elements()).map(|(a, b)| a.compare(&b)),
                    );
                }
                order => order,
            },
            (Self::Record(kind, first), Self::Record(_, second)) => {
                let fields = first
                    .iter()
                    .zip(second)
                    .enumerate()
                    .filter(|&(index, _)| (*kind, index) != (PMIX_INFO, 1));
                return first_difference(fields.map(|(_, (first, second))| first.compare(second)));
            }
            _ => Ordering::Equal,
        };
        Ok(match order {
            Ordering::Equal => PMIX_EQUAL,
            Ordering::Greater => PMIX_VALUE1_GREATER,
            Ordering::Less => PMIX_VALUE2_GREATER,
        })
    }

    /// Like [`Value::as_flag`], but a string counts too, by how it starts.
    pub fn truth(&self) -> Option<bool> {
        let Self::String(text) = self else { return self.as_flag() };
        let text = text.as_deref().unwrap_or_default().trim_ascii_start();
        if text.first().is_none_or(u8::is_ascii_digit) {
            return Some(
                text.is_empty()
                    || text.iter().take_while(|byte| byte.is_ascii_digit()).any(|&digit| digit != b'0'),
            );
        }
        let means = |word: &str| match word.len() {
            1 => text.eq_ignore_ascii_case(word.as_bytes()),
            length => text.get(..length).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes())),
        };
        let words =
            [(true, ["yes", "true", "enable", "y", "t"]), (false, ["no", "false", "disable", "n", "f"])];
        words.into_iter().find(|(_, words)| words.iter().copied().any(means)).map(|(truth, _)| truth)
    }

    /// A number as another numeric type. An integer type takes the whole part of a real.
    pub fn convert(&self, kind: DataType) -> Result<Self> {
        let &Self::Scalar(source, bits) = self else { return Err(Status::BAD_PARAM) };
        let ((from, from_size), (to, size)) = (numeric(source)?, numeric(kind)?);
        let integer = self.as_integer::<i128>();
        let real = integer.map_or_else(|| Number::real(bits, from_size), |integer| integer as f64);
        let converted = match to {
            Number::Float if size == size_of::<f64>() => Some(real.to_bits()),
            Number::Float => Some(real as f32)
                .filter(|narrow| narrow.is_finite() == real.is_finite())
                .map(|narrow| narrow.to_bits().into()),
            Number::Unsigned | Number::UnsignedBits if real < 0.0 => {
                return Err(Status(PMIX_ERR_CHANGE_SIGN));
            }
            _ if from == Number::Float && real.is_nan() => None,
            _ => {
                let whole = integer.unwrap_or(real as i128);
                Some(to.widen(whole as u64, size))
                    .filter(|&bits| Self::Scalar(kind, bits).as_integer() == Some(whole))
            }
        };
        converted.map(|bits| Self::Scalar(kind, bits)).ok_or(Status(PMIX_ERR_LOST_PRECISION))
    }
}
