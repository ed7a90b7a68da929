//! Dueline from outside: over HTTP and through its binary, on a real database. That is SQLite, or PostgreSQL where
//! `DUELINE_TEST_POSTGRES` has the URL of a server on which databases may be created.

mod access;
mod audit;
mod balancing;
mod command_line;
mod crashes;
mod databases;
mod dispatch;
mod examples;
mod files;
mod forecast;
mod governed;
mod help;
mod holds;
mod imports;
mod isolation;
mod items;
mod jobs;
mod manual;
mod orders;
mod oversized;
mod pages;
mod promises;
mod queues;
mod real_data;
mod releases;
mod replay;
mod reports;
mod roles;
mod serving;
mod settings;
mod simulation;
mod steps;
mod substitutes;
mod support;
mod triggers;
