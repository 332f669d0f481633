//! What a user does in a file, and sees there.

use std::collections::BTreeMap;

use super::Editor;
use crate::{Json, each, json, wait_for};

impl Editor {
    pub fn uri(&self, file: &str) -> String {
        if file.contains(':') { file.to_owned() } else { super::uri(self.checkout.path(file)) }
    }

    /// Opens a file with the text that it has on disk.
    #[track_caller]
    pub fn open(&mut self, file: &str) {
        self.open_with(file, &self.checkout.read(file));
    }

    pub fn open_with(&mut self, file: &str, text: &str) {
        let document =
            json!({ "uri": self.uri(file), "languageId": "", "version": 0, "text": text });
        self.documents.insert(self.uri(file), (0, text.to_owned()));
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    #[track_caller]
    pub fn text(&self, file: &str) -> &str {
        &self.documents[&self.uri(file)].1
    }

    /// Types `new` over the first `old` in the buffer, as an incremental change in UTF-16.
    #[track_caller]
    pub fn replace(&mut self, file: &str, old: &str, new: &str) {
        let text = self.text(file);
        let start = text.find(old).expect(old);
        let (from, to) = (position(&text[..start]), position(&text[..start + old.len()]));
        let change = json!({ "range": { "start": from, "end": to }, "text": new });
        self.change(file, text.replacen(old, new, 1), change);
    }

    /// Replaces the whole buffer.
    pub fn set_text(&mut self, file: &str, text: &str) {
        self.change(file, text.to_owned(), json!({ "text": text }));
    }

    fn change(&mut self, file: &str, text: String, change: Json) {
        let uri = self.uri(file);
        let version = self.documents[&uri].0 + 1;
        let document = json!({ "uri": uri, "version": version });
        self.documents.insert(uri, (version, text));
        let params = json!({ "textDocument": document, "contentChanges": [change] });
        self.notify("textDocument/didChange", params);
    }

    /// Says that the buffer's latest version was typed.
    pub fn report_typing(&self, file: &str) {
        let uri = self.uri(file);
        self.notify("acc/typed", json!({ "version": self.documents[&uri].0, "uri": uri }));
    }

    /// Writes the buffer to the disk. `file` is a path.
    pub fn save(&self, file: &str) {
        self.request("textDocument/willSaveWaitUntil", self.about(file, json!({ "reason": 1 })));
        self.checkout.write(file, self.text(file));
        self.notify("textDocument/didSave", self.about(file, json!({})));
    }

    pub fn close(&mut self, file: &str) {
        self.documents.remove(&self.uri(file));
        self.notify("textDocument/didClose", self.about(file, json!({})));
    }

    /// `params` with the file added as `textDocument`.
    pub fn about(&self, file: &str, mut params: Json) -> Json {
        params["textDocument"] = json!({ "uri": self.uri(file) });
        params
    }

    /// The latest diagnostics of each URI that has any.
    pub fn all_diagnostics(&self) -> BTreeMap<String, Vec<Json>> {
        let mut all = self.wire.inbox(|inbox| inbox.diagnostics.clone());
        all.retain(|_, found| !found.is_empty());
        all
    }

    pub fn diagnostics(&self, file: &str, code: &str) -> Vec<Json> {
        let mut found = self.all_diagnostics().remove(&self.uri(file)).unwrap_or_default();
        found.retain(|diagnostic| diagnostic["code"] == code);
        found
    }

    /// Waits until the file's diagnostics of one code start on exactly `lines`, counted from 1.
    #[track_caller]
    pub fn wait_for_diagnostics(&self, file: &str, code: &str, lines: &[u64]) -> Vec<Json> {
        let line = |found: &Json| found["range"]["start"]["line"].as_u64().unwrap() + 1;
        let are_wanted = |found: &Vec<Json>| found.iter().map(line).eq(lines.iter().copied());
        wait_for(|| self.diagnostics(file, code), are_wanted)
    }

    #[track_caller]
    pub fn lenses(&self, file: &str) -> Json {
        self.request("textDocument/codeLens", self.about(file, json!({})))
    }

    /// Waits for a lens whose title holds `words`.
    #[track_caller]
    pub fn wait_for_lens(&self, file: &str, words: &str) -> Json {
        let find = |lenses: &Json| {
            each(lenses, "command/title").iter().position(|title| title.contains(words))
        };
        let lenses = wait_for(|| self.lenses(file), |lenses| find(lenses).is_some());
        lenses[find(&lenses).unwrap()].clone()
    }

    /// The hover's Markdown at the start of a line, counted from 1.
    #[track_caller]
    pub fn hover(&self, file: &str, line: u64) -> Option<String> {
        let params = self.about(file, json!({ "position": start_of(line) }));
        self.request("textDocument/hover", params)["contents"]["value"].as_str().map(str::to_owned)
    }

    /// The code actions that a user gets who asks on a line, counted from 1.
    #[track_caller]
    pub fn actions(&self, file: &str, line: u64) -> Json {
        let range = json!({ "start": start_of(line), "end": start_of(line) });
        let params = json!({ "range": range, "context": { "diagnostics": [], "triggerKind": 1 } });
        self.request("textDocument/codeAction", self.about(file, params))
    }

    /// Applies the first code action whose title holds `words`. Returns its command's result.
    #[track_caller]
    pub fn act(&mut self, file: &str, line: u64, words: &str) -> Json {
        let actions = self.actions(file, line);
        let titles = each(&actions, "title");
        let at = titles.iter().position(|title| title.contains(words));
        let action = &actions[at.unwrap_or_else(|| panic!("no `{words}` in {titles:#?}"))];
        for (uri, edits) in action["edit"]["changes"].as_object().into_iter().flatten() {
            let mut text = self.text(uri).to_owned();
            for edit in edits.as_array().unwrap().iter().rev() {
                let [start, end] = ["start", "end"].map(|side| offset(&text, &edit["range"][side]));
                text.replace_range(start..end, edit["newText"].as_str().unwrap());
            }
            self.set_text(uri, &text);
        }
        if action["command"].is_null() { Json::Null } else { self.click(action) }
    }

    /// Runs the command of a lens or a code action.
    #[track_caller]
    pub fn click(&self, item: &Json) -> Json {
        self.request("workspace/executeCommand", item["command"].clone())
    }
}

fn start_of(line: u64) -> Json {
    json!({ "line": line - 1, "character": 0 })
}

/// The position just after `before`.
fn position(before: &str) -> Json {
    let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": before.matches('\n').count(), "character": character })
}

fn offset(text: &str, wanted: &Json) -> usize {
    let is_it = |at: &usize| text.is_char_boundary(*at) && position(&text[..*at]) == *wanted;
    (0..=text.len()).find(is_it).expect("a position inside the text")
}
