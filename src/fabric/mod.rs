//! The providers behind `setup_application`, `setup_local_support` and `setup_fork`.
