//! Everything that runs with only Rust and a C compiler. One binary, since each takes long to link.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../server/answers.rs"]
mod answers;
#[path = "../support/mod.rs"]
mod support;

mod access;
mod backups;
mod clients;
mod commands;
mod doctor;
mod drift;
mod exports;
mod fuzz;
mod guard_http;
mod guard_stdio;
mod http_server;
mod import;
mod in_process;
mod kills;
#[cfg(target_os = "linux")]
mod limits;
mod parsers;
mod pi_command;
mod piagent;
mod project;
mod relay;
mod roster;
mod secrets;
mod serve_http;
mod serve_stdio;
mod servers;
mod store;
mod translations;
#[cfg(unix)]
mod trials;
#[cfg(feature = "gui")]
mod window;
mod wire;
