//! C memory to and from owned values, and C callbacks as Rust types.
