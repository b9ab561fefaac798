//! Stock's protocol: framing, greetings, commands, the codec, node and rank maps.

mod codec;
pub mod compress;
mod footprint;
mod scalar;
mod value;

pub use codec::{Format, Item, Reader, Writer};
pub use footprint::footprint;
pub use value::regex_length;
