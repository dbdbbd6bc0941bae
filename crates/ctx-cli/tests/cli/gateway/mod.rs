//! The gateway, given requests as the hosts make them. `tests/hosts` has the hosts themselves.

mod driver;
mod history;
mod passing;
mod rejections;
mod secrets;
mod storage;
