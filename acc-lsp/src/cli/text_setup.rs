//! What `setup` did, as people read it.

use super::text::{Text, line};
use crate::agents::setup::Installed;
use crate::project::Project;

impl Text for Installed {
    fn text(&self, _: &Project) -> String {
        let mut text = line(&self.message);
        for file in &self.files {
            text += &line(&format!("  {} {}", file.action, file.path));
            text.extend(file.diff.iter().map(|changed| line(&format!("    {changed}"))));
        }
        text.extend(self.notes.iter().map(|note| line(note)));
        text
    }
}
