//! Stock's protocol: framing, greetings, commands, the codec, node and rank maps.

mod codec;
pub mod compress;
mod scalar;
mod value;

pub use codec::{Format, Item, Reader, Writer};
pub use value::regex_length;
