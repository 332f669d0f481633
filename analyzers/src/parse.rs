//! Limits on the work for one text. Left alone, tree-sitter takes quadratic time to recover from
//! some errors, and to step back over a long run of comments.

use std::iter;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// How many comments and attributes above a node are looked at.
const MAX_ABOVE: usize = 1000;

/// What all the work on one text may cost, in steps of about a hundred of the parser's.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn for_bytes(length: usize) -> Self {
        Self(1000 + length / 4)
    }

    /// Returns whether any is left.
    pub(crate) fn spend(&mut self, amount: usize) -> bool {
        self.0 = self.0.saturating_sub(amount);
        self.0 > 0
    }

    /// Parses the parser's ranges of `text`. `None` if that uses up the budget.
    pub(crate) fn parse(&mut self, parser: &mut Parser, text: &[u8]) -> Option<Tree> {
        let mut read = |at: usize, _| text.get(at..).unwrap_or_default();
        let mut spend = |_: &ParseState| match self.spend(1) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut spend);
        parser.parse_with_options(&mut read, None, Some(options))
    }
}

/// What `step` leads to from a node, again and again: its siblings, the nearest first.
pub(crate) fn above<'t>(
    node: Node<'t>,
    step: impl Fn(&Node<'t>) -> Option<Node<'t>>,
) -> impl Iterator<Item = Node<'t>> {
    let mut last = Some(node);
    let next = move || {
        last = step(&last?);
        last
    };
    iter::from_fn(next).take(MAX_ABOVE)
}
