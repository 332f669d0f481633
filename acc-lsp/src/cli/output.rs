//! Replies on standard output and error: text for people, or the convention's JSON envelope.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::args::Common;
use super::text;
use super::text::Text;
use crate::claims::rules::notices::Notice;
use crate::common::diagnostics::{Code, Diagnostic};
use crate::common::error::Error;
use crate::common::text::plain;
use crate::operations::{Outcome, Reply};
use crate::project::Project;

#[derive(Serialize)]
struct Envelope<'a, T> {
    schema_version: u32,
    command: &'a str,
    acc_version: &'static str,
    root: Option<&'a str>,
    result: Option<&'a T>,
    diagnostics: &'a [Diagnostic],
    truncated: bool,
    truncated_bytes_omitted: usize,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notices: &'a [Notice],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Json>,
}

#[derive(Clone, Copy)]
pub(super) struct Output<'a> {
    common: &'a Common,
    command: &'a str,
}

impl<'a> Output<'a> {
    pub(super) fn new(common: &'a Common, command: &'a str) -> Self {
        Self { common, command }
    }

    pub(super) fn succeed(self, result: &Json, text: &str) -> u8 {
        let written = match self.common.json {
            true => print_json(&self.envelope(Some(result))),
            false => self.print(text),
        };
        exit_code(written, 0)
    }

    pub(super) fn fail(self, error: Error) -> u8 {
        let written = match self.common.json {
            true => {
                print_json(&Envelope { error: Some(describe(&error)), ..self.envelope::<()>(None) })
            }
            false => complain("Error", &error.message, error.hint.as_deref(), error.code),
        };
        exit_code(written, error.exit_code())
    }

    pub(super) fn reply<T: Serialize + Default + Text>(
        self,
        project: &Project,
        reply: &Reply<T>,
    ) -> u8 {
        let code = match &reply.outcome {
            Outcome::Done(_) | Outcome::Disabled => 0,
            Outcome::Refused(_) => 1,
            Outcome::Failed(error) => error.exit_code(),
        };
        let is_json = match &reply.outcome {
            Outcome::Done(output) | Outcome::Refused(output) => output.is_json(),
            Outcome::Disabled | Outcome::Failed(_) => false,
        };
        let written = if self.common.json || is_json {
            self.reply_json(project, reply)
        } else {
            self.reply_text(project, reply)
        };
        exit_code(written, code)
    }

    fn reply_json<T: Serialize + Default + Text>(
        self,
        project: &Project,
        reply: &Reply<T>,
    ) -> io::Result<()> {
        fn fill<'a, T, R>(
            envelope: Envelope<'a, R>,
            project: &'a Project,
            reply: &'a Reply<T>,
        ) -> Envelope<'a, R> {
            Envelope {
                root: project.root().to_str(),
                diagnostics: &reply.diagnostics,
                notices: &reply.notices,
                ..envelope
            }
        }
        match &reply.outcome {
            Outcome::Done(output) | Outcome::Refused(output) => {
                let omitted = output.bytes_omitted();
                let envelope = fill(self.envelope(Some(output)), project, reply);
                print_json(&Envelope {
                    truncated: omitted > 0,
                    truncated_bytes_omitted: omitted,
                    ..envelope
                })
            }
            Outcome::Disabled => {
                let result = Outcome::<T>::Disabled.into_json().ok();
                print_json(&fill(self.envelope(result.as_ref()), project, reply))
            }
            Outcome::Failed(error) => {
                let envelope = fill(self.envelope::<()>(None), project, reply);
                print_json(&Envelope { error: Some(describe(error)), ..envelope })
            }
        }
    }

    fn reply_text<T: Text>(self, project: &Project, reply: &Reply<T>) -> io::Result<()> {
        for notice in &reply.notices {
            complain("Notice", &notice.message, None, None)?;
        }
        match &reply.outcome {
            Outcome::Refused(output) if let Some((message, hint)) = output.refusal() => {
                complain("Refused", message, hint, None)
            }
            Outcome::Refused(output) => {
                anstream::stdout().write_all(output.text(project).as_bytes())
            }
            Outcome::Done(output) => {
                output
                    .warnings()
                    .iter()
                    .try_for_each(|warning| complain("Warning", warning, None, None))?;
                self.print(&output.text(project))
            }
            Outcome::Disabled => {
                let lines = reply
                    .diagnostics
                    .iter()
                    .map(|found| format!("{}: {}\n", found.code, found.message));
                self.print(&lines.collect::<String>())
            }
            Outcome::Failed(error) => {
                complain("Error", &error.message, error.hint.as_deref(), error.code)
            }
        }
    }

    fn print(self, text: &str) -> io::Result<()> {
        if self.common.quiet { Ok(()) } else { anstream::stdout().write_all(text.as_bytes()) }
    }

    fn envelope<T>(self, result: Option<&'a T>) -> Envelope<'a, T> {
        Envelope {
            schema_version: 1,
            command: self.command,
            acc_version: env!("CARGO_PKG_VERSION"),
            root: None,
            result,
            diagnostics: &[],
            truncated: false,
            truncated_bytes_omitted: 0,
            notices: &[],
            error: None,
        }
    }
}

fn describe(error: &Error) -> Json {
    let mut described = json!(error);
    described["exit_code"] = json!(error.exit_code());
    described
}

fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer(&mut stdout, value)?;
    stdout.write_all(b"\n").and_then(|()| stdout.flush())
}

fn complain(label: &str, message: &str, hint: Option<&str>, code: Option<Code>) -> io::Result<()> {
    let mut stderr = anstream::stderr().lock();
    let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
    writeln!(stderr, "{} {}{code}", text::bold(&format!("{label}:")), plain(message))?;
    hint.iter().try_for_each(|hint| writeln!(stderr, "{} {}", text::bold("Hint:"), plain(hint)))
}

/// A reader that has seen enough, as `head` has, is no failure.
fn exit_code(written: io::Result<()>, code: u8) -> u8 {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let _ = complain("Error", &format!("Cannot write the output: {error}"), None, None);
            1
        }
        _ => code,
    }
}
