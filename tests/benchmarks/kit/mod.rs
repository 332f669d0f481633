//! What benchmarks share. Like the test support, it panics on failure, with what it saw.

pub(crate) mod fetch;
pub(crate) mod hook;
mod inputs;
mod peers;
mod report;
mod timing;

pub(crate) use self::inputs::Input;
pub(crate) use self::peers::{Edges, Peer, claim_plane, go, go_cmd};
pub(crate) use self::report::{Report, Table};
pub(crate) use self::timing::{
    Samples, cpu_time, cpu_time_over, peak_megabytes, race, resident_megabytes, show, stdout, time,
    wait_until_idle,
};

/// Waits until a new server has built its graph, so that this is no part of what is timed next.
pub(crate) fn wait_until_indexed(editor: &acc_tests::Editor) {
    editor.wait_long_for_message(0, |it| {
        it["method"] == "acc/changed" && it["params"]["graph"] == true
    });
}
