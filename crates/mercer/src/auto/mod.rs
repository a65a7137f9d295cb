//! Fitting with no setting from the user.

pub mod survey;
