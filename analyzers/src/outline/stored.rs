//! A revision as it is stored: the new version refers to the base for all that only moved.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::model::{Binding, Interface, Use, is_default};
use super::{Revision, Symbol};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    base: Option<Arc<Interface>>,
    /// Without its lists, which follow.
    new: Option<Interface>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<Entry<Symbol>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    implied: Vec<Entry<Symbol>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bindings: Vec<Entry<Binding>>,
    /// Six bytes for each, in Base64.
    base_uses: String,
    #[serde(skip_serializing_if = "is_default")]
    base_errors: Vec<u32>,
    #[serde(skip_serializing_if = "is_default")]
    uses: Vec<Use>,
    #[serde(skip_serializing_if = "is_default")]
    changed: Vec<String>,
}

#[derive(Serialize, Deserialize)]
enum Entry<T> {
    /// The start and end of a run in the base's list, and the number of lines that it moved.
    #[serde(rename = "kept")]
    Kept(usize, usize, i32),
    #[serde(rename = "new")]
    New(T),
}

trait Placed: Clone + PartialEq {
    fn name(&self) -> &str;
    fn line(&self) -> u32;
    fn moved(&self, by: i32) -> Self;
}

impl Placed for Symbol {
    fn name(&self) -> &str {
        &self.name
    }

    fn line(&self) -> u32 {
        self.name_at.line
    }

    fn moved(&self, by: i32) -> Self {
        let mut moved = self.clone();
        for line in [&mut moved.name_at.line, &mut moved.lines.start, &mut moved.lines.end] {
            *line = line.wrapping_add_signed(by);
        }
        moved
    }
}

impl Placed for Binding {
    fn name(&self) -> &str {
        &self.name
    }

    fn line(&self) -> u32 {
        self.at.line
    }

    fn moved(&self, by: i32) -> Self {
        let mut moved = self.clone();
        moved.at.line = moved.at.line.wrapping_add_signed(by);
        moved
    }
}

fn pack<T: Placed>(base: &[T], new: &[T]) -> Vec<Entry<T>> {
    let first: FxHashMap<_, _> =
        base.iter().enumerate().rev().map(|(at, it)| (it.name(), at)).collect();
    let mut entries = Vec::new();
    for item in new {
        if let Some(Entry::Kept(_, end, by)) = entries.last_mut()
            && base.get(*end).is_some_and(|next| next.moved(*by) == *item)
        {
            *end += 1;
            continue;
        }
        let kept = first.get(item.name()).and_then(|&at| {
            let by = item.line().wrapping_sub(base[at].line()) as i32;
            (base[at].moved(by) == *item).then_some(Entry::Kept(at, at + 1, by))
        });
        entries.push(kept.unwrap_or_else(|| Entry::New(item.clone())));
    }
    entries
}

fn unpack<T: Placed>(base: &[T], entries: Vec<Entry<T>>) -> Result<Vec<T>, String> {
    let mut items = Vec::new();
    for entry in entries {
        match entry {
            Entry::New(item) => items.push(item),
            Entry::Kept(start, end, by) => {
                let run = base.get(start..end).ok_or("it refers to symbols that its base lacks")?;
                items.extend(run.iter().map(|it| it.moved(by)));
            }
        }
    }
    Ok(items)
}

impl From<Revision> for Stored {
    fn from(revision: Revision) -> Self {
        let Revision { base, new, base_uses, base_errors, uses, changed } = revision;
        let (from, to) = (base.clone().unwrap_or_default(), new.clone().unwrap_or_default());
        let bytes = base_uses
            .iter()
            .flat_map(|(key, home)| key.to_le_bytes().into_iter().chain(home.to_le_bytes()));
        Self {
            base,
            new: new.map(|it| Interface {
                imports: it.imports.clone(),
                package: it.package.clone(),
                ..Interface::default()
            }),
            symbols: pack(&from.symbols, &to.symbols),
            implied: pack(&from.implied, &to.implied),
            bindings: pack(&from.bindings, &to.bindings),
            base_uses: BASE64_STANDARD.encode(Vec::from_iter(bytes)),
            base_errors,
            uses,
            changed,
        }
    }
}

impl TryFrom<Stored> for Revision {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let Stored { base, new, base_errors, uses, changed, .. } = stored;
        let from = base.clone().unwrap_or_default();
        let symbols = unpack(&from.symbols, stored.symbols)?;
        let implied = unpack(&from.implied, stored.implied)?;
        let bindings = unpack(&from.bindings, stored.bindings)?;
        let new = new.map(|new| Arc::new(Interface { symbols, implied, bindings, ..new }));
        let bytes = BASE64_STANDARD.decode(stored.base_uses).map_err(|error| error.to_string())?;
        let pair = |&[a, b, c, d, e, f]: &[u8; 6]| {
            (u32::from_le_bytes([a, b, c, d]), u16::from_le_bytes([e, f]))
        };
        let base_uses = bytes.as_chunks().0.iter().map(pair).collect();
        Ok(Self { base, new, base_uses, base_errors, uses, changed })
    }
}
