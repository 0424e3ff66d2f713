//! Read-only queries of a git repository: commits, tracked files and blobs.

use std::io::{self, BufRead, BufReader};

use camino::{Utf8Path, Utf8PathBuf};

const SYMLINK_MODE: &str = "120000";
/// What git prints outside a repository, and in one without a commit.
const MISSING_HEAD_MESSAGES: [&str; 3] = [
    "not a git repository",
    "Not a valid object name",
    "bad revision 'HEAD'",
];

#[derive(Debug, thiserror::Error)]
#[error("`git {command}` failed in `{directory}`: {cause}")]
pub struct Error {
    command: String,
    directory: Utf8PathBuf,
    cause: String,
}

pub type Result<T> = std::result::Result<T, Error>;

/// The repository that contains a directory. All paths are relative to that directory.
#[derive(Clone, Copy)]
pub struct Repository<'a> {
    directory: &'a Utf8Path,
}

/// The content that one commit gave to a file.
pub struct FileVersion {
    pub path: Utf8PathBuf,
    pub blob_id: String,
    /// The blob of a symbolic link holds the path of its target.
    pub is_symlink: bool,
}

impl<'a> Repository<'a> {
    pub fn new(directory: &'a Utf8Path) -> Self {
        Self { directory }
    }

    /// The abbreviated hash of HEAD, or `None` if git cannot resolve it.
    pub fn find_short_head(self) -> Option<String> {
        self.read_text(&["rev-parse", "--short", "HEAD"]).ok()
    }

    pub fn has_commit(self, revision: &str) -> bool {
        let commit = format!("{revision}^{{commit}}");
        self.run_command(&["rev-parse", "--verify", "--end-of-options", &commit])
            .is_ok()
    }

    /// The abbreviated hash and the subject of `revision`.
    pub fn describe_commit(self, revision: &str) -> Result<String> {
        self.read_text(&[
            "log",
            "-1",
            "--no-show-signature",
            "--format=%h %s",
            "--end-of-options",
            revision,
        ])
    }

    /// The first-parent commits of `revision..HEAD`, oldest first.
    pub fn list_commits_after(self, revision: &str) -> Result<Vec<String>> {
        let hashes = self.read_text(&[
            "rev-list",
            "--first-parent",
            "--reverse",
            "--end-of-options",
            &format!("{revision}..HEAD"),
        ])?;
        Ok(hashes.lines().map(str::to_owned).collect())
    }

    /// The files in the index. Paths that are not UTF-8 are omitted.
    pub fn list_tracked_files(self) -> Result<Vec<Utf8PathBuf>> {
        let output = self.run_command(&["ls-files", "-z", "--deduplicate"])?;
        Ok(split_fields(&output).map(Utf8PathBuf::from).collect())
    }

    /// The entries of `directory` at HEAD. Empty if there is no HEAD.
    pub fn list_head_directory(self, directory: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
        let pathspec = format!("./{directory}/");
        let output = self.query_head(&["ls-tree", "-z", "--name-only", "HEAD", &pathspec])?;
        Ok(split_fields(&output).map(Utf8PathBuf::from).collect())
    }

    /// Every version of the files under `directory` in HEAD's history, newest first.
    pub fn list_file_versions(self, directory: &Utf8Path) -> Result<Vec<FileVersion>> {
        let output = self.query_head(&[
            "log",
            "-z",
            "--format=",
            "--raw",
            "--root",
            "--relative",
            "--no-abbrev",
            "--no-renames",
            "--no-follow",
            "--no-show-signature",
            "--diff-filter=AMT",
            "HEAD",
            "--",
            &format!("./{directory}/"),
        ])?;
        let fields: Vec<_> = split_fields(&output).collect();
        let parse_version = |[header, path]: &[&str; 2]| {
            // `:OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS`
            let mut words = header.trim_start().strip_prefix(':')?.split(' ');
            Some(FileVersion {
                path: path.into(),
                is_symlink: words.nth(1)? == SYMLINK_MODE,
                blob_id: words.nth(1)?.to_owned(),
            })
        };
        Ok(fields.array_windows().filter_map(parse_version).collect())
    }

    /// `object_name` is a blob's id, or `REVISION:PATH`.
    pub fn read_blob(self, object_name: &str) -> Result<Vec<u8>> {
        self.run_command(&["cat-file", "blob", object_name])
    }

    /// Streams the blobs of `versions` through one process. A blob that a partial clone lacks is
    /// skipped, not fetched.
    pub fn read_blobs(
        self,
        versions: &[&FileVersion],
        mut on_blob: impl FnMut(&FileVersion, Vec<u8>),
    ) -> Result<()> {
        if versions.is_empty() {
            return Ok(());
        }
        let args = ["cat-file", "--batch", "--buffer"];
        let requests = versions
            .iter()
            .map(|version| format!("{}\n", version.blob_id));
        let command = self
            .build_command(&args)
            .env("GIT_NO_LAZY_FETCH", "1")
            .stdin_bytes(requests.collect::<String>())
            .stderr_null();
        let mut read_responses = || {
            let mut output = BufReader::new(command.reader()?);
            for version in versions {
                if let Some(content) = read_batch_response(&mut output)? {
                    on_blob(version, content);
                }
            }
            // The end of the stream reports the exit status.
            io::copy(&mut output, &mut io::sink()).map(drop)
        };
        read_responses().map_err(|error| self.build_error(&args, &error.to_string()))
    }

    /// Like `run_command`, with empty output if there is no HEAD.
    fn query_head(self, args: &[&str]) -> Result<Vec<u8>> {
        self.run_command(args).or_else(|error| {
            let is_head_missing = MISSING_HEAD_MESSAGES
                .iter()
                .any(|message| error.cause.contains(message));
            is_head_missing.then(Vec::new).ok_or(error)
        })
    }

    fn read_text(self, args: &[&str]) -> Result<String> {
        let output = self.run_command(args)?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    fn run_command(self, args: &[&str]) -> Result<Vec<u8>> {
        let command = self.build_command(args).stdout_capture().stderr_capture();
        let output = command.unchecked().run();
        let output = output.map_err(|error| self.build_error(args, &error.to_string()))?;
        if !output.status.success() {
            return Err(self.build_error(args, &String::from_utf8_lossy(&output.stderr)));
        }
        Ok(output.stdout)
    }

    fn build_command(self, args: &[&str]) -> duct::Expression {
        duct::cmd("git", args)
            .dir(self.directory)
            .env("LC_ALL", "C")
    }

    fn build_error(self, args: &[&str], cause: &str) -> Error {
        Error {
            command: args[0].to_owned(),
            directory: self.directory.to_owned(),
            cause: cause.trim().to_owned(),
        }
    }
}

/// The non-empty, UTF-8 fields of NUL-separated output.
fn split_fields(output: &[u8]) -> impl Iterator<Item = &str> {
    output
        .split(|&byte| byte == 0)
        .filter_map(|field| str::from_utf8(field).ok())
        .filter(|field| !field.is_empty())
}

/// A response is `ID TYPE SIZE`, the content and a newline, or the line `ID missing`.
fn read_batch_response(output: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let Some(size) = header.split_whitespace().nth(2) else {
        return Ok(None);
    };
    let size: usize = size.parse().map_err(io::Error::other)?;
    let mut content = vec![0; size];
    output.read_exact(&mut content)?;
    output.skip_until(b'\n')?;
    Ok(Some(content))
}
