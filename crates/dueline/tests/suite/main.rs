//! Tests Dueline from outside, over HTTP and through its binary, on a real database.
//!
//! The database is SQLite, unless `DUELINE_TEST_POSTGRES` has the URL of a PostgreSQL server on
//! which databases may be created. Tests whose names start with `on_postgresql_` need that server,
//! and are ignored by default. `support` has the fixtures that all modules share.

mod access;
mod audit;
mod balancing;
mod calendars;
mod cases;
mod command_line;
mod corrections;
mod crashes;
mod databases;
mod dispatch;
mod documents;
mod entities;
mod erasure;
mod examples;
mod feed;
mod files;
mod first_run;
mod forecast;
mod governed;
mod help;
mod holds;
mod imports;
mod infrastructure;
mod isolation;
mod items;
mod jobs;
mod learning;
mod levels;
mod mail;
mod manual;
mod notifications;
mod openapi;
mod operator_pages;
mod orders;
mod oversized;
mod page_areas;
mod pages;
mod plan;
mod promises;
mod queues;
mod real_data;
mod releases;
mod replay;
mod reports;
mod roles;
mod seals;
mod search;
mod serving;
mod settings;
mod shapes;
mod simulation;
mod steps;
mod stranded;
mod subjects;
mod substitutes;
mod support;
mod teamwork;
mod triggers;
mod waiting;
