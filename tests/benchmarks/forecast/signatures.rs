//! The changes that concern a function's parameters, result or body.

use super::changes::{Change, Changer};
use super::code::{Python, Rust, call_of, children, of};
use super::symbols::Function;

impl Changer<'_> {
    /// Gives `change` the arguments of each existing call.
    fn change_calls(&mut self, change: impl Fn(&mut Vec<String>)) {
        self.code.rewrite(&self.symbol.name, |text, token| {
            let list = call_of(token)?.1;
            let old = Vec::from_iter(children(list).iter().map(|it| of(text, *it).to_owned()));
            let mut new = old.clone();
            change(&mut new);
            (new != old).then(|| (list.byte_range(), format!("({})", new.join(", "))))
        });
    }

    pub(super) fn change_function(&mut self, change: Change, function: &Function) -> Option<()> {
        let (language, indent) = (self.code.language, &self.symbol.indent);
        let Function { parameters, receiver, body, .. } = function;
        let mut list = Vec::from_iter(parameters.iter().map(|it| it.text.clone()));
        let (count, last) = (list.len(), parameters.last());
        let required = parameters.iter().take_while(|it| !it.is_optional).count();
        let declare =
            |name: &str, ty: &str| format!("{name}{} {ty}", language.pick([":", ":", ":", ""]));
        let [number, text] = language.pick([
            ["number", "string"],
            ["int", "str"],
            ["u32", "&str"],
            ["int", "string"],
        ]);
        let (other, literal) = match last.is_some_and(|it| it.ty.contains(number)) {
            true => (text, "\"\""),
            false => (number, "0"),
        };
        // The old body would not fit the new signature.
        let stub = language.pick([
            "{\n  return JSON.parse(\"null\");\n}",
            "raise NotImplementedError",
            "{\n    unimplemented!()\n}",
            "{\n\tpanic(\"unimplemented\")\n}",
        ]);
        let mut edits = vec![(body.clone(), stub.to_owned())];
        match change {
            Change::AddParameter => list.insert(required, declare("retries", number)),
            Change::AddOptionalParameter => list.push(
                language
                    .pick([
                        Some("retries?: number"),
                        Some("retries: int = 0"),
                        None,
                        Some("retries ...int"),
                    ])?
                    .into(),
            ),
            Change::RequireParameter => {
                (required + 1 == count).then_some(())?;
                list[required] = declare(&last?.name, &last?.ty);
            }
            Change::RemoveParameter => _ = list.pop().filter(|_| required == count)?,
            Change::RetypeParameter => {
                *list.last_mut().filter(|_| required == count)? = declare(&last?.name, other)
            }
            Change::WidenParameter => {
                let ty = &last.filter(|it| !it.is_optional)?.ty;
                let wider = [
                    format!("({ty}) | symbol"),
                    format!("{ty} | None"),
                    format!("impl Into<{ty}>"),
                    "any".into(),
                ];
                list[count - 1] = declare(&last?.name, &wider[language as usize]);
            }
            Change::RetypeResult => {
                let (range, ty) = function.result.as_ref()?;
                (!["void", "None"].contains(&&**ty) && !ty.starts_with('(')).then_some(())?;
                let new = [
                    format!("Array<{ty}>"),
                    format!("list[{ty}]"),
                    format!("Option<{ty}>"),
                    format!("[]{ty}"),
                ];
                edits.push((range.clone(), new[language as usize].clone()));
            }
            _ => {}
        }
        let mut list = Vec::from_iter(receiver.iter().cloned().chain(list)).join(", ");
        match change {
            Change::Body => {
                let at = body.start + usize::from(language != Python);
                let line =
                    language.pick(["\n  void 0;", "pass\n    ", "\n    let _ = 0;", "\n\t_ = 0"]);
                edits =
                    vec![(at..at, line.to_owned() + if language == Python { indent } else { "" })];
            }
            Change::Format => {
                let lines = receiver.iter().chain(parameters.iter().map(|it| &it.text));
                list = lines.map(|it| format!("\n{indent}      {it},")).collect::<String>()
                    + "\n"
                    + indent;
                edits.clear();
            }
            Change::AddParameter | Change::AddOptionalParameter | Change::RequireParameter => {
                edits.clear()
            }
            _ => {}
        }
        if !matches!(change, Change::Body | Change::RetypeResult) {
            edits.push((function.list.clone(), format!("({list})")));
        }
        self.edit(edits);

        match change {
            Change::AddParameter => self.change_calls(|arguments| {
                let is_named = arguments
                    .iter()
                    .take(required)
                    .any(|it| language == Python && it.contains('='));
                arguments.insert(
                    required.min(arguments.len()),
                    if is_named { "retries=0" } else { "0" }.into(),
                );
            }),
            Change::RequireParameter => {
                let default = last?.text.split_once(" = ").map_or("undefined!", |(_, value)| value);
                self.change_calls(|it| it.extend((it.len() < count).then(|| default.to_owned())));
            }
            Change::RemoveParameter => self.change_calls(|it| it.truncate(count - 1)),
            Change::RetypeParameter => {
                self.change_calls(|it| {
                    it.iter_mut().skip(count - 1).for_each(|it| *it = literal.into())
                });
            }
            Change::RetypeResult => self.code.rewrite(&self.symbol.name, |_, token| {
                let end = call_of(token)?.0.end_byte();
                Some((end..end, if language == Rust { ".unwrap()" } else { "[0]" }.into()))
            }),
            _ => {}
        }
        Some(())
    }
}
