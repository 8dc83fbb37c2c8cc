//! `rvase` as its users meet it. Expected values come from the interface, from comments in the
//! programs under `tests/programs`, and from qemu.

#[path = "../support/mod.rs"]
mod support;

mod expect;

mod api;
mod arguments;
mod bad_input;
mod bounds;
mod budgets;
mod cases;
mod containment;
mod damaged_folders;
mod debug_info;
mod debugger;
mod depth;
mod examples;
mod exports;
mod files;
mod findings;
mod fuzzing;
mod harness;
mod heap;
mod inputs;
mod inspect;
mod languages;
mod layers;
mod library;
mod long_runs;
mod loops;
mod manual;
mod merging;
mod mutants;
mod output;
mod pruning;
mod replay;
mod reports;
mod retest;
mod run;
mod search;
mod seeds;
mod selfie;
mod skipping;
mod steering;
mod table;
mod team;
mod unread;
mod vectors;
mod world;
