//! Everything that runs with only Rust and a C compiler. One binary, since each takes long to link.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../server/answers.rs"]
mod answers;
#[path = "../support/mod.rs"]
mod support;

mod access;
mod backups;
mod call;
mod clients;
mod columns;
mod commands;
mod doctor;
mod drift;
mod exclusions;
mod exports;
mod folders;
mod forgiving;
mod fuzz;
mod gains;
mod guard_http;
mod guard_stdio;
mod healing;
mod http_server;
mod import;
mod in_process;
mod kills;
mod leaks;
#[cfg(target_os = "linux")]
mod limits;
mod omission;
mod parsers;
mod passing;
mod people;
mod pi_command;
mod pi_homes;
mod piagent;
mod project;
mod relay;
mod renames;
mod roster;
mod round_trips;
mod routes;
mod saved_files;
mod secrets;
mod serve_http;
mod serve_stdio;
mod servers;
mod store;
mod tasks;
mod translations;
#[cfg(unix)]
mod trials;
mod upgrade;
#[cfg(feature = "gui")]
mod window;
mod wire;
mod withdrawal;
