//! Turns the layers of a `bench.toml` into the workload of one variant at one size.

use camino::Utf8Path;

use super::manifest::{Layer, Manifest, Split, Variant};
use crate::backend::Backend;
use crate::program::{Expect, Feed, Size, Workload};

const DEFAULT_EXPECTED_FILE: &str = "expected.txt";
const MOST_PARTS: u32 = 256;

/// A variant, written out or made by `[split]`. A program without variants has a nameless one.
pub struct Shape {
    pub variant: Variant,
    /// How many parts the split has that this is one of.
    parts: Option<u32>,
}

pub fn shapes(manifest: &Manifest) -> Result<Vec<Shape>, String> {
    let plain = |variant| Shape {
        variant,
        parts: None,
    };
    let shapes = match (&manifest.split, manifest.variant.is_empty()) {
        (Some(_), false) => return Err("[split] makes the variants; remove [[variant]]".into()),
        (Some(split), true) => split_shapes(split)?,
        (None, true) => return Ok(vec![plain(Variant::default())]),
        (None, false) => manifest.variant.iter().cloned().map(plain).collect(),
    };
    for (at, Shape { variant, .. }) in shapes.iter().enumerate() {
        if variant.name.is_empty() {
            return Err("a [[variant]] has no `name`".into());
        }
        if shapes[..at]
            .iter()
            .any(|earlier| earlier.variant.name == variant.name)
        {
            return Err(format!("two variants are named `{}`", variant.name));
        }
    }
    Ok(shapes)
}

fn split_shapes(split: &Split) -> Result<Vec<Shape>, String> {
    let variant = |name, parts: u32, part: u32| {
        let fill = |word: &String| {
            word.replace("{parts}", &parts.to_string())
                .replace("{part}", &part.to_string())
        };
        Variant {
            name,
            args: split.args.iter().map(fill).collect(),
            ..Variant::default()
        }
    };
    let mut shapes = vec![Shape {
        variant: variant("whole".into(), 1, 0),
        parts: None,
    }];
    for &parts in &split.parts {
        if !(2..=MOST_PARTS).contains(&parts) {
            return Err(format!(
                "[split]: a split has 2 to {MOST_PARTS} parts, not {parts}"
            ));
        }
        shapes.extend((0..parts).map(|part| Shape {
            variant: variant(format!("{parts}/{part}"), parts, part),
            parts: Some(parts),
        }));
    }
    Ok(shapes)
}

impl Shape {
    pub fn name(&self) -> Option<String> {
        Some(self.variant.name.clone()).filter(|name| !name.is_empty())
    }

    pub fn stem(&self) -> &str {
        self.variant.main.as_deref().unwrap_or("main")
    }

    pub fn workload(
        &self,
        manifest: &Manifest,
        backend: &Backend,
        size: Size,
        home: &Utf8Path,
    ) -> Result<Workload, String> {
        let tables = [&manifest.size, &self.variant.size];
        let size = Some(size).filter(|size| tables.iter().any(|table| table.contains_key(size)));
        let size = size.unwrap_or_default();
        let [sized, variant_sized] = tables.map(|table| table.get(&size).map(Layer::layer));
        let layers = [
            Some(manifest.layer()),
            sized,
            Some(self.variant.layer()),
            variant_sized,
        ];

        let timing = backend.timing.unwrap_or(manifest.timing);
        let mut workload = Workload {
            timing,
            ..Workload::default()
        };
        for layer in layers.into_iter().flatten() {
            apply(layer, &mut workload, home)?;
        }
        if workload.expect == Expect::Anything {
            let text = fs_err::read(home.join(DEFAULT_EXPECTED_FILE)).map_err(|_| {
                format!("size `{size}` has no `expected`, `expected_file`, `agree` or expected.txt")
            })?;
            workload.expect = Expect::Output(text);
        }
        if let Some(parts) = self.parts {
            let Expect::Output(whole) = workload.expect else {
                return Err("[split] needs the whole's output stated, not `agree`".into());
            };
            workload.expect = Expect::Part { parts, whole };
            workload.counters.clear();
        }
        Ok(workload)
    }
}

fn apply(layer: Layer, workload: &mut Workload, home: &Utf8Path) -> Result<(), String> {
    workload.args.extend(layer.args);
    workload.env.extend(layer.env);
    workload.counters.extend(layer.counters);
    workload.stdin = layer.stdin.map(Feed::File).or(workload.stdin.take());
    if let Some(args) = layer.input_args {
        workload.input_args = args;
    }
    if let Some(tolerance) = layer.tolerance {
        if !(0.0..1.0).contains(&tolerance) {
            return Err(format!(
                "`tolerance` must be at least 0 and below 1, not {tolerance}"
            ));
        }
        workload.tolerance = Some(tolerance);
    }
    workload.expect = match (layer.expected, layer.expected_file, layer.agree) {
        (None, None, false) => return Ok(()),
        (Some(text), None, false) => Expect::Output(text.into_bytes()),
        (None, Some(file), false) => {
            Expect::Output(fs_err::read(home.join(file)).map_err(|error| error.to_string())?)
        }
        (None, None, true) => Expect::Agreement,
        _ => return Err("state only one of `expected`, `expected_file` and `agree`".into()),
    };
    Ok(())
}
