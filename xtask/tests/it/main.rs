//! The binary, driven as users drive it.

mod bench;
mod compare;
mod help;
mod history;
mod limits;
mod project;
mod regress;
mod toolchain;
