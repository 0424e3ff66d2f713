//! LangArena's expressiveness score: how little, and how unrepetitive, a language's source is.

/// One language's files, joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceSize {
    pub bytes: u64,
    pub gzip_bytes: u64,
    pub lines: u64,
}

/// Each language's score against the mean of them all. Lower is better, and about 1 is average.
pub fn scores(languages: &[SourceSize]) -> Vec<f64> {
    let mean =
        |of: fn(&SourceSize) -> f64| languages.iter().map(of).sum::<f64>() / languages.len() as f64;
    let (boilerplate, lines) = (
        mean(SourceSize::boilerplate),
        mean(|size| size.lines as f64),
    );
    languages
        .iter()
        .map(|size| size.score(boilerplate, lines))
        .collect()
}

impl SourceSize {
    /// Source over gzip, each in KiB and rounded to two decimals, as LangArena has it.
    pub fn boilerplate(&self) -> f64 {
        let hundredths = |bytes: u64| (bytes as f64 / 1024.0 * 100.0).round().max(1.0);
        hundredths(self.bytes) / hundredths(self.gzip_bytes)
    }

    pub fn score(&self, mean_boilerplate: f64, mean_lines: f64) -> f64 {
        let lines = crate::stats::ratio(mean_lines, self.lines as f64);
        self.boilerplate() / mean_boilerplate * lines.powf(1.5)
    }
}
