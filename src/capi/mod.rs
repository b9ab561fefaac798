//! The exported C functions, a file per chapter: convert, submit, convert back.

mod boundary;
mod data;
mod names;
