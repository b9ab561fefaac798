//! The life cycle, the channel and the loop that the progress thread runs.
