//! Statistics, verdicts and boards, on fixed and seeded data.

mod bar;
mod board;
mod compare;
mod data;
mod vectors;
