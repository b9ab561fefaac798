//! Job, application, node and rank data, as immutable snapshots.
