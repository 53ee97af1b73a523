//! mcpdesk against real programs, which `.ci/run` installs. A test whose program is missing fails.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[allow(dead_code, reason = "the other suite uses the rest")]
#[path = "../support/mod.rs"]
mod support;

mod active_directory;
mod assistants;
mod certificates;
mod clients;
mod confinement;
mod conformance;
mod daemons;
mod desktop;
mod differential;
mod directory;
mod disks;
mod everything;
mod gateway;
mod keyring;
mod load;
mod pi_extension;
mod rig;
mod window;
