//! Stock's protocol: framing, greetings, commands, the codec, node and rank maps.

mod codec;
pub mod compress;
mod event;
pub mod fence_blob;
mod footprint;
mod forms;
mod frame;
mod greeting;
pub mod group;
pub mod maps;
mod output;
mod reply;
mod request;
mod scalar;
mod value;

pub use codec::{Format, Item, Reader, Writer};
pub use event::Event;
pub use footprint::footprint;
pub use frame::{Frame, HEADER_BYTES, Header, Inbox, tag};
pub use greeting::{Greeting, Role, ToolWelcome, Uri, Version};
pub use output::Chunk;
pub use reply::{Answer, ReplyForm};
pub use request::Request;
pub use value::regex_length;
