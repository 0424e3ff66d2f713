//! The JSON of a snapshot. Fields are in the order that Koru's `save-snapshot.js` writes them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::naming::{category_slug, sort_key, title};
use super::{BROKEN_REASON, LineCount, Snapshot, Status, Summary, TestRow, Timing, UnitTests};
use crate::without_bom;

/// The reason of a test whose category is skipped and does not say why.
const CATEGORY_SKIPPED: &str = "Category skipped";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    timestamp: String,
    #[serde(default)]
    git_commit: String,
    #[serde(default)]
    command_flags: String,
    summary: Summary,
    #[serde(borrow)]
    categories: Vec<Category<'a>>,
    unit_tests: Option<UnitTests>,
    loc: Option<BTreeMap<String, LineCount>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    harness: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Category<'a> {
    #[serde(skip_deserializing)]
    name: String,
    slug: String,
    #[serde(skip_deserializing)]
    category_skipped: bool,
    #[serde(borrow)]
    tests: Vec<Test<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test<'a> {
    #[serde(skip_deserializing)]
    name: String,
    #[serde(borrow)]
    directory: Cow<'a, str>,
    #[serde(skip_deserializing)]
    category_slug: String,
    #[serde(default)]
    must_run: bool,
    status: Status,
    #[serde(borrow, default)]
    failure_reason: Cow<'a, str>,
    #[serde(borrow, default)]
    todo_desc: Cow<'a, str>,
    #[serde(borrow, default)]
    skip_reason: Cow<'a, str>,
    #[serde(default)]
    category_level_skip: bool,
    #[serde(borrow, default)]
    broken_reason: Cow<'a, str>,
    #[serde(borrow, default)]
    benchmark_reason: Cow<'a, str>,
    #[serde(default)]
    ruling: bool,
    #[serde(borrow, default)]
    ruling_question: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uncached_duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    started_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cached: Option<bool>,
    /// Present only when it is not `categorySlug/directory`.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    stricter: bool,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Snapshot, String> {
    let text = str::from_utf8(without_bom(bytes)).map_err(|error| error.to_string())?;
    let document: Document = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let categories = document.categories.into_iter();
    Ok(Snapshot {
        timestamp: document.timestamp,
        git_commit: document.git_commit,
        command_flags: document.command_flags,
        harness: document.harness,
        summary: document.summary.with_scope(),
        unit_tests: document.unit_tests.map(UnitTests::with_failures_named),
        line_counts: document.loc,
        rows: categories.flat_map(Category::into_rows).collect(),
    })
}

pub(super) fn render(snapshot: &Snapshot) -> Vec<u8> {
    let document = Document {
        timestamp: snapshot.timestamp.clone(),
        git_commit: snapshot.git_commit.clone(),
        command_flags: snapshot.command_flags.clone(),
        summary: snapshot.summary.clone(),
        categories: categorise(&snapshot.rows),
        unit_tests: snapshot.unit_tests.clone().map(|units| UnitTests {
            crashed_tests: Vec::new(),
            ..units
        }),
        loc: snapshot.line_counts.clone(),
        harness: snapshot.harness.clone(),
    };
    serde_json::to_vec_pretty(&document).expect("a document has only text keys")
}

fn categorise(rows: &[TestRow]) -> Vec<Category<'_>> {
    let mut by_slug: BTreeMap<String, Vec<&TestRow>> = BTreeMap::new();
    for row in rows {
        by_slug.entry(category_slug(&row.id)).or_default().push(row);
    }
    let mut categories: Vec<_> = by_slug.into_iter().map(Category::of).collect();
    categories.sort_by_cached_key(|category| sort_key(&category.slug));
    categories
}

impl<'a> Category<'a> {
    fn of((slug, mut rows): (String, Vec<&'a TestRow>)) -> Self {
        rows.sort_by_cached_key(|&row| (sort_key(row.name()), &row.id));
        Self {
            name: title(&slug),
            category_skipped: rows.iter().any(|row| row.category_skipped),
            tests: rows.iter().map(|row| Test::of(row, &slug)).collect(),
            slug,
        }
    }

    pub(super) fn into_rows(self) -> impl Iterator<Item = TestRow> {
        self.tests
            .into_iter()
            .map(move |test| test.into_row(&self.slug))
    }
}

impl<'a> Test<'a> {
    fn of(row: &'a TestRow, slug: &str) -> Self {
        let reason_if = |status| {
            Cow::from(if row.status == status {
                &*row.reason
            } else {
                ""
            })
        };
        let skip_reason = match reason_if(Status::Skipped) {
            reason if reason.is_empty() && row.category_skipped => CATEGORY_SKIPPED.into(),
            reason => reason,
        };
        let timing = row.timing.as_ref();
        Self {
            name: title(row.name()),
            directory: row.name().into(),
            category_slug: slug.to_owned(),
            must_run: row.must_run,
            status: row.status,
            failure_reason: match row.status {
                Status::Broken => BROKEN_REASON.into(),
                _ => reason_if(Status::Failure),
            },
            todo_desc: reason_if(Status::Todo),
            skip_reason,
            category_level_skip: row.category_skipped,
            broken_reason: reason_if(Status::Broken),
            benchmark_reason: reason_if(Status::Benchmark),
            ruling: row.ruling_question.is_some(),
            ruling_question: row.ruling_question.as_deref().unwrap_or_default().into(),
            duration_ms: timing.map(|timing| timing.duration_ms),
            uncached_duration_ms: timing.and_then(|timing| timing.uncached_duration_ms),
            started_at: timing.and_then(|timing| timing.started_at.clone()),
            cached: timing.map(|timing| timing.cached),
            id: (row.id != derived_id(slug, row.name())).then(|| row.id.clone()),
            stricter: row.stricter,
        }
    }

    fn into_row(self, slug: &str) -> TestRow {
        let unexplained_skip = self.skip_reason == CATEGORY_SKIPPED;
        let reason = match self.status {
            Status::Failure => self.failure_reason,
            Status::Todo => self.todo_desc,
            Status::Skipped if !unexplained_skip => self.skip_reason,
            Status::Broken => self.broken_reason,
            Status::Benchmark => self.benchmark_reason,
            Status::Success | Status::Skipped | Status::Untested => Cow::default(),
        };
        TestRow {
            id: self.id.unwrap_or_else(|| derived_id(slug, &self.directory)),
            must_run: self.must_run,
            status: self.status,
            reason: reason.into_owned(),
            category_skipped: self.category_level_skip || unexplained_skip,
            stricter: self.stricter,
            ruling_question: self.ruling.then(|| self.ruling_question.into_owned()),
            timing: self.duration_ms.map(|duration_ms| Timing {
                duration_ms,
                started_at: self.started_at,
                cached: self.cached == Some(true),
                uncached_duration_ms: self.uncached_duration_ms,
            }),
        }
    }
}

fn derived_id(slug: &str, directory: &str) -> String {
    [slug, directory].join("/")
}
