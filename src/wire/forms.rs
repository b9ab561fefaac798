//! The ways in which one field of a request can be laid out.

use bytes::Bytes;

use super::{Format, Item, Reader, Version, Writer};
use crate::abi::*;
use crate::types::{DataType, Proc, Result, Status, Text, Value};

pub trait Form<T> {
    fn write(field: &T, out: &mut Writer, peer: Version);
    fn read(input: &mut Reader, peer: Version) -> Result<T>;
}

/// One item.
pub struct One;
/// A size, then one item with that many elements.
pub struct List;
/// A size, then that many items.
pub struct Separate;
/// Items up to the end of the message.
pub struct ToEnd;
/// One item, unless the message ends here.
pub struct Trailing;
/// A string that may be NULL.
pub struct Nullable;
pub struct ByteObject;
/// One integer of the given type.
pub struct Number<const KIND: DataType>;
/// One element of the given type.
pub struct Element<const KIND: DataType>;
/// A [`List`] of elements of the given type.
pub struct Elements<const KIND: DataType>;
/// A namespace and a rank, as two items.
pub struct NameAndRank;
/// The [`List`] of members that a group's destruction carries from stock 4.2.4 on.
pub struct Members;
/// Pairs of a scope and a buffer of keys and values, up to the end of the message.
pub struct ScopedBuffers;

macro_rules! forms {
    ($([$($generics:tt)*] $form:ty, $field:ty: |$it:ident, $out:ident, $peer:pat_param| $write:expr, |$input:ident| $read:expr;)*) => {$(
        impl<$($generics)*> Form<$field> for $form {
            fn write($it: &$field, $out: &mut Writer, $peer: Version) {
                $write;
            }

            fn read($input: &mut Reader, $peer: Version) -> Result<$field> {
                $read
            }
        }
    )*};
}

const DESTRUCT_LISTS_MEMBERS: Version = Version([4, 2, 4]);

forms! {
    [T: Item] One, T: |item, out, _| out.item(item), |input| input.item();
    [T: Item] List, Vec<T>: |items, out, _| out.list(items), |input| input.list();
    [T: Item] Separate, Vec<T>:
        |items, out, _| items.iter().fold(out.number(PMIX_SIZE, items.len() as u64), Writer::item),
        |input| input.number(PMIX_SIZE).and_then(|count| input.repeat(count, Reader::item));
    [T: Item] ToEnd, Vec<T>: |items, out, _| items.iter().fold(out, Writer::item), |input| input.until_end(Reader::item);
    [] Trailing, Option<Text>:
        |text, out, _| text.iter().fold(out, Writer::item),
        |input| if input.is_empty() { Ok(None) } else { input.string() };
    [] Nullable, Option<Text>: |text, out, _| out.string(text.as_deref()), |input| input.string();
    [] ByteObject, Bytes: |bytes, out, _| out.byte_object(bytes), |input| input.byte_object();
    [T: Copy + Into<i128> + TryFrom<i128>, const KIND: DataType] Number<KIND>, T:
        |number, out, _| out.number(KIND, (*number).into() as u64),
        |input| input.number(KIND);
    [const KIND: DataType] Element<KIND>, Value:
        |value, out, _| out.item_header(KIND, 1).element(KIND, value),
        |input| input.single(KIND)?.element(KIND);
    [const KIND: DataType] Elements<KIND>, Vec<Value>:
        |values, out, _| out.list_with(KIND, values, |value, out| out.element(KIND, value)),
        |input| input.list_with(KIND, |input| input.element(KIND));
    [] NameAndRank, Proc:
        |proc, out, _| out.item(&proc.nspace).number(PMIX_PROC_RANK, proc.rank.into()),
        |input| Ok(Proc { nspace: input.item()?, rank: input.number(PMIX_PROC_RANK)? });
    [] Members, Vec<Proc>:
        |procs, out, peer| if peer >= DESTRUCT_LISTS_MEMBERS { out.list(procs); },
        |input| if peer >= DESTRUCT_LISTS_MEMBERS { input.list() } else { Ok(Vec::new()) };
    [] ScopedBuffers, Vec<(pmix_scope_t, Bytes)>:
        |buffers, out, _| buffers.iter().for_each(|(scope, bytes)| write_scoped(out, *scope, bytes)),
        |input| input.until_end(read_scoped);
}

fn write_scoped(out: &mut Writer, scope: pmix_scope_t, bytes: &[u8]) {
    let format = out.format();
    out.number(PMIX_SCOPE, scope.into()).item_header(PMIX_BUFFER, 1).raw(&[format as u8]);
    out.sized_bytes(bytes);
}

fn read_scoped(input: &mut Reader) -> Result<(pmix_scope_t, Bytes)> {
    let scope = input.number(PMIX_SCOPE)?;
    let described = input.single(PMIX_BUFFER)?.byte()? == Format::Described as u8;
    if described != (input.format() == Format::Described) {
        return Err(Status::TYPE_MISMATCH);
    }
    Ok((scope, input.sized_bytes()?))
}
