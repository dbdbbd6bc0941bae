//! What hooks tell their gateway, and what it answers.
//!
//! A request does not say where its conversation is, or what the environment of its host holds. A
//! hook runs inside that host and knows both, so it reports them before each request. The gateway
//! keeps them in memory only.

mod client;
mod messages;

pub(crate) use client::Link;
pub(crate) use messages::{
    CHECKED_PATH, Dialog, HOOK_KEY, LISTEN_PATH, Listen, Occasion, RECALL_PATH, REPORT_PATH,
    Recall, Reply, Report, Ruling,
};
