//! How much source each backend takes for the same programs.

use std::collections::BTreeSet;
use std::io::{self, Write};

use analysis::expressiveness::SourceSize;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Source, sources_of};
use crate::program::{SourceFile, unique};
use crate::select::Chosen;

pub struct Sizes<'a> {
    pub languages: Vec<Language<'a>>,
    /// How many programs were counted: those that every language has.
    pub tasks: usize,
    pub programs_left_out: Vec<String>,
    pub backends_left_out: Vec<&'a str>,
}

pub struct Language<'a> {
    pub backend: &'a str,
    pub files: usize,
    pub with_comments: SourceSize,
    /// `None` if we do not know the language's comments.
    pub without_comments: Option<SourceSize>,
}

impl<'a> Sizes<'a> {
    /// Unless `keep_every_backend`, one that has under half of the programs is left out, rather
    /// than the programs that it lacks.
    pub fn of(chosen: &[Chosen<'a>], keep_every_backend: bool) -> io::Result<Self> {
        let has = |program: &Chosen<'a>, backend| !sources(program, backend).is_empty();
        let share = |backend| {
            chosen
                .iter()
                .filter(|program| has(program, backend))
                .count()
        };
        let items = chosen.iter().flat_map(|program| &program.items);
        let mut named = unique(items.map(|item| item.recipe.backend.name.as_str()));
        named.retain(|backend| share(backend) > 0);
        let most = named
            .iter()
            .map(|backend| share(backend))
            .max()
            .unwrap_or(0);
        let is_kept = |backend: &&'a str| keep_every_backend || 2 * share(backend) >= most;
        let (backends, backends_left_out): (Vec<_>, _) = named.into_iter().partition(is_kept);

        let is_common =
            |program: &&Chosen<'a>| backends.iter().all(|backend| has(program, backend));
        let (common, partial): (Vec<_>, Vec<_>) = chosen.iter().partition(is_common);
        let languages = backends
            .iter()
            .map(|backend| Language::of(backend, &common));
        Ok(Self {
            languages: languages.collect::<io::Result<_>>()?,
            tasks: common.len(),
            programs_left_out: partial.iter().map(|chosen| chosen.program.id()).collect(),
            backends_left_out,
        })
    }
}

impl<'a> Language<'a> {
    /// A file that several programs share counts once.
    fn of(backend: &'a str, programs: &[&Chosen]) -> io::Result<Self> {
        let files = programs
            .iter()
            .flat_map(|program| sources(program, backend));
        let real_paths = files.map(|file| file.origin.canonicalize_utf8());
        let paths: BTreeSet<_> = real_paths.collect::<io::Result<_>>()?;
        let sources: Vec<_> = paths
            .iter()
            .map(|path| Source::read(path))
            .collect::<io::Result<_>>()?;
        let stripped: Option<Vec<_>> = sources.iter().map(Source::without_comments).collect();
        let whole: Vec<_> = sources.into_iter().map(|source| source.text).collect();
        Ok(Self {
            backend,
            files: paths.len(),
            with_comments: size_of_texts(&whole)?,
            without_comments: stripped.as_deref().map(size_of_texts).transpose()?,
        })
    }
}

fn sources<'a>(chosen: &Chosen<'a>, backend: &str) -> Vec<&'a SourceFile> {
    let own = chosen
        .items
        .iter()
        .filter(|item| item.recipe.backend.name == backend);
    own.flat_map(|item| sources_of(chosen.program, item))
        .collect()
}

fn size_of_texts(texts: &[Vec<u8>]) -> io::Result<SourceSize> {
    let joined = texts.concat();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&joined)?;
    let lines = joined
        .trim_ascii_end()
        .split_inclusive(|&byte| byte == b'\n');
    Ok(SourceSize {
        bytes: joined.len() as u64,
        gzip_bytes: gzip.finish()?.len() as u64,
        lines: lines.count() as u64,
    })
}
