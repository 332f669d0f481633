//! Markdown to the recognised sections and the paragraphs, items and cells in them.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::HEADINGS;

pub(super) struct Section {
    pub(super) name: &'static str,
    level: HeadingLevel,
    pub(super) heading: Range<usize>,
    pub(super) body: Range<usize>,
    /// Where its first subheading starts, or else its end.
    pub(super) intro_end: usize,
    /// The last outermost item of a bulleted list.
    pub(super) last_bullet: Option<Range<usize>>,
    pub(super) blocks: Vec<Block>,
}

#[derive(Default)]
pub(super) struct Block {
    pub(super) span: Range<usize>,
    pub(super) is_item: bool,
    /// 0 for a subheading, 1 for a paragraph, and one more for each list around it.
    pub(super) depth: usize,
    /// Without markup, but for the backticks around code.
    pub(super) plain: String,
    pub(super) pieces: Vec<Piece>,
}

pub(super) enum Piece {
    /// Source text, emphasis marks included, since `__tests__` is a name and not bold.
    Raw(Range<usize>),
    Code(String, Range<usize>),
    Link(String, Range<usize>),
    Break,
}

pub(super) fn sections(text: &str) -> Vec<Section> {
    let mut reader = BlockReader::default();
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        reader.read(event, span, text.len());
    }
    reader.done.extend(reader.open);
    reader.done
}

#[derive(Default)]
struct BlockReader {
    done: Vec<Section>,
    open: Option<Section>,
    block: Block,
    /// For each list that is open, whether it is bulleted.
    lists: Vec<bool>,
    /// Inside a code block or a table's head, where nothing is declared.
    is_muted: bool,
    in_link: bool,
}

impl BlockReader {
    fn read(&mut self, event: Event, span: Range<usize>, end: usize) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_) | Tag::TableHead) => {
                self.end_block();
                self.is_muted = true;
            }
            Event::End(TagEnd::CodeBlock | TagEnd::MetadataBlock(_) | TagEnd::TableHead) => {
                self.is_muted = false
            }
            _ if self.is_muted => {}
            Event::End(TagEnd::Heading(level)) => self.heading(level, span, end),
            Event::Start(Tag::List(first_number)) => {
                self.end_block();
                self.lists.push(first_number.is_none());
            }
            Event::End(TagEnd::List(_)) => _ = self.lists.pop(),
            Event::Start(Tag::Item) => {
                self.block.is_item = true;
                if let Some(section) = self
                    .open
                    .as_mut()
                    .filter(|open| self.lists == [true] && span.start < open.intro_end)
                {
                    section.last_bullet = Some(span);
                }
            }
            Event::Start(Tag::Heading { .. })
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow) => self.end_block(),
            // A row's later cells are remarks on its first.
            Event::End(TagEnd::TableCell) => {
                self.add(" - ", span.end..span.end, Piece::Code("-".into(), span))
            }
            Event::Start(Tag::Link { dest_url, .. })
                if !dest_url.contains(':') && !dest_url.starts_with('#') =>
            {
                self.add("", span.clone(), Piece::Link(dest_url.into_string(), span));
                self.in_link = true;
            }
            Event::End(TagEnd::Link) => self.in_link = false,
            Event::Text(text) => self.add(&text, span.clone(), Piece::Raw(span)),
            Event::Code(code) => {
                self.add(&format!("`{code}`"), span.clone(), Piece::Code(code.into_string(), span))
            }
            Event::SoftBreak | Event::HardBreak => self.add("\n", span, Piece::Break),
            Event::Start(Tag::Emphasis | Tag::Strong) => {
                let mark = if matches!(event, Event::Start(Tag::Strong)) { 2 } else { 1 };
                self.add("", span.clone(), Piece::Raw(span.start..span.start + mark));
            }
            Event::End(tag @ (TagEnd::Emphasis | TagEnd::Strong)) => {
                let mark = if tag == TagEnd::Strong { 2 } else { 1 };
                self.add("", span.clone(), Piece::Raw(span.end - mark..span.end));
            }
            _ => {}
        }
    }

    fn add(&mut self, plain: &str, span: Range<usize>, piece: Piece) {
        let block = &mut self.block;
        block.span = if block.pieces.is_empty() {
            span
        } else {
            block.span.start..span.end.max(block.span.end)
        };
        block.plain.push_str(plain);
        match (block.pieces.last_mut(), Some(piece).filter(|_| !self.in_link)) {
            (Some(Piece::Raw(run)), Some(Piece::Raw(next))) if next.start <= run.end + 1 => {
                run.end = next.end.max(run.end)
            }
            (_, piece) => block.pieces.extend(piece),
        }
    }

    fn end_block(&mut self) {
        let mut block = std::mem::take(&mut self.block);
        block.plain = block.plain.trim().trim_end_matches(" -").to_owned();
        block.depth = self.lists.len() + 1;
        if let Some(section) = self.open.as_mut().filter(|_| !block.plain.is_empty()) {
            section.blocks.push(block);
        }
    }

    /// A section runs to the next heading that is recognised, or is no deeper than its own.
    fn heading(&mut self, level: HeadingLevel, span: Range<usize>, end: usize) {
        let block = std::mem::take(&mut self.block);
        let title = block.plain.to_lowercase();
        let title =
            title.split('(').next().unwrap_or_default().trim_matches(|c: char| !c.is_alphabetic());
        let name = HEADINGS.into_iter().find(|name| *name == title);
        if let Some(open) = &mut self.open {
            open.intro_end = open.intro_end.min(span.start);
            if name.is_some() || level <= open.level {
                open.body.end = span.start;
                self.done.extend(self.open.take());
            } else {
                open.blocks.push(block);
            }
        }
        if let Some(name) = name {
            let (body, blocks) = (span.end..end, Vec::new());
            self.open = Some(Section {
                name,
                level,
                heading: span,
                body,
                intro_end: end,
                last_bullet: None,
                blocks,
            });
        }
    }
}
