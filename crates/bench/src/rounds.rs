//! Runs a program's trials in rounds of rotating order, so that drift falls on all of them alike.

use sandbox::Sandbox;

use crate::error::{Failure, Result};
use crate::program::{Expect, Size};
use crate::trial::Trial;
use crate::verify;

/// Runs each trial that `takes_part` once, starting one further along in every round.
pub fn run_round(
    trials: &mut [Trial],
    round: usize,
    size: Size,
    takes_part: impl Fn(&Trial) -> bool,
    sandbox: &mut Sandbox,
) -> Result<()> {
    let mut order: Vec<_> = trials
        .iter_mut()
        .filter(|trial| trial.is_alive() && takes_part(trial))
        .collect();
    let first = round % order.len().max(1);
    order.rotate_left(first);
    for trial in order {
        trial.run(sandbox)?;
    }
    cross_check(trials, size);
    Ok(())
}

/// Judges the latest outputs that can only be judged together. A whole group fails as one, since
/// there is no telling which of its members is wrong.
pub fn cross_check(trials: &mut [Trial], size: Size) {
    for at in 0..trials.len() {
        let trial = &trials[at];
        if !trial.is_alive() || !trial.entry.item.is_checked_with(trial.entry.item, size) {
            continue;
        }
        let is_peer = |other: &Trial| {
            let is_part = matches!(trial.workload.expect, Expect::Part { .. });
            other.entry.item.is_checked_with(trial.entry.item, size)
                && (!is_part || other.entry.is_baseline == trial.entry.is_baseline)
        };
        let peers: Vec<usize> = (0..trials.len())
            .filter(|&other| is_peer(&trials[other]))
            .collect();
        let group: Vec<&Trial> = peers.iter().map(|&peer| &trials[peer]).collect();
        let judged = match &trial.workload.expect {
            Expect::Part { whole, .. } => add_up(whole, &group, trial.workload.tolerance),
            _ => agree(trial, &group),
        };
        if let Err(failure) = judged {
            peers
                .into_iter()
                .for_each(|peer| trials[peer].fail(failure.clone()));
        }
    }
}

fn add_up(whole: &[u8], parts: &[&Trial], tolerance: Option<f64>) -> Result<(), Failure> {
    if let Some(failed) = parts.iter().find(|part| !part.is_alive()) {
        let name = failed.entry.item.variant.as_deref().unwrap_or_default();
        return Err(Failure::Failed(format!(
            "the parts cannot be added up, since {name} failed"
        )));
    }
    let outputs: Vec<_> = parts.iter().map(|part| &part.stdout[..]).collect();
    verify::parts_add_up(whole, &outputs, tolerance).map_err(Failure::Failed)
}

fn agree(trial: &Trial, group: &[&Trial]) -> Result<(), Failure> {
    let name = |trial: &Trial| trial.entry.item.recipe.backend.name.clone();
    let others = || group.iter().filter(|other| !std::ptr::eq(**other, trial));
    if !others().any(|other| other.is_alive()) {
        let failed = others().find(|other| !matches!(other.job, Err(Failure::Excluded(_))));
        return Err(match failed {
            Some(other) => {
                Failure::Failed(format!("it must agree with {}, which failed", name(other)))
            }
            None => {
                Failure::Excluded("it must agree with a second backend, and none is here".into())
            }
        });
    }
    others()
        .filter(|other| other.is_alive())
        .try_for_each(|other| {
            verify::same_output(&trial.stdout, &other.stdout, trial.workload.tolerance).map_err(
                |how| {
                    Failure::Failed(format!(
                        "{} disagrees with {}: {how}",
                        name(other),
                        name(trial)
                    ))
                },
            )
        })
}
