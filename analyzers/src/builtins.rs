//! What the languages provide without an import, as far as the forecast of breaks needs to know.

use crate::Language;
use crate::outline::model::Ty;

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

impl Language {
    /// TypeScript for JavaScript, since they import each other; else itself.
    pub(crate) fn family(self) -> Self {
        if self == Self::JavaScript { Self::TypeScript } else { self }
    }

    /// Whether the name still means something when a definition of it is removed.
    pub(crate) fn is_builtin(self, name: &str) -> bool {
        let names = match self {
            Self::Rust => {
                "Some None Ok Err Option Result String Vec Box drop Default Clone From Into TryFrom \
                 TryInto Iterator Future size_of align_of std core alloc matches assert dbg todo"
            }
            Self::Go => {
                "any comparable len cap new make append copy delete min max \
                 clear close panic print println recover \
                 nil _"
            }
            Self::Python => {
                "str int float bool bytes list dict set tuple object type len open print input id \
                 filter map range min max sum any all next iter anext aiter format TimeoutError \
                 ConnectionError ExceptionGroup Exception"
            }
            Self::TypeScript | Self::JavaScript => {
                "fetch Request Response Headers URL URLSearchParams Promise Map Set Symbol Error \
                 Event EventTarget AbortController AbortSignal Blob File FormData WebSocket Buffer \
                 TextEncoder TextDecoder ReadableStream crypto performance process structuredClone \
                 setTimeout Omit Awaited NoInfer describe it test expect React JSX"
            }
        };
        lists(names, name) || (self == Self::Go && self.kind_of_type(name).is_some())
    }

    /// Whether values of nearly any type have a member of this name.
    pub(crate) fn is_common_member(self, name: &str) -> bool {
        let names = match self {
            Self::Rust => {
                "clone to_string to_owned into try_into from try_from default fmt eq ne cmp \
                 partial_cmp hash as_ref as_mut borrow into_iter min max"
            }
            Self::Go => "",
            Self::Python => return name.starts_with("__") && name.ends_with("__"),
            Self::TypeScript | Self::JavaScript => "toString toLocaleString valueOf hasOwnProperty",
        };
        lists(names, name)
    }

    /// Whether several of the built-in types have a member of this name.
    pub(crate) fn is_shared_member(self, name: &str) -> bool {
        let names = match self {
            Self::Rust => {
                "len is_empty iter iter_mut contains get get_mut map map_or map_or_else and_then or \
                 or_else unwrap_or unwrap_or_else unwrap_or_default clear push pop insert remove \
                 extend capacity abs take copied cloned as_deref inspect first last"
            }
            Self::Go => "",
            Self::Python => {
                "count index copy pop clear remove update split strip startswith endswith replace \
                 lower upper join find real is_integer"
            }
            Self::TypeScript | Self::JavaScript => {
                "length includes indexOf lastIndexOf slice concat at forEach keys values entries"
            }
        };
        self.is_common_member(name) || lists(names, name)
    }

    /// Whether a base type from outside the project adds no members that a subtype would replace.
    pub(crate) fn is_plain_base(self, name: &str) -> bool {
        let names = match self {
            Self::Rust => return true,
            Self::Go => "Mutex RWMutex error",
            Self::Python => {
                "object Generic ABC Protocol Enum IntEnum StrEnum Flag IntFlag NamedTuple Exception \
                 ValueError RuntimeError"
            }
            Self::TypeScript | Self::JavaScript => "Error",
        };
        lists(names, name)
    }

    /// Whether it names a type of the standard library that is no alias, but has no kind of its own.
    pub(crate) fn is_standard_type(self, name: &str) -> bool {
        let names = "SystemTime File Metadata TcpStream TcpListener UdpSocket SocketAddr IpAddr \
                     Ipv4Addr Ipv6Addr Command Child ExitStatus ExitCode OsStr OsString CStr CString \
                     Cow Cell RefCell Mutex RwLock Sender Receiver JoinHandle Range RangeInclusive \
                     Ordering BinaryHeap Formatter Error ErrorKind";
        self == Self::Rust && lists(names, name)
    }

    /// The kind of a built-in type: a constant of [`Ty`], or its own name.
    pub(crate) fn kind_of_type(self, name: &str) -> Option<&str> {
        let kinds: &[(&str, &str)] = match self {
            _ if name.starts_with('#') => return Some(name),
            Self::Rust => &[
                (Ty::INTEGER, "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize"),
                (Ty::FLOAT, "f32 f64"),
                (Ty::BOOLEAN, "bool"),
                (Ty::TEXT, "String str"),
                (Ty::LIST, "Vec"),
                (Ty::MAP, "HashMap BTreeMap"),
                ("#path", "Path PathBuf"),
                ("", "char Option Result Box Arc Rc Duration Instant HashSet BTreeSet VecDeque"),
            ],
            Self::Go => &[
                (
                    Ty::INTEGER,
                    "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr byte rune",
                ),
                (Ty::FLOAT, "float32 float64"),
                (Ty::BOOLEAN, "bool"),
                (Ty::TEXT, "string"),
                ("", "error"),
            ],
            Self::Python => &[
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
            Self::TypeScript | Self::JavaScript => &[
                (Ty::FLOAT, "number"),
                (Ty::BOOLEAN, "boolean"),
                (Ty::TEXT, "string"),
                (Ty::OBJECT, "Map Set Date RegExp Error"),
                ("", "symbol bigint"),
            ],
        };
        let (kind, _) = kinds.iter().find(|(_, names)| lists(names, name))?;
        Some(if kind.is_empty() { name } else { kind })
    }
}
