//! What the user should know about an input.

/// Something that was assumed, or that looks wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// Whether the answer may not be what the user wants.
    pub is_warning: bool,
    /// A phrase that follows the name of the file.
    pub text: String,
}

impl Note {
    /// Something that was assumed.
    pub fn plain(text: String) -> Self {
        Self { is_warning: false, text }
    }

    /// Something that looks wrong.
    pub fn warning(text: String) -> Self {
        Self { is_warning: true, text }
    }
}

/// Why the values of a block cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// A phrase, which the place may follow.
    pub cause: String,
    /// The `(j, k, i)` in the block, if one place is to blame.
    pub at: Option<(usize, usize, usize)>,
}

/// What the values of the blocks so far have shown. [`Conversion::notes_on`](super::Conversion::notes_on) words it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// The largest difference between WRF's two potential temperatures, K.
    pub(super) theta_gap: f64,
    /// The greatest height of a column's base above the terrain, m.
    pub(super) base_aloft: f64,
    /// Whether rain lies in buckets of unknown size.
    pub(super) lost_buckets: bool,
}

impl Findings {
    /// Adds those of other blocks.
    pub fn merge(&mut self, other: Self) {
        self.theta_gap = self.theta_gap.max(other.theta_gap);
        self.base_aloft = self.base_aloft.max(other.base_aloft);
        self.lost_buckets |= other.lost_buckets;
    }
}
