//! Many steps on arrays. It reads and writes no files.

pub mod input;
