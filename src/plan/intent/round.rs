//! What a plan is made for.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Round {
    Writing,
    /// To see what is left of an earlier plan.
    Proving,
}
