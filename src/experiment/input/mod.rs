//! From other programs' variables to the scheme's.
