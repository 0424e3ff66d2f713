//! The listener against clients that behave as real ones do.

mod announce;
mod listener;
