//! What TypeScript provides without an import.

use crate::builtins::{Builtins, lists};
use crate::outline::model::Ty;

const COMMON_MEMBERS: &str = "toString toLocaleString valueOf hasOwnProperty";
const PLAIN_BASES: &str = "Error";

pub(super) static BUILTINS: Builtins = Builtins {
    names: "fetch Request Response Headers URL URLSearchParams Promise Map Set \
        Symbol Error Event EventTarget AbortController AbortSignal Blob File \
        FormData WebSocket Buffer TextEncoder TextDecoder ReadableStream crypto \
        performance process structuredClone setTimeout Omit Awaited NoInfer \
        describe it test expect React JSX",
    is_common_member: |name| lists(COMMON_MEMBERS, name),
    shared_members: "length includes indexOf lastIndexOf slice concat at forEach keys values \
        entries",
    is_plain_base: |name| lists(PLAIN_BASES, name),
    types: &[
        (Ty::FLOAT, "number"),
        (Ty::BOOLEAN, "boolean"),
        (Ty::TEXT, "string"),
        (Ty::OBJECT, "Map Set Date RegExp Error"),
        ("", "symbol bigint"),
    ],
};
