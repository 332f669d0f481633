//! Finds which of several pieces of work make their merge fail.

/// Pieces are known by their positions in the order of merging.
#[derive(Debug, PartialEq)]
pub struct Blamed<F> {
    /// One that fails alone, or several that pass alone and fail together.
    pub pieces: Vec<usize>,
    pub failure: F,
}

/// Drops pieces until the rest pass, and says which were dropped and why. `fails` tries some pieces
/// together, and is last called with those that remain, unless none do.
pub fn sift<F, E>(
    count: usize,
    mut fails: impl FnMut(&[usize]) -> Result<Option<F>, E>,
) -> Result<(Vec<usize>, Vec<Blamed<F>>), E> {
    let (mut rest, mut blamed) = (Vec::from_iter(0..count), Vec::new());
    while !rest.is_empty()
        && let Some(mut failure) = fails(&rest)?
    {
        // The shortest run that fails ends in a culprit. Then the same again before it, with the
        // culprits so far added to every try, until they fail by themselves.
        let (mut culprits, mut suspects) = (Vec::new(), &rest[..]);
        while !suspects.is_empty() {
            let (mut passing, mut failing) = (0, suspects.len());
            while failing - passing > 1 {
                let middle = (passing + failing) / 2;
                match fails(&[&suspects[..middle], &culprits].concat())? {
                    Some(found) => (failing, failure) = (middle, found),
                    None => passing = middle,
                }
            }
            culprits.insert(0, suspects[failing - 1]);
            suspects = &suspects[..failing - 1];
            if !suspects.is_empty()
                && let Some(found) = fails(&culprits)?
            {
                (suspects, failure) = (&[], found);
            }
        }
        rest.retain(|piece| !culprits.contains(piece));
        blamed.push(Blamed { pieces: culprits, failure });
    }
    Ok((rest, blamed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_that_fails_alone_and_two_that_fail_together_are_found() {
        let fails = |pieces: &[usize]| {
            Ok::<_, ()>(
                (pieces.contains(&6) || (pieces.contains(&1) && pieces.contains(&4))).then_some(()),
            )
        };
        let (rest, blamed) = sift(8, fails).unwrap();
        assert_eq!(rest, [0, 2, 3, 5, 7]);
        assert_eq!(
            blamed.iter().map(|blamed| &blamed.pieces[..]).collect::<Vec<_>>(),
            [&[1, 4][..], &[6]]
        );
    }
}
