//! Tests that drive the real binary, real sockets on loopback and real Chromium.

mod baselines;
mod capture;
mod compatibility;
mod coordinates;
mod decisions;
mod generate;
mod import;
mod input;
mod layers;
mod limits;
mod manual;
mod money;
mod names;
mod pacing;
mod pilot;
mod predictions;
mod readiness;
mod rebuild;
mod replies;
mod report;
mod resume;
mod shards;
mod support;
mod tasks;
mod terminal;
mod verify;
