//! What becomes of a reply. Nothing here reads a file or the host: the callers bring the facts and carry out the result.
//!
//! [`classify`] says what the reply is, [`step`] what to do about it, and [`words`] what to tell the model and the
//! user. The [`ledger`] turns that into outcomes. [`decide`] calls the four in turn, for the Stop hook and the shield.

pub mod aim;
pub mod awaited;
mod classify;
pub mod copied;
pub mod decide;
pub mod dialog;
pub mod facts;
pub mod gates;
pub mod hearsay;
pub mod incident;
pub mod ledger;
pub mod plan;
pub mod proof;
pub mod reason;
pub mod reply;
mod routine;
pub mod step;
mod tally;
#[cfg(test)]
mod tests;
pub mod toolset;
pub mod withdrawn;
pub mod words;
