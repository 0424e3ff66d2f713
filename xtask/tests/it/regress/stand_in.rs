//! A checkout of Koru's shape, with a scripted koruc and the real Zig behind a script that logs its calls.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use camino::Utf8PathBuf;

use super::checkout::Checkout;

const KORUC: &str = include_str!("../../fixtures/regress/koruc.sh");
const EMITTER: &str = include_str!("../../fixtures/regress/emitter.zig");
/// Two builds differ in their bytes, as the real compiler's do.
const REBUILD: &str = r#"mkdir -p zig-out/bin
{ cat src/koruc.sh; echo "$$ $PWD" | sed 's/^/# /'; } > zig-out/bin/koruc
chmod +x zig-out/bin/koruc
"#;
pub const REBUILD_SETTING: &str = "[toolchain]\nrebuild = [\"sh\", \"build.sh\"]\n";

static ZIG: LazyLock<Utf8PathBuf> =
    LazyLock::new(|| toolchain::install(toolchain::DEFAULT_ZIG).unwrap());

pub struct Koru(Checkout);

impl Deref for Koru {
    type Target = Checkout;

    fn deref(&self) -> &Checkout {
        &self.0
    }
}

impl DerefMut for Koru {
    fn deref_mut(&mut self) -> &mut Checkout {
        &mut self.0
    }
}

/// How often Zig compiled each kind of thing.
#[derive(Debug, Default, PartialEq)]
pub struct Compiles {
    pub build_runners: usize,
    pub backend_servers: usize,
    pub program_servers: usize,
    pub clean_backends: usize,
    pub clean_programs: usize,
}

impl Koru {
    pub fn new() -> Self {
        let mut checkout = Checkout::empty();
        checkout
            .write("koru.json", r#"{"paths": {}}"#)
            .write(".gitignore", "zig-out\n")
            .write("koru_std/prelude.kz", "")
            .write("koru_std/io.kz", "print io\n")
            .write("koru_std/net.kz", "print net\n")
            .write("src/emitter.zig", EMITTER)
            .write("src/never_imported.zig", "")
            .write("src/koruc.sh", KORUC)
            .write("src/zig_std_patch/Stringify.zig", "")
            .write("build.sh", REBUILD);
        let zig = checkout.control.join("zig/zig");
        checkout.set("KORU_ZIG", zig.as_str());
        let koru = Self(checkout);
        koru.build_koruc();
        koru.before_zig("");
        fs_err::os::unix::fs::symlink(ZIG.with_file_name("lib"), zig.with_file_name("lib"))
            .unwrap();
        koru
    }

    pub fn build_koruc(&self) {
        duct::cmd!("sh", "build.sh").dir(&self.root).run().unwrap();
    }

    /// Shell lines that run ahead of the real Zig.
    pub fn before_zig(&self, lines: &str) {
        let (control, real) = (&self.control, &*ZIG);
        let script = format!(
            "#!/bin/sh\necho \"$*\" >> '{control}/zig-calls'\n{lines}\nexec '{real}' \"$@\"\n"
        );
        self.write_executable(control.join("zig/zig").as_str(), script);
    }

    /// Makes stage D produce the shell `script` in place of each program.
    pub fn replace_programs(&self, script: &str) {
        let program = self.control.join("program.sh");
        self.write_executable(program.as_str(), format!("#!/bin/sh\n{script}\n"));
        self.before_zig(&format!(
            "case $* in
            *' output_emitted.zig '*--listen=-*) exit 1 ;;
            *-femit-bin=output*) exec cp '{program}' output ;;
            esac"
        ));
    }

    /// A test that is run. Each word of `expected` is a line.
    pub fn program(&self, id: &str, source: &str, expected: &str) -> &Self {
        let dir = format!("tests/regression/{id}");
        self.write(&format!("{dir}/input.kz"), source)
            .write(&format!("{dir}/MUST_RUN"), "")
            .write(&format!("{dir}/expected.txt"), expected.replace(' ', "\n"));
        self
    }

    /// A test that ends in the frontend, and so needs no Zig.
    pub fn rejection(&self, id: &str, source: &str) -> &Self {
        let dir = format!("tests/regression/{id}");
        self.write(&format!("{dir}/input.kz"), source).write(
            &format!("{dir}/EXPECT"),
            "FRONTEND_COMPILE_ERROR\nCONTAINS refused\n",
        );
        self
    }

    /// Since the last call.
    pub fn compiles(&self) -> Compiles {
        let mut compiles = Compiles::default();
        for call in self.take_trace("zig-calls") {
            let is_backend = call.contains("backend.zig");
            *match call {
                _ if call.starts_with("build ") => &mut compiles.build_runners,
                _ if !call.starts_with("build-exe ") => continue,
                _ if call.contains("-fincremental") && is_backend => &mut compiles.backend_servers,
                _ if call.contains("-fincremental") => &mut compiles.program_servers,
                _ if is_backend => &mut compiles.clean_backends,
                _ => &mut compiles.clean_programs,
            } += 1;
        }
        compiles
    }
}
