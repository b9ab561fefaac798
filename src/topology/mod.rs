//! What is computed from a hardware topology: locality and device distances.

mod distances;
mod locality;

pub use distances::distances;
pub use locality::{cpuset_string, locality_string, parse_cpuset, relative_locality};
