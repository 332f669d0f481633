//! A plan or a handoff, from a file or from the request itself.

use std::io::Read;
use std::path::Path;

use serde_json::Value as Json;

use crate::claims::call::Call;
use crate::claims::caller::CallerKind;
use crate::common::error::{Error, Result};
use crate::common::yaml;
use crate::common::yaml::Document;
use crate::platform::files;

/// `inline` is the document as JSON, or its text. At a shell, the file `-` is standard input.
pub fn read(
    call: &Call,
    what: &str,
    file: Option<&Path>,
    inline: Option<&Json>,
) -> Result<Document> {
    let limit = yaml::MAX_BYTES as u64;
    let (name, bytes) = match (file, inline) {
        (None, Some(Json::String(text))) => (what.to_owned(), Ok(text.clone().into_bytes())),
        (None, Some(json)) => (what.to_owned(), Ok(format!("{json:#}").into_bytes())),
        (Some(file), None)
            if file == "-" && matches!(call.caller.unnamed, CallerKind::Shell { .. }) =>
        {
            let mut bytes = Vec::new();
            (
                what.to_owned(),
                std::io::stdin().take(limit + 1).read_to_end(&mut bytes).map(|_| bytes),
            )
        }
        (Some(file), None) => (file.display().to_string(), files::read(&call.locate(file), limit)),
        _ => return Err(Error::usage(format!("Give the {what} either as a file or inline"))),
    };
    let text = bytes.and_then(|bytes| match bytes.len() as u64 > limit {
        true => Err(std::io::Error::other(format!("it is larger than {} MiB", limit >> 20))),
        false => files::decode(&bytes),
    });
    Document::parse(&name, text.map_err(|error| Error::io(format!("read {name}"), error))?)
}
