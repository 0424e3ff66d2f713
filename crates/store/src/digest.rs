//! Content hashes, and keys made of several parts.

use std::{fmt, io};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }

    /// Hashes all that `reader` yields.
    pub fn from_reader(reader: impl io::Read) -> io::Result<Self> {
        let mut hasher = blake3::Hasher::new();
        Ok(Self(hasher.update_reader(reader)?.finalize().into()))
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Digest {
    /// Hex; a precision such as `{:.12}` shortens it.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{self:.12}")
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let hash = blake3::Hash::from_hex(String::deserialize(deserializer)?);
        Ok(Self(hash.map_err(serde::de::Error::custom)?.into()))
    }
}

/// Hashes a sequence of parts. Each part's length is hashed too, so `ab, c` differs from `a, bc`.
#[derive(Clone)]
pub struct Key(Vec<u8>);

impl Key {
    /// `purpose` keeps keys for different things apart.
    pub fn new(purpose: &str) -> Self {
        let mut key = Self(Vec::with_capacity(256));
        key.add(purpose);
        key
    }

    pub fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        let part = part.as_ref();
        self.0.extend((part.len() as u64).to_le_bytes());
        self.0.extend(part);
        self
    }

    /// Adds a list, whose end is marked so that what follows cannot pass for an item.
    pub fn add_all(&mut self, parts: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        for part in parts {
            self.add(part);
        }
        self.0.extend(u64::MAX.to_le_bytes());
        self
    }

    pub fn finish(&self) -> Digest {
        Digest::of(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moving_a_boundary_changes_the_key() {
        let key = |first: &[&str], second: &[&str]| {
            Key::new("test").add_all(first).add_all(second).finish()
        };
        assert_eq!(key(&["ab", "c"], &[]), key(&["ab", "c"], &[]));
        assert_ne!(key(&["ab", "c"], &[]), key(&["a", "bc"], &[]));
        assert_ne!(key(&["ab", "c"], &[]), key(&["ab"], &["c"]));
    }
}
