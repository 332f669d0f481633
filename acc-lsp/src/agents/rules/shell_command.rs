//! What the text of a shell command says that it will overwrite. A script that it calls says nothing.

use std::path::{Path, PathBuf};

#[derive(Debug, Default, PartialEq)]
pub struct Intent {
    /// The files and directories that it writes or removes.
    pub paths: Vec<PathBuf>,
    /// The directories in whose checkouts it has git discard changes.
    pub discards_in: Vec<PathBuf>,
    /// Whether it starts something that may stop at a conflict.
    pub merges: bool,
}

impl Intent {
    /// Reads a command that starts in `cwd`.
    pub fn of(command: &str, cwd: &Path) -> Self {
        let (mut intent, mut dir) = (Self::default(), cwd.to_owned());
        for part in command.split(['\n', ';', '&', '|', '(', ')']) {
            let words = shlex::split(&part.replace('>', " > ")).unwrap_or_default();
            let mut pieces = words.split(|word| word == ">");
            let words = pieces.next().unwrap_or_default().iter().map(String::as_str);
            intent.paths.extend(pieces.filter_map(|piece| Some(place(&dir, piece.first()?))));
            let is_prefix = |word: &&str| {
                word.contains('=') || ["env", "command", "then", "else", "do", "{"].contains(word)
            };
            let words = Vec::from_iter(words.skip_while(is_prefix));
            let Some((program, rest)) = words.split_first() else { continue };
            let mut operands =
                rest.iter().filter(|word| !word.starts_with('-')).map(|word| place(&dir, word));
            match program.rsplit('/').next().unwrap_or_default() {
                "cd" => dir = operands.next().unwrap_or_default(),
                "git" => intent.add_git(&dir, rest),
                "rm" | "unlink" | "mv" | "tee" | "truncate" => intent.paths.extend(operands),
                "cp" => intent.paths.extend(operands.next_back()),
                "sed" if rest.iter().any(|word| word.starts_with("-i")) => {
                    intent.paths.extend(operands.skip(1));
                }
                _ => {}
            }
        }
        intent
    }

    fn add_git(&mut self, dir: &Path, words: &[&str]) {
        match words {
            ["-C", other, rest @ ..] => self.add_git(&dir.join(other), rest),
            ["-c", _, rest @ ..] => self.add_git(dir, rest),
            [option, rest @ ..] if option.starts_with('-') => self.add_git(dir, rest),
            ["stash", "list" | "show", ..] => {}
            ["reset" | "checkout" | "switch" | "restore" | "stash" | "clean" | "rm", ..] => {
                self.discards_in.push(dir.to_owned());
            }
            ["merge" | "rebase" | "pull" | "cherry-pick" | "revert" | "am", rest @ ..] => {
                self.merges = true;
                self.discards_in.extend(rest.contains(&"--abort").then(|| dir.to_owned()));
            }
            _ => {}
        }
    }
}

/// Returns the place that `word` names, or the directory in which the shell will expand it.
fn place(dir: &Path, word: &str) -> PathBuf {
    let is_literal =
        |name: &&std::ffi::OsStr| !name.to_string_lossy().contains(['*', '?', '{', '$']);
    dir.join(PathBuf::from_iter(Path::new(word).iter().take_while(is_literal)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_command_overwrites_is_listed() {
        for (command, paths, discards_in) in [
            ("cat a; pytest b 2>&1 | head; sed s/a/b/ c; git stash list", &[][..], &[][..]),
            ("cd src && rm -rf 'a b' lib/*.rs", &["src/a b", "src/lib"], &[]),
            ("echo a>>b; cp c d; sed -i s/a/b/ e", &["b", "d", "e"], &[]),
            ("A=1 git -c a=b --no-pager -C sub reset --hard", &[], &["sub"]),
        ] {
            let found = Intent::of(command, Path::new(""));
            assert_eq!(found.paths, Vec::from_iter(paths.iter().map(Path::new)), "{command}");
            assert_eq!(found.discards_in, Vec::from_iter(discards_in.iter().map(Path::new)));
        }
    }
}
