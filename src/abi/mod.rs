//! The C types, constants and attribute table: the input of the header generator.
