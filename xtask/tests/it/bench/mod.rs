//! `bench` and its subcommands.

mod building;
mod defining;
mod exec;
mod fixture;
mod koru;
mod measuring;
mod outside;
mod verifying;
mod xtime;
