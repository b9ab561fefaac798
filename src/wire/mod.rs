//! Stock's protocol: framing, greetings, commands, the codec, node and rank maps.

mod codec;
mod value;

pub use codec::{Format, Item, Reader, Writer};
