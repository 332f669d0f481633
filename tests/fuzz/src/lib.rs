//! Fuzz targets, which `tests/fuzz/run` runs. Each takes any bytes, and panics at a fault.

mod source;
mod text;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use cpu_time::ProcessTime;
use fastrand::Rng;

pub type Target = fn(&[u8]);

pub fn target(name: &str) -> Target {
    match name {
        "imports" => source::imports,
        "outline" => source::outline,
        "breaks" => source::breaks,
        "scope" => text::scope,
        "patch" => text::patch,
        "yaml" => text::yaml,
        "contract" => text::contract,
        _ => panic!("there is no target called `{name}`"),
    }
}

/// Repeats one piece of the input, and panics if four times the length takes ten times as long.
/// A fuzzer's own inputs are too short for quadratic time to show.
pub fn stretch(target: Target, input: &[u8]) {
    const BYTES: usize = 16 << 10;
    const NOTICEABLE: Duration = Duration::from_millis(20);
    let mut rng = dice(input);
    let (before, rest) = input.split_at(rng.usize(..=input.len()));
    let longest = if rng.bool() { 4 } else { 60 };
    let (piece, after) = rest.split_at(rng.usize(1..=longest).min(rest.len()));
    let time = |bytes: usize| {
        let long = [before, &piece.repeat(bytes / piece.len().max(1)), after].concat();
        let start = ProcessTime::now();
        target(&long);
        start.elapsed()
    };
    let short = time(BYTES);
    if short > NOTICEABLE {
        let (long, piece) = (time(4 * BYTES), String::from_utf8_lossy(piece));
        let at = before.len();
        assert!(
            long < short * 10,
            "{short:?}, then {long:?}, with {piece:?} repeated at byte {at}"
        );
    }
}

/// Choices that follow from the input, so that a finding can be run again.
fn dice(input: &[u8]) -> Rng {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

/// `text` without one of its lines.
fn less_a_line(text: &[u8]) -> Vec<u8> {
    let mut lines = Vec::from_iter(text.split(|byte| *byte == b'\n'));
    lines.remove(dice(text).usize(..lines.len()));
    lines.join(&b'\n')
}
