//! What Python provides without an import.

use crate::builtins::{Builtins, lists};
use crate::outline::model::Ty;

const PLAIN_BASES: &str = "object Generic ABC Protocol Enum IntEnum StrEnum Flag IntFlag NamedTuple \
        Exception ValueError RuntimeError";

pub(super) static BUILTINS: Builtins = Builtins {
    names: "str int float bool bytes list dict set tuple object type len open print \
        input id filter map range min max sum any all next iter anext aiter \
        format TimeoutError ConnectionError ExceptionGroup Exception",
    is_common_member: |name| name.starts_with("__") && name.ends_with("__"),
    shared_members: "count index copy pop clear remove update split strip startswith endswith \
        replace lower upper join find real is_integer",
    is_plain_base: |name| lists(PLAIN_BASES, name),
    types: &[
        (Ty::INTEGER, "int"),
        (Ty::FLOAT, "float"),
        (Ty::BOOLEAN, "bool"),
        (Ty::TEXT, "str"),
        (Ty::LIST, "list List"),
        (Ty::MAP, "dict Dict"),
        (Ty::TUPLE, "tuple Tuple"),
        // A class is accepted where a function is.
        (Ty::FUNCTION, "Callable type Type"),
        ("#set", "set Set"),
        (Ty::COLLECTION, "Sequence Iterable Iterator Collection Mapping MutableMapping"),
        ("", "bytes timedelta Path"),
    ],
};
