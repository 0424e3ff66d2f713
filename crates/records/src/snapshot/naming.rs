//! How Koru's scripts name and order the tests and categories of a snapshot.

/// The category of tests that are in none. Koru's scripts leave such tests out.
const NO_CATEGORY: &str = "uncategorized";
/// ASCII that is neither letter nor digit, in the order of the Unicode collation algorithm.
const PUNCTUATION: &str = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/// The slug of a test's category. In a tree of numbered categories, other folders do not count.
pub fn category_slug(id: &str) -> String {
    match id.rsplit_once('/') {
        None => NO_CATEGORY.to_owned(),
        Some((parent, _)) if after_number(parent).is_none() => parent.to_owned(),
        Some((parent, _)) => {
            let numbered = parent
                .split('/')
                .filter(|part| after_number(part).is_some());
            numbered.collect::<Vec<_>>().join("/")
        }
    }
}

/// `010_001_hello_world` is shown as `001 hello world`.
pub fn title(name: &str) -> String {
    after_number(name).unwrap_or(name).replace('_', " ")
}

fn after_number(name: &str) -> Option<&str> {
    let (number, rest) = name.split_once('_')?;
    (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(rest)
}

/// Sorts ASCII as JavaScript's `localeCompare` does: punctuation, digits, then letters, with
/// case only breaking ties. Other characters follow, by code point.
pub fn sort_key(name: &str) -> (Vec<usize>, Vec<bool>) {
    let weight = |letter: char| {
        let rank = PUNCTUATION.find(letter);
        rank.unwrap_or(PUNCTUATION.len() + letter.to_ascii_lowercase() as usize)
    };
    let cases = name.chars().map(|letter| letter.is_ascii_uppercase());
    (name.chars().map(weight).collect(), cases.collect())
}
