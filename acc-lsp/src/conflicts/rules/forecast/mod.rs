//! What will go wrong when two checkouts' changes meet. It is worked out from their summaries
//! alone, so no checkout is touched and none need be at hand.

pub mod breaks;
pub mod collisions;
pub mod elsewhere;
pub mod lacking;
