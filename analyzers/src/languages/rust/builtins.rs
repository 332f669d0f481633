//! What Rust provides without an import.

use crate::builtins::{Builtins, lists};
use crate::outline::model::Ty;

const COMMON_MEMBERS: &str = "clone to_string to_owned into try_into from try_from default fmt eq ne \
        cmp partial_cmp hash as_ref as_mut borrow into_iter min max";
/// The types of the standard library that are no aliases, but have no kind of their own.
pub(super) const STANDARD_TYPES: &str = "SystemTime File Metadata TcpStream TcpListener UdpSocket SocketAddr \
        IpAddr Ipv4Addr Ipv6Addr Command Child ExitStatus ExitCode OsStr \
        OsString CStr CString Cow Cell RefCell Mutex RwLock Sender Receiver \
        JoinHandle Range RangeInclusive Ordering BinaryHeap Formatter Error \
        ErrorKind";

pub(super) static BUILTINS: Builtins = Builtins {
    names: "Some None Ok Err Option Result String Vec Box drop Default Clone From \
        Into TryFrom TryInto Iterator Future size_of align_of std core alloc \
        matches assert dbg todo",
    is_common_member: |name| lists(COMMON_MEMBERS, name),
    shared_members: "len is_empty iter iter_mut contains get get_mut map map_or map_or_else \
        and_then or or_else unwrap_or unwrap_or_else unwrap_or_default clear \
        push pop insert remove extend capacity abs take copied cloned as_deref \
        inspect first last",
    is_plain_base: |_| true,
    types: &[
        (Ty::INTEGER, "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize"),
        (Ty::FLOAT, "f32 f64"),
        (Ty::BOOLEAN, "bool"),
        (Ty::TEXT, "String str"),
        (Ty::LIST, "Vec"),
        (Ty::MAP, "HashMap BTreeMap"),
        ("#path", "Path PathBuf"),
        ("", "char Option Result Box Arc Rc Duration Instant HashSet BTreeSet VecDeque"),
    ],
};
