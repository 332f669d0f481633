//! `accept` and `dismiss`.

pub mod review;
