//! The policy, from a reply's text to its action and its outcome.

mod outcomes;
mod running;
mod scene;
mod table;
