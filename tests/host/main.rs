//! The plugin in the real Claude Code, against a scripted model. Run these with `scripts/test-host`.
#![cfg(target_os = "linux")]

#[path = "../support/binary.rs"]
mod binary;
#[path = "../support/corpus.rs"]
mod corpus;
mod git_server;
mod http;
#[path = "../support/markup.rs"]
mod markup;
mod model;
mod ollama;
mod reply;
mod sandbox;
mod session;
mod terminal;

mod advice;
mod asking;
mod clean;
mod commands;
mod delay;
mod derailed;
mod endings;
mod evals;
mod gates;
mod generated;
mod harmless;
mod holding;
mod host_quirks;
mod install;
mod invented;
mod managed;
mod mending;
mod modes;
mod person;
mod picture;
mod proofs;
mod quoting;
mod real_model;
mod record;
mod repair;
mod rescue;
mod sdk;
mod shield;
mod shield_faults;
mod skills;
mod swallowed;
mod thinking;
mod windows;
mod words;
