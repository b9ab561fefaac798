//! All behaviour, with no sockets, clock or pointers: input and time in, actions out.
