//! Edits to a JSON settings file that keep its order, comments, indentation and line ends.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value as Json;

use super::EditedSettings;

/// Comments and trailing commas, which some agents take, and nothing that none does.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Runs `change` on the outermost object. Returns the new text, and what `change` gave.
pub(super) fn edit<T>(
    text: &str,
    change: impl FnOnce(&CstObject) -> EditedSettings<T>,
) -> EditedSettings<(String, T)> {
    let root = CstRootNode::parse(text, &SYNTAX).map_err(|error| error.to_string())?;
    let output = change(&root.object_value_or_create().ok_or("it is not a JSON object")?)?;
    Ok((root.to_string(), output))
}

/// Runs a `change` that says whether it removed anything. Returns the text, empty if none is left.
pub(super) fn shrink(
    text: &str,
    change: impl FnOnce(&CstObject) -> EditedSettings<bool>,
) -> EditedSettings<String> {
    Ok(match edit(text, change)? {
        (_, false) => text.to_owned(),
        (new, true) if is_hollow(&new) => String::new(),
        (new, true) => new,
    })
}

/// Returns the property `key`. A duplicate is refused: agents read the last, and people the first.
pub(super) fn property(object: &CstObject, key: &str) -> EditedSettings<Option<CstObjectProp>> {
    let mut found = object.properties();
    found.retain(|property| property.decoded_name().as_deref() == Some(key));
    match found.len() {
        0 | 1 => Ok(found.pop()),
        _ => Err(format!("`{key}` is there twice")),
    }
}

/// Returns the object under `key`, made if it is missing.
pub(super) fn object(parent: &CstObject, key: &str) -> EditedSettings<CstObject> {
    property(parent, key)?;
    parent.object_value_or_create(key).ok_or_else(|| format!("`{key}` is not an object"))
}

/// Returns the array under `key`, made if it is missing.
pub(super) fn array(parent: &CstObject, key: &str) -> EditedSettings<CstArray> {
    property(parent, key)?;
    parent.array_value_or_create(key).ok_or_else(|| format!("`{key}` is not an array"))
}

/// Returns the value under `key`, or null.
pub fn get(object: &CstObject, key: &str) -> Json {
    object.get(key).and_then(|found| found.value()?.to_serde_value()).unwrap_or_default()
}

/// Sets `key`, unless it already has that value in any spelling.
pub(super) fn set(object: &CstObject, key: &str, value: Json) {
    match object.get(key) {
        _ if get(object, key) == value => {}
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

/// Removes `key` if its array or object holds nothing, not even a comment.
pub(super) fn prune(object: &CstObject, key: &str) {
    let is_empty = |value: CstNode| is_hollow(&value.to_string());
    object
        .get(key)
        .filter(|it| it.value().is_some_and(is_empty))
        .into_iter()
        .for_each(|it| it.remove());
}

fn is_hollow(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || "{}[]".contains(c))
}

pub(super) fn input(value: Json) -> CstInputValue {
    match value {
        Json::Null => CstInputValue::Null,
        Json::Bool(value) => CstInputValue::Bool(value),
        Json::Number(value) => CstInputValue::Number(value.to_string()),
        Json::String(value) => CstInputValue::String(value),
        Json::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Json::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, it)| (key, input(it))).collect())
        }
    }
}
