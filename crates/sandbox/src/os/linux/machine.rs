//! What `/proc` says of the whole machine.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use crate::Processor;

pub fn processor() -> Processor {
    let facts = first_paragraph("/proc/cpuinfo");
    // Arm kernels give a part number and no name.
    Processor {
        model: field(&facts, "model name").or_else(|| field(&facts, "CPU part")),
        features: field(&facts, "flags").or_else(|| field(&facts, "Features")),
    }
}

/// In bytes.
pub fn total_memory() -> Option<u64> {
    let total = field(&first_paragraph("/proc/meminfo"), "MemTotal")?;
    Some(total.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// Over the last minute.
pub fn load_average() -> Option<f64> {
    let averages = fs::read_to_string("/proc/loadavg").ok()?;
    averages.split_whitespace().next()?.parse().ok()
}

fn first_paragraph(path: &str) -> Vec<String> {
    let lines = File::open(path).map(|file| BufReader::new(file).lines());
    let lines = lines.into_iter().flatten().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect()
}

fn field(lines: &[String], name: &str) -> Option<String> {
    let mut pairs = lines.iter().filter_map(|line| line.split_once(':'));
    let (_, value) = pairs.find(|(key, _)| key.trim() == name)?;
    Some(value.trim().to_owned())
}
