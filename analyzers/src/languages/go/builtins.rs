//! What Go provides without an import.

use crate::builtins::{Builtins, lists};
use crate::outline::model::Ty;

const PLAIN_BASES: &str = "Mutex RWMutex error";

pub(super) static BUILTINS: Builtins = Builtins {
    names: "any comparable len cap new make append copy delete min max clear close \
        panic print println recover nil _ int int8 int16 int32 int64 uint uint8 \
        uint16 uint32 uint64 uintptr byte rune float32 float64 bool string error",
    is_common_member: |_| false,
    shared_members: "",
    is_plain_base: |name| lists(PLAIN_BASES, name),
    types: &[
        (
            Ty::INTEGER,
            "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr byte rune",
        ),
        (Ty::FLOAT, "float32 float64"),
        (Ty::BOOLEAN, "bool"),
        (Ty::TEXT, "string"),
        ("", "error"),
    ],
};
