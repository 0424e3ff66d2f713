//! Energy used by the processor packages, from the kernel's RAPL counters.

use std::fs;
use std::path::{Path, PathBuf};

/// Measures the whole machine's processors, from when it was started.
pub struct EnergyMeter {
    packages: Vec<Package>,
}

struct Package {
    dir: PathBuf,
    microjoules_at_start: u64,
}

impl EnergyMeter {
    /// `None` without RAPL, or where only root may read it.
    pub fn start() -> Option<Self> {
        Self::start_in(Path::new("/sys/class/powercap"))
    }

    fn start_in(zones: &Path) -> Option<Self> {
        let mut packages = Vec::new();
        for zone in fs::read_dir(zones).ok()?.flatten() {
            let dir = zone.path();
            // Other zones are parts of a package, or the same package through another driver.
            let is_package = zone
                .file_name()
                .as_encoded_bytes()
                .starts_with(b"intel-rapl:")
                && fs::read(dir.join("name")).is_ok_and(|name| name.starts_with(b"package"));
            if is_package {
                packages.push(Package {
                    microjoules_at_start: number(&dir, "energy_uj")?,
                    dir,
                });
            }
        }
        (!packages.is_empty()).then_some(Self { packages })
    }

    pub fn joules(&self) -> Option<f64> {
        let used = |package: &Package| {
            let (start, now) = (
                package.microjoules_at_start,
                number(&package.dir, "energy_uj")?,
            );
            let wrapped =
                || (number(&package.dir, "max_energy_range_uj")? + now).checked_sub(start);
            now.checked_sub(start).or_else(wrapped)
        };
        Some(self.packages.iter().map(used).sum::<Option<u64>>()? as f64 / 1e6)
    }
}

fn number(dir: &Path, name: &str) -> Option<u64> {
    fs::read_to_string(dir.join(name)).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_package_counts_once_even_when_its_counter_wraps() {
        let zones = tempfile::tempdir().unwrap();
        let write = |zone: &str, name: &str, joules: u64| {
            let dir = zones.path().join(zone);
            fs::create_dir_all(&dir).unwrap();
            fs::write(dir.join("name"), name).unwrap();
            fs::write(dir.join("energy_uj"), format!("{joules}000000\n")).unwrap();
            fs::write(dir.join("max_energy_range_uj"), "100000000\n").unwrap();
        };
        let set = |first, second| {
            write("intel-rapl:0", "package-0\n", first);
            write("intel-rapl:0:0", "core\n", first);
            write("intel-rapl-mmio:0", "package-0\n", first);
            write("intel-rapl:1", "package-1\n", second);
        };
        assert!(EnergyMeter::start_in(zones.path()).is_none());
        set(10, 98);
        let meter = EnergyMeter::start_in(zones.path()).unwrap();
        set(13, 2);
        assert_eq!(meter.joules(), Some(7.0));
    }
}
