//! Measures programs: plan, build, verify, measure, record.
//!
//! [`discover`] reads programs, [`select`] picks items, [`Plan`] finds their tools, and a [`Runner`]
//! builds them all and then measures one program at a time.

mod backend;
mod build;
mod commands;
mod compile;
mod data;
mod discover;
mod error;
mod host;
mod input;
mod instructions;
mod machine;
mod plan;
mod program;
mod record;
mod rounds;
mod runner;
mod select;
pub mod sources;
mod stage;
mod trial;
mod verify;
pub mod window;

pub use backend::{Backend, Backends, KORU};
pub use commands::{Command, program_of_commands};
pub use discover::{Declared, discover, is_outside_suite};
pub use error::{Error, Result};
pub use host::Host;
pub use instructions::Instructions;
pub use machine::commit_of;
pub use plan::{Plan, Planned};
pub use program::{Item, Program, Size, SourceFile, unique};
pub use runner::{Judged, Measured, Observer, Options, Runner};
pub use select::{Chosen, Filter, select};
