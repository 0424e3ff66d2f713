//! Records and timings to test with.

use records::benchmark::{Record, Sample};

/// A record whose wall and CPU times are `times`.
pub fn timed(program: &str, backend: &str, times: &[f64]) -> Record {
    let mut record = Record::new("suite", program, backend, None);
    record.cpu = analysis::stats::median(times);
    record.wall = record.cpu;
    let sample = |&time| Sample {
        wall: Some(time),
        cpu: Some(time),
        ..Sample::default()
    };
    record.samples = times.iter().map(sample).collect();
    record
}

/// A seeded machine, on which a run varies by `jitter` and is now and then much slower.
pub struct Noise {
    state: u64,
    jitter: f64,
    spike_chance: f64,
}

impl Noise {
    pub fn new(jitter: f64, spike_chance: f64) -> Self {
        Self {
            state: 1,
            jitter,
            spike_chance,
        }
    }

    pub fn time(&mut self, work: f64) -> f64 {
        let bell = (0..12).map(|_| self.uniform()).sum::<f64>() - 6.0;
        let spike = if self.uniform() < self.spike_chance {
            self.uniform()
        } else {
            0.0
        };
        work * (bell * self.jitter).exp() * (1.0 + spike)
    }

    pub fn times(&mut self, work: f64, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.time(work)).collect()
    }

    fn uniform(&mut self) -> f64 {
        self.state = self
            .state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.state >> 11) as f64 / (1_u64 << 53) as f64
    }
}
